// A reply in, its answer out.

import type { Finished, Paused, Status } from "../core-types.js";
import { attempt, invalid, requireAtLeast } from "../error.js";
import { stringify } from "../json.js";
import * as core from "../wasm/toolbatch.js";
import { assembleWritten, blocksOf, standingCalls } from "./assemble.js";
import { Batch, type Parent } from "./batch.js";
import type { Call } from "./call.js";
import type { Catalogue } from "./catalogue.js";
import type { Driver } from "./driver.js";
import type { Reply, ReplyBlock, ReplyMessage, ReplyStream, ResultsMessage, ToolResult } from "./message-types.js";
import type { RunOptions, RunResult } from "./run-types.js";
import { isStream, lateMessage, readStream } from "./stream.js";
import type { ToolContext } from "./tool-types.js";

export interface Engine {
  driver: Driver;
  catalogue: Catalogue;
}

export async function run(
  engine: Engine,
  reply: Reply | ReplyStream,
  given: RunOptions,
  parent?: Parent,
): Promise<RunResult> {
  requireAtLeast(1, { concurrency: given.concurrency });
  requireAtLeast(0, { maxWaitMs: given.maxWaitMs, maxOutputBytes: given.maxOutputBytes });
  if (isStream(reply)) return runStream(engine, reply, given, parent);

  const blocks = blocksOf(reply);
  const calls = standingCalls(blocks);
  const resumed = given.resume === undefined ? undefined : readPaused(given.resume, calls);
  if (calls.length === 0) return { message: undefined, calls: [], paused: undefined };
  const options = resumed
    ? ({ ...given, strategy: resumed.strategy, stopOnError: resumed.stopOnError } as RunOptions)
    : given;
  const priors = resumed && new Map(resumed.finished.map((finished) => [finished.index, finished]));
  const batch = open(engine, options, parent, false);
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
  parent: Parent | undefined,
): Promise<RunResult> {
  if (options.resume !== undefined)
    throw invalid("Resume with the `reply` that the paused run returned, not with a stream.");
  const late = lateMessage(stream);
  if (late) return late.then(async (reply) => ({ ...(await run(engine, reply, options, parent)), reply }));
  const batch = open(engine, options, parent, true);
  const { reply, stopReason, error } = await readStream(stream, batch).catch((thrown: unknown) => {
    abandon(batch);
    throw thrown;
  });
  batch.seal(stopReason);
  const result = conclude(batch, await batch.ended, reply?.content ?? [], options);
  // With nothing to answer, a broken reply would look like a finished one.
  if (error !== undefined && !result.message && !options.signal?.aborted) throw error;
  return { ...result, reply, ...(error !== undefined && { error }) };
}

function open(engine: Engine, options: RunOptions, parent: Parent | undefined, isStreaming: boolean): Batch {
  const nest =
    (call: Parent, outer: AbortSignal): ToolContext["run"] =>
    (reply, own) => {
      const { resume: _resume, ...inherited } = options;
      const signal = own?.signal ? AbortSignal.any([outer, own.signal]) : outer;
      return run(engine, reply, { ...withDefaults(inherited, own), signal }, call);
    };
  return new Batch({ driver: engine.driver, catalogue: engine.catalogue, options, parent, isStreaming, nest });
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

function writePaused(calls: Call[], deferred: Call[], { strategy = "auto", stopOnError }: RunOptions): Paused {
  const whole = (time: number | undefined): number | undefined => time && Math.round(time);
  const finished = calls.map(
    ({ record, json }, index) =>
      ({
        index,
        status: record.status as Status,
        output: json,
        startedAt: whole(record.startedAt),
        endedAt: whole(record.endedAt),
      }) as Finished,
  );
  const waiting = new Set(deferred);
  const paused = {
    version: core.paused_version(),
    ids: calls.map((call) => call.record.id),
    strategy,
    stopOnError,
    pending: calls
      .filter((call) => waiting.has(call))
      .map(({ record, block }) => ({ id: record.id, name: record.name, input: block.input })),
    finished: finished.filter((_, index) => calls[index]?.record.status !== "pending"),
  };
  return JSON.parse(stringify(paused) as string) as Paused;
}

function readPaused(paused: Paused | string, calls: ReplyBlock[]): Paused {
  const json = typeof paused === "string" ? paused : (stringify(paused) ?? "");
  return JSON.parse(attempt(() => core.read_paused(json, JSON.stringify(calls.map((call) => call.id))))) as Paused;
}

export function withDefaults(defaults: RunOptions, own: RunOptions | undefined): RunOptions {
  const merged: Record<string, unknown> = { ...defaults };
  for (const key in own) merged[key] = own[key as keyof RunOptions] ?? merged[key];
  return merged;
}
