// Sends a request and answers its calls until Claude is done.

import type { Paused, Stats } from "../core-types.js";
import { requireAtLeast, ToolbatchError } from "../error.js";
import * as core from "../wasm/toolbatch.js";
import { Conversation, type Message } from "./conversation.js";
import type { Client, LoopOptions, LoopResult, Request } from "./loop-types.js";
import type { Reply, ToolDefinition } from "./message-types.js";
import { errorText } from "./outcome.js";
import type { RunOptions } from "./run-types.js";
import { run, type Engine } from "./run.js";

/** The API's codes for a thread that must be created anew. */
const LOST_THREAD = new Set<unknown>(["thread_not_found", "thread_already_continued", "thread_continue_in_flight"]);

type Result = LoopResult<unknown, unknown[]>;

export async function loop(
  engine: Engine,
  definitions: ToolDefinition[],
  client: Client<Request, unknown>,
  request: Request,
  { maxTurns = 100, resume, ...options }: LoopOptions,
): Promise<Result> {
  requireAtLeast(1, { maxTurns });
  const { signal } = options;
  const conversation = new Conversation(request, definitions);
  const { messages, withdrawn } = conversation;
  const widths: number[] = [];
  const exit = (reply: unknown, how: Result["exit"], paused?: Paused): Result => {
    const stats = JSON.parse(core.stats_of(Uint32Array.from(widths))) as Stats;
    const replyId = conversation.storedReply;
    if (paused && replyId !== undefined) paused.replyId = replyId;
    return { reply, messages: conversation.close(), stats, exit: how, paused, container: conversation.container };
  };
  const send = (): PromiseLike<unknown> => client.messages.create(conversation.nextRequest(), { signal });
  try {
    if (resume !== undefined) {
      const reply = messages.at(-1);
      const { message, paused } = await run(engine, reply as Reply, { ...options, resume }, { withdrawn });
      conversation.resumeFrom((typeof resume === "string" ? (JSON.parse(resume) as Paused) : resume).replyId);
      if (paused) return exit(reply, "paused", paused);
      if (message) messages.push(message);
    }
    for (;;) {
      signal?.throwIfAborted();
      let answer: unknown;
      try {
        answer = await send();
      } catch (error) {
        if (!LOST_THREAD.has(codeOf(error)) || !conversation.restartThread()) throw error;
        answer = await send();
      }
      const result = await run(engine, answer as Reply, options, {
        withdrawn,
        earlier: conversation.resumed,
        mayPause: conversation.canResume,
      });
      const reply = ("reply" in result ? result.reply : answer) as Message | undefined;
      const stopReason = reply?.stop_reason ?? "";
      const isKept = core.keeps_reply(stopReason) && (result.message !== undefined || !("error" in result));
      if (reply) conversation.record(reply, result.message, isKept);
      // The calls of a reply that is being resumed count when it ends.
      widths.push(conversation.resumed.length > 0 ? 0 : result.calls.length);
      if ("error" in result) throw result.error;
      if (result.paused) return exit(reply, "paused", result.paused);
      if (!core.continues(stopReason, result.calls.length)) return exit(reply, "done");
      signal?.throwIfAborted();
      if (widths.length >= maxTurns) return exit(reply, "max_turns");
    }
  } catch (thrown) {
    throw withHistory(thrown, conversation, signal);
  }
}

function codeOf(error: unknown): unknown {
  return (error as { error?: { error?: { details?: { error_code?: unknown } } } })?.error?.error?.details?.error_code;
}

function withHistory(thrown: unknown, conversation: Conversation, signal: RunOptions["signal"]): unknown {
  const [messages, container] = [conversation.close(), conversation.container];
  // A signal's reason may be shared between loops, so it cannot carry one loop's history.
  if (signal?.aborted)
    return new ToolbatchError("aborted", "The loop was cancelled.", { cause: signal.reason, messages, container });
  const carries =
    typeof thrown === "object" &&
    thrown !== null &&
    Reflect.set(thrown, "messages", messages) &&
    Reflect.set(thrown, "container", container);
  return carries ? thrown : new ToolbatchError("client", errorText(thrown), { cause: thrown, messages, container });
}
