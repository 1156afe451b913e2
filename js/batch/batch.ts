// One running batch: tells the scheduler what happens, and does what it says.

import type { Finished, Status } from "../core-types.js";
import { attempt } from "../error.js";
import * as core from "../wasm/toolbatch.js";
import { assembleWritten } from "./assemble.js";
import { Call } from "./call.js";
import type { Catalogue, PathCache } from "./catalogue.js";
import type { Driver, Listener } from "./driver.js";
import type { ReplyBlock } from "./message-types.js";
import { errorContent, errorText } from "./outcome.js";
import type { Approval, CallEvent, RunOptions } from "./run-types.js";
import type { Validated } from "./schema.js";
import type { ToolContext } from "./tool-types.js";

export interface Parent {
  batch: number;
  index: number;
}

export interface Setting {
  driver: Driver;
  catalogue: Catalogue;
  options: RunOptions;
  parent: Parent | undefined;
  withdrawn: readonly string[] | undefined;
  isStreaming: boolean;
  /** Runs a batch inside the given call. */
  nest: (parent: Parent, signal: AbortSignal) => ToolContext["run"];
}

let statuses: Status[] | undefined;
const epoch = performance.timeOrigin;

export class Batch implements Listener {
  readonly calls: Call[] = [];
  /** The calls whose decision was put off. */
  readonly deferred: Call[] = [];
  /** Settles with true if the batch paused. */
  readonly ended: Promise<boolean>;
  private readonly id: number;
  private readonly machine: core.Machine;
  private readonly paths: PathCache = new Map();
  private mail: [action: number, refusal: string | undefined][] = [];
  private notify = (): void => {};
  private end = (_isPaused: boolean): void => {};
  private isCancelled = false;
  private onCancel: (() => void) | undefined;

  constructor(private readonly setting: Setting) {
    const { driver, options, parent, isStreaming } = setting;
    const { strategy, stopOnError, concurrency, maxWaitMs, signal } = options;
    this.machine = driver.machine;
    this.id = attempt(() =>
      this.machine.open(strategy, stopOnError, concurrency, maxWaitMs, isStreaming, parent?.batch, parent?.index ?? 0),
    );
    this.ended = new Promise((resolve) => (this.end = resolve));
    driver.listeners.set(this.id, this);
    this.awaitMail();
    if (signal?.aborted) this.cancel();
    else signal?.addEventListener("abort", this.cancel);
  }

  readonly cancel = (): void => {
    this.isCancelled = true;
    this.machine.cancel(this.id);
    this.onCancel?.();
    this.setting.driver.pump();
  };

