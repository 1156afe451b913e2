// Builds the library and the command into dist/.

import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { npx, root, run, say } from "./shell.mjs";

const at = (path) => join(root, path);
export const targetFolder = process.env.CARGO_TARGET_DIR ?? at("target");

/** Panic messages name source files, and must not carry the builder's home folder into the package. */
export const wasmEnvironment = () => ({
  ...process.env,
  CARGO_ENCODED_RUSTFLAGS: [
    "-Ctarget-feature=+simd128",
    `--remap-path-prefix=${join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src")}=crates`,
  ].join("\x1f"),
});

/** Runs wasm-opt, unless it has already turned this input into an output. */
export function optimise(input, output, level) {
  const [seen, optimised] = [".in", ".out"].map((suffix) => join(targetFolder, `wasm-opt${level}${suffix}`));
  if (!existsSync(seen) || !readFileSync(seen).equals(readFileSync(input))) {
    const features = ["simd", "bulk-memory", "nontrapping-float-to-int", "sign-ext", "reference-types", "multivalue"];
    npx([
      "wasm-opt",
      level,
      "--strip-debug",
      "--strip-producers",
      ...features.map((name) => `--enable-${name}`),
      input,
      "-o",
      optimised,
    ]);
    copyFileSync(input, seen);
  }
  copyFileSync(optimised, output);
}

export async function buildLibrary() {
  say("compiling the core to WebAssembly");
  run("cargo", ["build", "--locked", "--release", "--target", "wasm32-unknown-unknown", "-p", "toolbatch-wasm"], {
    env: wasmEnvironment(),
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
  mkdirSync(at("dist"), { recursive: true });
  optimise(at("js/wasm/toolbatch_bg.wasm"), at("dist/toolbatch.wasm"), "-O2");

  say("bundling the package");
  const { build } = await import("esbuild");
  const { version } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const common = {
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    target: "es2022",
    minifySyntax: true,
    external: ["*.wasm"],
    logLevel: "warning",
  };
  await build({
    ...common,
    entryPoints: ["js/entry/browser.ts", "js/entry/workerd.ts", "js/entry/node.ts"],
    outdir: "dist",
  });
  await build({
    ...common,
    entryPoints: ["js/entry/node.ts"],
    outfile: "dist/node.cjs",
    platform: "node",
    format: "cjs",
    define: { "import.meta.url": "__moduleUrl" },
    banner: { js: '"use strict";\nconst __moduleUrl = require("node:url").pathToFileURL(__filename);' },
  });
  await build({
    ...common,
    entryPoints: ["js/cli/main.ts"],
    outfile: "dist/cli.js",
    platform: "node",
    define: { VERSION: JSON.stringify(version) },
    banner: { js: "#!/usr/bin/env node" },
  });
  chmodSync(at("dist/cli.js"), 0o755);
  const bundled = at("node_modules/@cfworker/json-schema");
  const licence = ["LICENSE.md", "LICENSE"].map((name) => join(bundled, name)).find(existsSync);
  writeFileSync(
    at("dist/NOTICE"),
    `The bundles include @cfworker/json-schema, under the MIT licence.\n\n${licence ? readFileSync(licence, "utf8") : ""}`,
  );
}

/** Checks the source strictly, and writes its declarations for both module systems. */
export function buildTypes() {
  for (const folder of ["dist/types", "dist/types-cjs"]) rmSync(at(folder), { recursive: true, force: true });
  npx(["tsc"]);
  for (const folder of ["cli", "entry", "playground", "embed/embedded.d.ts", "embed/frame.d.ts"])
    rmSync(at(`dist/types/${folder}`), { recursive: true, force: true });
  cpSync(at("js/wasm/toolbatch.d.ts"), at("dist/types/wasm/toolbatch.d.ts"));
  cpSync(at("dist/types"), at("dist/types-cjs"), { recursive: true });
  writeFileSync(at("dist/types-cjs/package.json"), '{ "type": "commonjs" }\n');
}
