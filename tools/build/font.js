// Inter, cut down to what the page's own text uses. Any other character is drawn in the system's font.

import { readFileSync } from 'node:fs';
import subsetFont from 'subset-font';

/** @type {(first: number, last: number) => string} */
const range = (first, last) => String.fromCharCode(...Array.from({ length: last - first + 1 }, (_, at) => first + at));

const CHARACTERS = `${range(0x20, 0x7e)}${range(0xa0, 0xff)}\u2009–—‘’“”•…′‹›↑↓−`;

/** @type {import('esbuild').Plugin} */
export const smallerFont = {
  name: 'smaller-font',
  setup(build) {
    build.onLoad({ filter: /\.woff2$/ }, async ({ path }) => {
      const options = { variationAxes: { wght: { min: 400, max: 750 } }, keepFeatures: ['kern', 'tnum'] };
      return { contents: await subsetFont(readFileSync(path), CHARACTERS, options), loader: 'file' };
    });
  },
};
