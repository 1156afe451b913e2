import { platform } from "../platform.js";

const response = await fetch(new URL("./toolbatch.wasm", import.meta.url));
if (!response.ok) throw new Error(`toolbatch: ${response.url} gave status ${response.status}`);
platform.module = await WebAssembly.compile(await response.arrayBuffer());

export * from "../index.js";
