// Builds the library and the command into dist/.

import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.mjs";
import { at, run, say } from "./shell.mjs";
import { optimise, targetFolder, wasmEnvironment, writeInstantiator } from "./wasm.mjs";

export async function buildLibrary() {
  say("compiling the core to WebAssembly");
  run("cargo", ["build", "--locked", "--release", "--target", "wasm32-unknown-unknown", "-p", "toolbatch-wasm"], {
    // Without this list wasm-bindgen returns several values at once, and Node compiles a wrapper for each such export on import.
    env: wasmEnvironment("-Clink-arg=--no-check-features", "-Clink-arg=--features=simd128"),
  });
  const compiled = join(targetFolder, "wasm32-unknown-unknown/release/toolbatch_wasm.wasm");
  run("wasm-bindgen", [
    compiled,
    "--target",
    "web",
    "--omit-default-module-path",
    "--out-dir",
    "js/wasm",
    "--out-name",
    "toolbatch",
  ]);
  writeInstantiator(at("js/wasm/toolbatch"));
  mkdirSync(at("dist"), { recursive: true });
  optimise(at("js/wasm/toolbatch_bg.wasm"), at("dist/toolbatch.wasm"), "-O2");

  say("bundling the package");
  const { version } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const common = { external: ["*.wasm"], define: { VERSION: JSON.stringify(version) } };
  await bundle({
    ...common,
    entryPoints: ["js/entry/browser.ts", "js/entry/workerd.ts", "js/entry/node.ts"],
    outdir: "dist",
  });
  await bundle({
    ...common,
    entryPoints: ["js/entry/node.ts"],
    outfile: "dist/node.cjs",
    platform: "node",
    format: "cjs",
    define: { ...common.define, "import.meta.url": "__moduleUrl" },
    banner: { js: '"use strict";\nconst __moduleUrl = require("node:url").pathToFileURL(__filename);' },
  });
  await bundle({
    ...common,
    entryPoints: ["js/cli/main.ts"],
    outfile: "dist/cli.js",
    platform: "node",
    banner: { js: "#!/usr/bin/env node" },
  });
  chmodSync(at("dist/cli.js"), 0o755);
}
