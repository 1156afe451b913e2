// Importing these as modules would cost more than loading all the rest of the package.
const { existsSync, lstatSync, readlinkSync, realpathSync } = process.getBuiltinModule("node:fs");
const { basename, dirname, isAbsolute, join, resolve, sep } = process.getBuiltinModule("node:path");

const MOST_STEPS = 256;

/** Where a path really leads. Tools differ in whether they resolve `..` before or after links, so both count. */
export function aliases(path: string, cwd: string): string[] {
  if (path.startsWith("file://") && URL.canParse(path))
    path = process.getBuiltinModule("node:querystring").unescape(new URL(path).pathname);
  const spellings = new Set([resolve(cwd, path)]);
  if (path.includes("..")) spellings.add(isAbsolute(path) ? path : cwd + sep + path);
  if (path.startsWith("~/")) spellings.add(join(process.getBuiltinModule("node:os").homedir(), path.slice(2)));
  return [...spellings].map((spelling) => follow(spelling, MOST_STEPS));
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
