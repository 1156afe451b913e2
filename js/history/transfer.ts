// Hands a history to core in the cheapest way that its form allows.

import { attempt, ToolbatchError } from "../error.js";
import { stringify } from "../json.js";
import { platform } from "../platform.js";
import * as core from "../wasm/toolbatch.js";
import { jsonValue, Outliner } from "./outline.js";

export interface Settings {
  options?: object | undefined;
  errorText?: string;
  count?: ((message: never) => number) | undefined;
}

/** Core's answer, and the value of each node if the input was objects. */
export type Answer<T> = [answer: T, values: unknown[]];

const encoder = new TextEncoder();
/** V8 answers this without looking when it stores the string at one byte a character. */
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;
/** Units narrowed at a time: few enough to stay in the processor's cache. */
const STRIDE = 1 << 15;

/** The buffers of one call. A callback that calls back into the library gets its own. */
class Transfer {
  private readonly desk = new core.Desk();
  private readonly mostBytes = core.limits()[0] ?? 0;
  private outliner: Outliner | undefined;

  run<T>(job: core.Job, input: unknown, settings: Settings): Answer<T> {
    let [form, length, nodeBytes] = [core.Form.Text, 0, 0];
    let values: unknown[] = [];
    const bytes = asBytes(input);
    // A byte budget needs the real bytes.
    if (typeof input === "string" && globalThis.Buffer && job !== core.Job.Trim && BEYOND_LATIN_1.test(input)) {
      [form, length] = [core.Form.Narrowed, input.length];
      this.writeNarrowed(input);
    } else if (typeof input === "string") {
      length = this.writeText(input);
      if (length === input.length) form = core.Form.Ascii;
    } else if (bytes) {
      [form, length] = [core.Form.Bytes, bytes.length];
      this.room(length).set(bytes);
    } else {
      const outliner = (this.outliner ??= new Outliner());
      outliner.read(input);
      [values, outliner.values] = [outliner.values, []];
      nodeBytes = 16 * outliner.count;
      [form, length] = [core.Form.Outline, nodeBytes + outliner.labelBytes];
      const room = this.view(length);
      room.set(new Uint8Array(outliner.words.buffer, 0, nodeBytes));
      room.set(outliner.labels.subarray(0, outliner.labelBytes), nodeBytes);
    }
    const host = new Host(input, values, settings);
    const options = settings.options ? JSON.stringify(settings.options) : "";
    try {
      return [
        JSON.parse(
          attempt(() => this.desk.run(job, form, length, nodeBytes, options, settings.errorText ?? "", host)),
        ) as T,
        values,
      ];
    } finally {
      host.rethrow();
    }
  }

  /** See `crates/core/src/input/narrow.rs`. */
  private writeNarrowed(text: string): void {
    const size = text.length + 2 * (STRIDE + 1);
    let scratch: Buffer | undefined;
    for (let start = 0, end = 0; start < text.length; start = end) {
      end = Math.min(start + STRIDE, text.length);
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      // A view is emptied when wasm's memory grows.
      if (!scratch?.length) {
        const room = this.room(text.length, size);
        scratch = Buffer.from(room.buffer, room.byteOffset + text.length, size - text.length);
      }
      scratch.write(text.slice(start, end), "utf16le");
      this.desk.narrow(text.length, end - start, start);
    }
  }

  private writeText(text: string): number {
    let [read, written] = [0, 0];
    let size = text.length;
    while (read < text.length) {
      const step = encoder.encodeInto(
        read === 0 ? text : text.slice(read),
        this.room(written + text.length - read, size).subarray(written),
      );
      read += step.read;
      written += step.written;
      // The rest probably takes as many bytes a character as the start did.
      size = written + Math.ceil(((text.length - read) * written * 1.1) / Math.max(read, 1)) + 16;
    }
    return written;
  }

  private room(least: number, wanted: number = least): Uint8Array {
    if (least > this.mostBytes)
      throw new ToolbatchError("limit", `The input is larger than ${this.mostBytes >> 20} MiB.`);
    return this.view(Math.min(wanted, this.mostBytes + 4 * STRIDE));
  }

  private view(bytes: number): Uint8Array {
    const address = this.desk.reserve(bytes);
    return new Uint8Array(platform.memory?.buffer ?? new ArrayBuffer(0), address, this.desk.size());
  }
}

/** Answers core's questions. An exception must not unwind through wasm, so it is kept until core returns. */
class Host {
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly input: unknown,
    private readonly values: unknown[],
    private readonly settings: Settings,
  ) {}

  payload(node: number, length: number): string {
    return this.guarded("null", () => {
      const value = jsonValue(this.values[node]);
      return typeof value === "string" ? JSON.stringify(value.slice(0, length >>> 0)) : (stringify(value) ?? "null");
    });
  }

  loneSurrogates(): Uint32Array {
    const text = this.input as string;
    return Uint32Array.from(text.isWellFormed() ? [] : text.matchAll(/\p{Surrogate}/gu), (match) => match.index);
  }

  original(start: number, end: number): string {
    return (this.input as string).slice(start, end);
  }

  count(message: string): number {
    return this.guarded(0, () => {
      const tokens = this.settings.count?.(JSON.parse(message) as never);
      if (typeof tokens === "number" && tokens >= 0) return tokens;
      throw new ToolbatchError(
        "invalid_argument",
        "`count` must return a message's tokens as a number, not a promise.",
      );
    });
  }

  rethrow(): void {
    if (this.failure) throw this.failure.error;
  }

  private guarded<T>(fallback: T, answer: () => T): T {
    try {
      return this.failure ? fallback : answer();
    } catch (error) {
      this.failure = { error };
      return fallback;
    }
  }
}

export function asBytes(input: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  return input instanceof ArrayBuffer ? new Uint8Array(input) : undefined;
}

const idle: Transfer[] = [];

export function perform<T>(job: core.Job, input: unknown, settings: Settings = {}): Answer<T> {
  const transfer = idle.pop() ?? new Transfer();
  try {
    return transfer.run(job, input, settings);
  } finally {
    idle.push(transfer);
  }
}
