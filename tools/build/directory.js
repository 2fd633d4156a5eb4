// The directory that is served: files named after their contents, and the index.html and service worker that list them.

import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { transformSync } from 'esbuild';

/** @type {(contents: string | Uint8Array) => string} */
const integrityOf = (contents) => `sha256-${createHash('sha256').update(contents).digest('base64')}`;

/** @type {(value: unknown) => string} */
const nameOf = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);

export class Site {
  /** @type {{ [file: string]: string }} */
  integrity = {};
  /** @type {Map<string, string | Uint8Array>} */
  #files = new Map();

  /**
   * @param {string} file
   * @param {string | Uint8Array} contents
   */
  add(file, contents) {
    this.#files.set(file, contents);
    if (file.startsWith('assets/')) this.integrity[file] = integrityOf(contents);
    return file;
  }

  /**
   * Replaces a directory with the site. index.html comes last, so that it never names a file that is not there yet.
   * @param {string} directory
   */
  write(directory) {
    rmSync(directory, { recursive: true, force: true });
    for (const [file, contents] of [...this.#files].sort(([a], [b]) => Number(a === 'index.html') - Number(b === 'index.html'))) {
      mkdirSync(dirname(resolve(directory, file)), { recursive: true });
      writeFileSync(resolve(directory, file), contents);
    }
  }

  /**
   * @param {string} name
   * @param {string | Uint8Array} contents
   */
  addAsset(name, contents) {
    return this.add(`assets/${name.replace('.', `-${nameOf(integrityOf(contents))}.`)}`, contents);
  }

  /**
   * The name does not end in .gz, or some hosts would have the browser unpack it before the page can.
   * @param {string} name
   * @param {string | Uint8Array} contents
   */
  addGzipped(name, contents, level = 9) {
    return this.addAsset(`${name}.bin`, gzipSync(contents, { level, memLevel: 9 }));
  }

  /**
   * Copies the npm package twice: to `pkg/` for whoever imports it, and to a place that only this version's page uses.
   * The page's copy is minified.
   * @param {string} source
   */
  addPackage(source) {
    const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
      .filter((file) => /(\.js|\.wasm|package\.json|LICENSE)$/.test(file))
      .sort()
      .map((file) => ({ file, contents: readFileSync(resolve(source, file)) }));
    for (const { file, contents } of files) this.add(`pkg/${file}`, contents);
    const loaded = files.filter(({ file }) => /\.(js|wasm)$/.test(file));
    const directory = `assets/${nameOf(loaded.map(({ file, contents }) => file + integrityOf(contents)))}/pkg/`;
    for (const { file, contents } of loaded) {
      this.add(directory + file, file.endsWith('.js') ? transformSync(contents, { minify: true, format: 'esm' }).code : contents);
    }
    return directory;
  }

  /**
   * Adds index.html, once every other file is there, and gives the name of this version.
   * @param {string} template
   * @param {string[]} files Those that it loads at once.
   */
  addIndex(template, files) {
    const version = nameOf([template, Object.entries(this.integrity).sort()]);
    const head = `<meta name="fanin-build" content="${version}">${files.map(tag).join('')}`;
    const page = template.replace('<!-- policy -->', () => policy(template)).replace('<!-- assets -->', () => head);
    this.add('index.html', page);
    return version;
  }
}

/** @param {string} file */
function tag(file) {
  if (file.endsWith('.css')) return `<link rel="stylesheet" href="${file}">`;
  if (file.endsWith('.svg')) return `<link rel="icon" href="${file}">`;
  if (file.startsWith('assets/main-')) return `<script type="module" src="${file}"></script>`;
  if (file.endsWith('.js')) return `<link rel="modulepreload" href="${file}">`;
  return `<link rel="preload" href="${file}" as="${file.endsWith('.woff2') ? 'font' : 'fetch'}" crossorigin>`;
}

/**
 * The page may load and contact only its own origin. A worker is bound by its own file's headers instead, so the engine
 * still reaches a shard's address once the user has allowed that.
 * @param {string} template
 */
function policy(template) {
  const scripts = [...template.matchAll(/<script>(.*?)<\/script>/gs)].map(([, text]) => `'${integrityOf(text)}'`);
  const directives = [
    "default-src 'none'",
    `script-src 'self' 'wasm-unsafe-eval' ${scripts.join(' ')}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    ...['font', 'connect', 'worker', 'frame'].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<meta http-equiv="Content-Security-Policy" content="${directives.join('; ')}">`;
}
