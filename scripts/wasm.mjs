// How each WebAssembly module is compiled and finished.

import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { at, start } from "./processes.mjs";

export const targetFolder = process.env.CARGO_TARGET_DIR ?? at("target");

/** Panic messages name source files, and must not carry the builder's home folder into the package. */
export const wasmEnvironment = () => ({
  ...process.env,
  CARGO_ENCODED_RUSTFLAGS: [
    "-Ctarget-feature=+simd128",
    // At LLVM's default, the inlining that libraries ask for adds a tenth to the download and no speed.
    "-Cllvm-args=-inlinehint-threshold=50",
    `--remap-path-prefix=${join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src")}=crates`,
    // Erasing component types makes Leptos compile faster, and smaller.
    "--cfg=erase_components",
  ].join("\x1f"),
});

/** Runs wasm-opt, unless its last output came from the same input, flags and packages. */
export async function optimise(input, output) {
  const features = ["simd", "bulk-memory", "nontrapping-float-to-int", "sign-ext", "reference-types", "multivalue"];
  const flags = [
    // Once gzipped, this is smaller than -Oz.
    "-O2",
    // Engines compile a function when it is first called, so huge ones slow the first result.
    "--one-caller-inline-max-function-size=20",
    // Alike functions lie together, and so compress better.
    "--reorder-functions-by-name",
    "--zero-filled-memory",
    ...features.map((name) => `--enable-${name}`),
  ];
  const hash = createHash("sha256").update(flags.join()).update(readFileSync(input));
  const folder = join(targetFolder, "wasm-opt", basename(output));
  const optimised = join(folder, hash.update(readFileSync(at("package-lock.json"))).digest("hex"));
  if (existsSync(optimised)) return copyFileSync(optimised, output);
  await start(process.execPath, [at("node_modules/binaryen/bin/wasm-opt"), ...flags, input, "-o", output]);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  copyFileSync(output, optimised);
}

/** wasm-bindgen's glue serves one instance for good. This wraps it in a function, so that a crashed one can be replaced. */
export function writeInstantiator(stem) {
  const names = [];
  const glue = readFileSync(`${stem}.js`, "utf8")
    .replace(/^export \{.*\};?$/m, "")
    .replace(/^export (class|const|function) (\w+)/gm, (_, kind, name) => (names.push(name), `${kind} ${name}`));
  const exported = `{ ${names.join(", ")}, memory: initSync({ module }).memory }`;
  writeFileSync(`${stem}-instance.js`, `export function instantiate(module) {\n${glue}\nreturn ${exported};\n}\n`);
  const type = `typeof import("./${basename(stem)}.js") & { memory: WebAssembly.Memory }`;
  writeFileSync(`${stem}-instance.d.ts`, `export function instantiate(module: WebAssembly.Module): ${type};\n`);
}
