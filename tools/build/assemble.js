// Makes pkg/ and dist/ from the compiled modules.

import { cpSync, readdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from './programs.js';
import { buildSite } from './site.js';
import { bindings } from './wasm.js';

/**
 * @param {import('./wasm.js').Grade} grade
 * @param {string} directory Where they go. In the checkout itself, pkg/ already has its JavaScript.
 * @param {boolean} isWatched
 */
export async function assemble(grade, directory, isWatched) {
  const [sources, pkg] = [resolve(ROOT, 'pkg'), resolve(directory, 'pkg')];
  if (pkg !== sources) {
    rmSync(pkg, { recursive: true, force: true });
    const files = readdirSync(sources).filter((file) => file.endsWith('.js') || file === 'package.json');
    for (const file of files) cpSync(resolve(sources, file), resolve(pkg, file));
  }
  cpSync(bindings(grade, 'package'), resolve(pkg, 'wasm'), { recursive: true, filter: (file) => !file.endsWith('.stamp') });
  const dist = resolve(directory, 'dist');
  await buildSite({ pkg, page: bindings(grade, 'page'), dist, isRelease: grade === 'release', isWatched });
}
