import type { Handler } from "./catalogue.js";
import type { ReplyBlock } from "./message-types.js";
import { outputJson } from "./outcome.js";
import type { CallRecord } from "./run-types.js";

/** One call of a running batch. */
export class Call {
  readonly record: CallRecord;
  /** The input after validation. */
  input: unknown;
  /** A string output. Anything else is in `json`. */
  text: string | undefined;
  isWithdrawn = false;
  isRunning = false;
  private written: string | undefined;
  private controller: AbortController | undefined;

  constructor(
    readonly block: ReplyBlock,
    readonly handler: Handler | undefined,
  ) {
    this.record = {
      id: block.id ?? "",
      name: block.name ?? "",
      status: "pending",
      startedAt: undefined,
      endedAt: undefined,
    };
    this.input = block.input;
  }

  /** Made on demand, since most tools never look and a signal is slow to make. */
  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  abort(reason: unknown): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  withdraw(): void {
    this.isWithdrawn = true;
    if (this.record.status === "pending") this.abort(undefined);
  }

  /** Takes a copy at once, so that a later change to the value is not sent. */
  setOutput(output: unknown): void {
    this.text = typeof output === "string" ? output : undefined;
    this.written = typeof output === "string" ? undefined : outputJson(output);
  }

  get json(): string | undefined {
    return this.text === undefined ? this.written : JSON.stringify(this.text);
  }

  set json(json: string | undefined) {
    [this.text, this.written] = [undefined, json];
  }
}
