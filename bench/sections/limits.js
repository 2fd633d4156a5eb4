// Statements that press against the memory limit, or that a careless plan would make quadratic.

import { measure } from '../command.js';
import { table, target, times } from '../report.js';
import { compare } from '../rig.js';

const LIMIT_MB = 10;
/** What docs/reference/limits.md allows for the program, and for three copies of the statement's text. */
const FIXED_MB = 60;

const PRESSING = {
  'An INSERT of 400,000 rows': `INSERT INTO t VALUES ${'(1, 1), '.repeat(399_999)}(1, 1)`,
  'The longest INSERT that fits': `INSERT INTO t VALUES ${'(1, 1), '.repeat(9000)}(1, 1)`,
  '60 kB of text for each row': "SELECT max(repeat('x', 60000) || g) < 'y' FROM generate_series(1, 8192) g",
  'A million rounds of recursion':
    'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000000) SELECT count(*) FROM r',
};

const SIZES = [20_000, 100_000];

/** @type {{ [name: string]: (size: number) => string }} */
const GROWING = {
  'NOT IN on two columns': (size) => `SELECT count(*) FROM t${size} WHERE (a, c) NOT IN (SELECT a + 1, c FROM t${size})`,
  'EXISTS with three keys': (size) =>
    `SELECT count(*) FROM t${size} x WHERE EXISTS (SELECT FROM t${size} y WHERE y.c = x.c AND y.a <> x.a)`,
};

/** @param {import('../rig.js').Rig} rig */
export async function limits(rig) {
  const peaks = [];
  for (const [name, statement] of Object.entries(PRESSING)) {
    const script = `CREATE TABLE t (a int, b int); SET fanin.memory_limit = '${LIMIT_MB}MB'; ${statement}`;
    const { megabytes, hasFailed } = await measure(script, [], { mayFail: true });
    peaks.push({ name, megabytes, hasFailed });
  }
  table([`At a limit of ${LIMIT_MB} MB`, 'Ends', 'Peak resident MB'], peaks.map((it) => [it.name, it.hasFailed ? 'refused' : 'done', it.megabytes]));
  const most = Math.max(...peaks.map(({ megabytes }) => megabytes));
  target(`at most 1.5 times the limit, plus ${FIXED_MB} MB`, `${most.toFixed(0)} MB`, most <= 1.5 * LIMIT_MB + FIXED_MB);

  const create = (/** @type {number} */ size) => `CREATE TABLE t${size} AS SELECT g AS a, g % 3 AS c FROM generate_series(1, ${size}) g;`;
  const tables = SIZES.map((size) => create(size) + create(10 * size)).join('');
  const db = await rig.fanin(`${tables} ANALYZE; SET max_parallel_workers_per_gather = 0`);
  /** @type {[string, number, number][]} */
  const rows = [];
  for (const [name, query] of Object.entries(GROWING)) {
    for (const size of SIZES) {
      const [small, large] = await compare(5, () => db.run(query(size)), () => db.run(query(10 * size)));
      rows.push([`${name}, from ${size} rows`, small.warm, large.warm]);
    }
  }
  rows.push(['A sort that is refused at 100 and 1,000 MB', await timeToRefuse(rig, 100), await timeToRefuse(rig, 1000)]);
  table(['In the browser', 'Small', 'Ten times the size'], rows);
  const worst = Math.max(...rows.map(([, small, large]) => large / small));
  target('at most 15 times the time', times(worst), worst <= 15);
}

/**
 * In a new database, whose memory has yet to grow.
 * @param {import('../rig.js').Rig} rig
 * @param {number} megabytes
 */
async function timeToRefuse(rig, megabytes) {
  const db = await rig.fanin(`SET fanin.memory_limit = '${megabytes}MB'`);
  const start = performance.now();
  const ending = await db.run('SELECT g FROM generate_series(1, 300000000) g ORDER BY -g OFFSET 299999999').then(() => 'no error', String);
  if (!ending.includes('out of memory')) throw new Error(`the sort ended with ${ending}`);
  return performance.now() - start;
}
