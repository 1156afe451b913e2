import { parseArgs } from "node:util";
import type { CheckOptions } from "../index.js";
import { checkCommand, explainCommand, repairCommand, UNREADABLE, type Command } from "./commands.js";
import { printable } from "./render.js";

import { lostOutput, print, printError } from "./streams.js";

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
  --dialect NAME     whose rules apply; by default the history's shape decides
  --open, --closed   whether the last calls are still running
  -h, --help         show this text
  -v, --version      show the version

Exit status: 0 with no error, 1 with one, 2 when an input cannot be read or the output cannot be written.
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
      dialect: { type: "string" },
      open: { type: "boolean" },
      closed: { type: "boolean" },
      help: { type: "boolean", short: "h" },
      version: { type: "boolean", short: "v" },
    },
  });
  if (values.help || values.version) {
    print(values.help ? USAGE : `${VERSION}\n`);
    return 0;
  }
  const [name, ...operands] = positionals;
  const command = COMMANDS.get(name);
  if (!command) {
    printError(
      name === undefined ? USAGE : `toolbatch: there is no command "${printable(name)}"; see toolbatch --help\n`,
    );
    return UNREADABLE;
  }
  if (values.write && name !== "repair") throw new Error("--write goes with repair");
  const options = {
    model: values.model,
    endpoint: values.endpoint,
    dialect: values.dialect,
    open: values.closed ? false : values.open,
  } as CheckOptions;
  return command(operands, { json: values.json, write: values.write, options });
}

process.exitCode = await main().catch((error: Error) => {
  printError(`toolbatch: ${printable(error.message)}\n`);
  return UNREADABLE;
});
if (lostOutput) {
  process.exitCode = UNREADABLE;
  // A reader such as `head` stops early on purpose.
  if (lostOutput.code !== "EPIPE") printError(`toolbatch: the output is incomplete: ${lostOutput.message}\n`);
}
