// Loads one of the package's wasm modules.

import { readFile } from './node.js';

/**
 * A response that can be compiled as it arrives. That needs a media type that not every static server knows.
 * @param {URL} url
 */
export async function fetchWasm(url) {
  const asWasm = { headers: { 'content-type': 'application/wasm' } };
  if (url.protocol === 'file:') return new Response(await readFile(url), asWasm);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url} answered with HTTP status ${response.status}`);
  // A browser caches the compiled code only of a response as it came.
  return response.headers.get('content-type') === 'application/wasm' ? response : new Response(response.body, asWasm);
}

/** @param {URL} url */
export async function compile(url) {
  // To make a `Response`, Node would first load its whole HTTP client.
  if (url.protocol === 'file:') return WebAssembly.compile(await readFile(url));
  return WebAssembly.compileStreaming(fetchWasm(url));
}
