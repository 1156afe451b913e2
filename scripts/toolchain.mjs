// Finds or installs what the build needs. Tools go to the user's cache, so other clones reuse them.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { at, fail, output, root, run, say } from "./processes.mjs";

const TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96";
export const cache =
  process.env.TOOLBATCH_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolbatch");
const conda = join(cache, "env");

function addToPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

function hasRust() {
  const least = Number(/rust-version = "1\.(\d+)/.exec(readFileSync(at("Cargo.toml"), "utf8"))[1]);
  return Number(/^rustc 1\.(\d+)/.exec(output("rustc", ["--version"]))?.[1]) >= least;
}

function hasTarget() {
  return hasRust() && existsSync(output("rustc", ["--print", "target-libdir", "--target", TARGET]) ?? "");
}

export function installRust() {
  if (!existsSync(join(conda, "bin", "rustc"))) {
    if (hasTarget()) return;
    if (hasRust() && output("rustup", ["--version"])) {
      say(`adding the ${TARGET} target with rustup`);
      if (output("rustup", ["target", "add", TARGET], { timeout: 300_000 }) !== undefined) return;
      say("rustup could not add it");
    }
    if (!output("micromamba", ["--version"])) {
      fail(
        `Rust with the ${TARGET} target is needed. Install a current Rust with rustup (https://rustup.rs), or install micromamba, and run this again.`,
      );
    }
    say(`installing Rust ${CONDA_RUST} from conda-forge into ${conda}`);
    const packages = [`rust=${CONDA_RUST}`, `rust-std-${TARGET}=${CONDA_RUST}`];
    run("micromamba", ["create", "-y", "-q", "-p", conda, "-c", "conda-forge", ...packages]);
  }
  addToPath(join(conda, "bin"));
  if (!hasTarget()) fail(`the Rust in ${conda} is incomplete or too old; delete that folder and run this again.`);
}

/** Whether a folder has each package of its lock file, at that version. */
function hasPackages(folder) {
  const listed = (file) => JSON.parse(readFileSync(join(folder, file), "utf8")).packages;
  if (!existsSync(join(folder, "node_modules/.package-lock.json"))) return false;
  const installed = listed("node_modules/.package-lock.json");
  return Object.entries(listed("package-lock.json")).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
}

/** With `start` as the runner, it gives a promise. */
export function installPackages(folder = root, runner = run) {
  // Inside `prepare`, npm has just installed them.
  const isFresh =
    folder === root && process.env.npm_lifecycle_event === "prepare" && existsSync(at("node_modules/esbuild"));
  if (isFresh || hasPackages(folder)) return;
  say("installing npm packages");
  const flags = [
    "--ignore-scripts",
    "--include=dev",
    "--dry-run=false",
    "--global=false",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  return runner("npm", ["ci", ...flags], { cwd: folder });
}

export function installBuildTools() {
  installPackages();
  installRust();
}
