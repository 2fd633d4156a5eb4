// Beside DuckDB's native build, and a broad set of queries beside both of its builds. Every answer is compared.

import { command, nativeDuckdb } from '../native.js';
import { race } from '../race.js';
import { target, times } from '../report.js';
import { SERIAL, broadWorkload, tpchWorkload } from '../workloads.js';

/** @typedef {import('../rig.js').Rig} Rig */

/** @param {Rig} rig */
export async function tpchNative(rig) {
  const { script, statements, queries } = tpchWorkload(1);
  const [DuckDB, theCommand] = [await nativeDuckdb(statements, rig.scratch), await command(`${SERIAL}\n${script}`)];
  try {
    const ratios = await race({ 'fanin in Chromium': await rig.fanin(SERIAL + script), DuckDB, 'the command': theCommand }, queries);
    const { mean, most } = ratios('fanin in Chromium', 'DuckDB');
    target("in a tab, at most native DuckDB's time", `${times(mean)}, worst ${times(most)}`, mean <= 1);
    console.log(`The command takes ${times(ratios('the command', 'DuckDB').mean)} its time.`);
  } finally {
    [DuckDB, theCommand].forEach((db) => db.close());
  }
}

/** @param {Rig} rig */
export async function broadNative(rig) {
  const { statements, queries } = broadWorkload();
  const databases = { 'the command': await command([SERIAL, ...statements].join('\n')), DuckDB: await nativeDuckdb(statements, rig.scratch) };
  try {
    const { mean, most } = (await race(databases, queries, 3))('the command', 'DuckDB');
    target("geometric mean at most 0.45x native DuckDB's time", times(mean), mean <= 0.45);
    target('no query over 2x', `worst ${times(most)}`, most <= 2);
  } finally {
    Object.values(databases).forEach((db) => db.close());
  }
}

/** DuckDB-Wasm would have to download an extension for JSON, so that is left out. @param {Rig} rig */
export async function broad(rig) {
  const { statements, queries } = broadWorkload();
  const databases = {
    fanin: await rig.fanin([SERIAL, ...statements].join('\n')),
    DuckDB: await rig.peer('duckdb', statements.map((statement) => statement.replace('::json', ''))),
  };
  const { mean, most } = (await race(databases, queries.filter(([, sql]) => !sql.includes('->')), 3))('fanin', 'DuckDB');
  target("geometric mean at most 0.4x DuckDB-Wasm's time", times(mean), mean <= 0.4);
  target('no query over 0.9x', `worst ${times(most)}`, most <= 0.9);
}
