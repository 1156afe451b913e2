// The entry point `toolbatch/langgraph`.

import { ToolMessage, type AIMessage, type BaseMessage, type ToolCall } from "@langchain/core/messages";
import type { Visit } from "../../batch/visit.js";
import type { RunOptions, Untyped } from "../../types/run.js";
import type { Toolbox } from "../../types/tools.js";
import { runGathered, type AdapterOptions, type Answer } from "../gather.js";

/** LangGraph's `Command.PARENT`. */
const PARENT = "__parent__";

export interface ToolNodeOptions extends AdapterOptions {
  /** `false` rethrows a tool's error once the batch has ended, instead of telling Claude. */
  handleToolErrors?: boolean;
}

export type ToolNodeFunction = (state: Untyped, config?: Untyped) => Promise<Untyped>;

/** A node to use in place of LangGraph's `ToolNode`. */
export function toolNode(
  tools: Toolbox,
  { handleToolErrors = true, ...options }: ToolNodeOptions = {},
): ToolNodeFunction {
  return async (input, config = {}) => {
    // A `Send` brings one call beside the state.
    const { lg_tool_call: sent, ...rest } = input;
    const state = sent ? rest : input;
    const calls: ToolCall[] = sent ? [sent] : openCalls(Array.isArray(input) ? input : input.messages);
    const visits = calls.map((call): Visit => ({ framework: "langchain", options: runtimeOf(call, state, config) }));
    const blocks = calls.map(({ id = "", name, args }) => ({ type: "tool_use", id, name, input: args }));
    const thrown: unknown[] = [];
    const approve = keepingErrors(options.approve ?? tools.options.approve, thrown);
    const answers = await runGathered(tools, blocks, visits, { ...options, approve, signal: config.signal });

    for (const [place, { error }] of answers.entries()) {
      // A tool that returned a message with the status `error` has not thrown.
      const hasReturned = visits[place]?.native !== undefined;
      if (error !== undefined && !hasReturned) thrown.push(error);
    }
    // `interrupt` works by throwing.
    const fatal = thrown.filter((error) => (error as Untyped)?.is_bubble_up || !handleToolErrors);
    if (fatal.length > 0) throw fatal[0];
    const outputs = calls.map((call, place) => outputOf(call, answers[place] as Answer, visits[place] as Visit));
    return updateOf(outputs, Array.isArray(input));
  };
}

function openCalls(messages: BaseMessage[] | undefined): ToolCall[] {
  const at = messages?.findLastIndex((message) => message.type === "ai") ?? -1;
  if (!messages || at === -1)
    throw new TypeError("toolNode needs messages, or a state with them, that hold an AIMessage.");
  const answered = new Set(messages.slice(at + 1).map((message) => (message as ToolMessage).tool_call_id ?? null));
  return (messages[at] as AIMessage).tool_calls?.filter((call) => !answered.has(call.id as string)) ?? [];
}

/** What `ToolNode` gives a tool. */
function runtimeOf(call: ToolCall, state: unknown, config: Untyped): object {
  const writer = config.writer ?? config.configurable?.writer ?? null;
  return { ...config, state, config, writer, toolCallId: call.id ?? "", store: config.store ?? null };
}

function keepingErrors(approve: RunOptions["approve"], thrown: unknown[]): NonNullable<RunOptions["approve"]> {
  return async (call, context) => {
    try {
      return approve ? await approve(call, context) : "defer";
    } catch (error) {
      thrown.push(error);
      throw error;
    }
  };
}

function outputOf({ id = "", name }: ToolCall, { result }: Answer, { native }: Visit): Untyped {
  const own: Untyped = native?.output;
  if (own?.lg_name === "Command") return own;
  const status = result.is_error ? "error" : "success";
  // The tool's own message stands, unless the call had timed out, or its content was shortened or given a note.
  const isOwn = ToolMessage.isInstance(own) && (own.status ?? "success") === status;
  if (isOwn && JSON.stringify(native?.content) === JSON.stringify(result.content)) return own;
  const content = (result.content ?? "") as string;
  return new ToolMessage({ content, name, status, tool_call_id: id, artifact: own?.artifact });
}

function updateOf(outputs: Untyped[], isList: boolean): unknown {
  const wrap = (messages: unknown[]): unknown => (isList ? messages : { messages });
  if (outputs.every((output) => ToolMessage.isInstance(output))) return wrap(outputs);
  const handOffs = outputs.filter(isHandOff);
  const others = outputs.filter((output) => !isHandOff(output));
  const updates = others.map((output) => (ToolMessage.isInstance(output) ? wrap([output]) : output));
  return handOffs.length === 0 ? updates : [...updates, joinHandOffs(handOffs)];
}

function isHandOff({ graph, goto }: Untyped): boolean {
  return graph === PARENT && Array.isArray(goto) && goto.every((target) => target?.lg_name === "Send");
}

/** A node may leave for its parent graph only once. */
function joinHandOffs(commands: Untyped[]): unknown {
  const Command = commands[0].constructor;
  const goto = commands.flatMap((command) => command.goto);
  const update = commands.flatMap((command) => (command.update ? command._updateAsTuples() : []));
  return new Command({ graph: PARENT, goto, update });
}
