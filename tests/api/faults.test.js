// Real faults of servers, frames and tabs. Each must end in an error that names it, and leave an engine that works.
/* global Fanin, db, rows, failure */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startFaninServe } from '../support/browser.js';
import { mixedRuns } from '../support/faults.js';
import { usePage } from './page.js';

const context = usePage();
const inPage = (action, argument) => context.page.evaluate(action, argument);

/** The filter keeps the sum off the shard, so every row travels. */
const SUM = 'SELECT sum(a) FROM t WHERE random() >= 0';
const tableAt = (url) => `CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (${url && `url '${url}',`} rtt '0');
  CREATE FOREIGN TABLE t (a int) SERVER far; INSERT INTO t SELECT generate_series(1, 100000);`;

async function assertWorks() {
  assert.deepEqual(await inPage((sum) => rows(`ALTER SERVER far OPTIONS (SET rtt '0', ADD fetch_size '50000'); ${sum}`), SUM), [['5000050000']]);
}

/** Starts a query of a thousand slow round trips, and waits until it has read some rows. */
const startSlowQuery = () =>
  inPage(
    (sum) =>
      new Promise((resolve) => {
        const onProgress = ({ rows_done }) => rows_done > 0 && resolve();
        globalThis.running = failure(db.run(`ALTER SERVER far OPTIONS (SET rtt '50ms'); ${sum}`, { onProgress }));
      }),
    SUM,
  );

for (const scheme of ['http', 'ws']) {
  test(`a server that is killed in mid-query is named, and is loaded again when it is back, over ${scheme}`, async (t) => {
    const server = await startFaninServe();
    t.after(server.close);
    await inPage((sql) => rows(sql), tableAt(server.url.replace('http', scheme)));
    await startSlowQuery();
    await server.close();
    const lost = await inPage(() => globalThis.running);
    assert.equal(lost.sqlstate, '08006');
    assert.match(lost.message, /^server "far" at .*: lost the connection/);
    assert.match((await inPage((sum) => failure(db.run(sum)), SUM)).message, /could not connect/);

    t.after((await startFaninServe('--port', new URL(server.url).port)).close);
    await assertWorks();
  });
}

test('the worker of in-page shards is killed in mid-query', async () => {
  await inPage((sql) => rows(sql), tableAt(''));
  await startSlowQuery();
  await context.page.workers().at(-1).evaluate(() => setTimeout(() => self.close()));
  assert.match((await inPage(() => globalThis.running)).message, /^server "far": .*ended from outside/);
  const lost = await inPage((sum) => failure(db.run(`ALTER SERVER far OPTIONS (SET rtt '0'); ${sum}`)), SUM);
  assert.match(lost.message, /^server "far": the shard's rows were lost/);
  await inPage(() => rows('TRUNCATE t; INSERT INTO t SELECT generate_series(1, 100000)'));
  await assertWorks();
});

test('the coordinator is killed in mid-query', async () => {
  await inPage((sql) => rows(sql), tableAt(''));
  await startSlowQuery();
  await context.page.workers()[0].evaluate(() => setTimeout(() => self.close()));
  const error = await inPage(() => globalThis.running);
  assert.match(`${error.message} ${error.detail}`, /engine crashed: it was ended from outside .* empty database/);
  assert.deepEqual(await inPage(() => rows('SELECT 1')), [['1']]);
});

/** In the coordinator: damages the next answer with rows, whether `fetch` or a WebSocket brings it. */
function damageNextAnswer(kind) {
  const ways = {
    empty: () => new Uint8Array(),
    truncated: (bytes) => bytes.slice(0, -20),
    'without its start': (bytes) => bytes.slice(20),
    'of another version': (bytes) => bytes.with(0, 99),
    'with garbled rows': (bytes) => bytes.fill(0xff, 16, 120),
    'for another link': (bytes) => bytes.with(-2, 0x7f),
  };
  const damage = (buffer) => (buffer.byteLength > 300 && kind ? ways[[kind, (kind = '')][0]](new Uint8Array(buffer)).buffer : buffer);
  const { arrayBuffer } = (globalThis.intact ??= { arrayBuffer: Response.prototype.arrayBuffer });
  const data = (globalThis.intact.data ??= Object.getOwnPropertyDescriptor(MessageEvent.prototype, 'data').get);
  Response.prototype.arrayBuffer = function () {
    return arrayBuffer.call(this).then(damage);
  };
  Object.defineProperty(MessageEvent.prototype, 'data', {
    get() {
      return this.target instanceof WebSocket ? damage(data.call(this)) : data.call(this);
    },
  });
}

for (const scheme of ['http', 'ws']) {
  test(`a damaged message is an error, never a hang or a short answer, over ${scheme}`, async (t) => {
    const server = await startFaninServe();
    t.after(server.close);
    await inPage((sql) => rows(sql), tableAt(server.url.replace('http', scheme)));
    for (const kind of ['empty', 'truncated', 'without its start', 'of another version', 'with garbled rows', 'for another link']) {
      await context.page.workers()[0].evaluate(damageNextAnswer, kind);
      const error = await inPage((sum) => failure(db.run(sum)), SUM);
      assert.equal(error.sqlstate, '08P01', `${kind}: ${error.message}`);
      assert.match(error.message, /^server "far" at /);
    }
    await assertWorks();
  });
}

test('a tab that is frozen in mid-query carries on when it thaws', async () => {
  await inPage((sql) => rows(sql), tableAt(''));
  const slow = `ALTER SERVER far OPTIONS (SET rtt '1ms'); ${SUM}`;
  await inPage((sql) => new Promise((onProgress) => (globalThis.running = rows(sql, { onProgress }))), slow);
  const devtools = await context.page.context().newCDPSession(context.page);
  await devtools.send('Page.setWebLifecycleState', { state: 'frozen' });
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await devtools.send('Page.setWebLifecycleState', { state: 'active' });
  assert.deepEqual(await inPage(() => globalThis.running), [['5000050000']]);
});

async function workersSettleAt(most) {
  while (context.page.workers().length > most) await new Promise((resolve) => setTimeout(resolve, 50));
}

test('closing at any moment ends every call and every worker', { timeout: 120_000 }, async () => {
  const script = `${tableAt('')} CREATE TABLE big AS SELECT * FROM t LIMIT 2000;
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
    SELECT count(*) FROM big, generate_series(1, 1000000000)`;
  const codes = await inPage(async (script) => {
    await db.close();
    const codes = [];
    for (const delay of [0, 1, 3, 10, 30, 60, 120, 250, 500]) {
      const other = await Fanin.open();
      const calls = [failure(other.run(script)), failure(other.run('SELECT 1'))];
      await new Promise((resolve) => setTimeout(resolve, delay));
      await other.close();
      codes.push(...(await Promise.all(calls)).map(({ sqlstate, detail }) => detail ?? sqlstate));
    }
    return codes;
  }, script);
  assert.deepEqual(new Set(codes), new Set(['57014', '08003']));
  await workersSettleAt(0);
});

test('after mixed runs, errors and cancels, there are as many workers as one query needs', { timeout: 120_000 }, async () => {
  const endings = await context.page.evaluate(mixedRuns, { db: await context.page.evaluateHandle(() => db), runs: 150, seed: 1 });
  assert.deepEqual(Object.keys(endings).sort(), ['22012', '53200', '57014', 'answered']);
  // The coordinator, the shards' worker, and Gather's two.
  await workersSettleAt(4);
});
