// The loader that the splitter writes for the page's second wasm module.

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * Has the splitter's loader take the second module from where the site keeps it, gzipped and under its hash.
 * @type {import('esbuild').Plugin}
 */
export const deferredLoader = {
  name: 'deferred-loader',
  setup(build) {
    build.onLoad({ filter: /__wasm_split\.js$/ }, ({ path }) => {
      const [loader, fetching] = [readFileSync(path, 'utf8'), 'fetch(new URL("./split_deferred.wasm", import.meta.url))'];
      if (!loader.includes(fetching)) throw new Error(`${path} no longer fetches its module as expected`);
      const site = JSON.stringify(fileURLToPath(new URL('../../web/js/site.js', import.meta.url)));
      return { contents: `import { fetchWasm } from ${site};\n${loader.replace(fetching, 'fetchWasm(FILES.deferred)')}` };
    });
  },
};
