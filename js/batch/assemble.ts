import { invalid, requireAtLeast } from "../error.js";
import { withCore } from "../instance.js";
import { stringifyData } from "../json.js";
import { encoder, utf8 } from "../platform.js";
import { errorJson, outputJson } from "../tools/output.js";
import type { AnswerTo, AnyReply, Outcome } from "../types/messages.js";
import { fill } from "./held.js";

/**
 * The answer to calls that you ran yourself: one result for each, in call order, in the reply's dialect.
 * A call without an outcome gets an error result. An unknown or repeated id throws.
 */
export function assemble<R extends AnyReply>(
  reply: R,
  outcomes: readonly Outcome[],
  options: { maxOutputBytes?: number } = {},
): AnswerTo<R> | undefined {
  const { maxOutputBytes } = options;
  requireAtLeast(0, { maxOutputBytes });
  if (!Array.isArray(outcomes)) throw invalid("The outcomes must be a list of `{ id, content, isError }`.");
  const [replyJson, outcomesJson] = [stringifyData(reply), `[${outcomes.map(outcomeJson).join(",")}]`];
  const answer = withCore((core) => core.assemble(utf8(replyJson), encoder.encode(outcomesJson), maxOutputBytes));
  const [messages, isOneMessage] = fill(JSON.parse(answer), () => undefined) as [unknown[], boolean];
  return (isOneMessage || messages.length === 0 ? messages[0] : messages) as AnswerTo<R> | undefined;
}

function outcomeJson(outcome: Outcome): string {
  if (typeof outcome?.id !== "string") throw invalid("Each outcome needs the `id` of its call.");
  let isError = Boolean(outcome.isError);
  let json: string | undefined;
  try {
    json = outputJson(outcome.content instanceof Error ? outcome.content.message : outcome.content);
  } catch (error) {
    [json, isError] = [errorJson(error), true];
  }
  return `{"id":${JSON.stringify(outcome.id)},"isError":${isError}${json === undefined ? "" : `,"content":${json}`}}`;
}
