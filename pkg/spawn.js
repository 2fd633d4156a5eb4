// Starts fanin's workers: on a page, from files on another origin than the page, and in Node.

import { watchLifeline } from './lifeline.js';
import { isNode, NodeWorker } from './node.js';

/** @type {{ [url: string]: string }} */
const loaders = {};

/**
 * @param {string} script A file of this package.
 * @param {() => Worker} start The plain way to start it, written out as bundlers look for it.
 * @returns {Worker & { holdProcess?: (isHeld: boolean) => void }}
 */
export function spawn(script, start) {
  const here = import.meta.url;
  if (isNode) return /** @type {any} */ (new NodeWorker(new URL(script, here)));
  if (new URL(here).origin === self.origin) return watchLifeline(start());
  // A worker's script must be of the page's origin, but it may import from any that allows it.
  const source = `import ${JSON.stringify(new URL(script, here))};`;
  loaders[script] ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return watchLifeline(new Worker(loaders[script], { type: 'module' }));
}

/**
 * Why a worker failed. An `error` event without a message means that its script never ran.
 * @param {ErrorEvent} event
 */
export function causeOf(event) {
  event.preventDefault();
  return event.message || 'its script could not be loaded';
}
