// One running batch: tells the engine what happens, and does what it says.

import type { BatchAction, Paused, PlannedCall } from "../core-types.js";
import { asError, attempt, type CoreError } from "../error.js";
import { stringifyData } from "../json.js";
import { utf8 } from "../platform.js";
import type { Catalogue, Entry } from "../tools/catalogue.js";
import { errorJson, outputJson } from "../tools/output.js";
import type { Validated } from "../tools/schema.js";
import type { CallEvent, CallRecord, RunOptions, Usage } from "../types/run.js";
import type { ToolContext } from "../types/tools.js";
import { verdictOn } from "./approval.js";
import { Call, drain, isGenerator } from "./call.js";
import { contextOf } from "./context.js";
import { now, type CallId, type Driver, type Listener, type Machine } from "./driver.js";

import { fill } from "./held.js";
import { notify } from "./listeners.js";
import type { Visit } from "./visit.js";

/** See `crates/core/src/run/conclusion.rs`. */
export interface Conclusion {
  messages: unknown[];
  isOneMessage: boolean;
  calls: CallRecord[];
  places: number[];
  paused?: Paused;
  reply?: unknown;
  error?: CoreError;
  isFailure: boolean;
  usage?: Usage;
  plan?: PlannedCall[];
}

export interface Setting {
  driver: Driver;
  catalogue: Catalogue;
  options: RunOptions;
  open: (machine: Machine) => number;
  conclude: (machine: Machine, batch: Batch) => string;
  /** What lets a tool run batches and loops inside its call. */
  nest: (parent: CallId, call: Call) => Pick<ToolContext, "run" | "loop">;
  visits: (Visit | undefined)[] | undefined;
  /** It only plans, so nothing may be awaited. */
  isSynchronous?: boolean;
}

type Step<Type> = Extract<BatchAction, { type: Type }>;

export class Batch implements Listener {
  readonly id: number;
  readonly concluded: Promise<Conclusion>;
  outcome: { conclusion: Conclusion } | { error: unknown } | undefined;
  /** Set by whoever reads the stream. */
  onStopReading = (): void => {};
  isReading = true;
  wake = (): void => {};
  private readonly calls: (Call | undefined)[] = [];
  private isPolling = false;
  private settle = (): void => {};

  constructor(private readonly setting: Setting) {
    const { driver, open } = setting;
    this.id = attempt(() => driver.use(open));
    this.concluded = new Promise((resolve, reject) => {
      this.settle = (): void =>
        this.outcome && "error" in this.outcome
          ? reject(this.outcome.error)
          : resolve(this.outcome?.conclusion as Conclusion);
    });
    // It may fail before its caller has come to await it.
    this.concluded.catch(() => {});
    driver.listeners.set(this.id, this);
    this.awaitWaking();
    setting.options.signal?.addEventListener("abort", this.cancel);
  }

