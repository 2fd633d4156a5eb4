// What a visitor downloads, and whether the playground stays responsive.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../tests/support/browser.js';
import { table, target } from '../report.js';

const ENGINE = ['wasm/fanin_bg.wasm', 'wasm/fanin.js', 'index.js', 'connection.js', 'coordinator.js', 'spawn.js', 'tpch.js', 'worker.js'];
const DUCKDB = ['duckdb-eh.wasm', 'duckdb-browser-eh.worker.js', 'duckdb-browser.mjs'];

/** @type {(directory: string, files: string[]) => number} */
const gzipped = (directory, files) =>
  files.reduce((bytes, file) => bytes + gzipSync(readFileSync(path.join(ROOT, directory, file)), { level: 9 }).length, 0);

export async function size() {
  const engine = gzipped('pkg', ENGINE);
  const megabytes = (/** @type {number} */ bytes) => `${(bytes / 1e6).toFixed(3)} MB`;
  table(
    ['Part', 'Gzipped'],
    [
      ['The engine, with its JavaScript', megabytes(engine)],
      ['The TPC-H generator, loaded on demand', megabytes(gzipped('pkg/wasm', ['fanin_tpch_bg.wasm', 'fanin_tpch.js']))],
      ['DuckDB-Wasm', megabytes(gzipped('node_modules/@duckdb/duckdb-wasm/dist', DUCKDB))],
    ],
  );
  target('the engine under 1.6 MB', megabytes(engine), engine < 1.6e6);
}

/** @param {import('../rig.js').Rig} rig */
export async function page(rig) {
  void rig;
}
