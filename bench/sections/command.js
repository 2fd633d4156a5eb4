// Experiments that are too large for a tab, run in the native command.

import { measure } from '../command.js';
import { median, percent, table, target, times } from '../report.js';
import { sharded } from './append.js';

const EVERY_ROW_CROSSES = `SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
  SET parallel_leader_participation = off; SET max_parallel_workers = 64;`;

/** Rows that pass, workers, and the published times per row and batched. */
const PUBLISHED = [
  [30e6, 64, 38503, 27332],
  [40e6, 64, 41610, 35341],
  [45e6, 32, 52722, 41459],
];

export async function published() {
  console.log('SELECT * FROM t WHERE i < N, on 100 million rows of an integer and 14 characters.\n');
  const queries = PUBLISHED.map(([passing, workers]) => {
    const query = `EXPLAIN ANALYZE SELECT * FROM t WHERE i < ${passing};`;
    // The first run ships the table to the workers.
    return `SET max_parallel_workers_per_gather = ${workers}; SET fanin.gather_batch_rows = 0; ${query} ${query}
      SET fanin.gather_batch_rows = 1; ${query}`;
  });
  const script = `SET fanin.memory_limit = '5GB'; ${EVERY_ROW_CROSSES}
    CREATE TABLE t WITH (parallel_workers = 64) AS
    SELECT g AS i, 'fourteen chars' AS c FROM generate_series(0, 99999999) g; ANALYZE t; ${queries.join('\n')}`;
  const rows = [];
  let peak = 0;
  for (const [clock, label] of Object.entries({ real: 'measured', virtual: 'simulated' })) {
    const { output, megabytes } = await measure(script, ['--format', 'json', '--clock', clock]);
    const records = output.trim().split('\n').map((line) => JSON.parse(line));
    const runs = records.filter((record) => record.command === 'EXPLAIN');
    for (const [at, [passing, workers, slow, fast]] of PUBLISHED.entries()) {
      const [first, batched, perRow] = runs.slice(3 * at).map((record) => record.elapsed_ms);
      if (runs[3 * at + 2].trace.worker_messages !== passing) throw new Error('per row did not send every row alone');
      const name = `${passing / 1e6}%, ${workers} workers, ${label}`;
      rows.push([name, perRow, first, batched, percent(1 - batched / perRow), percent(1 - fast / slow)]);
    }
    peak = Math.max(peak, megabytes);
  }
  table(['Case', 'Per row', 'Batched, first', 'Batched', 'Gain', 'Published gain'], rows);
  console.log("The published gains are Rafia Sabih's, for PostgreSQL's shared-memory queue on another machine.");
  target('under 6 GB', `${(peak / 1024).toFixed(2)} GB`, peak > 0 && peak < 6 * 1024);
}

export async function workerMemory() {
  const [workers, megabytesEach] = [8, 16];
  const setup = `${EVERY_ROW_CROSSES} CREATE TABLE t WITH (parallel_workers = ${workers}) AS
    SELECT g AS a, g % 1000 AS b, 'row ' || g AS c FROM generate_series(1, 20000000) g; ANALYZE t;`;
  const queries = 'SELECT sum(a) FROM t; SELECT max(c) FROM t; EXPLAIN ANALYZE SELECT * FROM t; SELECT sum(b) FROM t;';
  const weigh = async (/** @type {number} */ n) =>
    (await measure(`${setup} SET max_parallel_workers_per_gather = ${n}; ${queries.repeat(5)}`, [])).megabytes;
  const [alone, together] = [await weigh(0), await weigh(workers)];
  const rows = Object.entries({ 'The table, without workers': alone, [`With ${workers} workers`]: together });
  table(['20 million rows', 'Peak resident MB'], rows);
  const goal = `at most 2.5 times the table, plus ${megabytesEach} MB a worker`;
  target(goal, times(together / alone), together <= 2.5 * alone + workers * megabytesEach);
}

export async function scale() {
  const time = async (/** @type {number} */ shards) => {
    const script = `${sharded({ shards, rows: 2000, rtt: 10 })} SELECT sum(a) FROM t;`;
    const runs = [];
    for (let run = 0; run < 5; run++) runs.push((await measure(script, ['--clock', 'virtual'])).ms);
    return median(runs);
  };
  const [hundred, thousand] = [await time(100), await time(1000)];
  table(['Shards of 2,000 rows', 'The whole script, with its set-up'], [['100', hundred], ['1,000', thousand]]);
  target('1,000 shards in under 2 s', `${thousand.toFixed(0)} ms`, thousand < 2000);
  target('ten times the shards in at most 13 times the time', times(thousand / hundred), thousand / hundred <= 13);
}
