// Gives the engine a time zone's rules. It asks in the middle of a statement, and cannot wait for a promise.

import { readFileSync } from './node.js';
import { initSync, zoneName, zoneRules } from './wasm/fanin_zones.js';

let isLoaded = false;

/**
 * The first call downloads all the zones. If that fails it throws, and the next call tries again.
 * @param {string} name In any case.
 */
export function findZone(name) {
  if (!isLoaded) initSync({ module: download(new URL('./wasm/fanin_zones_bg.wasm', import.meta.url)) });
  isLoaded = true;
  const spelling = zoneName(name);
  return spelling ? { name: spelling, rules: zoneRules(name) } : undefined;
}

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
