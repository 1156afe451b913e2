// Options: their defaults, what a nested batch inherits, and what core is told of them.

import { invalid, requireAtLeast } from "../error.js";
import { finite, stringifyData } from "../json.js";
import type { RunOptions } from "../types/run.js";
import type { Call } from "./call.js";

export function withDefaults<Options extends RunOptions>(defaults: RunOptions, own: Options | undefined): Options {
  const merged: Record<string, unknown> = { ...defaults };
  for (const key in own) merged[key] = own[key as keyof Options] ?? merged[key];
  return merged as Options;
}

/** The options of a batch or loop inside `call`. Its events and decisions go to the same listeners, with their parent. */
export function inherited<Options extends RunOptions>(
  outer: RunOptions,
  call: Call,
  own: Options | undefined,
): Options {
  const { strategy, stopOnError, concurrency, maxWaitMs, maxOutputBytes, eager, approve, onEvent } = outer;
  const marked = <T extends { parent?: string }>(value: T): T => ({ parent: call.id, ...value });
  const defaults = { strategy, stopOnError, concurrency, maxWaitMs, maxOutputBytes, eager } as RunOptions;
  if (approve) defaults.approve = (pending, context): ReturnType<typeof approve> => approve(marked(pending), context);
  if (onEvent) defaults.onEvent = (event): unknown => onEvent(marked(event));
  return {
    ...withDefaults(defaults, own),
    signal: own?.signal ? AbortSignal.any([call.signal, own.signal]) : call.signal,
  };
}

/** See `RunOptions` in `crates/core/src/run/protocol.rs`. */
export function coreOptions(options: RunOptions): Record<string, unknown> {
  const { strategy, stopOnError, concurrency, maxWaitMs, maxOutputBytes, eager, scope, serialApproval } = options;
  requireAtLeast(1, { concurrency });
  requireAtLeast(0, { maxWaitMs, maxOutputBytes });
  if (scope !== undefined && typeof scope !== "string" && typeof scope !== "number")
    throw invalid("`scope` must be a string or a number.");
  return {
    strategy,
    stopOnError,
    concurrency: finite(concurrency),
    maxWaitMs: finite(maxWaitMs),
    maxOutputBytes: finite(maxOutputBytes),
    eager,
    serialApproval,
    scope: scope === undefined ? scope : String(scope).toWellFormed(),
    resume: pausedJson(options),
    reportsCalls: options.onEvent && true,
    reportsText: options.onText && true,
    reportsStream: options.onStreamEvent && true,
  };
}

export function pausedJson({ resume }: RunOptions): string | undefined {
  return resume === undefined || typeof resume === "string" ? resume : stringifyData(resume);
}
