// Assembles the static site from the page's sources, its compiled wasm and the npm package.

import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build as bundle, transform } from 'esbuild';
import { examples, HOME } from './examples.js';
import { smallerFont } from './font.js';
import { addManual } from './manual.js';
import { ROOT } from './programs.js';
import { record } from './recordings.js';
import { Site } from './directory.js';

/**
 * @typedef {object} Build
 * @property {string} pkg The built npm package.
 * @property {string} page The page's wasm, with its bindings.
 * @property {string} dist Where the site goes.
 * @property {boolean} isRelease Whether the page's wasm is split, and all is packed as small as it can be.
 * @property {boolean} isWatched Whether an open page reloads when the site is built again.
 */

/** @param {string} file */
const source = (file) => readFileSync(resolve(ROOT, file), 'utf8');

/**
 * Gives the splitter's loader another `fetch`, since the site keeps the second module gzipped and under its hash.
 * @type {import('esbuild').Plugin}
 */
const deferredLoader = {
  name: 'deferred-loader',
  setup(build) {
    const options = { define: { fetch: 'fetchDeferred' }, banner: "import { fetchDeferred } from 'fanin-glue';" };
    build.onLoad({ filter: /__wasm_split\.js$/ }, async ({ path }) => ({ contents: (await transform(source(path), options)).code }));
  },
};

/**
 * The menu with the home page's script and first picture, a file with the other scripts, and one for each other lesson's picture.
 * @param {Site} site
 * @param {Build} build
 */
async function addData(site, { pkg, page }) {
  const menu = await examples(pkg);
  const lessons = menu.filter(({ id }) => id.startsWith('lesson-'));
  const records = await record(lessons, pkg, resolve(page, '../recordings.json'));
  const run = (/** @type {string} */ id) => ({ [`run.${id}`]: records[id] ?? undefined });
  const runs = lessons.filter(({ id }) => id !== HOME).map(({ id }) => [id, site.addGzipped(id, JSON.stringify(run(id)))]);
  const scripts = Object.fromEntries(menu.map(({ id, script }) => [`script.${id}`, script]));
  const first = { examples: menu.map((example) => ({ ...example, script: undefined })), [`script.${HOME}`]: scripts[`script.${HOME}`], ...run(HOME) };
  return {
    data: site.addGzipped('data', JSON.stringify(first)),
    scripts: site.addGzipped('scripts', JSON.stringify(scripts)),
    runs: Object.fromEntries(runs),
  };
}

/**
 * @param {Site} site
 * @param {Build} build
 */
async function addWasm(site, { page, isRelease }) {
  const first = readFileSync(resolve(page, 'fanin-web_bg.wasm'));
  if (!isRelease) return { wasm: site.addGzipped('page', first, 1) };
  // Zopfli writes ordinary gzip, slowly, and 4% smaller.
  const { default: zopfli } = await import('@gfx/zopfli');
  return {
    wasm: site.addAsset('page.bin', await zopfli.gzipAsync(first, { numiterations: 2 })),
    deferred: site.addGzipped('deferred', readFileSync(resolve(page, 'split_deferred.wasm'))),
  };
}

/** @param {Site} site */
async function addPanelStyles(site) {
  const { outputFiles } = await bundle({ entryPoints: [resolve(ROOT, 'web/styles/panels.css')], bundle: true, minify: true, write: false });
  return site.addAsset('panels.css', outputFiles[0].contents);
}

/**
 * @param {Site} site
 * @param {typeof FILES} files
 * @param {Build} build
 * @returns {Promise<string[]>} The scripts, styles and font that the first picture needs.
 */
async function addBundle(site, files, { page, isWatched }) {
  const entryPoints = ['web/js/main.js', 'web/styles/page.css'];
  const { metafile, outputFiles } = await bundle({
    absWorkingDir: ROOT,
    entryPoints,
    inject: isWatched ? ['web/js/watched.js'] : [],
    // Where CodeMirror finds `scheduling`, it parses for 100 ms at a stretch. Without it, it keeps to the browser's idle time.
    define: { 'navigator.scheduling': 'undefined', FILES: JSON.stringify(files) },
    alias: { 'fanin-glue': './web/js/glue.js', 'fanin-web': resolve(page, 'fanin-web.js') },
    plugins: [smallerFont, deferredLoader],
    // wasm-bindgen names the glue once for each Rust module that declares part of it.
    logOverride: { 'duplicate-object-key': 'silent' },
    entryNames: '[name]-[hash]',
    outdir: 'assets',
    format: 'esm',
    bundle: true,
    splitting: true,
    minify: true,
    metafile: true,
    write: false,
  });
  for (const { path, contents } of outputFiles) site.add(`assets/${basename(path)}`, contents);
  const entries = Object.entries(metafile.outputs).filter(([, { entryPoint }]) => entryPoints.includes(entryPoint ?? ''));
  const loaded = new Set(entries.map(([file]) => file));
  for (const file of loaded) {
    const imports = metafile.outputs[file].imports.filter(({ kind, external }) => kind !== 'dynamic-import' && !external);
    for (const { path } of imports) if (metafile.outputs[path]) loaded.add(path);
  }
  return [...loaded];
}

/**
 * @param {Site} site
 * @param {string} version
 * @param {Build} build
 */
async function addServiceWorker(site, version, { isWatched }) {
  const { outputFiles } = await bundle({
    entryPoints: [resolve(ROOT, 'web/js/service-worker/main.js')],
    define: { SITE: JSON.stringify({ version, integrity: site.integrity, isWatched }) },
    bundle: true,
    minify: true,
    write: false,
  });
  site.add('service-worker.js', outputFiles[0].contents);
}

/** @param {Build} build */
export async function buildSite(build) {
  const site = new Site();
  const [wasm, data] = await Promise.all([addWasm(site, build), addData(site, build)]);
  const files = { ...wasm, package: site.addPackage(build.pkg), styles: await addPanelStyles(site), ...data };
  const first = [files.wasm, files.data, ...(await addBundle(site, files, build)), site.addAsset('icon.svg', source('web/icon.svg'))];
  await addServiceWorker(site, site.addIndex(source('web/index.html'), first), build);
  addManual(site);
  site.add('inter-LICENSE.txt', source('node_modules/@fontsource-variable/inter/LICENSE'));
  site.write(build.dist);
  if (!build.isRelease) return;
  const sizes = ['index.html', ...first].map((file) => gzipSync(readFileSync(resolve(build.dist, file)), { level: 9 }).length);
  console.log(`dist/ is ready. Its first picture takes ${Math.round(sizes.reduce((a, b) => a + b) / 1000)} kB, gzipped.`);
}
