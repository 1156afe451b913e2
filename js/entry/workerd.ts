import { platform } from "../platform.js";
import { initSync } from "../wasm/toolbatch.js";
// @ts-expect-error Workers may not compile wasm; they import it as a module.
import module from "./toolbatch.wasm";

platform.memory = initSync({ module }).memory;

export * from "../index.js";
