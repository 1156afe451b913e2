// A paused batch, to and from the JSON that its caller stores.

import type { Finished, Paused, Status } from "../core-types.js";
import { attempt } from "../error.js";
import { stringify } from "../json.js";
import * as core from "../wasm/toolbatch.js";
import type { Call } from "./call.js";
import type { ReplyBlock } from "./message-types.js";
import type { RunOptions } from "./run-types.js";

export function writePaused(calls: Call[], deferred: Call[], { strategy = "auto", stopOnError }: RunOptions): Paused {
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

export function readPaused(paused: Paused | string, calls: ReplyBlock[]): Paused {
  const json = typeof paused === "string" ? paused : (stringify(paused) ?? "");
  return JSON.parse(attempt(() => core.read_paused(json, JSON.stringify(calls.map((call) => call.id))))) as Paused;
}
