// Keeps work across reloads. Each tab has its own copy, and a new tab starts from the one saved last.
// Small text goes to web storage, which is written at once, and large text to IndexedDB.

const SESSION = "toolbatch.session";
const PASTED = "toolbatch.pasted";
const THEME = "toolbatch.theme";
const MOST_INLINE_LENGTH = 200_000;
/** Other tabs may still refer to older texts. */
const KEPT_TEXTS = 4;
/** What `PASTED` starts with: the text follows, or its key in the database does. */
const [INLINE, IN_DATABASE] = ["=", ">"];

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}

let database: Promise<IDBDatabase> | undefined;

async function texts(mode: IDBTransactionMode): Promise<IDBObjectStore> {
  if (!database) {
    const opening = indexedDB.open("toolbatch", 1);
    opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore("texts"));
    database = settled(opening);
  }
  return (await database).transaction("texts", mode).objectStore("texts");
}

/** This page's key in the database, and the text that is under it: `""` when the next save must not be skipped. */
const ownKey = IN_DATABASE + Date.now();
let ownText: string | undefined;
/** The key that this tab had before it was reloaded. */
let formerKey: string | undefined;

/** The saved work, in the format of `crates/playground/src/model/stored.rs`. */
export async function savedWork(): Promise<string | undefined> {
  const store = sessionStorage.getItem(SESSION) === null ? localStorage : sessionStorage;
  const [session, pasted] = [store.getItem(SESSION), store.getItem(PASTED)];
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (store === sessionStorage && navigation?.type === "reload" && pasted?.startsWith(IN_DATABASE))
    [formerKey, ownText] = [pasted, ""];
  const text = pasted?.startsWith(IN_DATABASE)
    ? ((await settled((await texts("readonly")).get(pasted))) as string | undefined)
    : pasted?.slice(1);
  return session === null ? undefined : text === undefined ? session : `${session}\n${text}`;
}

export async function saveWork(session: string, pasted: string | undefined): Promise<void> {
  const isLarge = pasted !== undefined && pasted.length > MOST_INLINE_LENGTH;
  for (const store of [sessionStorage, localStorage]) {
    store.setItem(SESSION, session);
    if (pasted === undefined) store.removeItem(PASTED);
    else store.setItem(PASTED, isLarge ? ownKey : INLINE + pasted);
  }
  const large = isLarge ? pasted : undefined;
  if (large === ownText) return;
  ownText = large;
  await replaceText(large).catch((error: unknown) => {
    // So that the next save tries again.
    ownText = "";
    throw error;
  });
}

async function replaceText(text: string | undefined): Promise<void> {
  const store = await texts("readwrite");
  if (text === undefined) store.delete(ownKey);
  else store.put(text, ownKey);
  // With a large text, a tab that was opened from this one may still refer to the former copy.
  if (text === undefined && formerKey !== undefined) {
    store.delete(formerKey);
    formerKey = undefined;
  }
  for (const key of (await settled(store.getAllKeys())).slice(0, -KEPT_TEXTS)) if (key !== ownKey) store.delete(key);
  await new Promise((oncomplete, onabort) => Object.assign(store.transaction, { oncomplete, onabort }));
}

export async function savedTheme(): Promise<string | null> {
  return localStorage.getItem(THEME);
}

export async function saveTheme(theme: string): Promise<void> {
  localStorage.setItem(THEME, theme);
}
