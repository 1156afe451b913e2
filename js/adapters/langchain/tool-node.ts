// The entry point `toolbatch/langgraph`.

import { ToolMessage, type AIMessage, type BaseMessage, type ToolCall } from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import type { Visit } from "../../batch/visit.js";
import type { RunOptions, Untyped } from "../../types/run.js";
import type { Toolbox } from "../../types/tools.js";
import { runGathered, type AdapterOptions, type Answer } from "../gather.js";
import { runInOrder } from "./in-order.js";

/** LangGraph's `Command.PARENT`. */
const PARENT = "__parent__";

export interface ToolNodeOptions extends AdapterOptions {
  /** `false` throws a tool's error, or that of an invalid call, once the batch has ended, instead of telling Claude. */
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
    const canResume = config.configurable?.thread_id !== undefined && calls.length > 0;
    const failedToAsk = new Map<string, unknown>();
    const approve = approverOf(options.approve ?? tools.options.approve, canResume, failedToAsk);
    const run = canResume ? runInOrder : runGathered;
    const answers = await run(tools, blocks, visits, { ...options, approve, signal: config.signal });

    const errors = blocks.map(
      ({ id }, place) => failedToAsk.get(id) ?? errorOf(answers[place] as Answer, visits[place] as Visit),
    );
    // `interrupt` works by throwing. Only the first is shown, since the next answer goes to the first that asks.
    const fatal = errors.find(
      (error) => error !== undefined && (!handleToolErrors || (error as Untyped)?.is_bubble_up),
    );
    if (fatal !== undefined) throw fatal;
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

/** Keeps the first error of each call of the node in `failures`, since the batch turns it into a denial. */
function approverOf(
  approve: RunOptions["approve"],
  canResume: boolean,
  failures: Map<string, unknown>,
): NonNullable<RunOptions["approve"]> {
  return async (call, context) => {
    if (!approve) return "defer";
    try {
      if (!canResume || !call.parent) return await approve(call, context);
      // A sub-agent may make other calls when it runs again, so `interrupt` must not work for them.
      return await AsyncLocalStorageProviderSingleton.getInstance().run(undefined, () => approve(call, context));
    } catch (error) {
      const id = call.parent ?? call.id;
      if (!failures.has(id)) failures.set(id, error);
      throw error;
    }
  };
}

/** What `ToolNode` would have caught. */
function errorOf({ result, status, error }: Answer, { native }: Visit): unknown {
  // A tool that returned a message with the status `error` has not thrown.
  if (native !== undefined) return undefined;
  const isBadCall = status === "invalid" || status === "error";
  return error ?? (isBadCall ? new Error(result.content as string) : undefined);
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
