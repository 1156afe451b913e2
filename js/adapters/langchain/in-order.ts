// LangGraph resumes a node by running it again, and hands out the answers to `interrupt` in the order of asking.
// Calls therefore start in Claude's order, with no gap, so that an answer reaches the call that it was given for.

import { OPEN_GUEST, type Host } from "../../batch/guest.js";
import type { Visit } from "../../batch/visit.js";
import { stringifyData } from "../../json.js";
import type { ReplyBlock } from "../../types/messages.js";
import type { CallEvent, RunOptions } from "../../types/run.js";
import type { Toolbox } from "../../types/tools.js";
import { answersOf, type Answer } from "../gather.js";

const AFTER_GAP = "Not executed: an earlier call of this batch was skipped.";

/** As `runGathered`, for one call or more. They still overlap. */
export async function runInOrder(
  tools: Toolbox,
  calls: ReplyBlock[],
  visits: Visit[],
  options: RunOptions,
  isInterrupted: () => boolean,
): Promise<Answer[]> {
  const blocks = calls.map(stringifyData);
  const batch = (tools as Host)[OPEN_GUEST](options, visits);
  let gap = Infinity;
  for (const [place, block] of blocks.entries()) {
    // A LangChain tool validates its input before it runs, and must reach its `interrupt` before the next call does.
    if (place > 0) await new Promise((resolve) => setTimeout(resolve));
    const begun = firstStep(visits[place] as Visit);
    const mustNotStart = place > gap || isInterrupted() || options.signal?.aborted;
    batch.tell((machine, id, now) => {
      machine.call(id, block, now);
      if (mustNotStart) machine.cancel(id, place, now);
    });
    // What fails in one run may succeed in the next, so a skipped call may have asked before, or may ask later.
    const step = await Promise.race([begun, batch.concluded]);
    if ("status" in step && step.status === "skipped") gap = Math.min(gap, place);
  }
  batch.tell((machine, id, now) => machine.end(id, now));
  const answers = answersOf(await batch.concluded);
  for (const { result } of answers.slice(gap + 1)) result.content = AFTER_GAP;
  return answers;
}

/** Settles when the call starts, or is answered without running. */
function firstStep(visit: Visit): Promise<CallEvent> {
  const { onEvent } = visit;
  return new Promise((resolve) => {
    visit.onEvent = (event): void => {
      onEvent?.(event);
      if (event.type === "start" || event.type === "settle") resolve(event);
    };
  });
}
