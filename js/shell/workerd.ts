import { shellOver, type Shell } from "./access.js";

// @ts-expect-error Workers may not compile wasm; they import it as a module.
import module from "./shell.wasm";

export const shell: Shell = shellOver(module as WebAssembly.Module);
