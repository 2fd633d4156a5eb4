// Gives the engine a time zone's rules. It asks in the middle of a statement, and cannot wait for a promise.

import { readFileSync } from './node.js';
import { initSync, zoneName, zoneRules } from './wasm/fanin_zones.js';

let isLoaded = false;

/** The engine's `Zones`: see src/host/browser/zones.rs. */
export const zones = {
  /**
   * The first call downloads all the zones. If that fails it throws, and the next call tries again.
   * @param {string} name In any case.
   */
  spelling(name) {
    if (!isLoaded) initSync({ module: download(new URL('./wasm/fanin_zones_bg.wasm', import.meta.url)) });
    isLoaded = true;
    return zoneName(name);
  },
  rules: zoneRules,
};

/** @param {URL} url */
function download(url) {
  if (url.protocol === 'file:') return readFileSync(url);
  // Only a worker waits here, never the page.
  const request = new XMLHttpRequest();
  request.open('GET', url, false);
  request.responseType = 'arraybuffer';
  request.send();
  if (request.status !== 200) throw new Error(`${url} answered with HTTP status ${request.status}`);
  return request.response;
}
