// The first pictures: the engine's virtual runs of the lessons, made by the same wasm that the page loads.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { HOME } from './examples.js';

/** As in web/js/glue.js. */
const MAX_ROWS = 1000;

/**
 * The records of each example, by its id. A script that fails has none.
 * @param {import('./examples.js').Example[]} examples
 * @param {string} pkg
 * @param {string} cacheFile Keeps the runs, so that after an edit to one lesson only that one is run again.
 * @returns {Promise<{ [id: string]: object[] | null }>}
 */
export async function record(examples, pkg, cacheFile) {
  const engine = createHash('sha256').update(readFileSync(resolve(pkg, 'wasm/fanin_bg.wasm')));
  const keys = examples.map(({ script }) => engine.copy().update(script).digest('hex'));
  const cached = existsSync(cacheFile) ? JSON.parse(readFileSync(cacheFile, 'utf8')) : {};
  /** @type {(object[] | null)[]} */
  const runs = [];
  for (const [at, example] of examples.entries()) runs.push(keys[at] in cached ? cached[keys[at]] : await run(example, pkg));
  writeFileSync(cacheFile, JSON.stringify(Object.fromEntries(keys.map((key, at) => [key, runs[at]]))));
  return Object.fromEntries(examples.map(({ id }, at) => [id, runs[at]]));
}

/**
 * @param {import('./examples.js').Example} example
 * @param {string} pkg
 */
async function run({ id, script }, pkg) {
  /** @type {typeof import('../../pkg/index.js')} */
  const { Fanin, FaninError } = await import(pathToFileURL(resolve(pkg, 'index.js')).href);
  const database = await Fanin.open({ clock: 'virtual' });
  try {
    return await database.run(script, { maxRows: MAX_ROWS });
  } catch (error) {
    if (!(error instanceof FaninError)) throw error;
    if (id === HOME) throw new Error(`the example ${id} failed at line ${error.position?.line}: ${error.message}`);
    return null;
  } finally {
    await database.close();
  }
}
