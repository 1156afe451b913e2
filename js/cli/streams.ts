// Standard output and error. Node's own streams lose the end of a short write, and report it too late to act on.

import { writeSync } from "node:fs";

const pause = new Int32Array(new SharedArrayBuffer(4));

/** Why output was lost, if any was. The command still finishes its work, and then fails. */
export let lostOutput: NodeJS.ErrnoException | undefined;

export function print(output: string | Uint8Array): void {
  try {
    if (!lostOutput) writeAll(1, output);
  } catch (error) {
    lostOutput = error as NodeJS.ErrnoException;
  }
}

export function printError(text: string): void {
  try {
    writeAll(2, text);
  } catch {
    // There is nowhere left to say so.
  }
}

function writeAll(descriptor: number, output: string | Uint8Array): void {
  // A Windows console takes text only through Node's stream.
  const stream = process.platform === "win32" && (descriptor === 1 ? process.stdout : process.stderr);
  if (stream && stream.isTTY) return void stream.write(output);
  const bytes = typeof output === "string" ? Buffer.from(output) : output;
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(pause, 0, 0, 1);
    }
  }
}
