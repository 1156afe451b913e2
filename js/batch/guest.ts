// What the adapters and a toolbox know of each other, when a batch runs inside someone else's loop.

import type { CallEvent, RunOptions } from "../types/run.js";
import type { Tool, Toolbox, ToolContext } from "../types/tools.js";
import type { Batch } from "./batch.js";

// These symbols are shared by name, since each entry point has its own copy of this file.
export const OPEN_GUEST: unique symbol = Symbol.for("toolbatch.openGuest");
export const TOOLS: unique symbol = Symbol.for("toolbatch.tools");
export const VISIT: unique symbol = Symbol.for("toolbatch.visit");

export type Framework = "ai-sdk" | "langchain" | "tool-runner";

/** One call, as a framework made it. A tool that was imported from that framework sees no difference. */
export interface Visit {
  framework: Framework;
  /** What the framework gives a tool beside its input. */
  options: object;
  /** What such a tool returned, as it was. */
  native?: { output: unknown };
  onEvent?: (event: CallEvent) => void;
}

/** @internal */
export interface Host extends Toolbox {
  /** Each call has the visit at its place. */
  [OPEN_GUEST]: (options: RunOptions, visits: (Visit | undefined)[]) => Batch;
  [TOOLS]: Record<string, Tool>;
}

export function visitFrom(framework: Framework, context: ToolContext): Visit | undefined {
  const visit = (context as { [VISIT]?: Visit })[VISIT];
  return visit?.framework === framework ? visit : undefined;
}
