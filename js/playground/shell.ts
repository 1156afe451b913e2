// The bash parser of `toolbatch/shell`, downloaded once a tool needs it. See `crates/playground/src/host.rs`.

import { parserOver, type Parser } from "../shell/parser.js";
import { once } from "./once.js";

let parse: Parser;

export const loadShell: () => Promise<void> = once(async () => {
  const response = await fetch(new URL("./shell.wasm", import.meta.url));
  parse = parserOver(await WebAssembly.compile(await response.arrayBuffer()));
});

export function shellEffects(command: string, folder: string | undefined): string {
  try {
    return parse(command, folder, false);
  } catch {
    return "{}";
  }
}
