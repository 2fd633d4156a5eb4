// Real web workers that fail, and the pool afterwards.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { trap } from '../support/faults.js';
import { usePage } from './page.js';

const context = usePage();

const SETUP = `CREATE TABLE t AS SELECT g AS i FROM generate_series(1, 200000) g; ANALYZE t;
  SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
  SET parallel_leader_participation = off;`;
const JOIN = 'SELECT count(*), sum(a.i) FROM t a JOIN t b USING (i) WHERE b.i % 1000 = 0';
const ANSWER = [['200', '20100000']];
/** The leader reads slowly, so the workers stay blocked on their queues. */
const STUCK = "SET fanin.row_time = '1ms'; SET fanin.gather_batch_rows = 10; SELECT * FROM t";

const DEATHS = {
  traps: trap,
  'ends without a word': () => setTimeout(() => self.close()),
};

/** Runs the join, and gives its rows and how many workers took part. */
function join() {
  return context.page.evaluate(async (sql) => {
    const { rows, trace } = (await db.run(`RESET fanin.row_time; ${sql}`)).at(-1);
    return [rows, trace.lanes.length - 1];
  }, JOIN);
}

async function kill(death) {
  const worker = context.page.workers().at(-1);
  const gone = new Promise((resolve) => worker.once('close', resolve));
  await worker.evaluate(death);
  await gone;
}

for (const [name, death] of Object.entries(DEATHS)) {
  test(`a worker that ${name} fails its query, and the next query has a full pool`, async () => {
    await context.page.evaluate((sql) => rows(sql), SETUP);
    assert.deepEqual(await join(), [ANSWER, 2]);
    await context.page.evaluate((sql) => void (globalThis.running = failure(db.run(sql))), STUCK);
    await kill(death);
    assert.match((await context.page.evaluate(() => globalThis.running)).message, /^lost parallel worker \d: /);
    assert.deepEqual(await join(), [ANSWER, 2]);
  });
}

test('a worker whose script is missing fails its query, and the next query has a full pool', async () => {
  await context.page.evaluate((sql) => rows(sql), SETUP);
  await context.page.route('**/worker.js', (route) => route.fulfill({ status: 404 }));
  const error = await context.page.evaluate((sql) => failure(db.run(sql)), JOIN);
  assert.match(error.message, /^lost parallel worker \d: .*its script could not be loaded/);
  await context.page.unrouteAll();
  assert.deepEqual(await join(), [ANSWER, 2]);
});

test('a worker that never starts is given up on', async () => {
  await context.page.evaluate((sql) => rows(sql), SETUP);
  await context.page.route('**/worker.js', (route) => route.fulfill({ contentType: 'text/javascript', body: '' }));
  // The coordinator's seconds pass a hundred times as fast, until the query has failed.
  const [coordinator] = context.page.workers();
  await coordinator.evaluate(() => {
    const { setInterval } = globalThis;
    Object.assign(globalThis, { setInterval: (tick, ms) => setInterval(tick, ms / 100), realSetInterval: setInterval });
  });
  const error = await context.page.evaluate((sql) => failure(db.run(sql)), JOIN);
  assert.match(error.message, /^lost parallel worker \d: .*did not start within 20 seconds/);
  await coordinator.evaluate(() => void (globalThis.setInterval = globalThis.realSetInterval));
  await context.page.unrouteAll();
  // The other worker may have been a moment behind the first.
  await Promise.all(context.page.workers().slice(1).map((worker) => worker.waitForEvent('close')));
  assert.deepEqual(await join(), [ANSWER, 2]);
});

test('with trace off, the rows are the same and there is no plan', async () => {
  const record = await context.page.evaluate(
    async ([setup, sql]) => (await db.run(setup + sql, { trace: false })).at(-1),
    [SETUP, JOIN],
  );
  assert.deepEqual([record.rows, record.plan, record.trace], [ANSWER, undefined, undefined]);
});
