// The user's files, which live only as long as the tab. `src/data/glue.rs` declares these functions.

/** @type {Map<string, File>} */
const files = new Map();
let hasNewFiles = false;

/** @param {import('../../pkg/index.js').Fanin} database */
export function giveFiles(database) {
  for (const [name, file] of files) database.addFile(name, file);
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
