// Sends a request and answers its calls until Claude is done.

import type { Paused, Stats } from "../core-types.js";
import { invalid, requireAtLeast, ToolbatchError } from "../error.js";
import { perform } from "../history/transfer.js";
import * as core from "../wasm/toolbatch.js";
import type { Reply, ReplyBlock, ReplyStream, ToolDefinition } from "./message-types.js";
import { errorText } from "./outcome.js";
import type { RunOptions, RunResult } from "./run-types.js";

/** The official SDK's client, or its `client.beta`. */
export interface Client<Params, Answer> {
  messages: { create(request: Params, options?: { signal?: AbortSignal | null | undefined }): PromiseLike<Answer> };
}

export interface LoopOptions extends RunOptions {
  /** The most requests to send. The default is 100. */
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

export interface Request {
  messages: readonly unknown[];
  tools?: readonly object[] | undefined;
  container?: unknown;
  system?: unknown;
  thread?: { type: string; previous_message_id?: string } | null | undefined;
}

interface Message {
  id: string;
  content: ReplyBlock[];
  stop_reason?: string | null;
  container?: { id: string } | null;
}

interface Tools {
  definitions: ToolDefinition[];
  run(reply: Reply | ReplyStream, options: RunOptions): Promise<RunResult>;
}

export async function loop(
  tools: Tools,
  client: Client<Request, unknown>,
  request: Request,
  options: LoopOptions,
): Promise<LoopResult<unknown, unknown[]>> {
  const { maxTurns = 100, resume, ...runOptions } = options;
  const { signal } = options;
  requireAtLeast(1, { maxTurns });
  if (!Array.isArray(request?.messages)) throw invalid("The request needs a list of `messages`.");
  const messages: unknown[] = [...request.messages];
  let body: Request =
    request.thread?.type === "continue"
      ? { ...request }
      : { ...request, ...withTools(request.tools, tools.definitions) };
  let container = typeof request.container === "string" ? request.container : undefined;
  /** How many messages a thread on the server already holds. */
  let stored = 0;
  const widths: number[] = [];
  const exit = (
    reply: unknown,
    how: LoopResult<never, never>["exit"],
    paused?: Paused,
  ): LoopResult<unknown, unknown[]> => {
    return {
      reply,
      messages,
      stats: JSON.parse(core.stats_of(Uint32Array.from(widths))) as Stats,
      exit: how,
      paused,
      container,
    };
  };
  try {
    if (resume !== undefined) {
      const reply = messages.at(-1);
      const { message, paused } = await tools.run(reply as Reply, { ...runOptions, resume });
      if (paused) return exit(reply, "paused", paused);
      messages.push(message);
    }
    for (;;) {
      signal?.throwIfAborted();
      const answer = await client.messages.create({ ...body, messages: messages.slice(stored) }, { signal });
      const result = await tools.run(answer as Reply, runOptions);
      const reply = ("reply" in result ? result.reply : answer) as Message | undefined;
      const stopReason = reply?.stop_reason ?? "";
      if (reply && core.keeps_reply(stopReason) && (result.message || !("error" in result))) {
        messages.push(...tidy(reply), ...(result.message ? [result.message] : []));
      }
      if (reply?.container)
        body.container =
          typeof body.container === "object" ? { ...body.container, id: reply.container.id } : reply.container.id;
      container = reply?.container?.id ?? container;
      if (reply && body.thread) {
        // The server refuses these two once the thread exists.
        const { system: _system, tools: _tools, ...rest } = body;
        body = { ...rest, thread: { type: "continue", previous_message_id: reply.id } };
        stored = messages.length - (result.message ? 1 : 0);
      }
      widths.push(result.calls.length);
      if ("error" in result) throw result.error;
      if (result.paused) return exit(reply, "paused", result.paused);
      if (!core.continues(stopReason, result.calls.length)) return exit(reply, "done");
      signal?.throwIfAborted();
      if (widths.length >= maxTurns) return exit(reply, "max_turns");
    }
  } catch (thrown) {
    // A signal's reason may be shared between loops, so it cannot carry one loop's history.
    if (signal?.aborted)
      throw new ToolbatchError("aborted", "The loop was cancelled.", { cause: signal.reason, messages, container });
    if (
      typeof thrown === "object" &&
      thrown !== null &&
      Reflect.set(thrown, "messages", messages) &&
      Reflect.set(thrown, "container", container)
    )
      throw thrown;
    throw new ToolbatchError("client", errorText(thrown), { cause: thrown, messages, container });
  }
}

/** The request's own definition of a tool wins. */
function withTools(given: Request["tools"], definitions: ToolDefinition[]): Pick<Request, "tools"> {
  const identity = (tool: { name?: string; type?: string }): string | undefined => tool.name ?? tool.type;
  const taken = new Set(given?.map(identity));
  const tools = [...(given ?? []), ...definitions.filter((tool) => !taken.has(identity(tool)))];
  return tools.length > 0 ? { tools } : {};
}

/** The reply as a history holds it: no message at all if nothing of it can be sent back. */
function tidy({ content }: Message): unknown[] {
  const messages = content.length > 0 ? [{ role: "assistant", content }] : [];
  if (content.every((block) => block.type === "tool_use")) return messages;
  return perform<{ output: unknown[] }>(core.Job.Tidy, messages).output;
}
