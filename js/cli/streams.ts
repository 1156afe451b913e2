// Reads and writes descriptors directly. Node's own streams lose the end of a short write, and report it too late to act on.

import { readSync, writeSync } from "node:fs";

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
  return buffer.subarray(
    0,
    whenReady(() => readSync(descriptor, buffer)),
  );
}

export function writeAll(descriptor: number, bytes: Uint8Array): void {
  // A Windows console takes text only through Node's stream.
  const stream = process.platform === "win32" && (descriptor === 1 ? process.stdout : process.stderr);
  if (stream && stream.isTTY) return void stream.write(bytes);
  for (let written = 0; written < bytes.length;) written += whenReady(() => writeSync(descriptor, bytes, written));
}
