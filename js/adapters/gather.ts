// Other people's loops hand over calls one by one. This makes a batch of them again.

import type { ReplyBlock, ResultBlock, ToolDefinition, ToolResult } from "../batch/message-types.js";
import type { Approval, RunOptions } from "../batch/run-types.js";
import type { Toolbox } from "../batch/toolbox.js";

export type AdapterOptions = Omit<RunOptions, "resume" | "signal">;
export type NamedDefinition = Extract<ToolDefinition, { name: string }>;

interface Group {
  calls: ReplyBlock[];
  results: Promise<ToolResult[]>;
}

/** Gives a function that runs one call. Calls that arrive together, with the same key, share a batch. */
export function gatherer(
  tools: Toolbox,
  options: AdapterOptions,
): (key: unknown, call: ReplyBlock, signal: RunOptions["signal"]) => Promise<string | ResultBlock[]> {
  const gathering = new Map<unknown, Group>();
  const decide = options.approve ?? tools.options.approve;
  const approve: NonNullable<RunOptions["approve"]> = async (call, context): Promise<Approval> => {
    const answer = decide ? await decide(call, context) : "defer";
    return answer === "defer" ? { approved: false, reason: "It needs approval, and there is nobody to ask." } : answer;
  };
  const open = (key: unknown, signal: RunOptions["signal"]): Group => {
    const calls: ReplyBlock[] = [];
    const results = new Promise((resolve) => setTimeout(resolve)).then(async () => {
      gathering.delete(key);
      const { message } = await tools.run(calls, { ...options, approve, signal });
      return (message?.content ?? []) as ToolResult[];
    });
    gathering.set(key, { calls, results });
    return { calls, results };
  };
  return async (key, call, signal) => {
    const group = gathering.get(key) ?? open(key, signal);
    const index = group.calls.push(call) - 1;
    const { content = "", is_error: isError } = (await group.results)[index] ?? {};
    if (!isError) return content;
    throw new Error(
      typeof content === "string"
        ? content
        : content.map((block) => (block.type === "text" ? block.text : "")).join("\n"),
    );
  };
}

/** Toolsets have no name, and so cannot be offered through an adapter. */
export function namedDefinitions(tools: Toolbox): NamedDefinition[] {
  return tools.definitions.filter((definition) => "name" in definition);
}
