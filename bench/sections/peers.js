// Ordinary SQL, side by side with DuckDB-Wasm and PGlite. Every answer is compared.

import { serveStatic } from '../../tests/support/browser.js';
import { race } from '../race.js';
import { table, target, times } from '../report.js';
import { SERIAL, operatorWorkload, tpchWorkload, withWorkers } from '../workloads.js';

/** @typedef {import('../rig.js').Rig} Rig */

/** PGlite takes most of a section's time, which a round of tuning can do without. */
const WITH_PGLITE = !process.env.FANIN_BENCH_WITHOUT_PGLITE;

/**
 * @param {import('../race.js').Ratios} ratios
 * @param {number} mean
 * @param {number} worst
 */
function againstDuckdb(ratios, mean, worst) {
  target(`one thread, geometric mean at most ${mean}x DuckDB-Wasm's time`, times(ratios.mean), ratios.mean <= mean);
  target(`no query over ${worst}x`, `worst ${times(ratios.most)}`, ratios.most <= worst);
}

/** @param {Rig} rig */
export async function sum(rig) {
  const setup =
    'CREATE TABLE t AS SELECT (g::bigint * 7919 % 1000003)::int AS a FROM generate_series(1, 10000000) AS q(g);';
  const databases = { fanin: await rig.fanin(SERIAL + setup), DuckDB: await rig.peer('duckdb', [setup]) };
  const { mean } = (await race(databases, [['sum', 'SELECT sum(a) FROM t']], 21))('fanin', 'DuckDB');
  target('no slower than DuckDB-Wasm', `${times(mean)} its time`, mean <= 1);
}

/**
 * @param {Rig} rig
 * @param {'plain' | 'varied'} tables
 */
export async function operators(rig, tables) {
  const { [tables]: setup, queries } = operatorWorkload();
  const hasPglite = WITH_PGLITE && tables === 'plain';
  const databases = {
    fanin: await rig.fanin(SERIAL + setup.join('\n')),
    DuckDB: await rig.peer('duckdb', setup),
    ...(hasPglite && { PGlite: await rig.peer('pglite', setup) }),
  };
  const ratios = await race(databases, queries, hasPglite ? 3 : 5);
  againstDuckdb(ratios('fanin', 'DuckDB'), 0.7, 1.3);
  if (hasPglite) console.log(`PGlite takes ${times(ratios('PGlite', 'fanin').mean)} fanin's time.`);
}

/** @param {Rig} rig */
export async function quickEngine(rig) {
  const { plain, queries } = operatorWorkload();
  const [setup, host] = [SERIAL + plain.join('\n'), await serveStatic({ '/pkg/': 'target/playground/pkg' })];
  try {
    const databases = { Quick: await rig.fanin(setup, 'real', host), Released: await rig.fanin(setup) };
    const { mean, most } = (await race(databases, queries))('Quick', 'Released');
    target("geometric mean at most 1.5x the released engine's time", `${times(mean)}, worst ${times(most)}`, mean <= 1.5);
  } finally {
    host.close();
  }
}

/** @param {Rig} rig */
export async function baseline(rig) {
  const directory = process.env.FANIN_BENCH_BASELINE;
  if (!directory) return console.log('Skipped: FANIN_BENCH_BASELINE does not name the pkg/ of another build.');
  const [host, operators, tpch] = [await serveStatic({ '/pkg/': directory }), operatorWorkload(), tpchWorkload(1)];
  try {
    for (const { script, queries } of [{ ...operators, script: operators.plain.join('\n') }, tpch]) {
      const databases = { This: await rig.fanin(SERIAL + script), Baseline: await rig.fanin(SERIAL + script, 'real', host) };
      const { mean, most } = (await race(databases, queries, script === tpch.script ? 7 : 31))('This', 'Baseline');
      target('geometric mean no slower than the baseline', `${times(mean)}, worst ${times(most)}`, mean <= 1);
      await rig.closePages();
    }
  } finally {
    host.close();
  }
}

/**
 * PGlite is left out at scale 1, where loading alone would take it minutes.
 * @param {Rig} rig
 * @param {number} scale
 */
export async function tpch(rig, scale) {
  const { script, statements, indexed, queries } = tpchWorkload(scale);
  const hasPglite = WITH_PGLITE && scale < 1;
  const [fanin, DuckDB] = [await rig.fanin(script), await rig.peer('duckdb', statements)];
  const peaks = [];
  // Before any worker has a copy of the tables, and without what loading needed and gave back.
  for (const [db, settings] of /** @type {const} */ ([[fanin, SERIAL], [DuckDB, '']])) {
    db.memory.forgetPeak();
    for (const [, sql] of queries) await db.run(settings + sql);
    peaks.push(db.memory.peakMegabytes());
  }
  const databases = {
    fanin: withWorkers(fanin, 0),
    DuckDB,
    'fanin with a worker': withWorkers(fanin, 1),
    ...(hasPglite && { PGlite: await rig.peer('pglite', indexed) }),
  };
  const ratios = await race(databases, queries, scale < 1 ? 7 : 3);
  againstDuckdb(ratios('fanin', 'DuckDB'), 1, 2);
  const { mean } = ratios('fanin with a worker', 'DuckDB');
  target("with a worker, at most 0.7x DuckDB-Wasm's time", times(mean), mean <= 0.7);
  if (hasPglite) console.log(`PGlite takes ${times(ratios('PGlite', 'fanin').mean)} fanin's time.`);
  console.log();
  table(['Peak resident MB', 'fanin', 'DuckDB', 'fanin with a worker'], [['The tab', ...peaks, fanin.memory.peakMegabytes()]]);
  if (scale >= 1) target('no more memory than DuckDB-Wasm', times(peaks[0] / peaks[1]), peaks[0] <= peaks[1]);
}
