import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { access, constants, chmod, chown, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withCore } from "../instance.js";
import { printable } from "./render.js";

export function displayName(file: string): string {
  return file === "-" ? "<stdin>" : printable(file);
}

/** Stops one byte past the size limit, so that core refuses an endless input quickly. */
export async function readInput(file: string): Promise<Uint8Array> {
  if (file === "-" && process.stdin.isTTY) throw new Error("give a file, or pipe the input in");
  const chunks: Buffer[] = [];
  let room = withCore((core) => core.limits())[0] ?? 0;
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 22 })) {
    chunks.push(chunk as Buffer);
    if ((room -= (chunk as Buffer).length) < 0) break;
  }
  return Buffer.concat(chunks);
}

/** A reader sees the old file or the new one, never a part. Links, mode and owner stay. */
export async function replaceFile(file: string, bytes: Uint8Array): Promise<void> {
  const target = await realpath(file);
  const status = await stat(target);
  const { mode, uid, gid, nlink } = status;
  if (!status.isFile()) throw new Error("--write needs an ordinary file");
  // Renaming over a file ignores its permissions, and root may write any.
  if ((mode & 0o222) === 0) throw new Error("the file is read-only");
  await access(target, constants.W_OK);
  if (nlink > 1)
    throw new Error("the file has other names, which would keep the old content; print the repair instead");
  const draft = join(dirname(target), `.toolbatch-${randomUUID()}`);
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
