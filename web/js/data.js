// The user's files, which live as long as the tab, unless they are dumps. `src/data/glue.rs` declares these functions.

/** @type {Map<string, Blob>} */
const files = new Map();
let hasNewFiles = false;
/** @type {Set<string>} Every name that a database has been given. */
const given = new Set();

/** @type {(name: 'kindOf' | 'stored' | 'store' | 'remove', values: any[]) => Promise<any>} */
export async function callDumps(name, [first, second]) {
  return (await import('./dumps.js'))[name](first, second);
}

/**
 * @param {import('../../pkg/index.js').Fanin} database
 * @param {string} script
 */
export async function giveFiles(database, script) {
  const stored = /\\i(r|nclude\w*)?\s/.test(script) ? await callDumps('stored', []) : [];
  for (const name of given) database.removeFile(name);
  for (const [name, file] of [...stored, ...files]) {
    database.addFile(name, file);
    given.add(name);
  }
}

/** Whether a file has come since the last call, which makes the tables that were loaded stale. */
export function takeNewFiles() {
  const answer = hasNewFiles;
  hasNewFiles = false;
  return answer;
}

/** @type {(name: string, file: File) => void} */
export function keepFile(name, file) {
  files.set(name, file);
  hasNewFiles = true;
}

/** @param {string} name */
export function forgetFile(name) {
  files.delete(name);
  hasNewFiles = true;
}

/** @param {string} name */
export const keptFile = (name) => files.get(name);

export const keptFiles = () => [...files.keys()];

/** @param {(files: File[]) => void} take Gets the files that are dropped anywhere on the page. */
export function acceptDrops(take) {
  const { classList } = document.documentElement;
  /** Other dialogs have their own use for a file. */
  const isOurs = (/** @type {DragEvent} */ event) =>
    event.dataTransfer?.types.includes('Files') && !document.querySelector('dialog[open]:not(.data)');
  addEventListener('dragover', (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    classList.add('dropping');
  });
  addEventListener('dragleave', (event) => event.relatedTarget || classList.remove('dropping'));
  const onDrop = (/** @type {DragEvent} */ event) => {
    classList.remove('dropping');
    if (!isOurs(event)) return;
    event.preventDefault();
    // Or the editor would paste the file.
    event.stopPropagation();
    take([...(event.dataTransfer?.files ?? [])]);
  };
  addEventListener('drop', onDrop, { capture: true });
}
