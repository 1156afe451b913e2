import type { Paused, Stats } from "../core-types.js";
import type { RunOptions } from "./run-types.js";

export interface Request {
  messages: readonly unknown[];
  tools?: readonly object[] | undefined;
  container?: unknown;
  system?: unknown;
  compaction?: unknown;
  resumption?: { type: string; token?: string | null | undefined } | null | undefined;
  thread?: { type: string; previous_message_id?: string } | null | undefined;
}

/** The official SDK's client, or its `client.beta`. */
export interface Client<Params, Answer> {
  messages: { create(request: Params, options?: { signal?: AbortSignal | null | undefined }): PromiseLike<Answer> };
}

export interface LoopOptions extends RunOptions {
  /** The most replies to ask for. The default is 100. */
  maxTurns?: number;
}

export interface LoopResult<Message, Messages> {
  /** Claude's last message. */
  reply: Message;
  /** The whole history, with every finished result. */
  messages: Messages;
  /** Of this loop's replies. */
  stats: Stats;
  exit: "done" | "paused" | "max_turns";
  /** Pass it as `resume`, with these `messages`, to go on. */
  paused: Paused | undefined;
  /** The container of code execution. A resumed request needs it. */
  container: string | undefined;
}
