import { platform } from "../platform.js";
import init from "../wasm/toolbatch.js";

platform.memory = (await init({ module_or_path: new URL("./toolbatch.wasm", import.meta.url) })).memory;

export * from "../index.js";
