// How soon small things are done: an UPDATE of one row, and a cancel.

import { median, table, target } from '../report.js';
import { SERIAL } from '../workloads.js';

/** @typedef {import('../rig.js').Rig} Rig */

/** @param {Rig} rig */
export async function updateByKey(rig) {
  const [rows, updates] = [500000, 200];
  const figures = [];
  for (const width of [3, 100]) {
    const columns = Array.from({ length: width - 1 }, (_, at) => `c${at}`);
    const db = await rig.fanin(`CREATE TABLE t (id int PRIMARY KEY, ${columns.map((name) => `${name} int`)});
      INSERT INTO t SELECT g, ${columns.map(() => 'g')} FROM generate_series(1, ${rows}) g; ANALYZE;`);
    const times = [];
    for (let round = 0; round < 9; round++) {
      const update = (/** @type {unknown} */ _, /** @type {number} */ at) =>
        `UPDATE t SET c0 = c0 + 1 WHERE id = ${1 + (((round * updates + at) * 7919) % rows)};`;
      times.push((await db.run(Array.from({ length: updates }, update).join('\n'))).ms / updates);
    }
    figures.push([`${width} columns`, median(times).toFixed(2)]);
  }
  table([`One of ${rows} rows`, 'An UPDATE'], figures);
}

/** The value of `i` in the table's last row. */
const LAST_I = (8000000 * 7919) % 8000009;

const LONG_QUERIES = {
  sort: 'SELECT i FROM t ORDER BY k, i OFFSET 7999999',
  'hash join': 'SELECT sum(a.i - b.i) FROM t a JOIN t b ON a.k = b.k',
  'hash join, dense keys': 'SELECT sum(a.k - b.k) FROM t a JOIN t b ON a.i = b.i',
  'hash join, a late NULL': `SELECT count(*) FROM t a JOIN t b ON nullif(a.i, ${LAST_I}) = nullif(b.i, ${LAST_I})`,
  'hash aggregate': 'SELECT count(*) FROM (SELECT k FROM t GROUP BY k) AS groups',
};

/**
 * Runs in the page. Cancels each query at many points of its course, and gives the waits.
 * @param {[string, string[]]} scripts
 */
async function waitsForCancels([setup, queries]) {
  const [module, points] = ['/pkg/index.js', 16];
  const db = await (await import(module)).Fanin.open({ clock: 'real' });
  await db.run(setup);
  const all = [];
  for (const sql of queries) {
    await db.run(sql);
    const [{ elapsed_ms: length }] = await db.run(sql);
    const waits = [];
    for (let point = 1; point < points; point++) {
      const stop = new AbortController();
      let cancelled = Infinity;
      const timer = setTimeout(() => ((cancelled = performance.now()), stop.abort()), (length * point) / points);
      await db.run(sql, { signal: stop.signal }).catch(() => {});
      if (stop.signal.aborted) waits.push(performance.now() - cancelled);
      clearTimeout(timer);
    }
    all.push(waits);
  }
  return all;
}

/** @param {Rig} rig */
export async function cancel(rig) {
  const setup = `${SERIAL} SET fanin.memory_limit = '3GB';
    CREATE TABLE t AS SELECT (g::bigint * 7919 % 8000009)::int AS i, g::bigint * 104729 % 8000009 * 1000003 AS k FROM generate_series(1, 8000000) g; ANALYZE;`;
  const scripts = /** @type {[string, string[]]} */ ([setup, Object.values(LONG_QUERIES)]);
  const waits = await (await rig.newPage()).evaluate(waitsForCancels, scripts);
  table(['8 million rows', 'Median wait', 'Longest'], Object.keys(LONG_QUERIES).map((name, at) => [name, median(waits[at]), Math.max(...waits[at])]));
  const longest = Math.max(...waits.flat());
  target('a cancel is heeded within 50 ms', `${longest.toFixed(0)} ms at worst`, longest <= 50);
}
