import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { chmod, chown, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { limits } from "../wasm/toolbatch.js";
import { printable } from "./render.js";

export function displayName(file: string): string {
  return file === "-" ? "<stdin>" : printable(file);
}

/** Stops one byte past the size limit, so that core refuses an endless input quickly. */
export async function readInput(file: string): Promise<Uint8Array> {
  if (file === "-" && process.stdin.isTTY) throw new Error("give a file, or pipe the input in");
  const chunks: Buffer[] = [];
  let room = limits()[0] ?? 0;
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 22 })) {
    chunks.push(chunk as Buffer);
    if ((room -= (chunk as Buffer).length) < 0) break;
  }
  return Buffer.concat(chunks);
}

/** A reader sees the old file or the new one, never a part. Links, mode and owner stay. */
export async function replaceFile(file: string, bytes: Uint8Array): Promise<void> {
  const target = await realpath(file);
  const { mode, uid, gid } = await stat(target);
  const draft = `${target}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, bytes, { flag: "wx", mode: 0o600, flush: true });
    // Only root may give a file away; anyone else becomes its owner, as with an editor.
    await chown(draft, uid, gid).catch(() => {});
    await chmod(draft, mode);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
