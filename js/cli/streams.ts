// Reads and writes descriptors directly. Node's own streams lose the end of a short write, and report it too late to act on.

import { readSync, writeSync } from "node:fs";
import { isatty } from "node:tty";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

const pause = new Int32Array(new SharedArrayBuffer(4));

/** Waits while a pipe that does not block has nothing to give, or no room. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // Windows ends a pipe with an error.
      if (code === "EOF") return 0;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(pause, 0, 0, 1);
    }
  }
}

export function readSome(descriptor: number, buffer: Uint8Array): Uint8Array {
  const length = whenReady(() => readSync(descriptor, buffer));
  return buffer.subarray(0, length);
}

export function writeAll(descriptor: number, bytes: Uint8Array): void {
  // A Windows console takes text only through Node's stream.
  if (process.platform === "win32" && isatty(descriptor)) {
    const stream = descriptor === STDOUT ? process.stdout : process.stderr;
    stream.write(bytes);
    return;
  }
  let written = 0;
  while (written < bytes.length) written += whenReady(() => writeSync(descriptor, bytes, written));
}
