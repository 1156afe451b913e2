// The list of saved work, version 2. Every later release must read what this one writes.
//
// Each entry has a key of its own in local storage, so tabs never write over each other's. Local storage is
// written at once, even while the page closes. A large text is in the database instead, under `<id>.<part>`.

import * as database from "./database.js";

const VERSION = 2;
const PREFIX = "toolbatch.work.";
const LAST = "toolbatch.last";
const LONGEST_INLINE = 100_000;
/** Browsers give an origin five million characters, which the site around the playground may need too. */
const MOST_INLINE = 1_500_000;

export const PARTS = ["session", "pasted"] as const;
export type Part = (typeof PARTS)[number];

export interface Work {
  title: string;
  /** In the format of `crates/playground/src/model/stored.rs`. */
  session: string;
  pasted?: string | undefined;
}

export interface Entry extends Partial<Work> {
  version: typeof VERSION;
  id: string;
  title: string;
  savedAt: number;
  /** The parts that are in the database. */
  large: Part[];
}

export function newId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

export function textKey(id: string, part: Part): string {
  return `${id}.${part}`;
}

/** An entry that is damaged, or from a later release, is left alone. */
export function readEntry(id: string): Entry | undefined {
  try {
    const entry = JSON.parse(localStorage.getItem(PREFIX + id) ?? "") as Entry;
    return entry.version === VERSION ? entry : undefined;
  } catch {
    return undefined;
  }
}

function ids(): string[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));
}

/** The newest comes first. */
export function listEntries(): Entry[] {
  return ids()
    .flatMap((id) => readEntry(id) ?? [])
    .sort((one, other) => other.savedAt - one.savedAt);
}

/** The entry for `work`. Its `large` parts are still to be written. */
export function entryFor(id: string, work: Work, savedAt: number): Entry {
  let room = MOST_INLINE;
  for (const other of ids()) if (other !== id) room -= localStorage.getItem(PREFIX + other)?.length ?? 0;
  const entry: Entry = { version: VERSION, id, title: work.title, savedAt, large: [] };
  for (const part of PARTS) {
    const text = work[part];
    if (text === undefined) continue;
    if (text.length > Math.min(room, LONGEST_INLINE)) entry.large.push(part);
    else entry[part] = text;
  }
  return entry;
}

export function writeEntry(entry: Entry): void {
  localStorage.setItem(PREFIX + entry.id, JSON.stringify(entry));
}

/** A large part is missing if the page was closed while it was being written. */
export async function readWork(entry: Entry): Promise<Partial<Work>> {
  const work: Partial<Work> = { ...entry };
  for (const part of entry.large) {
    const text = await database.read(textKey(entry.id, part));
    if (text !== undefined) work[part] = text;
  }
  return work;
}

export async function deleteEntry(id: string): Promise<void> {
  // The texts go first, so that none is ever left where the list does not show it.
  await Promise.all(PARTS.map((part) => database.write(textKey(id, part), undefined)));
  localStorage.removeItem(PREFIX + id);
}

/** What this tab last had open, or else what any tab did. */
export function lastEntry(): Entry | undefined {
  const [own, shared] = [sessionStorage, localStorage].map((store) => readEntry(store.getItem(LAST) ?? ""));
  return own ?? shared ?? listEntries()[0];
}

export function setLast(id: string, stores: Storage[] = [sessionStorage, localStorage]): void {
  for (const store of stores) store.setItem(LAST, id);
}
