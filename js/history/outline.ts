// Writes the structure of a history of objects in the form of `crates/core/src/json/outline.rs`.
// Payloads stay here, and core asks for the few that it needs. Values count as `JSON.stringify` would write them.

import type { OutlineKeys } from "../core-types.js";
import { ToolbatchError } from "../error.js";
import * as core from "../wasm/toolbatch.js";
import { Codes } from "./codes.js";

const NULL = 0;
const FALSE = 1;
const TRUE = 2;
const NUMBER = 3;
const STRING = 4;
const ARRAY = 5;
const OBJECT = 6;
const LONE_SURROGATE = 1 << 8;
const HELD = 2 << 8;
const ITEM = 0;
const OTHER_NAME = 1 << 16;
const OTHER_VALUE = 2 << 16;
// These two travel with a key here, and are not sent.
const PAYLOAD = 64 << 8;
const LABEL = 128 << 8;
const SENT = ~(PAYLOAD | LABEL);
const LONGEST_LABEL = 128;

/** A value as JSON sees it. */
export function jsonValue(value: unknown): unknown {
  const toJSON = (value as { toJSON?: unknown } | undefined)?.toJSON;
  return typeof toJSON === "function" ? toJSON.call(value) : value;
}

export class Outliner {
  /** Four words a node. */
  words: Int32Array = new Int32Array(1 << 12);
  count = 0;
  labels: Uint8Array = new Uint8Array(1 << 12);
  labelBytes = 0;
  /** The value of each node. */
  values: unknown[] = [];
  private readonly keys = new Codes();
  private readonly known = new Codes();
  private readonly mostDepth: number;
  private readonly mostValues: number;
  private stepsLeft = 0;

  constructor() {
    const { names, payloads, labels, words } = JSON.parse(core.outline_keys()) as OutlineKeys;
    names.forEach((name, code) => {
      if (code > 2) this.keys.set(name, (code << 16) | (payloads[code] ? PAYLOAD : 0) | (labels[code] ? LABEL : 0));
    });
    words.forEach((word, code) => code > 0 && this.known.set(word, code << 24));
    [, this.mostDepth = 0, this.mostValues = 0] = core.limits();
  }

  read(root: unknown): void {
    // A history is usually as long as the last one, and growing a long array is slow.
    // oxlint-disable-next-line no-new-array -- only this form allocates without filling
    this.values = new Array<unknown>(this.count);
    this.count = this.labelBytes = 0;
    this.stepsLeft = 4 * this.mostValues;
    this.add(root, ITEM, 0);
  }

  /** Adds a value's nodes, and gives its surrogate flag. */
  private add(value: unknown, key: number, depth: number): number {
    const at = 4 * this.count;
    if (at === this.words.length) this.growWords();
    this.values[this.count++] = value;
    if (typeof value === "string") return this.addString(value, key, at);
    let head: number =
      value === true
        ? TRUE
        : value === false
          ? FALSE
          : typeof value === "number" || typeof value === "bigint"
            ? NUMBER
            : NULL;
    if (typeof value === "object" && value !== null) {
      const plain = jsonValue(value);
      if (typeof plain === "string") return this.addString(plain, key, at);
      if (typeof plain === "object" && plain !== null) head = this.addContainer(plain, key, depth);
      else if (plain !== null && plain !== undefined) head = plain === true ? TRUE : plain === false ? FALSE : NUMBER;
    }
    const { words } = this;
    words[at] = (key & SENT) | head;
    words[at + 1] = this.count - at / 4;
    words[at + 2] = words[at + 3] = 0;
    return head & LONE_SURROGATE;
  }

  private addContainer(container: object, key: number, depth: number): number {
    const isArray = Array.isArray(container);
    let head: number = isArray ? ARRAY : OBJECT;
    if (key & PAYLOAD) return this.isWellFormed(container, depth) ? head : head | LONE_SURROGATE;
    if (depth >= this.mostDepth) throw this.tooDeep();
    if (isArray) {
      for (let index = 0; index < container.length; index++) head |= this.add(container[index], ITEM, depth + 1);
      return head;
    }
    for (const name in container) {
      if (!Object.prototype.hasOwnProperty.call(container, name)) continue;
      const member = (container as Record<string, unknown>)[name];
      if (member === undefined || typeof member === "function" || typeof member === "symbol") continue;
      const known = this.keys.get(name);
      if (known === 0) head |= this.add(name, OTHER_NAME, depth);
      head |= this.add(member, known || OTHER_VALUE | PAYLOAD, depth + 1);
    }
    return head;
  }

  private addString(text: string, key: number, at: number): number {
    const { words } = this;
    words[at + 1] = 1;
    const word = key & LABEL ? this.known.get(text) : 0;
    if (word !== 0) {
      words[at] = (key & SENT) | STRING | word;
      // An empty span would make it an empty string.
      words[at + 2] = 0;
      words[at + 3] = text.length + 2;
      return 0;
    }
    if (key & LABEL && text.length <= LONGEST_LABEL && this.copyLabel(text)) {
      words[at] = (key & SENT) | STRING;
      words[at + 2] = this.labelBytes;
      words[at + 3] = this.labelBytes += text.length + 2;
      return 0;
    }
    const flag = text.isWellFormed() ? 0 : LONE_SURROGATE;
    words[at] = (key & SENT) | STRING | HELD | flag;
    words[at + 2] = text.length > 0 ? text.charCodeAt(0) : 0;
    words[at + 3] = text.length;
    return flag;
  }

  /** Copies ASCII, leaving a byte on each side where JSON has its quotes. */
  private copyLabel(text: string): boolean {
    if (this.labelBytes + LONGEST_LABEL + 2 > this.labels.length) this.growLabels();
    const { labels } = this;
    const start = this.labelBytes + 1;
    let seen = 0;
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      seen |= unit;
      labels[start + index] = unit & 0x7f;
    }
    return seen < 0x80;
  }

  private isWellFormed(container: object, depth: number): boolean {
    if (depth >= this.mostDepth) throw this.tooDeep();
    if (--this.stepsLeft < 0) throw this.tooMany();
    let isSound = true;
    if (Array.isArray(container)) {
      for (const item of container) isSound = this.isMemberWellFormed(item, depth) && isSound;
    } else {
      for (const name in container) {
        if (Object.prototype.hasOwnProperty.call(container, name)) {
          isSound =
            this.isMemberWellFormed((container as Record<string, unknown>)[name], depth) &&
            name.isWellFormed() &&
            isSound;
        }
      }
    }
    return isSound;
  }

  private isMemberWellFormed(member: unknown, depth: number): boolean {
    const plain = typeof member === "object" ? jsonValue(member) : member;
    if (typeof plain === "string") return plain.isWellFormed();
    return typeof plain !== "object" || plain === null || this.isWellFormed(plain, depth + 1);
  }

  private growWords(): void {
    if (this.count >= this.mostValues) throw this.tooMany();
    const words = new Int32Array(Math.min(2 * this.words.length, 4 * this.mostValues));
    words.set(this.words);
    this.words = words;
  }

  private growLabels(): void {
    const labels = new Uint8Array(2 * this.labels.length);
    labels.set(this.labels);
    this.labels = labels;
  }

  private tooDeep(): Error {
    return new ToolbatchError(
      "limit",
      `The input contains itself, or is nested more than ${this.mostDepth} levels deep.`,
    );
  }

  private tooMany(): Error {
    return new ToolbatchError("limit", `The input has more than ${this.mostValues} values.`);
  }
}
