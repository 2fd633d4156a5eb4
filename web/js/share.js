// What sharing needs of the browser. `src/share/glue.rs` and `src/app/glue.rs` declare these functions.

import { download } from './download.js';

export { keepOffline } from './offline.js';

/** Sharp on a projector and in print. */
const PNG_SCALE = 3;
/** The column of a typical article. An embed's height is measured at this width. */
const PREVIEW_WIDTH = 760;
/** The same column on a phone of 360 pixels. */
const PHONE_WIDTH = 320;

/**
 * @param {string} name
 * @param {string} svg
 */
export async function downloadPng(name, svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  download(name, 'image/png', await canvas.convertToBlob());
}

/** From now on, tells the page around this one how tall it is, in case that page wants to fit its frame. */
export function becomeEmbed() {
  document.documentElement.classList.add('embedded');
  const report = () => parent.postMessage({ type: 'fanin-height', height: document.body.offsetHeight + 1 }, '*');
  new ResizeObserver(report).observe(document.body);
}

/**
 * Shows the first of some embeds, scaled down to fit, and measures them all.
 * @param {HTMLElement} parent The element after it takes the frames that are as narrow as a phone.
 * @param {string[]} addresses
 * @param {(wide: number, narrow: number) => void} onHeights Takes those of the tallest, in pixels.
 */
export function previewEmbed(parent, addresses, onHeights) {
  // New frames each time, since a new address in an old one would be a step for Back.
  const [wide, narrow] = [PREVIEW_WIDTH, PHONE_WIDTH].map((width) =>
    addresses.map((src) => Object.assign(document.createElement('iframe'), { src, title: 'Preview', width })),
  );
  const tallest = (/** @type {HTMLIFrameElement[]} */ frames) => Math.max(...frames.map(({ height }) => Number(height)));
  const listen = (/** @type {MessageEvent} */ { source, data }) => {
    if (!wide[0]?.isConnected) return removeEventListener('message', listen);
    const frame = [...wide, ...narrow].find(({ contentWindow }) => contentWindow === source);
    if (!frame || data?.type !== 'fanin-height') return;
    frame.height = data.height;
    frame.style.scale = `${Math.min(parent.clientWidth / PREVIEW_WIDTH, parent.clientHeight / data.height)}`;
    if (tallest(wide) > 0) onHeights(tallest(wide), tallest(narrow));
  };
  addEventListener('message', listen);
  parent.replaceChildren(...wide);
  parent.nextElementSibling?.replaceChildren(...narrow);
}
