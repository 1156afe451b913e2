// Skips a step of the build when neither its inputs nor its outputs have changed, by content.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { at, root } from "./processes.mjs";

/** One hash of these files and folders. */
export function digest(paths) {
  const hash = createHash("sha256");
  const add = (path) => {
    const stats = statSync(resolve(root, path), { throwIfNoEntry: false });
    hash.update(`${path}\0${stats?.isFile() ? stats.size : ""}\0`);
    if (stats?.isFile()) hash.update(readFileSync(resolve(root, path)));
    else if (stats) for (const name of readdirSync(resolve(root, path)).toSorted()) add(join(path, name));
  };
  paths.forEach(add);
  return hash.digest("hex");
}

/**
 * Gives undefined if the step is up to date, and otherwise a function to call once it is done.
 * The scripts and the npm packages are inputs of every step, and `settings` is any text that it depends on.
 */
export function begin(name, { inputs, outputs, settings = "" }) {
  const stamp = at(`target/steps/${name}`);
  const wanted = digest(["scripts", "package.json", "package-lock.json", ...inputs]) + settings;
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted + digest(outputs)) return undefined;
  rmSync(stamp, { force: true });
  return () => {
    mkdirSync(at("target/steps"), { recursive: true });
    writeFileSync(stamp, wanted + digest(outputs));
  };
}
