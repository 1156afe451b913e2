// Feeds a streamed reply to its batch.

import { invalid, ToolbatchError } from "../error.js";
import { encoder } from "../platform.js";
import type { ReplyStream } from "../types/messages.js";
import type { RunOptions } from "../types/run.js";
import type { Batch } from "./batch.js";
import { unlessAborted } from "./signal.js";

export function isStream(reply: unknown): reply is ReplyStream {
  return (
    typeof reply === "object" &&
    reply !== null &&
    !Array.isArray(reply) &&
    (Symbol.asyncIterator in reply || "getReader" in reply || "bodyUsed" in reply)
  );
}

/** Gives what reading the stream threw, if anything. */
export async function readStream(stream: ReplyStream, batch: Batch): Promise<unknown> {
  let failure: unknown;
  let chunks: Chunks | undefined;
  try {
    chunks = await chunksOf(stream);
    while (batch.isReading) {
      const next = chunks.next();
      const step = await new Promise<Awaited<typeof next>>((resolve, reject) => {
        next.then(resolve, reject);
        batch.onStopReading = (): void => resolve({ done: true });
      });
      if (step.done) break;
      const chunk = typeof step.value === "string" ? encoder.encode(step.value) : step.value;
      const event = ArrayBuffer.isView(chunk) ? undefined : JSON.stringify(chunk);
      batch.tell((machine, id, now) =>
        event === undefined ? machine.bytes(id, chunk as Uint8Array, now) : machine.streamed(id, event, now),
      );
    }
  } catch (error) {
    failure = error;
  }
  chunks?.close().catch(() => {});
  batch.tell((machine, id, now) => machine.end(id, now));
  return failure;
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
export function lateMessage(stream: object, signal: RunOptions["signal"]): Promise<object | undefined> | undefined {
  const late = stream as { ended?: boolean; currentMessage?: unknown; finalMessage?: () => Promise<object> };
  if (late.ended === true) return late.finalMessage?.();
  if (late.currentMessage === undefined || signal?.aborted) return undefined;
  return unlessAborted(late.finalMessage?.(), signal);
}
