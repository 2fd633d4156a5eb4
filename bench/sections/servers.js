// The command against real PostgreSQL shards.

import { existsSync } from 'node:fs';
import { ROWS_PER_SHARD, SHARDS, startCluster } from '../../tools/demo/cluster.js';
import { measure } from '../command.js';
import { table, target } from '../report.js';

const ROWS = 50_000_000;
const MOST_MEGABYTES = 200;

/** Every row crosses the connection and reaches the coordinator: nothing is aggregated on a shard. */
const QUERIES = {
  aggregate: 'SELECT status, count(*), sum(amount), count(DISTINCT customer), max(id), min(placed) FROM orders GROUP BY 1',
  'rows as CSV': 'SELECT * FROM orders',
};

export async function servers() {
  if (!process.env.FANIN_POSTGRES_BIN || !existsSync('/proc/self/status')) {
    return console.log('Skipped: this needs PostgreSQL, and Linux to report peak memory.');
  }
  const cluster = await startCluster();
  try {
    // A view repeats the demo's rows, which spares the disk 4 GB.
    const copies = ROWS / SHARDS.length / ROWS_PER_SHARD;
    const view = `CREATE VIEW many AS SELECT orders.* FROM orders, generate_series(1, ${copies}); GRANT SELECT ON many TO reader`;
    for (const shard of SHARDS) cluster.psql(shard, view);
    const rows = [];
    let peak = 0;
    for (const [name, query] of Object.entries(QUERIES)) {
      for (const protocol of ['postgres', 'pipelined']) {
        const script = `${setUp(cluster.url)} SET fanin.protocol = ${protocol}; ${query};`;
        const run = await measure(script, ['--format', 'csv'], { env: cluster.env, keep: 1000 });
        const received = name === 'aggregate' ? countedIn(run.output) : run.lines - 1;
        if (received !== ROWS) throw new Error(`${name} under ${protocol} saw ${received} rows`);
        rows.push([`${name}, ${protocol}`, run.ms, (ROWS / run.ms / 1000).toFixed(2), run.megabytes.toFixed(0)]);
        peak = Math.max(peak, run.megabytes);
      }
    }
    table(['query', 'time', 'million rows a second', 'peak resident MB'], rows);
    target(`the coordinator stays under ${MOST_MEGABYTES} MB`, `${peak.toFixed(0)} MB`, peak < MOST_MEGABYTES);
  } finally {
    cluster.close();
  }
}

/** @param {(shard: string) => string} url */
function setUp(url) {
  const shards = SHARDS.map(
    (shard, at) => `
      CREATE SERVER ${shard} FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (url '${url(shard)}', async_capable 'true', fetch_size '10000');
      CREATE FOREIGN TABLE orders_${shard} PARTITION OF orders
        FOR VALUES FROM (${at * ROWS_PER_SHARD}) TO (${(at + 1) * ROWS_PER_SHARD}) SERVER ${shard} OPTIONS (table_name 'many');`,
  );
  return `CREATE TABLE orders (id bigint, customer int, status text, amount numeric(8,2), placed date) PARTITION BY RANGE (id);
    ${shards.join('')} SET fanin.push_partial_aggregate = off;`;
}

/** @param {string} csv */
function countedIn(csv) {
  return csv.trim().split('\n').slice(1).reduce((rows, line) => rows + Number(line.split(',')[1]), 0);
}
