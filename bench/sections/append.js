// Async Append and the shard protocols.

import { percent, table, target, times } from '../report.js';
import { checkAnswers, compare } from '../rig.js';

/** @typedef {import('../rig.js').Rig} Rig */

const SUM = 'SELECT sum(a) FROM t';
const SYNC = `SET fanin.protocol = postgres; SET enable_async_append = off; ${SUM}`;
const ASYNC = `SET fanin.protocol = postgres; SET enable_async_append = on; ${SUM}`;
const PIPELINED = `SET fanin.protocol = pipelined; SET fanin.push_partial_aggregate = off; ${SUM}`;

/**
 * A table `t` over shards that each have a connection.
 * @param {{ shards: number, rows: number, rtt: number, url?: string }} layout `rows` is for each shard.
 */
export function sharded({ shards, rows, rtt, url }) {
  const options = `rtt '${rtt}ms', fetch_size '100', async_capable 'true'${url ? `, url '${url}'` : ''}`;
  const partitions = Array.from(
    { length: shards },
    (_, n) => `CREATE SERVER s${n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (${options});
      CREATE FOREIGN TABLE p${n} PARTITION OF t FOR VALUES FROM (${n * rows}) TO (${(n + 1) * rows}) SERVER s${n};`,
  );
  return `CREATE TABLE t (a int, b int) PARTITION BY RANGE (a); ${partitions.join('\n')}
    INSERT INTO t SELECT g, g % 100 FROM generate_series(0, ${shards * rows - 1}) g; ANALYZE t;`;
}

/** @param {Rig} rig */
export async function append(rig) {
  console.log(
    '20,000 rows a shard, fetch_size 100, rtt 10 ms: 820 trips in a row become 217, so 73.5% is the limit.\n',
  );
  const rows = [];
  const gains = [];
  for (const [transport, url] of Object.entries(rig.transports)) {
    const db = await rig.fanin(sharded({ shards: 4, rows: 20000, rtt: 10, url }));
    const [sync, async] = await compare(
      2,
      () => db.run(SYNC),
      () => db.run(ASYNC),
    );
    checkAnswers(transport, sync, async);
    gains.push(1 - async.warm / sync.warm);
    rows.push([transport, sync.first, async.first, sync.warm, async.warm, percent(1 - async.warm / sync.warm)]);
  }
  table(
    ['Transport', 'Sync, first', 'Async, first', 'Sync', 'Async', 'Gain'],
    [...rows, ['Published, 2016', '', '', 8222, 1887, '77.1%'], ['Published, 2018', '', '', 6515, 1802, '72.3%']],
  );
  console.log("The published figures are Kyotaro Horiguchi's, for PostgreSQL on other machines and data.");
  target(
    'at least 72% less time on each transport',
    `least ${percent(Math.min(...gains))}`,
    Math.min(...gains) >= 0.72,
  );
}

/** @param {Rig} rig */
export async function partitions(rig) {
  const quarter = 2500000;
  const parts = [0, 1, 2, 3].map(
    (n) => `CREATE TABLE b${n} PARTITION OF b FOR VALUES FROM (${n * quarter}) TO (${(n + 1) * quarter});`,
  );
  const fill = `SELECT g FROM generate_series(0, ${4 * quarter - 1}) g`;
  const db = await rig.fanin(`CREATE TABLE a (a int); CREATE TABLE b (a int) PARTITION BY RANGE (a); ${parts.join('')}
    INSERT INTO a ${fill}; INSERT INTO b ${fill}; ANALYZE; SET max_parallel_workers_per_gather = 0`);
  // One query takes too few ticks of the browser's 0.1 ms clock to show 3%.
  const repeats = 10;
  const repeated = (/** @type {string} */ name) => () => db.run(`SELECT sum(a) FROM ${name};`.repeat(repeats));
  const [a, b] = await compare(40, repeated('a'), repeated('b'));
  checkAnswers('B', a, b);
  table(
    ['10 million rows', 'First', 'Warm'],
    [
      ['A: one table', a.first / repeats, (a.warm / repeats).toFixed(2)],
      ['B: four partitions', b.first / repeats, (b.warm / repeats).toFixed(2)],
    ],
  );
  console.log('Published by Kyotaro Horiguchi in 2016: the async machinery changed A by 0.9% and B by 1.3%.');
  target('B takes at most 3% longer than A', percent(b.warm / a.warm - 1), b.warm / a.warm <= 1.03);
}

/** @param {Rig} rig */
export async function pipelined(rig) {
  console.log('2,000 rows a shard, all shipped; rtt 40 ms.\n');
  const rows = [];
  const gains = [];
  for (const [transport, url] of Object.entries(rig.transports)) {
    for (const shards of [4, 16]) {
      const db = await rig.fanin(sharded({ shards, rows: 2000, rtt: 40, url }));
      const [slow, fast] = await compare(
        2,
        () => db.run(ASYNC),
        () => db.run(PIPELINED),
      );
      checkAnswers(transport, slow, fast);
      if (transport !== 'fetch') gains.push(slow.warm / fast.warm);
      rows.push([`${transport}, ${shards} shards`, slow.warm, fast.first, fast.warm, times(slow.warm / fast.warm)]);
    }
  }
  table(['Layout', 'postgres, async', 'pipelined, first', 'pipelined', 'Speed-up'], rows);
  target('at least 10x, in-page and on WebSocket', `least ${times(Math.min(...gains))}`, Math.min(...gains) >= 10);
}

/** @param {Rig} rig */
export async function fidelity(rig) {
  const rows = [];
  const gaps = [];
  for (const rtt of [10, 40]) {
    const setup = sharded({ shards: 4, rows: 2000, rtt });
    const [real, virtual] = [await rig.fanin(setup), await rig.fanin(setup, 'virtual')];
    for (const [name, sql] of Object.entries({ sync: SYNC, async: ASYNC })) {
      const simulated = (await virtual.run(sql)).record.elapsed_ms;
      const [{ warm }] = await compare(2, () => real.run(sql).then((run) => ({ ...run, ms: run.record.elapsed_ms })));
      gaps.push(Math.abs(simulated / warm - 1));
      rows.push([`E, ${name}, rtt ${rtt} ms`, simulated, warm, percent(simulated / warm - 1)]);
    }
  }
  table(['Scenario', 'Simulated', 'Measured', 'Gap'], rows);
  target('within 10%', `widest ${percent(Math.max(...gaps))}`, Math.max(...gaps) <= 0.1);
}
