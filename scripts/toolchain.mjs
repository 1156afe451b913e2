// Finds or installs what the build needs. Tools go to the user's cache, so other clones reuse them.

import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { at, fail, output, root, run, say } from "./shell.mjs";

const TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96";
/** Newer ones need a newer Rust than Cargo.toml asks for. */
const TRUNK = "0.21.14";
export const cache =
  process.env.TOOLBATCH_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolbatch");
const [conda, tools] = [join(cache, "env"), join(cache, "tools")];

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

function installRust() {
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
    say(`installing Rust ${CONDA_RUST} and Trunk from conda-forge into ${conda}`);
    run("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      conda,
      "-c",
      "conda-forge",
      `rust=${CONDA_RUST}`,
      `rust-std-${TARGET}=${CONDA_RUST}`,
      "trunk",
    ]);
  }
  addToPath(join(conda, "bin"));
  if (!hasTarget()) fail(`the Rust in ${conda} is incomplete or too old; delete that folder and run this again.`);
}

function cargoInstall(name, args) {
  say(`compiling ${name} into ${tools}; this takes a few minutes, once`);
  run("cargo", ["install", "--locked", "--force", "--root", tools, ...args]);
}

/** Installs a folder's packages, unless they are there and no older than its lock file. */
export function installPackages(folder = root) {
  const changed = (file) => statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // Inside `prepare`, npm has just installed them.
  const isFresh =
    folder === root && process.env.npm_lifecycle_event === "prepare" && existsSync(at("node_modules/esbuild"));
  if (isFresh || changed("node_modules/.package-lock.json") + 5000 >= changed("package-lock.json")) return;
  say("installing npm packages");
  run("npm", ["ci", "--ignore-scripts", "--include=dev", "--dry-run=false", "--global=false"], { cwd: folder });
}

export function installBuildTools() {
  installPackages();
  installRust();
  addToPath(join(tools, "bin"));
  addToPath(at("node_modules/.bin"));
  const bindgen = /name = "wasm-bindgen"\r?\nversion = "(.*)"/.exec(readFileSync(at("Cargo.lock"), "utf8"))[1];
  if (output("wasm-bindgen", ["--version"])?.split(" ")[1] !== bindgen) {
    cargoInstall(`wasm-bindgen ${bindgen}`, ["wasm-bindgen-cli", "--version", bindgen, "--bin", "wasm-bindgen"]);
  }
  if (!output("trunk", ["--version"])) cargoInstall(`Trunk ${TRUNK}`, ["trunk", "--version", TRUNK]);
}
