import { shellOver, type Shell } from "./access.js";

const { readFileSync } = process.getBuiltinModule("node:fs");

export const shell: Shell = shellOver(new WebAssembly.Module(readFileSync(new URL("./shell.wasm", import.meta.url))));

export type { ShellOptions } from "./access.js";
