// `shell`, over the module that an entry point has loaded.

import type { AccessFunction } from "../types/tools.js";
import { instantiate } from "../wasm/shell-instance.js";

/** See `effects` in `crates/shell-wasm`. */
interface Answer {
  effects?: { reads: string[]; writes: string[] };
  isRedefined: boolean;
}

export interface ShellOptions {
  /** The commands share one shell, as with Anthropic's bash tool. By default each starts a process of its own. */
  session?: boolean;
}

/** A tool's `access`, from the bash command in the input's `field`. What it cannot understand runs alone. */
export type Shell = <Field extends string>(
  field: Field,
  options?: ShellOptions,
) => AccessFunction<{ readonly [Name in Field]?: unknown }>;

export function shellOver(module: WebAssembly.Module): Shell {
  let parser: ReturnType<typeof instantiate> | undefined;

  function ask(command: string, folder: string | undefined, isRedefined: boolean): Answer {
    try {
      parser ??= instantiate(module);
      return JSON.parse(parser.effects(command, folder, isRedefined)) as Answer;
    } catch (thrown) {
      // An instance that has crashed is in an unknown state.
      parser = undefined;
      throw thrown;
    }
  }

  return (field, { session = false } = {}) => {
    if (typeof field !== "string")
      throw new TypeError('shell needs the name of an input field, as in shell("command").');
    let isRedefined = false;
    const access: ReturnType<Shell> = (input, { cwd }) => {
      const command = input[field];
      if (typeof command !== "string") return undefined;
      const answer = ask(command, session ? undefined : cwd, isRedefined);
      isRedefined = answer.isRedefined;
      return answer.effects;
    };
    return Object.assign(access, { session });
  };
}
