// Starts the page's wasm. The build resolves these two names to what wasm-bindgen wrote.

import start from 'fanin-web';
import wasm from 'fanin-web-wasm';

start({ module_or_path: new URL(wasm, import.meta.url) }).catch((error) => {
  const message = document.createElement('p');
  message.className = 'empty';
  message.textContent = `fanin could not start: ${error.message}. It needs a browser with WebAssembly SIMD.`;
  document.body.append(message);
});
