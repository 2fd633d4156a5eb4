// Loads one of the package's wasm modules.

import { readFile } from './node.js';

/** @param {URL} url */
export async function compile(url) {
  if (url.protocol === 'file:') return WebAssembly.compile(await readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url} answered with HTTP status ${response.status}`);
  // Streaming needs a media type that not every static server knows.
  if (response.headers.get('content-type') === 'application/wasm') return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}
