// Starts the page's wasm. The build resolves `fanin-web` to what wasm-bindgen wrote.

import start from 'fanin-web';
import { compilePage, loadData } from './site.js';

const loading = /** @type {HTMLElement} */ (document.getElementById('loading'));

// After a trap the page's Rust can say nothing, so this does. The editor is JavaScript, and keeps its text.
/** @param {unknown} error */
function reportTrap(error) {
  if (!(error instanceof WebAssembly.RuntimeError) || document.querySelector('.stopped')) return;
  const textContent = `The page has stopped, through a fault of fanin’s (${error.message}). Your script is still in the editor. Reload to go on.`;
  document.body.append(Object.assign(document.createElement('p'), { className: 'stopped', role: 'alert', textContent }));
}

addEventListener('error', ({ error }) => reportTrap(error));
addEventListener('unhandledrejection', ({ reason }) => reportTrap(reason));

try {
  const [module] = await Promise.all([compilePage(), loadData()]);
  await start({ module_or_path: module });
  loading.remove();
} catch (error) {
  const advice = error instanceof WebAssembly.CompileError ? 'It needs a browser with WebAssembly SIMD.' : 'Try reloading.';
  loading.textContent = `fanin could not start: ${error instanceof Error ? error.message : error}. ${advice}`;
}
