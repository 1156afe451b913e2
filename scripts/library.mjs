// Builds the library, the shell analysis and the command into dist/.

import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.mjs";
import { at, run, say } from "./shell.mjs";
import { optimise, targetFolder, wasmEnvironment, writeInstantiator } from "./wasm.mjs";

const { version } = JSON.parse(readFileSync(at("package.json"), "utf8"));
const common = { external: ["*.wasm"], define: { VERSION: JSON.stringify(version) } };

export async function buildLibrary() {
  say("compiling the core to WebAssembly");
  const packages = ["-p", "toolbatch-wasm", "-p", "toolbatch-shell-wasm"];
  run("cargo", ["build", "--locked", "--release", "--target", "wasm32-unknown-unknown", ...packages], {
    env: wasmEnvironment(),
  });
  bind("toolbatch_wasm", "toolbatch", "dist");
  bind("toolbatch_shell_wasm", "shell", "dist/shell");

  say("bundling the package");
  await bundleEntries("js/entry", "dist");
  await bundleEntries("js/shell", "dist/shell");
  const langgraph = { entryPoints: ["js/adapters/langchain/tool-node.ts"], external: ["@langchain/core"] };
  await bundle({ ...langgraph, outfile: "dist/langgraph.js" });
  await bundle({ ...langgraph, outfile: "dist/langgraph.cjs", format: "cjs" });
  await bundle({
    ...common,
    entryPoints: ["js/cli/main.ts"],
    outfile: "dist/cli.js",
    platform: "node",
    banner: { js: "#!/usr/bin/env node" },
  });
  chmodSync(at("dist/cli.js"), 0o755);
}

/** Writes a compiled crate's glue into js/wasm/, and its module into `folder`. */
function bind(crate, name, folder) {
  const compiled = join(targetFolder, `wasm32-unknown-unknown/release/${crate}.wasm`);
  const flags = ["--target", "web", "--omit-default-module-path", "--out-dir", "js/wasm", "--out-name", name];
  run("wasm-bindgen", [compiled, ...flags]);
  writeInstantiator(at(`js/wasm/${name}`));
  mkdirSync(at(folder), { recursive: true });
  optimise(at(`js/wasm/${name}_bg.wasm`), at(`${folder}/${name}.wasm`), "-O2");
}

async function bundleEntries(source, outdir) {
  const entryPoints = ["browser", "workerd", "node"].map((runtime) => `${source}/${runtime}.ts`);
  await bundle({ ...common, entryPoints, outdir });
  await bundle({
    ...common,
    entryPoints: [`${source}/node.ts`],
    outfile: `${outdir}/node.cjs`,
    platform: "node",
    format: "cjs",
    define: { ...common.define, "import.meta.url": "__moduleUrl" },
    banner: { js: '"use strict";\nconst __moduleUrl = require("node:url").pathToFileURL(__filename);' },
  });
}
