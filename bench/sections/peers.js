// Ordinary SQL, side by side with DuckDB-Wasm. Every answer is compared.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { FANIN } from '../../tests/support/browser.js';
import { geometricMean, table, target, times } from '../report.js';
import { checkAnswers, compare } from '../rig.js';

/**
 * @typedef {import('../rig.js').Rig} Rig
 * @typedef {import('../rig.js').Database} Database
 */

const SERIAL = 'SET max_parallel_workers_per_gather = 0;';
const TPCH_SCALE = '0.1';

const tpchText = (/** @type {string[]} */ ...flags) => execFileSync(FANIN, ['tpch', ...flags], { encoding: 'utf8' });
const tpchQueries = () => Array.from({ length: 22 }, (_, at) => [`Q${at + 1}`, tpchText('--query', `${at + 1}`)]);

/**
 * Prints each query's times on two databases, and gives the ratios of the first's to the second's.
 * @param {{ [name: string]: Database }} databases
 * @param {string[][]} queries Each a name and a text.
 */
async function race(databases, queries, warmRuns = 5) {
  /** @type {{ name: string, figures: number[], ratio: number }[]} */
  const results = [];
  for (const [name, sql] of queries) {
    const [one, other] = await compare(warmRuns, ...Object.values(databases).map((db) => () => db.run(sql)));
    checkAnswers(name, one, other);
    results.push({ name, figures: [one.first, other.first, one.warm, other.warm], ratio: one.warm / other.warm });
  }
  const ratios = results.map(({ ratio }) => ratio);
  const [mean, least, most] = [geometricMean(ratios), Math.min(...ratios), Math.max(...ratios)];
  const rows = results.map(({ name, figures, ratio }) => [name, ...figures, times(ratio)]);
  const columns = [0, 1, 2, 3].map((at) => results.map(({ figures }) => figures[at]));
  if (rows.length > 1) rows.push(['Geometric mean', ...columns.map(geometricMean), times(mean)]);
  const names = Object.keys(databases);
  table(['Query', ...names.map((name) => `${name}, first`), ...names, 'Ratio'], rows);
  return { mean, least, most };
}

/**
 * @param {Rig} rig
 * @param {string} setup
 */
async function bothEngines(rig, setup, duckdbSetup = setup) {
  const start = performance.now();
  const fanin = await rig.fanin(SERIAL + setup);
  const between = performance.now();
  const DuckDB = await rig.duckdb(duckdbSetup);
  const seconds = (/** @type {number} */ ms) => `${(ms / 1000).toFixed(1)} s`;
  console.log(
    `Starting and loading: fanin ${seconds(between - start)}, DuckDB ${seconds(performance.now() - between)}.\n`,
  );
  return { fanin, DuckDB };
}

/** @param {Rig} rig */
export async function sum(rig) {
  const setup =
    'CREATE TABLE t AS SELECT (g::bigint * 7919 % 1000003)::int AS a FROM generate_series(1, 10000000) AS q(g);';
  const { mean } = await race(await bothEngines(rig, setup), [['sum', 'SELECT sum(a) FROM t']], 21);
  target('no slower than DuckDB-Wasm', `${times(mean)} its time`, mean <= 1);
}

/** @param {Rig} rig */
export async function operators(rig) {
  const [setup, ...sections] = readFileSync(new URL('../operators.sql', import.meta.url), 'utf8').split('\n-- ');
  const queries = sections.map((section) => section.split('\n'));
  await race(await bothEngines(rig, `${setup} ANALYZE;`), queries);
}

/** @param {Rig} rig */
export async function tpch(rig) {
  const setup = tpchText('--scale', TPCH_SCALE);
  // DuckDB has no \gexec, so it gets the same tables and plain COPYs.
  const tables = [...setup.matchAll(/CREATE TABLE (\w+)[^;]*;/g)].map(
    ([create, name]) => `${create} COPY ${name} FROM 'tpch:${TPCH_SCALE}/${name}' (FORMAT csv, HEADER false);`,
  );
  const { mean, most } = await race(
    await bothEngines(rig, `\n${setup}`, `${tables.join('\n')} ANALYZE;`),
    tpchQueries(),
  );
  target("geometric mean within 1.5x of DuckDB-Wasm's", times(mean), mean <= 1.5);
  target('no query over 5x', `worst ${times(most)}`, most <= 5);
}

/** @param {Rig} rig */
export async function tpchParallel(rig) {
  const db = await rig.fanin(tpchText('--scale', TPCH_SCALE));
  /** @type {(workers: number) => Database} */
  const withWorkers = (workers) => ({
    run: (sql) => db.run(`SET max_parallel_workers_per_gather = ${workers}; ${sql}`),
  });
  const { mean, least } = await race({ Serial: withWorkers(0), Parallel: withWorkers(1) }, tpchQueries());
  target('geometric mean at least 1.4x on two cores', times(mean), mean >= 1.4);
  target('no query slower by over 10%', `worst ${times(least)}`, least >= 1 / 1.1);
}