  /** Passes an event to the engine, and does what follows from it. Only the batch's own code may call this. */
  tell(event: (machine: Machine, id: number, now: number) => void): void {
    const { driver } = this.setting;
    try {
      driver.use((machine) => event(machine, this.id, now()));
      if (this.isPolling) return;
      this.isPolling = true;
      try {
        for (let action = driver.use(this.poll); action; action = driver.use(this.poll)) this.perform(action);
      } finally {
        this.isPolling = false;
      }
      driver.wakeOthers();
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  /** Without a place, the whole batch. It may be called from any async context. */
  cancelCall(place: number | undefined): void {
    try {
      this.setting.driver.use((machine) => machine.cancel(this.id, place, now()));
      this.wake();
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  readonly cancel = (): void => this.cancelCall(undefined);

  fail(thrown: unknown): void {
    const error = asError(thrown);
    if (!this.outcome) this.calls.forEach((call) => call?.abort(error));
    this.close({ error });
  }

  heldBytes(place: number): Uint8Array {
    return utf8(this.textAt(place) ?? "");
  }

  private readonly poll = (machine: Machine): BatchAction | undefined =>
    machine.poll(this.id, now()) as BatchAction | undefined;

  private readonly textAt = (place: number): string | undefined => this.calls[place]?.text;

  /** The continuation keeps the async context of the batch's caller, whoever wakes it. */
  private awaitWaking(): void {
    void new Promise<void>((resolve) => (this.wake = resolve)).then(() => {
      this.awaitWaking();
      this.tell(() => {});
    });
  }

  private perform(action: BatchAction): void {
    const { options } = this.setting;
    switch (action.type) {
      case "describe":
        return this.describe(action);
      case "ask":
        return void this.ask(action.place);
      case "start":
        return this.start(action.place);
      case "abort":
        return this.calls[action.place]?.abort(
          action.timeout ? new DOMException(action.timeout, "TimeoutError") : options.signal?.reason,
        );
      case "report":
        return this.report(action);
      case "text":
        return notify("onText", options.onText, action.text);
      case "streamed":
        return notify("onStreamEvent", options.onStreamEvent, action.event);
      case "stop_reading":
        this.isReading = false;
        return this.onStopReading();
      case "conclude":
        return this.conclude();
    }
  }

  private describe({ place, id, name, input, handler }: Step<"describe">): void {
    const entry = this.setting.catalogue.entries[handler.tool] as Entry;
    const isEdited = this.calls[place]?.wasShown === true;
    const call = (this.calls[place] ??= new Call(id, name, entry, input));
    const answer = (validated: Validated): void => {
      call.input = validated.input;
      const described = entry.describe(name, validated, handler);
      const description = isEdited ? stringifyData({ ...described, validated: call.input }) : JSON.stringify(described);
      this.tell((machine, batch, time) => machine.described(batch, place, description, time));
    };
    const validated = entry.validate(input);
    if (!(validated instanceof Promise)) answer(validated);
    else if (this.setting.isSynchronous) answer({ input });
    else void validated.then(answer);
  }

  private async ask(place: number): Promise<void> {
    const { verdict, shown } = await verdictOn(this.calls[place] as Call, this.setting.options.approve);
    this.tell((machine, batch, time) => machine.decided(batch, place, verdict, shown, time));
  }

  private start(place: number): void {
    const { driver, nest, visits } = this.setting;
    const call = this.calls[place] as Call;
    const { id, name, input } = call;
    const own = { batch: this.id, index: place };
    const progress = (value: unknown): void => {
      const record = { id, name, status: "pending", startedAt: call.startedAt, endedAt: undefined } as const;
      if (!call.isAborted) this.announce(place, { type: "progress", ...record, input, progress: value });
    };
    const context = contextOf(call, visits?.[place], {
      progress,
      run: (...args) => nest(own, call).run(...args),
      loop: (...args) => nest(own, call).loop(...args),
    });
    const run = (): unknown => {
      const output = call.entry.run(name, input, context);
      return isGenerator(output) ? drain(output, call, progress) : output;
    };
    try {
      const output = driver.enclosing ? driver.enclosing.run(own, run) : run();
      if (typeof (output as PromiseLike<unknown> | undefined)?.then !== "function") return this.returned(place, output);
      Promise.resolve(output).then(
        (value) => this.returned(place, value),
        (error) => this.threw(place, error),
      );
    } catch (error) {
      this.threw(place, error);
    }
  }

  /** Takes a copy at once, so that a later change to the value is not sent. */
  private returned(place: number, output: unknown): void {
    if (typeof output === "string" && output !== "" && output.isWellFormed()) {
      (this.calls[place] as Call).text = output;
      return this.tell((machine, batch, time) => machine.returned_text(batch, place, time));
    }
    let json: string | undefined;
    try {
      json = outputJson(output);
    } catch (error) {
      return this.threw(place, error);
    }
    this.tell((machine, batch, time) =>
      machine.settled(batch, place, true, json === undefined ? json : utf8(json), time),
    );
  }

  private threw(place: number, error: unknown): void {
    const call = this.calls[place] as Call;
    if (!call.isAborted) call.failure = { error };
    const json = errorJson(error);
    this.tell((machine, batch, time) =>
      machine.settled(batch, place, false, json === undefined ? json : utf8(json), time),
    );
  }

  private report({ place, event: { step, record, input, ...details } }: Step<"report">): void {
    const call = this.calls[place];
    const event = {
      type: step,
      ...this.completed(record as CallRecord, place),
      input: call ? call.input : input,
      ...(fill(details, this.textAt) as object),
    };
    if (call) call.startedAt = event.startedAt;
    this.announce(place, event as CallEvent);
  }

  private announce(place: number, event: CallEvent): void {
    notify("onEvent", this.setting.options.onEvent, event);
    this.setting.visits?.[place]?.onEvent?.(event);
  }

  private completed({ id, name, status, startedAt, endedAt, withdrawn }: CallRecord, place: number): CallRecord {
    return { id, name, status, startedAt, endedAt, ...(withdrawn && { withdrawn }), ...this.calls[place]?.failure };
  }

  private conclude(): void {
    const { driver, conclude } = this.setting;
    const conclusion = JSON.parse(driver.use((machine) => conclude(machine, this))) as Conclusion;
    fill(conclusion.messages, this.textAt);
    conclusion.calls = conclusion.calls.map((record, index) =>
      this.completed(record, conclusion.places[index] as number),
    );
    this.close({ conclusion });
  }

  private close(outcome: Batch["outcome"]): void {
    this.outcome ??= outcome;
    this.isReading = false;
    this.setting.driver.listeners.delete(this.id);
    this.setting.options.signal?.removeEventListener("abort", this.cancel);
    this.onStopReading();
    this.settle();
  }
}
