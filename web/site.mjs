// The directory that is served: files named after their contents, and the index.html and service worker that list them.

import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';

/** @type {(contents: string | Uint8Array) => string} */
const integrityOf = (contents) => `sha256-${createHash('sha256').update(contents).digest('base64')}`;

/** @type {(value: unknown) => string} */
const nameOf = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);

export class Site {
  /** @type {{ [file: string]: string }} */
  integrity = {};

  /** @param {string} directory Emptied first. */
  constructor(directory) {
    this.directory = directory;
    rmSync(directory, { recursive: true, force: true });
  }

  /**
   * @param {string} file
   * @param {string | Uint8Array} contents
   */
  write(file, contents) {
    mkdirSync(dirname(resolve(this.directory, file)), { recursive: true });
    writeFileSync(resolve(this.directory, file), contents);
    if (file.startsWith('assets/')) this.integrity[file] = integrityOf(contents);
    return file;
  }

  /**
   * @param {string} name
   * @param {string | Uint8Array} contents
   */
  addAsset(name, contents) {
    return this.write(`assets/${name.replace('.', `-${nameOf(integrityOf(contents))}.`)}`, contents);
  }

  /**
   * The name does not end in .gz, or some hosts would have the browser unpack it before the page can.
   * @param {string} name
   * @param {string | Uint8Array} contents
   */
  addGzipped(name, contents) {
    return this.addAsset(`${name}.bin`, gzipSync(contents, { level: 9, memLevel: 9 }));
  }

  /**
   * Copies the npm package twice: to `pkg/` for whoever imports it, and to a place that only this version's page uses.
   * @param {string} source
   */
  addPackage(source) {
    const isServed = (/** @type {string} */ file) => !/(\.d\.ts|\.stamp|\.md|tsconfig\.json|pkg.types)$/.test(file);
    cpSync(source, resolve(this.directory, 'pkg'), { recursive: true, filter: isServed });
    const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
      .filter((file) => /\.(js|wasm)$/.test(file) && statSync(resolve(source, file)).isFile())
      .sort()
      .map((file) => ({ file: file.replaceAll('\\', '/'), contents: readFileSync(resolve(source, file)) }));
    const directory = `assets/${nameOf(files.map(({ file, contents }) => file + integrityOf(contents)))}/pkg/`;
    for (const { file, contents } of files) this.write(directory + file, contents);
    return directory;
  }

  /**
   * Writes index.html, once every other file is there, and gives the name of this version.
   * @param {string} template
   * @param {string[]} files Those that it loads at once.
   */
  addIndex(template, files) {
    const version = nameOf([template, this.integrity]);
    const head = `<meta name="fanin-build" content="${version}">${files.map(tag).join('')}`;
    const page = template.replace('<!-- policy -->', () => policy(template)).replace('<!-- assets -->', () => head);
    this.write('index.html', page);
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
