// Importing these as modules would cost more than loading all the rest of the package.
const { existsSync, lstatSync, readlinkSync, realpathSync, statSync } = process.getBuiltinModule("node:fs");
const { basename, dirname, join, resolve } = process.getBuiltinModule("node:path");

const MOST_STEPS = 256;

export function home(): string | undefined {
  try {
    return process.getBuiltinModule("node:os").homedir();
  } catch {
    return undefined;
  }
}

export function find(spelling: string): string | undefined {
  const path = follow(spelling, MOST_STEPS);
  try {
    const file = statSync(path, { bigint: true, throwIfNoEntry: false });
    const identity = file?.isFile() && file.nlink > 1n ? `${file.dev}:${file.ino}` : undefined;
    return JSON.stringify({ path, isFolder: file?.isDirectory(), identity });
  } catch {
    return JSON.stringify({ path });
  }
}

/** Like `realpath`, but for a file that may not exist yet. */
function follow(path: string, steps: number): string {
  try {
    if (existsSync(path)) return realpathSync.native(path);
    if (steps === 0 || dirname(path) === path) return path;
    const folder = follow(dirname(path), steps - 1);
    const isDanglingLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isDanglingLink ? follow(resolve(folder, readlinkSync(path)), steps >> 1) : join(folder, basename(path));
  } catch {
    // A resource need not be a legal path.
    return path;
  }
}
