import { parseArgs } from "node:util";
import type { CheckOptions } from "../index.js";
import { checkCommand, explainCommand, repairCommand, UNREADABLE, type Command } from "./commands.js";
import { printable } from "./render.js";

declare const VERSION: string;

const USAGE = `Checks and repairs Claude message histories.

Usage:
  toolbatch check [FILE...]        list the faults in each history
  toolbatch repair [FILE]          print the repaired history; list changes on standard error
  toolbatch explain [ERROR] [FILE] say what an API error means, and where it is in FILE

With no FILE or ERROR, or with "-", standard input is read.

Options:
  --json             print JSON instead of text
  --write            repair: replace the file instead of printing it
  --model ID         the model, for a history that names none
  --endpoint strict  judge for gateways that do not merge turns
  --open, --closed   whether the last calls are still running
  -h, --help         show this text
  -v, --version      show the version

Exit status: 0 with no error, 1 with one, 2 when the input cannot be read.
`;

const COMMANDS = new Map<string | undefined, Command>([
  ["check", checkCommand],
  ["repair", repairCommand],
  ["explain", explainCommand],
]);

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      json: { type: "boolean", default: false },
      write: { type: "boolean", default: false },
      model: { type: "string" },
      endpoint: { type: "string" },
      open: { type: "boolean" },
      closed: { type: "boolean" },
      help: { type: "boolean", short: "h" },
      version: { type: "boolean", short: "v" },
    },
  });
  if (values.help || values.version) {
    process.stdout.write(values.help ? USAGE : `${VERSION}\n`);
    return 0;
  }
  const [name, ...operands] = positionals;
  const command = COMMANDS.get(name);
  if (!command) {
    process.stderr.write(
      name === undefined ? USAGE : `toolbatch: there is no command "${printable(name)}"; see toolbatch --help\n`,
    );
    return UNREADABLE;
  }
  if (values.write && name !== "repair") throw new Error("--write goes with repair");
  const options = {
    model: values.model,
    endpoint: values.endpoint,
    open: values.closed ? false : values.open,
  } as CheckOptions;
  return command(operands, { json: values.json, write: values.write, options });
}

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? process.exitCode : UNREADABLE),
);
process.exitCode = await main().catch((error: Error) => {
  process.stderr.write(`toolbatch: ${printable(error.message)}\n`);
  return UNREADABLE;
});
