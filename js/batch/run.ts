// A reply in, its answer out.

import { invalid, requireAtLeast } from "../error.js";
import { assembleWritten, blocksOf, standingCalls } from "./assemble.js";
import { Batch, type Parent } from "./batch.js";
import type { Call } from "./call.js";
import type { Catalogue } from "./catalogue.js";
import type { Driver } from "./driver.js";
import type { Reply, ReplyBlock, ReplyMessage, ReplyStream, ResultsMessage, ToolResult } from "./message-types.js";
import { readPaused, writePaused } from "./paused.js";
import type { RunOptions, RunResult } from "./run-types.js";
import { isStream, lateMessage, readStream } from "./stream.js";
import type { ToolContext } from "./tool-types.js";

export interface Engine {
  driver: Driver;
  catalogue: Catalogue;
}

/** What a reply's surroundings add to it. */
interface Context {
  parent?: Parent;
  /** Tools that must not run. */
  withdrawn?: readonly string[] | undefined;
  /** The blocks of this reply from before it was resumed. */
  earlier?: readonly ReplyBlock[];
  /** The reply may pause and be run again as a whole, so none of its calls starts early. */
  mayPause?: boolean;
}

export async function run(
  engine: Engine,
  reply: Reply | ReplyStream,
  given: RunOptions,
  context: Context = {},
): Promise<RunResult> {
  requireAtLeast(1, { concurrency: given.concurrency });
  requireAtLeast(0, { maxWaitMs: given.maxWaitMs, maxOutputBytes: given.maxOutputBytes });
  if (isStream(reply)) return runStream(engine, reply, given, context);

  const blocks = context.earlier?.length ? [...context.earlier, ...blocksOf(reply)] : blocksOf(reply);
  const calls = standingCalls(blocks);
  const resumed = given.resume === undefined ? undefined : readPaused(given.resume, calls);
  if (calls.length === 0) return { message: undefined, calls: [], paused: undefined };
  const options = resumed
    ? ({ ...given, strategy: resumed.strategy, stopOnError: resumed.stopOnError } as RunOptions)
    : given;
  const priors = resumed && new Map(resumed.finished.map((finished) => [finished.index, finished]));
  const batch = open(engine, options, context, false);
  try {
    for (let index = 0; index < calls.length; index++) {
      const validation = batch.add(calls[index] as ReplyBlock, priors?.get(index));
      if (validation) await validation;
    }
  } catch (error) {
    abandon(batch);
    throw error;
  }
  // Content alone, or a message as a history stores it, has no stop reason to object with.
  const { stop_reason: stopReason = "tool_use" } = reply as ReplyMessage;
  batch.seal(stopReason ?? undefined);
  return conclude(batch, await batch.ended, blocks, options);
}

async function runStream(
  engine: Engine,
  stream: ReplyStream,
  options: RunOptions,
  context: Context,
): Promise<RunResult> {
  if (options.resume !== undefined)
    throw invalid("Resume with the `reply` that the paused run returned, not with a stream.");
  const late = lateMessage(stream);
  if (late) return late.then(async (reply) => ({ ...(await run(engine, reply, options, context)), reply }));
  const batch = open(engine, options, context, !context.mayPause);
  const { earlier = [] } = context;
  const { reply, stopReason, error } = await readStream(stream, batch, earlier).catch((thrown: unknown) => {
    abandon(batch);
    throw thrown;
  });
  batch.seal(stopReason);
  const result = conclude(batch, await batch.ended, [...earlier, ...(reply?.content ?? [])], options);
  // With nothing to answer, a broken reply would look like a finished one.
  if (error !== undefined && !result.message && !options.signal?.aborted) throw error;
  return { ...result, reply, ...(error !== undefined && { error }) };
}

function open(engine: Engine, options: RunOptions, { parent, withdrawn }: Context, isStreaming: boolean): Batch {
  const nest =
    (call: Parent, outer: AbortSignal): ToolContext["run"] =>
    (reply, own) => {
      const { resume: _resume, ...inherited } = options;
      const signal = own?.signal ? AbortSignal.any([outer, own.signal]) : outer;
      return run(engine, reply, { ...withDefaults(inherited, own), signal }, { parent: call });
    };
  return new Batch({
    driver: engine.driver,
    catalogue: engine.catalogue,
    options,
    parent,
    withdrawn,
    isStreaming,
    nest,
  });
}

function abandon(batch: Batch): void {
  batch.cancel();
  batch.seal(undefined);
}

function conclude(batch: Batch, isPaused: boolean, blocks: readonly ReplyBlock[], options: RunOptions): RunResult {
  const calls = batch.calls.filter((call) => !call.isWithdrawn);
  const records = calls.map((call) => call.record);
  if (isPaused) return { message: undefined, calls: records, paused: writePaused(calls, batch.deferred, options) };
  return { message: answer(calls, blocks, options.maxOutputBytes), calls: records, paused: undefined };
}

function answer(
  calls: Call[],
  blocks: readonly ReplyBlock[],
  maxOutputBytes: number | undefined,
): ResultsMessage | undefined {
  // Core would give these back as they are, so their text need not cross into wasm and out again.
  const isPlain = (call: Call): boolean =>
    call.record.status === "ok" && !call.block.toolset_name && call.text?.isWellFormed() === true;
  if (calls.length > 0 && maxOutputBytes === undefined && calls.every(isPlain)) {
    const content = calls.map((call): ToolResult => ({
      type: "tool_result",
      tool_use_id: call.record.id,
      content: call.text as string,
    }));
    return { role: "user", content: content as ResultsMessage["content"] };
  }
  return assembleWritten(
    blocks,
    calls.map(({ record, json }) => ({ id: record.id, json, isError: record.status !== "ok" })),
    maxOutputBytes,
  );
}

export function withDefaults(defaults: RunOptions, own: RunOptions | undefined): RunOptions {
  const merged: Record<string, unknown> = { ...defaults };
  for (const key in own) merged[key] = own[key as keyof RunOptions] ?? merged[key];
  return merged;
}
