// The worker that answers an `Importer`.

import { compile } from './compile.js';
import { serve } from './lifeline.js';
import { initSync, script, Upload } from './wasm/fanin_import.js';

const PROGRESS_INTERVAL_MS = 100;
const SLICE_BYTES = 4 << 20;

/** @type {Promise<unknown> | undefined} */
let loaded;
/** @type {import('./wasm/fanin_import.js').Import} */
let pieces;
let told = 0;

const listener = {
  checked(/** @type {number} */ rows_done, /** @type {number} */ rows_expected) {
    if (performance.now() - told < PROGRESS_INTERVAL_MS) return;
    told = performance.now();
    self.postMessage({ progress: { rows_done, rows_expected } });
  },
};

serve(async (job) => {
  try {
    await (loaded ??= compile(new URL('./wasm/fanin_import_bg.wasm', import.meta.url)).then((module) => initSync({ module })));
    const value = await perform(job);
    self.postMessage({ value }, { transfer: value instanceof Uint8Array ? [value.buffer] : [] });
  } catch (error) {
    self.postMessage({ refusal: error instanceof Error ? { sqlstate: '58030', message: explain(error) } : error });
  }
});

/** @param {{ type: string, file: Blob, request: Uint8Array, given: any }} job */
async function perform({ type, file, request, given }) {
  if (type === 'text') return (await upload(file)).text();
  if (type === 'include') return (await upload(file)).script(given);
  if (type === 'inspect') return (await upload(file)).inspect(given, listener);
  if (type === 'script') return script(given);
  if (type === 'import') pieces = (await upload(file)).import(request, listener);
  return pieces.nextPiece();
}

/** @param {Blob} file */
async function upload(file) {
  const upload = new Upload(file.size);
  const slice = (/** @type {number} */ start) => file.slice(start, start + SLICE_BYTES).arrayBuffer();
  for (let start = 0, next = slice(0); start < file.size; start += SLICE_BYTES) {
    const bytes = new Uint8Array(await next);
    next = slice(start + SLICE_BYTES);
    upload.push(bytes);
  }
  return upload;
}

/** @param {Error} error */
function explain(error) {
  if (error instanceof WebAssembly.RuntimeError) return 'the file is damaged, or too large for this browser';
  if (error instanceof DOMException) return 'the file has changed or moved since it was chosen; choose it again';
  return `the importer could not be loaded: ${error.message}`;
}
