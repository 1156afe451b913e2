import { platform } from "../platform.js";

// @ts-expect-error Workers may not compile wasm; they import it as a module.
import module from "./toolbatch.wasm";

platform.module = module as WebAssembly.Module;

export * from "../index.js";
