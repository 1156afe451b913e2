// Asks the caller about a call, and words the answer for core.

import { stringifyData } from "../json.js";
import { errorText } from "../tools/output.js";
import type { RunOptions } from "../types/run.js";
import type { Call } from "./call.js";

/** Both as JSON. See `Event::Reviewed` in `crates/core/src/run/protocol.rs`. */
export async function verdictOn(
  call: Call,
  approve: RunOptions["approve"],
): Promise<{ verdict: string; shown: string }> {
  const { id, name, input, signal } = call;
  let shown = "null";
  try {
    shown = stringifyData(input);
    call.wasShown = true;
    const answer = await (approve ? approve({ id, name, input }, { signal }) : "defer");
    if (answer === "defer") return { verdict: "{}", shown };
    const given: Record<string, unknown> = typeof answer === "object" && answer ? answer : { approved: answer };
    const verdict = stringifyData({
      approved: given.approved === true,
      reason: String(given.reason || "").toWellFormed(),
      // A change that was made in place is an edit too, and must be scheduled as one.
      input: given.input ?? input,
    });
    return { verdict, shown };
  } catch (error) {
    const reason = `Asking for approval failed: ${errorText(error)}`;
    return { verdict: JSON.stringify({ approved: false, reason }), shown };
  }
}
