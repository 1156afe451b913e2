import { encoder } from "../platform.js";

/** Encoding is cheapest for strings that are joined, and still in the processor's cache. */
const STRIDE = 4096;

/** The short strings that core reads most, such as ids, as bytes. */
export class Labels {
  bytes: Uint8Array = new Uint8Array(2 * STRIDE);
  length = 0;
  /** Whether one was not ASCII, which makes the offsets wrong. */
  isWide = false;
  private pending = "";

  clear(): void {
    [this.length, this.isWide, this.pending] = [1, false, " "];
  }

  /** Gives where the label's span starts. It takes in a byte on each side, where JSON has its quotes. */
  add(label: string): number {
    if (this.pending.length > STRIDE) this.flush();
    this.pending += label;
    return (this.length += label.length) - label.length - 1;
  }

  finish(): void {
    this.add(" ");
    this.flush();
  }

  private flush(): void {
    const { pending, length } = this;
    if (length > this.bytes.length) {
      const bytes = new Uint8Array(2 * length);
      bytes.set(this.bytes);
      this.bytes = bytes;
    }
    this.isWide ||=
      encoder.encodeInto(pending, this.bytes.subarray(length - pending.length, length)).read < pending.length;
    this.pending = "";
  }
}
