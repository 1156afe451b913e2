// Builds the library and the command into dist/.

import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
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
      // Engines compile a function when it is first called, so huge ones slow the first result.
      "--one-caller-inline-max-function-size=20",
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

/** Runs esbuild, which is there only after the build has installed it. */
export async function bundle(options) {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    logLevel: "warning",
    ...options,
  });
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
  const { version } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const common = { external: ["*.wasm"] };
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
    define: { "import.meta.url": "__moduleUrl" },
    banner: { js: '"use strict";\nconst __moduleUrl = require("node:url").pathToFileURL(__filename);' },
  });
  await bundle({
    ...common,
    entryPoints: ["js/cli/main.ts"],
    outfile: "dist/cli.js",
    platform: "node",
    define: { VERSION: JSON.stringify(version) },
    banner: { js: "#!/usr/bin/env node" },
  });
  chmodSync(at("dist/cli.js"), 0o755);
}

/** Checks the source strictly, and writes its declarations for both module systems. */
export function buildTypes() {
  for (const folder of ["dist/types", "dist/types-cjs"]) rmSync(at(folder), { recursive: true, force: true });
  npx(["tsc"]);
  // Only what the two entry points lead to is public.
  const reached = new Set(["index.d.ts", "embed/index.d.ts"].map((entry) => at(`dist/types/${entry}`)));
  for (const file of reached) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(/from "(\..*)\.js"/g))
      reached.add(join(file, "..", `${path}.d.ts`));
  }
  const written = readdirSync(at("dist/types"), { recursive: true }).map((name) => at(`dist/types/${name}`));
  for (const file of written) if (file.endsWith(".ts") && !reached.has(file)) rmSync(file);
  cpSync(at("dist/types"), at("dist/types-cjs"), { recursive: true });
  writeFileSync(at("dist/types-cjs/package.json"), '{ "type": "commonjs" }\n');
}
