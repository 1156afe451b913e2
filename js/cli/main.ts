// Performs the actions of core's command. See `crates/core/src/command/protocol.rs`.

import { isatty } from "node:tty";
import { ToolbatchError } from "../entry/node.js";
import { withCore, type Core } from "../instance.js";
import { platform } from "../platform.js";
import { InputFile, isFolder, namesIn } from "./files.js";
import { STDERR, STDIN, STDOUT, writeAll } from "./streams.js";

type Command = InstanceType<Core["Command"]>;

const FAILED = 2;
const joined = (names: string[]): string => names.map((name) => `${name}\0`).join("");

function run(command: Command): number {
  let input: InputFile | undefined;

  /** Gives core the system's words if `perform` fails. */
  function attempt<T>(perform: () => T, answer: (result: T) => void): void {
    let result: T;
    try {
      result = perform();
    } catch (error) {
      return command.failed((error as Error).message);
    }
    answer(result);
  }

  function open(path: string): void {
    input?.close();
    input = undefined;
    if (isFolder(path))
      return attempt(
        () => joined(namesIn(path)),
        (names) => command.folder(names),
      );
    attempt(
      () => (input = new InputFile(path)),
      (file) => command.opened(file.isOrdinary, file.size, file.isWritable, file.links),
    );
  }

  function print(descriptor: number, bytes: Uint8Array): void {
    try {
      writeAll(descriptor, bytes);
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      // Without standard error there is nowhere left to say so.
      if (descriptor === STDOUT) command.outputLost(message, code === "EPIPE");
    }
  }

  function read(file: InputFile): void {
    attempt(
      () => file.read(),
      (chunk) => command.read(chunk),
    );
  }

  function replace(file: InputFile, bytes: Uint8Array, backup: string | undefined): void {
    attempt(
      () => file.replace(bytes, backup),
      (outcome) => command.replaced(outcome),
    );
  }

  for (let action = command.poll(); action !== "exit"; action = command.poll()) {
    if (action === "open") open(command.path() as string);
    else if (action === "read") read(input as InputFile);
    else if (action === "replace") replace(input as InputFile, command.bytes(), command.path());
    else print(action === "print" ? STDOUT : STDERR, command.bytes());
  }
  return command.status();
}

try {
  process.exitCode = withCore((core) =>
    run(new core.Command(joined(process.argv.slice(2)), isatty(STDIN), isatty(STDOUT), isatty(STDERR), platform.shell)),
  );
} catch (error) {
  // Core has run out of memory, and can say nothing more.
  if (!(error instanceof ToolbatchError)) throw error;
  process.stderr.write(`${error.message}\n`);
  process.exitCode = FAILED;
}
