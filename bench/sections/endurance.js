// What long use, many clients and long statements cost.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFaninServe } from '../../tests/support/browser.js';
import { mixedRuns } from '../../tests/support/faults.js';
import { LONG_SCRIPTS } from '../../tests/support/long-scripts.js';
import { residentMegabytes } from '../memory.js';
import { race } from '../race.js';
import { table, target, times } from '../report.js';
import { compare } from '../rig.js';

/** @typedef {import('../rig.js').Rig} Rig */

/** @param {Rig} rig */
export async function endurance(rig) {
  const page = await rig.newPage();
  const db = await page.evaluateHandle(async (module) => (await import(module)).Fanin.open(), '/pkg/index.js');
  const wasmBytes = async (/** @type {string} */ module) => (await import(module)).initSync().memory.buffer.byteLength;
  const samples = [];
  for (let runs = 500; runs <= 2000; runs += 500) {
    await page.evaluate(mixedRuns, { db, runs: 500, seed: runs });
    const sizes = await Promise.all(page.workers().map((worker) => worker.evaluate(wasmBytes, '/pkg/wasm/fanin.js')));
    samples.push({ runs, workers: sizes.length, megabytes: sizes.reduce((sum, size) => sum + size) / 1e6 });
  }
  table(['Runs', 'Workers', 'MB of wasm memory'], samples.map(({ runs, workers, megabytes }) => [`${runs}`, `${workers}`, megabytes]));
  const [first, last] = [samples[0], samples[samples.length - 1]];
  target('no more workers after 2,000 runs than after 500', `${last.workers} against ${first.workers}`, last.workers <= first.workers);
  target('and within 10% of the memory', times(last.megabytes / first.megabytes), last.megabytes <= 1.1 * first.megabytes);
}

/**
 * A proxy that keeps each client's two sockets, so that it can stop taking answers, or vanish.
 * @param {number} port
 */
async function unreliableProxy(port) {
  /** @type {import('node:net').Socket[][]} */
  const pairs = [];
  const proxy = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    for (const socket of [client, server]) socket.on('error', () => {});
    client.pipe(server).pipe(client);
    pairs.push([client, server]);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { port: /** @type {import('node:net').AddressInfo} */ (proxy.address()).port, pairs, close: () => proxy.close() };
}

/** @param {Rig} rig */
export async function crowd(rig) {
  const server = await startFaninServe();
  const proxy = await unreliableProxy(Number(new URL(server.url).port));
  // Each spelling of the port makes an address of its own, and so a socket and a session.
  const script = (/** @type {number} */ wave) => `SET fanin.protocol = pipelined;
    CREATE TABLE t${wave} (a int, b text) PARTITION BY HASH (a);
    SELECT format($$CREATE SERVER s${wave}_%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (url '%s', async_capable 'true')$$,
        i, 'ws://127.0.0.1:' || repeat('0', i) || '${proxy.port}'),
      format('CREATE FOREIGN TABLE p${wave}_%s PARTITION OF t${wave} FOR VALUES WITH (MODULUS 200, REMAINDER %1$s) SERVER s${wave}_%1$s', i)
    FROM generate_series(0, 199) i \\gexec
    INSERT INTO t${wave} SELECT g, lpad('', 200) FROM generate_series(1, 400000) g;`;
  const rows = [];
  const peaks = [];
  try {
    for (let wave = 1; wave <= 3; wave++) {
      const db = await rig.fanin(script(wave));
      const clients = proxy.pairs.splice(0);
      await db.run(`EXPLAIN ANALYZE SELECT * FROM t${wave}`);
      const served = residentMegabytes(server.pid);
      for (const [client, socket] of clients.slice(0, 100)) socket.unpipe(client).pause();
      const stuck = db.run(`EXPLAIN ANALYZE SELECT * FROM t${wave}`).catch(() => {});
      await sleep(3000);
      const stalled = residentMegabytes(server.pid);
      for (const [client, socket] of clients) [socket, client].forEach((end) => end.resetAndDestroy());
      await stuck;
      await rig.closePages();
      await sleep(1000);
      rows.push([`${wave}`, `${clients.length}`, served, stalled, residentMegabytes(server.pid)]);
      peaks.push(Math.max(served, stalled));
    }
  } finally {
    proxy.close();
    await server.close();
  }
  table(['Wave', 'Clients', 'MB, all served', 'Half stop reading', 'All have vanished'], rows);
  target('the third wave takes at most 1.5x the memory of the first', times(peaks[2] / peaks[0]), peaks[2] <= 1.5 * peaks[0]);
}

/** @param {Rig} rig */
export async function longScripts(rig) {
  const db = await rig.fanin('SELECT 1');
  const rows = [];
  const ratios = [];
  for (const [name, { size, script }] of Object.entries(LONG_SCRIPTS)) {
    const [small, large] = await compare(5, ...[size / 10, size].map((size) => () => db.run(`DROP TABLE IF EXISTS t; ${script(size)}`)));
    ratios.push(large.warm / small.warm);
    rows.push([`${size} ${name}`, small.warm, large.warm, times(large.warm / small.warm)]);
  }
  table(['Script', 'A tenth of it', 'Whole', 'Ratio'], rows);
  target('ten times the script in at most 13x the time', `worst ${times(Math.max(...ratios))}`, Math.max(...ratios) <= 13);
}

/** Each leaves the database as it found it. */
const SMALL_STATEMENTS = {
  'A query': 'SELECT * FROM t1 WHERE a = 1;',
  'A join': 'SELECT count(*) FROM t1 JOIN t2 USING (a);',
  'INSERT and DELETE': 'INSERT INTO t3 VALUES (2); DELETE FROM t3 WHERE a = 2;',
  'A transaction': 'BEGIN; UPDATE t4 SET a = 1; COMMIT;',
  'CREATE and DROP': 'CREATE TABLE one_more (a int PRIMARY KEY); DROP TABLE one_more;',
};

/** @param {import('../rig.js').Rig} rig */
export async function catalog(rig) {
  const tables = (/** @type {number} */ count) =>
    rig.fanin(`SELECT format('CREATE TABLE t%s AS SELECT 1 AS a', i) FROM generate_series(1, ${count - 1}) i \\gexec`);
  const databases = { 'Among 20': await tables(20), 'Among 20,000': await tables(20_000) };
  /** @type {[string, string][]} */
  const scripts = Object.entries(SMALL_STATEMENTS).map(([name, sql]) => [`${name}, 200 times`, sql.repeat(200)]);
  const { most } = (await race(databases, scripts, 11))('Among 20,000', 'Among 20');
  target('at most 1.5x the time among 20,000 tables', `worst ${times(most)}`, most <= 1.5);
}
