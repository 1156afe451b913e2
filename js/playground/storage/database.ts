// Texts that are too large for web storage.

let database: Promise<IDBDatabase> | undefined;
let writes = 0;

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}

async function texts(mode: IDBTransactionMode): Promise<IDBObjectStore> {
  if (!database) {
    const opening = indexedDB.open("toolbatch", 1);
    opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore("texts"));
    database = settled(opening);
  }
  return (await database).transaction("texts", mode).objectStore("texts");
}

export async function keys(): Promise<string[]> {
  return (await settled((await texts("readonly")).getAllKeys())) as string[];
}

export async function read(key: string): Promise<string | undefined> {
  return (await settled((await texts("readonly")).get(key))) as string | undefined;
}

/** Deletes for `undefined`. Writes take effect in the order of the calls. */
export async function write(key: string, text: string | undefined): Promise<void> {
  writes++;
  try {
    const store = await texts("readwrite");
    if (text === undefined) store.delete(key);
    else store.put(text, key);
    await new Promise((oncomplete, onabort) => Object.assign(store.transaction, { oncomplete, onabort }));
  } finally {
    writes--;
  }
}

export function isWriting(): boolean {
  return writes > 0;
}
