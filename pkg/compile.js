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

/**
 * What starts a module on the calling thread when it is first wanted. After a failure, the next call tries again.
 * @template {{ default: (options: { module_or_path: WebAssembly.Module }) => Promise<unknown> }} Bindings
 * @param {() => Promise<Bindings>} importBindings
 * @param {URL} url
 */
export function loader(importBindings, url) {
  /** @type {Promise<Bindings> | undefined} */
  let loading;
  const load = async () => {
    try {
      const [bindings, module] = await Promise.all([importBindings(), compile(url)]);
      await bindings.default({ module_or_path: module });
      return bindings;
    } catch (error) {
      loading = undefined;
      throw error;
    }
  };
  return () => (loading ??= load());
}
