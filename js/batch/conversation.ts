// A loop's history, and what each request must carry over from the reply before it.

import { invalid, readable } from "../error.js";
import { perform } from "../history/transfer.js";
import * as core from "../wasm/toolbatch.js";
import type { Request } from "./loop-types.js";
import type { ReplyBlock, ResultsMessage, ToolDefinition } from "./message-types.js";

export interface Message {
  id: string;
  content: ReplyBlock[];
  stop_reason?: string | null;
  stop_details?: { resumption?: { token?: string } | null } | null;
  container?: { id: string } | null;
  usage?: { iterations?: { type: string }[] | null };
}

type Thread = { type: "continue"; previous_message_id: string };
type Stored = { role?: string; content?: ReplyBlock[] | string } | undefined;

export class Conversation {
  readonly messages: unknown[];
  /** The tools that the history has withdrawn. */
  readonly withdrawn: string[];
  container: string | undefined;
  /** What the next request continues, if the server holds the history. */
  private thread: Thread | undefined;
  private readonly opening: Request;
  private resumption: Request["resumption"];
  /** How many messages the thread holds. */
  private stored = 0;
  /** The answer to the reply that is being resumed, should it never end. */
  private fallbackAnswer: { results: ResultsMessage | undefined } | undefined;

  constructor(request: Request, definitions: ToolDefinition[]) {
    if (!Array.isArray(request?.messages)) throw invalid("The request needs a list of `messages`.");
    if (request.compaction) throw invalid("A loop cannot have `compaction`: every request would compact again.");
    this.messages = [...request.messages];
    this.withdrawn = readable(() => perform<string[]>(core.Job.WithdrawnTools, this.messages)) ?? [];
    this.container = typeof request.container === "string" ? request.container : undefined;
    this.thread = request.thread?.type === "continue" ? (request.thread as Thread) : undefined;
    this.opening = this.thread ? request : withTools(request, definitions);
    this.resumption = request.resumption;
  }

  /** The blocks of the reply that the next request resumes. */
  get resumed(): ReplyBlock[] {
    if (!this.resumption?.token) return [];
    return (this.messages.slice(this.replyStart) as Stored[]).flatMap((message) =>
      typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []),
    );
  }

  nextRequest(): Request {
    const { container, thread, resumption } = this;
    const body = { ...this.opening, messages: this.messages.slice(this.stored) };
    if (container)
      body.container =
        typeof body.container === "object" && body.container ? { ...body.container, id: container } : container;
    if (resumption) body.resumption = resumption;
    if (!thread) return body;
    // The server refuses these two once the thread exists.
    const { system: _system, tools: _tools, ...rest } = body;
    return { ...rest, thread };
  }

  get canResume(): boolean {
    return this.opening.resumption?.type === "enabled";
  }

  /** The last reply's id, if the server holds that reply. */
  get storedReply(): string | undefined {
    return this.stored > 0 ? this.thread?.previous_message_id : undefined;
  }

  /** Takes up a paused loop, whose last reply a thread may hold under this id. */
  resumeFrom(replyId: string | undefined): void {
    if (this.thread && replyId !== undefined) this.continueFrom(replyId);
  }

  record(reply: Message, results: ResultsMessage | undefined, isKept: boolean): void {
    const { canResume } = this;
    const isPaused = canResume && reply.stop_reason === "pause_turn";
    const token = isPaused ? reply.stop_details?.resumption?.token : undefined;
    this.container = reply.container?.id ?? this.container;
    if (!isKept) return;

    const content = [...this.resumed, ...reply.content];
    if (this.resumption?.token) this.messages.length = this.replyStart;
    // A token is valid only after the very blocks that came with it, and their calls wait for the reply's end.
    this.messages.push(...(token ? [{ role: "assistant", content }] : tidy(content)));
    if (canResume) this.resumption = token ? { type: "enabled", token } : { type: isPaused ? "disabled" : "enabled" };
    if (this.opening.thread) this.continueFrom(reply.id);
    this.fallbackAnswer = token ? { results } : undefined;
    if (results && !token) this.messages.push(results);
    // The server does not store what a fallback model wrote.
    if (reply.usage?.iterations?.some((iteration) => iteration.type === "fallback_message")) this.restartThread();
  }

  /** Has the next request create the thread anew. False if there is none, or only the server had its start. */
  restartThread(): boolean {
    if (!this.thread || this.opening.thread?.type === "continue") return false;
    [this.thread, this.stored] = [undefined, 0];
    return true;
  }

  /** The history as its caller gets it: fit to send, even if the loop ends in the middle of a reply. */
  close(): unknown[] {
    if (!this.fallbackAnswer) return this.messages;
    const { results } = this.fallbackAnswer;
    return [...this.messages.slice(0, this.replyStart), ...tidy(this.resumed), ...(results ? [results] : [])];
  }

  private continueFrom(replyId: string): void {
    [this.thread, this.stored] = [{ type: "continue", previous_message_id: replyId }, this.messages.length];
  }

  private get replyStart(): number {
    return (this.messages as Stored[]).findLastIndex((message) => message?.role !== "assistant") + 1;
  }
}

/** The request's own definition of a tool wins. */
function withTools(request: Request, definitions: ToolDefinition[]): Request {
  const identity = (tool: { name?: string; type?: string }): string | undefined => tool.name ?? tool.type;
  const taken = new Set(request.tools?.map(identity));
  const tools = [...(request.tools ?? []), ...definitions.filter((tool) => !taken.has(identity(tool)))];
  return tools.length > 0 ? { ...request, tools } : request;
}

/** The reply as a history holds it: no message at all if nothing of it can be sent back. */
function tidy(content: ReplyBlock[]): unknown[] {
  const messages = content.length > 0 ? [{ role: "assistant", content }] : [];
  if (content.every((block) => block.type === "tool_use")) return messages;
  return perform<{ output: unknown[] }>(core.Job.Tidy, messages).output;
}
