import { shellOver, type Shell } from "./access.js";

const response = await fetch(new URL("./shell.wasm", import.meta.url));
if (!response.ok) throw new Error(`toolbatch: ${response.url} gave status ${response.status}`);

export const shell: Shell = shellOver(await WebAssembly.compile(await response.arrayBuffer()));
