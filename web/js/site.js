// The files that the page starts from. They are stored gzipped, so that it starts as fast where the host compresses nothing.

/* global FILES */

/** @type {{ [id: string]: unknown }} */
const data = {};
/** @type {Set<string>} */
const loaded = new Set();

export function compilePage() {
  return WebAssembly.compileStreaming(fetchWasm(FILES.wasm));
}

/** The second module, once the styles of its views are here too. */
export async function fetchDeferred() {
  const module = await fetchWasm(FILES.deferred ?? '');
  await loadStyles();
  return module;
}

function loadStyles() {
  const link = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: FILES.styles });
  return new Promise((onload, onerror) => document.head.append(Object.assign(link, { onload, onerror })));
}

/** @param {string} file */
async function fetchWasm(file) {
  return new Response((await inflated(file)).body, { headers: { 'content-type': 'application/wasm' } });
}

/** Loads the menu and the first picture: that of the lesson in the address, or else the home page's. */
export async function loadData() {
  const lesson = location.hash.match(/^#(?:lesson=|example=lesson-)?(\d+)(?:\.\d+)?$/)?.[1];
  const mayBeExample = location.hash && !location.hash.startsWith('#sql=');
  const files = [FILES.data, FILES.runs[`lesson-${lesson}`], mayBeExample ? FILES.scripts : ''].filter(Boolean);
  // A quick build is one module, with all the views.
  await Promise.all([...files.map(load), FILES.deferred ?? loadStyles()]);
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