  /** Settles with `work`, or with undefined once the batch is cancelled. One piece of work at a time. */
  unlessCancelled<T>(work: PromiseLike<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      this.onCancel = (): void => resolve(undefined);
      if (this.isCancelled) this.onCancel();
    });
  }

  /** Adds a call. Gives a promise only when its validation is asynchronous; wait for it before adding the next. */
  add(block: ReplyBlock, prior?: Finished): Promise<void> | undefined {
    const { catalogue, withdrawn } = this.setting;
    const isWithdrawn = withdrawn?.includes(block.toolset_name ?? block.name ?? "");
    const call = new Call(block, isWithdrawn ? undefined : catalogue.find(block));
    const validated = call.handler?.validate(block.input) ?? { input: block.input };
    if (!(validated instanceof Promise)) return void this.describe(call, validated, prior);
    return this.unlessCancelled(validated).then((settled) =>
      this.describe(call, settled ?? { input: block.input }, prior),
    );
  }

  withdraw(): void {
    this.machine.withdraw(this.id);
  }

  endStream(): void {
    this.machine.end_stream(this.id);
  }

  seal(stopReason: string | undefined): void {
    this.machine.seal(this.id, stopReason);
    this.pump();
  }

  pump(): void {
    this.setting.driver.pump(this);
  }

  get hasMail(): boolean {
    return this.mail.length > 0;
  }

  post(action: number, refusal: string | undefined): void {
    this.mail.push([action, refusal]);
    this.notify();
  }

  perform(action: number, refusal: string | undefined): void {
    const [index, act] = [action >> 5, action & 15];
    const call = this.calls[index] as Call;
    if (act >= core.Act.Answer) this.answer(call, act - core.Act.Answer, refusal);
    else if (act === core.Act.Start) this.start(call, index);
    else if (act === core.Act.Ask) void this.ask(call, index);
    else if (act === core.Act.Withdraw) call.withdraw();
    else if (act === core.Act.Abort) call.isRunning = false;
    else this.close(act === core.Act.Pause);
  }

  /** The continuation keeps the async context of the batch's caller, whoever posts. */
  private awaitMail(): void {
    void new Promise<void>((resolve) => (this.notify = resolve)).then(() => {
      for (const [action, refusal] of this.mail) this.perform(action, refusal);
      this.mail = [];
      this.awaitMail();
      this.pump();
    });
  }

  private describe(call: Call, { input, problem }: Validated, prior: Finished | undefined): void {
    const { machine } = this;
    const { handler, record } = call;
    const needsApproval = !prior && problem === undefined && handler?.needsApproval(input);
    // This is how a rebuilt reply holds input that was not JSON.
    const notJson = (call.block.input as { INVALID_JSON?: unknown } | undefined)?.INVALID_JSON;
    call.input = input;
    if (handler) handler.choose(input, this.paths);
    else machine.choose_other(record.name);

    if (prior) {
      Object.assign(record, { status: prior.status, startedAt: prior.startedAt, endedAt: prior.endedAt });
      call.json = prior.output;
      machine.qualify(core.State.Finished, prior.status);
    } else if (!handler) machine.qualify(core.State.UnknownTool, "");
    else if (typeof notJson === "string") machine.qualify(core.State.NotJson, notJson);
    else if (problem !== undefined) machine.qualify(core.State.Invalid, problem);
    else if (needsApproval) machine.qualify(core.State.NeedsApproval, "");
    attempt(() => machine.add(this.id));
    this.calls.push(call);
  }

  private start(call: Call, index: number): void {
    if (this.isCancelled) {
      // The cancellation overtook this action, so the call never starts.
      call.setOutput(core.never_started());
      return this.machine.settle(this.id, index, false);
    }
    const { driver, nest } = this.setting;
    const context: ToolContext = {
      id: call.record.id,
      get signal() {
        return call.signal;
      },
      run: (reply, options) => nest({ batch: this.id, index }, call.signal)(reply, options),
    };
    call.isRunning = true;
    call.record.startedAt = epoch + driver.now;
    this.emit("start", call);
    try {
      const output = call.handler?.run(call.input, context);
      if (typeof (output as PromiseLike<unknown> | undefined)?.then !== "function") {
        this.settle(call, index, output, true);
      } else {
        const later =
          (succeeded: boolean) =>
          (value: unknown): void => {
            this.settle(call, index, value, succeeded);
            this.pump();
          };
        Promise.resolve(output).then(later(true), later(false));
      }
    } catch (error) {
      this.settle(call, index, error, false);
    }
    driver.now = performance.now();
  }

  private settle(call: Call, index: number, value: unknown, succeeded: boolean): void {
    if (call.isRunning) {
      call.setOutput(succeeded ? value : errorContent(value));
      if (!succeeded) call.record.error = value;
      // An action whose output the API would not take as a success must halt its toolset.
      else if (call.block.toolset_name === "browser") succeeded = this.isAcceptable(call);
    }
    this.machine.settle(this.id, index, succeeded);
  }

  private isAcceptable(call: Call): boolean {
    const result = assembleWritten([call.block], [{ id: call.record.id, json: call.json, isError: false }])?.content[0];
    if (result?.is_error) call.setOutput(result.content);
    return !result?.is_error;
  }

  private async ask(call: Call, index: number): Promise<void> {
    const { approve } = this.setting.options;
    const { id, name } = call.record;
    let [verdict, reason] = [core.Verdict.Deny, ""];
    try {
      const answer: Approval = await (approve
        ? approve({ id, name, input: call.input }, { signal: call.signal })
        : "defer");
      if (answer === "defer") verdict = core.Verdict.Defer;
      else if (answer === true || (answer && answer.approved === true)) verdict = core.Verdict.Approve;
      else reason = String((answer && answer.reason) || "");
    } catch (error) {
      reason = `Asking for approval failed: ${errorText(error)}`;
    }
    if (verdict === core.Verdict.Defer) this.deferred.push(call);
    this.machine.decide(this.id, index, verdict, reason);
    this.pump();
  }

  private answer(call: Call, status: number, refusal: string | undefined): void {
    const { record } = call;
    if (record.status !== "pending") return;
    record.status = (statuses ??= JSON.parse(core.statuses()) as Status[])[status] ?? "error";
    record.endedAt = epoch + this.setting.driver.now;
    if (refusal !== undefined && call.text === undefined) call.setOutput(refusal);
    if (record.status === "timeout") call.abort(new DOMException(refusal, "TimeoutError"));
    else if (record.status === "cancelled") call.abort(this.setting.options.signal?.reason);
    this.emit("settle", call);
  }

  /** A listener that fails must not cost the batch its results, so its error is only logged. */
  private emit(type: CallEvent["type"], call: Call): void {
    const { onEvent } = this.setting.options;
    if (onEvent)
      (async (): Promise<unknown> => onEvent({ type, ...call.record, input: call.input }))().catch((error) =>
        console.error("toolbatch: onEvent failed:", error),
      );
  }

  private close(isPaused: boolean): void {
    this.setting.driver.listeners.delete(this.id);
    this.setting.options.signal?.removeEventListener("abort", this.cancel);
    this.end(isPaused);
  }
}
