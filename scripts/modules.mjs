// Compiles WebAssembly modules into dist/, and their glue into js/wasm/.

import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { installBindgen } from "./bindgen.mjs";
import { at, output, say, start } from "./processes.mjs";
import { begin } from "./step.mjs";
import { optimise, targetFolder, wasmEnvironment, writeInstantiator } from "./wasm.mjs";

// The playground's core is compiled for size, and the library's as Cargo.toml says.
export const PLAYGROUND = {
  title: "playground",
  selection: [
    "-p",
    "toolbatch-shell-wasm",
    "--lib",
    "--bins",
    "--config",
    'profile.release.package.toolbatch.opt-level="z"',
  ],
  modules: [
    { compiled: "toolbatch_shell_wasm", name: "shell", folder: "dist/shell", isReplaceable: true },
    // Optimising would save the page 1% of its download, and cost the first start seconds.
    { compiled: "playground", name: "playground", folder: "dist/playground", isLeftAsCompiled: true },
    { compiled: "embed", name: "embed", folder: "dist/playground" },
  ],
};

export const LIBRARY = {
  title: "library",
  selection: ["-p", "toolbatch-wasm", "--lib"],
  modules: [{ compiled: "toolbatch_wasm", name: "toolbatch", folder: "dist", isReplaceable: true }],
};

const shipped = ({ name, folder }) => `${folder}/${name}.wasm`;
const GLUE = [".js", ".d.ts", "-instance.js", "-instance.d.ts"];
const written = (module) => [shipped(module), ...GLUE.map((ending) => `js/wasm/${module.name}${ending}`)];

/** Cargo takes one run at a time. */
let compiling = Promise.resolve();

function compile({ title, selection }) {
  say(`compiling the ${title} to WebAssembly`);
  // Naming the playground in both runs gives their dependencies the same features, so that they are compiled once.
  const flags = ["--locked", "--release", "--target", "wasm32-unknown-unknown", "-p", "toolbatch-playground-wasm"];
  return start("cargo", ["build", ...flags, ...selection], { env: wasmEnvironment() });
}

/** `packages` settles once the npm packages are there, which only the last step needs. */
export async function buildModules(group, packages) {
  const done = begin(group.title, {
    inputs: ["crates", "Cargo.toml", "Cargo.lock"],
    outputs: group.modules.flatMap(written),
    settings: output("rustc", ["--version"]),
  });
  if (!done) return;
  compiling = compiling.then(() => compile(group));
  const [bindgen] = await Promise.all([installBindgen(), compiling, packages]);
  await Promise.all(group.modules.map((module) => finish(module, bindgen)));
  done();
}

async function finish(module, bindgen) {
  const { compiled, name, folder, isReplaceable, isLeftAsCompiled } = module;
  await start(bindgen, [join(targetFolder, `wasm32-unknown-unknown/release/${compiled}.wasm`), at("js/wasm"), name]);
  if (isReplaceable) writeInstantiator(at(`js/wasm/${name}`));
  mkdirSync(at(folder), { recursive: true });
  const [bound, destination] = [at(`js/wasm/${name}_bg.wasm`), at(shipped(module))];
  if (isLeftAsCompiled) copyFileSync(bound, destination);
  else await optimise(bound, destination);
}
