// Builds the playground again whenever its sources change. The open page notices, and reloads: see web/js/watched.js.

import { watch as watchFolder } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProgramFailed, ROOT, run } from './programs.js';
import { serveFiles } from './serve.js';
import { compile } from './wasm.js';

const FOLDERS = ['src', 'crates', 'web', 'pkg'];
/** The site is assembled from these alone. Any other source may be Rust, or a file that Rust includes. */
const SITE_SOURCE = /^(web|pkg)\/.*\.(sql|m?js|css|html|svg)$/;
const SOURCE = /\.(rs|toml|txt|csv|sql|m?js|css|html|svg)$/;
/** Editors save a file in several steps. */
const SETTLE_MS = 30;

/**
 * @param {string} directory
 * @param {number} port
 */
export async function watch(directory, port) {
  /** @type {Set<string>} */
  const changed = new Set();
  let wake = () => {};
  const notice = (/** @type {string} */ file) => SOURCE.test(file) && (changed.add(file), wake());
  watchFolder(ROOT, (_, file) => file === 'Cargo.toml' && notice(file));
  for (const folder of FOLDERS) watchFolder(resolve(ROOT, folder), { recursive: true }, (_, file) => notice(`${folder}/${file}`));

  // In a process of its own, which loads the new engine to make the first pictures.
  const assemble = () => run(process.execPath, ['tools/build/main.js', 'assemble', 'quick', directory, '--watched']);
  await assemble();
  await serveFiles(resolve(directory, 'dist'), port);
  console.error('Watching for changes. Press Ctrl-C to stop.');

  for (let needsCargo = false; ; ) {
    if (changed.size === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
    await sleep(SETTLE_MS);
    const [files, start] = [[...changed], performance.now()];
    changed.clear();
    needsCargo ||= files.some((file) => !SITE_SOURCE.test(file));
    process.stderr.write(`${files[0]}${files.length > 1 ? ` and ${files.length - 1} more` : ''} changed.\n`);
    try {
      if (needsCargo) await compile('quick');
      needsCargo = false;
      await assemble();
      console.error(`Rebuilt in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
    } catch (error) {
      if (!(error instanceof ProgramFailed)) throw error;
      console.error('The build failed, and the page stays as it was.');
    }
  }
}
