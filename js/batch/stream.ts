// Feeds a streamed reply to core, and its calls to a batch as they complete.

import { fromCore, invalid, ToolbatchError, type CoreError } from "../error.js";
import { encoder } from "../platform.js";
import * as core from "../wasm/toolbatch.js";
import type { Batch } from "./batch.js";
import type { ReplyBlock, ReplyStream } from "./message-types.js";
import type { RunResult } from "./run-types.js";

interface Rebuilt {
  reply: RunResult["reply"] | null;
  stopReason: string | null;
  error: CoreError | null;
  arrivals: ReplyBlock[];
}

export interface Streamed {
  reply: RunResult["reply"];
  stopReason: string | undefined;
  error: unknown;
}

export function isStream(reply: unknown): reply is ReplyStream {
  return (
    typeof reply === "object" &&
    reply !== null &&
    !Array.isArray(reply) &&
    (Symbol.asyncIterator in reply || "getReader" in reply || "bodyUsed" in reply)
  );
}

export async function readStream(stream: ReplyStream, batch: Batch, earlier: readonly ReplyBlock[]): Promise<Streamed> {
  const reader = new core.Reader();
  let failure: unknown;
  let chunks: Chunks | undefined;
  try {
    chunks = await chunksOf(stream);
    if (earlier.length > 0) await deliver(earlier, batch);
    while (!reader.has_failed()) {
      const step = await batch.unlessCancelled(chunks.next());
      if (!step || step.done) break;
      const chunk = typeof step.value === "string" ? encoder.encode(step.value) : step.value;
      const arrivals = ArrayBuffer.isView(chunk)
        ? reader.push_bytes(chunk as Uint8Array)
        : reader.push_event(JSON.stringify(chunk));
      if (arrivals !== undefined) await deliver(JSON.parse(arrivals) as ReplyBlock[], batch);
    }
  } catch (error) {
    failure = error;
  }
  chunks?.close().catch(() => {});
  const { reply, stopReason, error, arrivals } = JSON.parse(reader.finish()) as Rebuilt;
  batch.endStream();
  await deliver(arrivals, batch);
  return {
    reply: reply ?? undefined,
    stopReason: stopReason ?? undefined,
    error: error ? (failure ?? fromCore(error)) : undefined,
  };
}

async function deliver(arrivals: readonly ReplyBlock[], batch: Batch): Promise<void> {
  for (const block of arrivals) {
    if (block.type === "fallback") batch.withdraw();
    else if (block.type === "tool_use") await batch.add(block);
  }
  batch.pump();
}

interface Chunks {
  next(): Promise<{ done?: boolean; value?: unknown }>;
  close(): Promise<unknown>;
}

async function chunksOf(stream: ReplyStream): Promise<Chunks> {
  if ("bodyUsed" in stream) {
    if (!stream.ok)
      throw new ToolbatchError(
        "stream",
        `The response has status ${stream.status}: ${(await stream.text()).slice(0, 2000)}`,
      );
    if (!stream.body) throw invalid("The response has no body.");
    return chunksOf(stream.body);
  }
  if ("getReader" in stream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), close: () => reader.cancel() };
  }
  const iterator = stream[Symbol.asyncIterator]();
  let isWaiting = false;
  return {
    next: () => {
      isWaiting = true;
      return iterator.next().then((step) => ((isWaiting = false), step));
    },
    close: async () => {
      // A generator's `return` queues behind a `next` that may never settle, so the SDK's request is ended directly.
      if (isWaiting) (stream as { controller?: AbortController }).controller?.abort();
      return iterator.return?.();
    },
  };
}

/** The SDK's `messages.stream()` does not replay events, so once it is under way only its final message is whole. */
export function lateMessage(stream: object): Promise<NonNullable<RunResult["reply"]>> | undefined {
  const late = stream as { ended?: boolean; currentMessage?: unknown; finalMessage?: () => Promise<never> };
  return late.ended === true || late.currentMessage !== undefined ? late.finalMessage?.() : undefined;
}
