// Core's codes for keys and common values, placed as in the first word of a node.

import type { OutlineKeys } from "../core-types.js";
import type { Core } from "../instance.js";

// These two travel with a key's code here, and are not sent.
export const PAYLOAD = 0x4000;
export const LABEL = 0x8000;

/** The first codes stand for what has no listed name. */
const UNNAMED = 3;

export interface Codes {
  keys: Map<string, number>;
  words: Map<string, number>;
  /** The keys by core's own number. */
  names: Map<number, string>;
}

export function readCodes(core: Core): Codes {
  const { names, payloads, labels, words } = JSON.parse(core.outline_keys()) as OutlineKeys;
  const keys = names
    .map((name, code): [string, number] => [
      name,
      (code << 16) | (payloads[code] ? PAYLOAD : 0) | (labels[code] ? LABEL : 0),
    ])
    .slice(UNNAMED);
  return {
    keys: new Map(keys),
    names: new Map(keys.map(([name, code]) => [code >> 16, name])),
    words: new Map(words.map((word, code) => [word, code << 24])),
  };
}
