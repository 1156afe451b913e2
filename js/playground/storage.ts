// Keeps work across reloads. Small text goes to localStorage, which is written at once; large text to IndexedDB.

const SESSION = "toolbatch.session";
const PASTED = "toolbatch.pasted";
const THEME = "toolbatch.theme";
const MOST_LOCAL_LENGTH = 200_000;
/** What `PASTED` starts with: the text follows, or it is in the database. */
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

/** The saved work, in the format of `crates/playground/src/model/stored.rs`. */
export async function savedWork(): Promise<string | undefined> {
  const [session, pasted] = [localStorage.getItem(SESSION), localStorage.getItem(PASTED)];
  const text =
    pasted === IN_DATABASE
      ? ((await settled((await texts("readonly")).get(PASTED))) as string | undefined)
      : pasted?.slice(1);
  return session === null ? undefined : text === undefined ? session : `${session}\n${text}`;
}

export async function saveSession(text: string): Promise<void> {
  localStorage.setItem(SESSION, text);
}

export async function savePasted(text: string | undefined): Promise<void> {
  const wasLarge = localStorage.getItem(PASTED) === IN_DATABASE;
  const isLarge = text !== undefined && text.length > MOST_LOCAL_LENGTH;
  if (text === undefined) localStorage.removeItem(PASTED);
  else localStorage.setItem(PASTED, isLarge ? IN_DATABASE : INLINE + text);
  if (isLarge) await settled((await texts("readwrite")).put(text, PASTED));
  else if (wasLarge) await settled((await texts("readwrite")).delete(PASTED));
}

export async function savedTheme(): Promise<string | null> {
  return localStorage.getItem(THEME);
}

export async function saveTheme(theme: string): Promise<void> {
  localStorage.setItem(THEME, theme);
}
