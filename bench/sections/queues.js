// The way from a worker to its leader: the ring transport, and the flush timer.

import { serveStatic } from '../../tests/support/browser.js';
import { table, target, times } from '../report.js';
import { compare } from '../rig.js';

/** @typedef {import('../rig.js').Rig} Rig */

const SETUP = `CREATE TABLE t AS SELECT g AS i, lpad(g::text, 14, 'x') AS s FROM generate_series(1, 2000000) g;
  ANALYZE t; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off`;

/** @param {Rig} rig */
export async function ring(rig) {
  const headers = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };
  const isolated = await serveStatic({ '/pkg/': 'pkg' }, { headers });
  try {
    const open = (/** @type {string} */ name) =>
      rig.fanin(`${SETUP}; SET fanin.gather_transport = ${name}`, 'real', isolated);
    const databases = [await open('message'), await open('ring')];
    const rows = [];
    for (const [name, batchRows, repeats] of /** @type {const} */ ([['Batched', 0, 9], ['Per row', 1, 1]])) {
      const query = `SET fanin.gather_batch_rows = ${batchRows}; EXPLAIN ANALYZE SELECT * FROM t WHERE i < 600000`;
      const [message, shared] = await compare(repeats, ...databases.map((db) => () => db.run(query)));
      rows.push([name, message.warm, shared.warm, times(message.warm / shared.warm)]);
    }
    table(['600,000 rows', 'message', 'ring', 'Speed-up'], rows);
  } finally {
    isolated.close();
  }
}

/** @param {Rig} rig */
export async function firstRow(rig) {
  const flush = 10;
  const db = await rig.fanin(SETUP);
  // Only the table's first row passes. With a batch of 1 it leaves the moment that it is found.
  const query = `SELECT i FROM t WHERE md5(s) = md5(lpad('1', 14, 'x'))`;
  const firstRowWith = (/** @type {string} */ settings) => async () => {
    const run = await db.run(`${settings}; ${query}`);
    return { ...run, ms: run.record.trace.first_row_ms };
  };
  const [found, timed, untimed] = await compare(
    5,
    firstRowWith('SET fanin.gather_batch_rows = 1'),
    firstRowWith(`SET fanin.gather_batch_rows = 0; SET fanin.gather_flush = '${flush}ms'`),
    firstRowWith('SET fanin.gather_batch_rows = 0; SET fanin.gather_flush = 0'),
  );
  const rows = Object.entries({ 'Per row': found, [`Flush after ${flush} ms`]: timed, 'No flush': untimed });
  table(['Gather', 'First row'], rows.map(([name, { warm }]) => [name, warm]));
  const delay = timed.warm - found.warm;
  target('within the flush time plus 20 ms of its being found', `${delay.toFixed(1)} ms`, delay <= flush + 20);
}
