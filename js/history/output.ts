// Builds an edited history from core's difference and the input, sharing all that did not change.

import type { Difference, Piece } from "../core-types.js";
import { encoder } from "../platform.js";
import { editedMessage, isLiveMessage, messageMaker } from "./langchain.js";
import type { Values } from "./values.js";

/** See `crates/core/src/json/patch.rs`. */
type Patch = number | (Patch | Stretch)[] | { value: unknown } | { of?: number; members: (string | Patch)[] };
type Stretch = { from: number; count: number };

const isStretch = (item: Patch | Stretch): item is Stretch => typeof item === "object" && "from" in item;

export function asBytes(input: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  return input instanceof ArrayBuffer ? new Uint8Array(input) : undefined;
}

export function applyDifference<T>(input: T, difference: Difference, values: Values | undefined): T {
  switch (difference.form) {
    case "unchanged":
      return input;
    case "patch":
      return build(difference.value as Patch, values as Values, listOf(input)) as T;
    case "bytes":
      return sameKind(input, Uint8Array.from(difference.value));
    case "pieces":
      return typeof input === "string"
        ? (spliceText(input, difference.value) as T)
        : sameKind(input, spliceBytes(asBytes(input) ?? new Uint8Array(), difference.value));
  }
}

function spliceText(input: string, pieces: Piece[]): string {
  return pieces.reduce<string>(
    (text, piece) => text + (typeof piece === "string" ? piece : input.slice(piece[0], piece[1])),
    "",
  );
}

function spliceBytes(input: Uint8Array, pieces: Piece[]): Uint8Array {
  const parts = pieces.map((piece) =>
    typeof piece === "string" ? encoder.encode(piece) : input.subarray(piece[0], piece[1]),
  );
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  // Every byte is written below, so none has to be zeroed.
  const output = new Uint8Array(globalThis.Buffer?.allocUnsafeSlow(length).buffer ?? new ArrayBuffer(length));
  let at = 0;
  for (const part of parts) {
    output.set(part, at);
    at += part.length;
  }
  return output;
}

function sameKind<T>(input: T, bytes: Uint8Array): T {
  if (input instanceof ArrayBuffer) return bytes.buffer as T;
  return (globalThis.Buffer?.isBuffer(input) ? globalThis.Buffer.from(bytes.buffer) : bytes) as T;
}

function listOf(input: unknown): unknown[] | undefined {
  const list = Array.isArray(input) ? input : (input as { messages?: unknown }).messages;
  return Array.isArray(list) ? list : undefined;
}

const isNewObject = (patch: Patch): boolean =>
  typeof patch === "object" && "members" in patch && patch.of === undefined;

/** `messages` are the input's, for as long as this is the root or its list of messages. */
function build(patch: Patch, values: Values, messages?: unknown[]): unknown {
  if (typeof patch === "number") return values.at(patch);
  if (Array.isArray(patch)) {
    const list: unknown[] = [];
    const makeMessage = messages && messageMaker(messages);
    for (const item of patch) {
      if (isStretch(item)) values.copy(item.from, item.count, list);
      else if (makeMessage && isNewObject(item)) list.push(makeMessage(build(item, values) as Record<string, unknown>));
      else list.push(build(item, values));
    }
    return list;
  }
  if ("value" in patch) return patch.value;
  const entries: [string, unknown][] = [];
  for (let index = 0; index < patch.members.length; index += 2) {
    const key = patch.members[index] as string | Patch;
    entries.push([
      typeof key === "string" ? key : (build(key, values) as string),
      build(patch.members[index + 1] as Patch, values, key === "messages" ? messages : undefined),
    ]);
  }
  const fields = Object.fromEntries(entries);
  const original = patch.of === undefined ? undefined : values.at(patch.of);
  return isLiveMessage(original) ? editedMessage(original, fields) : fields;
}
