// One step of the AI SDK. It announces a reply's calls in order, but may execute them late, in any order, or never.

import type { Batch } from "../../batch/batch.js";
import type { Visit } from "../../batch/visit.js";
import { stringifyData } from "../../json.js";
import type { ToolResult } from "../../types/messages.js";
import type { CallEvent } from "../../types/run.js";
import { answersOf, type Answer } from "../gather.js";

/** The SDK does not say that its own approval has withheld a call. One that has not come by then counts as not run. */
const PATIENCE_MS = 1000;

interface Execution {
  visit: Visit;
  signal: AbortSignal | undefined;
  resolve: (answer: Answer) => void;
  reject: (error: unknown) => void;
}

interface Entry {
  id: string;
  name: string;
  /** Absent until it is parsed. A call whose input never is will not be executed, but its failure counts. */
  parsed?: { input: unknown };
  execution?: Execution;
}

/** Announced, but not yet executed. */
function isExpected({ parsed, execution }: Entry): boolean {
  return parsed !== undefined && execution === undefined;
}

export class Step {
  /** The calls that the batch has not been given, in Claude's order. */
  private readonly waiting: Entry[] = [];
  private running: Running | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly open: (visits: (Visit | undefined)[]) => Batch,
    /** The outputs share a budget, so none is final before the last. */
    private readonly answersTogether: boolean,
  ) {}

  expects(id: string): boolean {
    return this.waiting.some((entry) => entry.id === id && isExpected(entry));
  }

  begin(id: string, name: string): void {
    this.waiting.push({ id, name });
  }

  announce(id: string, name: string, input: unknown): void {
    const begun = this.waiting.find((entry) => entry.id === id && !entry.parsed);
    if (begun) begun.parsed = { input };
    else this.waiting.push({ id, name, parsed: { input } });
  }

  /** For a call that the step `expects`. */
  execute(id: string, input: unknown, visit: Visit, signal: AbortSignal | undefined): Promise<Answer> {
    const entry = this.waiting.find((other) => other.id === id && isExpected(other)) as Entry;
    entry.parsed = { input };
    this.after(0, () => this.advance());
    return new Promise((resolve, reject) => (entry.execution = { visit, signal, resolve, reject }));
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }

  /** Hands over the calls before the first that is still to be executed. */
  private advance(): void {
    const missing = this.waiting.findIndex(isExpected);
    this.handOver(missing === -1 ? this.waiting.length : missing);
  }

  private stopWaiting(): void {
    const last = this.waiting.findLastIndex((entry) => entry.execution);
    if (last !== -1) return this.handOver(last + 1);
    // Under `toolCallConcurrency`, the next call comes only when one is answered.
    if (this.running?.isBusy) return this.after(PATIENCE_MS, () => this.stopWaiting());
    this.waiting.length = 0;
    this.handOver(0);
  }

  private handOver(count: number): void {
    const entries = this.waiting.splice(0, count);
    const isLast = this.waiting.length === 0;
    if (!isLast) this.after(PATIENCE_MS, () => this.stopWaiting());
    try {
      if (entries.length > 0) this.running ??= new Running(this.open, this.answersTogether);
      this.running?.add(entries, isLast);
    } catch (error) {
      for (const { execution } of entries) execution?.reject(error);
    }
    if (isLast) this.running = undefined;
  }
}

/** A batch that takes its calls as they come. */
class Running {
  private readonly visits: (Visit | undefined)[] = [];
  private readonly unanswered = new Map<number, Execution>();
  private readonly batch: Batch;
  private isComplete = false;

  constructor(
    open: (visits: (Visit | undefined)[]) => Batch,
    private readonly answersTogether: boolean,
  ) {
    this.batch = open(this.visits);
    this.batch.concluded.then(
      (conclusion) => answersOf(conclusion).forEach((answer, place) => this.answer(place, answer)),
      (error) => this.unanswered.forEach((execution) => execution.reject(error)),
    );
  }

  get isBusy(): boolean {
    return this.unanswered.size > 0;
  }

  add(entries: Entry[], isLast: boolean): void {
    this.isComplete = isLast;
    this.batch.tell((machine, batch, now) => {
      for (const entry of entries) {
        const { id, name, parsed, execution } = entry;
        const place = this.visits.length;
        this.visits.push(execution?.visit);
        const input = parsed ? parsed.input : { INVALID_JSON: "" };
        machine.call(batch, stringifyData({ type: "tool_use", id, name, input }), now);
        if (execution) this.follow(place, execution);
        const isWithheld = isExpected(entry);
        if (isWithheld || execution?.signal?.aborted) machine.cancel(batch, place, now);
      }
      if (isLast) machine.end(batch, now);
    });
  }

  private follow(place: number, execution: Execution): void {
    const { visit, signal } = execution;
    const { onEvent } = visit;
    const cancel = (): void => this.batch.cancelCall(place);
    this.unanswered.set(place, execution);
    signal?.addEventListener("abort", cancel);
    visit.onEvent = (event: CallEvent): void => {
      onEvent?.(event);
      if (event.type !== "settle") return;
      signal?.removeEventListener("abort", cancel);
      const isFinal = !this.answersTogether || !this.isComplete;
      if (isFinal) this.answer(place, { result: event.result as ToolResult, error: event.error });
    };
  }

  private answer(place: number, answer: Answer): void {
    this.unanswered.get(place)?.resolve(answer);
    this.unanswered.delete(place);
  }
}
