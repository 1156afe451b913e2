// Other people's loops hand over calls one by one. This makes a batch of them again.

import type { ReplyBlock, ResultBlock, ToolDefinition, ToolResult } from "../batch/message-types.js";
import type { Approval, RunOptions } from "../batch/run-types.js";
import type { Toolbox } from "../batch/toolbox.js";

export type AdapterOptions = Omit<RunOptions, "resume" | "signal">;
export type NamedDefinition = Extract<ToolDefinition, { name: string }>;
export type Output = string | ResultBlock[];

/** An adapter can hand back nothing beside the results. A waiting server call has core keep all output inside them. */
const ONLY_RESULTS: ReplyBlock = { type: "server_tool_use" };

/** Runs gathered calls. Nothing can pause inside another's loop, so a decision that is put off is a denial. */
export async function runGathered(tools: Toolbox, calls: ReplyBlock[], options: RunOptions): Promise<ToolResult[]> {
  const decide = options.approve ?? tools.options.approve;
  const approve: RunOptions["approve"] = async (call, context): Promise<Approval> => {
    const answer = decide ? await decide(call, context) : "defer";
    return answer === "defer" ? { approved: false, reason: "It needs approval, and there is nobody to ask." } : answer;
  };
  const { message } = await tools.run([...calls, ONLY_RESULTS], { ...options, approve });
  return (message?.content ?? []) as ToolResult[];
}

/** Both loops take a thrown error for an error result. */
export function outputOf({ content = "", is_error: isError }: Partial<ToolResult> = {}): Output {
  if (!isError) return content;
  throw new Error(
    typeof content === "string"
      ? content
      : content.map((block) => (block.type === "text" ? block.text : "")).join("\n"),
  );
}

/** Toolsets have no name, and so cannot be offered through an adapter. */
export function namedDefinitions(tools: Toolbox): NamedDefinition[] {
  return tools.definitions.filter((definition) => "name" in definition);
}
