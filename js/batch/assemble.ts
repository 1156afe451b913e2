import { attempt, invalid, requireAtLeast } from "../error.js";
import { encoder } from "../platform.js";
import * as core from "../wasm/toolbatch.js";
import type { Outcome, Reply, ReplyBlock, ResultsMessage } from "./message-types.js";
import { outputJson } from "./outcome.js";

/** An outcome whose content is already JSON text. */
export interface WrittenOutcome {
  id: string;
  json: string | undefined;
  isError: boolean;
}

const BLOCK_FIELDS = ["type", "id", "name", "toolset_name", "tool_use_id", "caller"];

/**
 * The user message for calls that you ran yourself: one result for each, in call order.
 * A call without an outcome gets an error result. An unknown or repeated id throws.
 */
export function assemble(
  reply: Reply,
  outcomes: readonly Outcome[],
  options: { maxOutputBytes?: number } = {},
): ResultsMessage | undefined {
  requireAtLeast(0, { maxOutputBytes: options.maxOutputBytes });
  if (!Array.isArray(outcomes)) throw invalid("The outcomes must be a list of `{ id, content, isError }`.");
  const written = outcomes.map((outcome: Outcome) => {
    if (typeof outcome?.id !== "string") throw invalid("Each outcome needs the `id` of its call.");
    const content = outcome.content instanceof Error ? outcome.content.message : outcome.content;
    return { id: outcome.id, json: outputJson(content), isError: Boolean(outcome.isError) };
  });
  return assembleWritten(blocksOf(reply), written, options.maxOutputBytes);
}

export function assembleWritten(
  blocks: readonly ReplyBlock[],
  outcomes: readonly WrittenOutcome[],
  maxOutputBytes?: number,
): ResultsMessage | undefined {
  const entries = outcomes.map(
    ({ id, json, isError }) =>
      `{"id":${JSON.stringify(id)},"isError":${isError}${json === undefined ? "" : `,"content":${json}`}}`,
  );
  const message = attempt(() =>
    core.assemble(JSON.stringify(blocks, BLOCK_FIELDS), encoder.encode(`[${entries.join(",")}]`), maxOutputBytes),
  );
  return message === undefined ? undefined : (JSON.parse(message) as ResultsMessage);
}

export function blocksOf(reply: Reply): readonly ReplyBlock[] {
  const content: unknown = Array.isArray(reply) ? reply : (reply as { content?: unknown } | undefined)?.content;
  if (typeof content === "string") return [];
  if (!Array.isArray(content))
    throw invalid("The reply must be a message, its content array, or a stream. Is an `await` missing?");
  for (const block of content as (ReplyBlock | undefined)[]) {
    if (typeof block?.type !== "string") throw invalid("Each block of the reply needs a `type`.");
    if (block.type === "tool_use" && (typeof block.id !== "string" || typeof block.name !== "string"))
      throw invalid("Each `tool_use` block needs an `id` and a `name`.");
  }
  return content as ReplyBlock[];
}

/** The calls after the last `fallback` block; the scheduler withdraws the others in the same way. */
export function standingCalls(blocks: readonly ReplyBlock[]): ReplyBlock[] {
  return blocks
    .slice(blocks.findLastIndex((block) => block.type === "fallback") + 1)
    .filter((block) => block.type === "tool_use");
}
