// Prints the capabilities with which wasm-bindgen's test runner starts Chromium.

import { QUIET_FLAGS } from './browser.js';

// Chromium refuses to start as root with its sandbox on.
const args = process.getuid?.() === 0 ? [...QUIET_FLAGS, '--no-sandbox'] : QUIET_FLAGS;
console.log(JSON.stringify({ 'goog:chromeOptions': { binary: process.env.CHROMIUM, args } }));
