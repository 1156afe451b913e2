import type { Paused, Status, Strategy } from "../core-types.js";
import type { ReplyMessage, ResultsMessage } from "./message-types.js";

/** `true` runs the call. `"defer"` pauses the batch. Anything else denies it, and Claude sees the reason. */
export type Approval = boolean | "defer" | { approved: boolean; reason?: string };

export interface PendingCall {
  id: string;
  name: string;
  input: unknown;
}

export interface CallRecord {
  id: string;
  name: string;
  /** `pending` occurs only in a paused batch and in `start` events. */
  status: Status | "pending";
  /** Milliseconds since 1970. Absent if the tool never started. */
  startedAt: number | undefined;
  endedAt: number | undefined;
  /** What the tool threw. */
  error?: unknown;
}

export interface CallEvent extends CallRecord {
  type: "start" | "settle";
  input: unknown;
}

export interface RunOptions {
  /** The default is `auto`. */
  strategy?: Strategy;
  /** Skips every later call after any failure. `false` makes `sequential` run them all. */
  stopOnError?: boolean;
  /** The most calls of this batch at once. The default is 16. */
  concurrency?: number;
  /** How long a call waits for another batch. The default is 30,000. */
  maxWaitMs?: number;
  /** Shortens the longest texts until the batch's outputs fit. */
  maxOutputBytes?: number;
  signal?: AbortSignal | null | undefined;
  approve?: (call: PendingCall, context: { signal: AbortSignal }) => Approval | PromiseLike<Approval>;
  onEvent?: (event: CallEvent) => unknown;
  /** The `paused` of an earlier run of the same reply. */
  resume?: Paused | string | undefined;
}

export interface RunResult {
  /** The one user message to append. Absent when there is nothing to answer, or the batch is paused. */
  message: ResultsMessage | undefined;
  calls: CallRecord[];
  paused: Paused | undefined;
  /** For a stream, the message that it held. */
  // oxlint-disable-next-line no-explicit-any -- it goes back into the caller's history, whose block types are the SDK's
  reply?: (ReplyMessage & { role: "assistant"; content: any[] }) | undefined;
  /** Why a stream ended early. Its calls are answered as not run. */
  error?: unknown;
}

export interface PlannedCall {
  id: string;
  name: string;
  /** The ids of the nearest earlier calls that it waits for. */
  waitsFor: string[];
  reason: string;
}
