// Instances of core. One that has run out of memory is in an unknown state, and is never used again.

import { attempt } from "./error.js";
import { platform } from "./platform.js";
import { instantiate } from "./wasm/toolbatch-instance.js";

export type Core = ReturnType<typeof instantiate>;

/** In the form in which core throws its own errors. */
export const OUT_OF_MEMORY: string = JSON.stringify({ code: "limit", message: "toolbatch ran out of memory." });

export function newCore(): Core {
  return instantiate(platform.module as WebAssembly.Module);
}

/** Whether this came out of wasm by a trap, or by a stack that overflowed. */
export function isCrash(thrown: unknown): boolean {
  return thrown instanceof WebAssembly.RuntimeError || thrown instanceof RangeError;
}

let current: Core | undefined;

/** Calls the instance that keeps nothing between calls. Batches have their own, so no history can harm them. */
export function withCore<T>(work: (core: Core) => T): T {
  const core = (current ??= newCore());
  return attempt(() => {
    try {
      return work(core);
    } catch (thrown) {
      if (!isCrash(thrown)) throw thrown;
      if (current === core) current = undefined;
      throw OUT_OF_MEMORY;
    }
  });
}
