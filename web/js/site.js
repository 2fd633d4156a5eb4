// The files that the page starts from. They are stored gzipped, so that it starts as fast where the host compresses nothing.

/* global FILES */

/** @type {{ [id: string]: unknown }} */
const data = {};
/** @type {Set<string>} */
const loaded = new Set();

export function compilePage() {
  return WebAssembly.compileStreaming(fetchWasm(FILES.wasm));
}

export const fetchDeferred = () => fetchWasm(FILES.deferred ?? '');

/** @param {string} file */
async function fetchWasm(file) {
  return new Response((await inflated(file)).body, { headers: { 'content-type': 'application/wasm' } });
}

/** Loads the menu and the first picture: that of the lesson in the address, or else the home page's. */
export async function loadData() {
  const lesson = location.hash.match(/^#(?:lesson=|example=lesson-)?(\d+)(?:\.\d+)?$/)?.[1];
  await Promise.all([FILES.data, FILES.runs[`lesson-${lesson}`], location.hash && FILES.scripts].filter(Boolean).map(load));
}

export const hasScripts = () => loaded.has(FILES.scripts);

/** The examples' scripts, of which the home page needs only its own. */
export async function loadScripts() {
  if (!hasScripts()) await load(FILES.scripts);
}

/** @param {string} id */
export const exampleScript = (id) => `${data[`script.${id}`] ?? ''}`;

/** @param {string} file */
async function load(file) {
  Object.assign(data, await (await inflated(file)).json());
  loaded.add(file);
}

/** @param {string} id */
export function embeddedJson(id) {
  return JSON.stringify(data[id]) ?? '';
}

/** @param {string} file */
async function inflated(file) {
  const response = await fetch(new URL(file, document.baseURI));
  if (!response.ok) throw new Error(`${response.url} answered with HTTP status ${response.status}`);
  return new Response(response.body?.pipeThrough(new DecompressionStream('gzip')));
}
