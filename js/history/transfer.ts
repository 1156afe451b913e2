// Hands a history to core in the cheapest way that its form allows.

import type { Difference } from "../core-types.js";
import { attempt, ToolbatchError } from "../error.js";
import { encoder, platform } from "../platform.js";
import * as core from "../wasm/toolbatch.js";
import { Host } from "./host.js";
import { outliner, type Outline } from "./outline.js";
import { applyDifference, asBytes } from "./output.js";
import { Values } from "./values.js";

export interface Settings {
  options?: object | undefined;
  errorText?: string;
  count?: ((message: never) => number) | undefined;
}

/** V8 answers this without looking when it stores the string at one byte a character. */
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;
/** Units narrowed at a time: few enough to stay in the processor's cache. */
const STRIDE = 1 << 15;

/** The buffers of one call. A callback that calls back into the library gets its own. */
class Transfer {
  private readonly desk = new core.Desk();
  private readonly mostBytes = core.limits()[0] ?? 0;
  private outlineOf: ((root: unknown) => Outline) | undefined;

  run<T>(job: core.Job, input: unknown, settings: Settings): T {
    let [form, length, nodeBytes] = [core.Form.Text, 0, 0];
    let values: Values | undefined;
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
      const outline = (this.outlineOf ??= outliner())(input);
      nodeBytes = outline.nodes.byteLength;
      [form, length, values] = [core.Form.Outline, nodeBytes + outline.labels.length, new Values(input, outline)];
      const room = this.view(length);
      room.set(new Uint8Array(outline.nodes.buffer, 0, nodeBytes));
      room.set(outline.labels, nodeBytes);
    }
    const host = new Host(input, values, settings.count);
    const options = settings.options ? JSON.stringify(settings.options) : "";
    let json: string;
    try {
      json = attempt(() => this.desk.run(job, form, length, nodeBytes, options, settings.errorText ?? "", host));
    } finally {
      host.rethrow();
    }
    const answer = JSON.parse(json) as { output?: unknown };
    if (answer.output) answer.output = applyDifference(input, answer.output as Difference, values);
    return answer as T;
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

const idle: Transfer[] = [];

/** Core's answer, with any `output` in the input's form. */
export function perform<T>(job: core.Job, input: unknown, settings: Settings = {}): T {
  const transfer = idle.pop() ?? new Transfer();
  try {
    return transfer.run(job, input, settings);
  } finally {
    idle.push(transfer);
  }
}
