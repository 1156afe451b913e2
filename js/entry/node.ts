import { platform } from "../platform.js";
import { initSync } from "../wasm/toolbatch.js";
import { aliases } from "./symlinks.js";

const { readFileSync } = process.getBuiltinModule("node:fs");

platform.memory = initSync({ module: readFileSync(new URL("./toolbatch.wasm", import.meta.url)) }).memory;
platform.cwd = (): string => process.cwd();
platform.aliases = aliases;

export * from "../index.js";
