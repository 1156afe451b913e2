// Other people's loops hand over calls one by one. This makes a batch of them again.

import type { ReplyBlock, ResultBlock, ToolDefinition, ToolResult } from "../types/messages.js";
import { withDefaults } from "../batch/options.js";
import { OPEN_GUEST, type Host } from "../batch/toolbox.js";
import { stringifyData } from "../json.js";
import { utf8 } from "../platform.js";
import type { RunOptions } from "../types/run.js";
import type { Toolbox } from "../types/tools.js";

export type AdapterOptions = Omit<RunOptions, "resume" | "signal">;
export type NamedDefinition = Extract<ToolDefinition, { name: string }>;
export type Output = string | ResultBlock[];

export async function runGathered(tools: Toolbox, calls: ReplyBlock[], options: RunOptions): Promise<ToolResult[]> {
  const batch = (tools as Toolbox & Host)[OPEN_GUEST](withDefaults(tools.options, options));
  const json = stringifyData(calls);
  batch.tell((machine, id, now) => {
    machine.reply(id, utf8(json), now);
    if (options.signal?.aborted) machine.cancel(id, undefined, now);
  });
  const [message] = (await batch.concluded).messages as { content: ToolResult[] }[];
  return message?.content ?? [];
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
