// Assembles the static site in dist/. `./dev build` calls it once the command and pkg/ are built.
//
//   node web/build.mjs --engine PATH [--quick] [--skip-rust | --only-rust]
//
// --quick builds the page's wasm without optimisation. --skip-rust reuses the last one, for work on CSS and examples.
// --only-rust stops after it, and needs neither the command nor pkg/.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import zopfli from '@gfx/zopfli';
import { build } from 'esbuild';
import { examples, HOME } from './examples.mjs';
import { smallerFont } from './font.mjs';
import { Site } from './site.mjs';
import { bindings, buildWasm, deferredLoader, deferredWasm, pageWasm } from './wasm.mjs';

/** As in js/glue.js. */
const MAX_ROWS = 1000;

const { values: options } = parseArgs({
  options: {
    engine: { type: 'string' },
    quick: { type: 'boolean' },
    'skip-rust': { type: 'boolean' },
    'only-rust': { type: 'boolean' },
  },
});
const isFull = !options.quick;
const root = fileURLToPath(new URL('..', import.meta.url));
const engine = options.engine ? resolve(options.engine) : resolve(root, 'target/release/fanin');

/** @param {string} file */
const source = (file) => readFileSync(resolve(root, file), 'utf8');

/**
 * The real engine's virtual run of an example, under the id by which the page asks for it. A script that fails has none.
 * @param {import('./examples.mjs').Example} example
 */
function recorded({ id, script }) {
  const flags = ['run', '--clock', 'virtual', '--format', 'json', '-'];
  const { status, stdout, stderr } = spawnSync(engine, flags, { input: script, encoding: 'utf8', maxBuffer: 1 << 28 });
  if (status !== 0 && id === HOME) throw new Error(`the example ${id} failed:\n${stderr}`);
  const records = status === 0 ? stdout.trim().split('\n').map((line) => JSON.parse(line)) : undefined;
  return { [`run.${id}`]: records?.map((record) => ({ ...record, rows: record.rows.slice(0, MAX_ROWS) })) };
}

/**
 * The menu with the home page's first picture, and a file with that of each other lesson.
 * @param {Site} site
 */
function addData(site) {
  const menu = examples((...args) => execFileSync(engine, args, { encoding: 'utf8' }));
  const home = menu.filter(({ id }) => id === HOME).map(recorded);
  const lessons = menu.filter(({ id }) => id.startsWith('lesson-') && id !== HOME);
  const runs = lessons.map((lesson) => [lesson.id, site.addGzipped(lesson.id, JSON.stringify(recorded(lesson)))]);
  const data = site.addGzipped('data', JSON.stringify(Object.assign({ examples: menu }, ...home)));
  return { data, runs: Object.fromEntries(runs) };
}

/**
 * @param {Site} site
 * @param {typeof FILES} files
 * @returns {Promise<string[]>} The scripts, styles and font that the first picture needs.
 */
async function addBundle(site, files) {
  const entryPoints = ['web/js/main.js', 'web/styles/page.css'];
  const { metafile, outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    // Where CodeMirror finds `scheduling`, it parses for 100 ms at a stretch. Without it, it keeps to the browser's idle time.
    define: { 'navigator.scheduling': 'undefined', FILES: JSON.stringify(files) },
    alias: { 'fanin-glue': './web/js/glue.js', 'fanin-web': resolve(bindings, 'fanin-web.js') },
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
  for (const { path, contents } of outputFiles) site.write(`assets/${basename(path)}`, contents);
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
 */
function addServiceWorker({ directory, integrity }, version) {
  return build({
    entryPoints: [resolve(root, 'web/js/service-worker/main.js')],
    define: { SITE: JSON.stringify({ version, integrity }) },
    outfile: resolve(directory, 'service-worker.js'),
    bundle: true,
    minify: true,
  });
}

if (!options['skip-rust']) buildWasm(!isFull);
if (options['only-rust']) process.exit();
if (!existsSync(engine)) throw new Error(`there is no fanin command at ${engine}; run ./dev build`);

const site = new Site(resolve(root, 'dist'));
const page = readFileSync(pageWasm);
// Zopfli writes ordinary gzip, slowly, and 4% smaller.
const wasm = isFull ? site.addAsset('page.bin', await zopfli.gzipAsync(page, { numiterations: 2 })) : site.addGzipped('page', page);
const deferred = site.addGzipped('deferred', readFileSync(deferredWasm));
const files = { wasm, deferred, package: site.addPackage(resolve(root, 'pkg')), ...addData(site) };
const first = [wasm, files.data, ...(await addBundle(site, files)), site.addAsset('icon.svg', source('web/icon.svg'))];
await addServiceWorker(site, site.addIndex(source('web/index.html'), first));
site.write('inter-LICENSE.txt', source('node_modules/@fontsource-variable/inter/LICENSE'));

const sizes = ['index.html', ...first].map((file) => gzipSync(readFileSync(resolve(site.directory, file)), { level: 9 }).length);
console.log(`dist/ is ready. Its first picture takes ${Math.round(sizes.reduce((a, b) => a + b) / 1000)} kB, gzipped.`);
