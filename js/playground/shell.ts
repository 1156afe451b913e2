// The bash parser of `toolbatch/shell`, downloaded once a tool needs it. See `crates/playground/src/host.rs`.

import { instantiate } from "../wasm/shell-instance.js";
import { once } from "./once.js";

let module: WebAssembly.Module;
let parser: ReturnType<typeof instantiate> | undefined;

export const loadShell: () => Promise<void> = once(async () => {
  const response = await fetch(new URL("./shell.wasm", import.meta.url));
  module = await WebAssembly.compile(await response.arrayBuffer());
});

export function shellEffects(command: string, folder: string | undefined): string {
  try {
    parser ??= instantiate(module);
    return parser.effects(command, folder, false);
  } catch {
    // An instance that has crashed is in an unknown state.
    parser = undefined;
    return "{}";
  }
}
