// Compiles crates/bindgen into the user's cache, once for each version.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { at, say, start } from "./processes.mjs";
import { digest } from "./step.mjs";
import { cache } from "./toolchain.mjs";

let installing;

/** Gives the program's path. */
export const installBindgen = () => (installing ??= install());

async function install() {
  const [, version] = /name = "wasm-bindgen-cli-support"\r?\nversion = "(.*)"/.exec(
    readFileSync(at("Cargo.lock"), "utf8"),
  );
  const folder = join(cache, `bindgen-${version}-${digest(["crates/bindgen"]).slice(0, 8)}`);
  const program = join(folder, "bin", process.platform === "win32" ? "toolbatch-bindgen.exe" : "toolbatch-bindgen");
  if (!existsSync(program)) {
    say(`compiling wasm-bindgen ${version} into ${folder}`);
    const flags = ["--quiet", "--locked", "--force", "--profile", "tool", "--root", folder];
    await start("cargo", ["install", "--path", "crates/bindgen", ...flags], { isUrgent: false });
  }
  return program;
}
