// Asks the caller about a call, and words the answer for core.

import { stringifyData } from "../json.js";
import { errorText } from "../tools/output.js";
import type { RunOptions } from "../types/run.js";
import type { Call } from "./call.js";

type Fields = Record<string, unknown>;

/** As JSON. See `Verdict` in `crates/core/src/run/protocol.rs`. */
export async function verdictOn(call: Call, approve: RunOptions["approve"]): Promise<string> {
  const { id, name, input, signal } = call;
  try {
    const [shown, sent] = [copyOf(input), copyOf(call.sent)];
    const answer = await (approve ? approve({ id, name, input }, { signal }) : "defer");
    if (answer === "defer") return "{}";
    const {
      approved,
      reason,
      input: given,
    }: Fields = typeof answer === "object" && answer ? answer : { approved: answer };
    // A change that was made in place is an edit too, and must be scheduled as one.
    const edit = copyOf(given ?? input);
    return stringifyData({
      approved: approved === true,
      reason: String(reason || "").toWellFormed(),
      input: isSame(edit, shown) ? undefined : asClaudeWrote(edit, shown, sent),
    });
  } catch (error) {
    return JSON.stringify({ approved: false, reason: `Asking for approval failed: ${errorText(error)}` });
  }
}

/** An edit is validated anew, so what it leaves alone goes back to how it was before the schema transformed it. */
function asClaudeWrote(edit: unknown, shown: unknown, sent: unknown): unknown {
  if (isSame(edit, shown)) return sent;
  if (!hasFields(edit) || !hasFields(shown) || !hasFields(sent)) return edit;
  const fields = Object.entries(edit).map(([key, value]) => [key, asClaudeWrote(value, shown[key], sent[key])]);
  return Array.isArray(edit) ? fields.map(([, value]) => value) : Object.fromEntries(fields);
}

const copyOf = (value: unknown): unknown => JSON.parse(stringifyData(value));
const isSame = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
const hasFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;
