// Tells a dump from a script to edit, and keeps dumps in IndexedDB. docs/reference/compatibility.md gives the format.

const DATABASE = 'fanin.dumps.1';
const STORE = 'files';
/** A longer script is loaded and not edited, unless it has the page's own directives. */
const MOST_EDITED_BYTES = 100_000;

/**
 * What a file is: pg_dump's SQL or another long script (`dump`), one of its archives (`archive`), or neither.
 * @param {File} file
 * @returns {Promise<'dump' | 'archive' | 'other'>}
 */
export async function kindOf(file) {
  const { text, isGzipped } = await startOf(file).catch(() => ({ text: '', isGzipped: false }));
  if (/^(PGDMP|toc\.dat\0)/.test(text)) return 'archive';
  if (/^-- @[a-z]/m.test(text) && !isGzipped) return 'other';
  const isLong = /\.p?sql\.gz$/i.test(file.name) || (/\.p?sql$/i.test(file.name) && (isGzipped || file.size > MOST_EDITED_BYTES));
  return isLong || /^--\s+-- PostgreSQL database (cluster )?dump/.test(text) ? 'dump' : 'other';
}

/** @param {Blob} file */
async function startOf(file) {
  const start = file.slice(0, MOST_EDITED_BYTES);
  const [first, second] = new Uint8Array(await start.arrayBuffer());
  if (first !== 0x1f || second !== 0x8b) return { text: await start.text(), isGzipped: false };
  const reader = file.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  const { value } = await reader.read();
  reader.cancel().catch(() => {});
  return { text: new TextDecoder().decode(value), isGzipped: true };
}

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => () => T} begin Makes the requests, and gives a way to read their results.
 * @returns {Promise<T>}
 */
async function transact(mode, begin) {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  await new Promise((resolve, reject) => Object.assign(opening, { onsuccess: resolve, onerror: () => reject(opening.error) }));
  try {
    const transaction = opening.result.transaction(STORE, mode);
    const results = begin(transaction.objectStore(STORE));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) }));
    return results();
  } finally {
    opening.result.close();
  }
}

/**
 * The stored dumps by name. Their contents stay on the disk until they are read.
 * @returns {Promise<[string, Blob][]>}
 */
export function stored() {
  return transact('readonly', (store) => {
    const [names, blobs] = [store.getAllKeys(), store.getAll()];
    return () => names.result.map((name, at) => /** @type {[string, Blob]} */ ([String(name), blobs.result[at]]));
  }).catch(() => []);
}

/**
 * Resolves to nothing, or to why the browser did not keep the file.
 * @param {string} name
 * @param {Blob} file
 */
export async function store(name, file) {
  try {
    // First, so that an older version neither takes the room nor outlasts a failure.
    await remove(name);
    await transact('readwrite', (store) => (store.put(new Blob([file]), name), () => {}));
  } catch (/** @type {any} */ error) {
    return error?.name === 'QuotaExceededError' ? 'The browser’s storage is full.' : 'The browser refused to store it.';
  }
}

/** @param {string} name */
export function remove(name) {
  return transact('readwrite', (store) => (store.delete(name), () => {}));
}
