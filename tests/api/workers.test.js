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

/** In the coordinator: its next workers get another script, and its seconds pass a hundred times as fast. */
function spoilWorkers(isMissing) {
  const { Worker, setInterval } = (globalThis.intact = { Worker: self.Worker, setInterval: self.setInterval });
  const script = isMissing ? '/missing.js' : URL.createObjectURL(new Blob([''], { type: 'text/javascript' }));
  self.Worker = function (_, options) {
    return new Worker(script, options);
  };
  if (!isMissing) self.setInterval = (tick, ms) => setInterval(tick, ms / 100);
}

for (const cause of ['its script could not be loaded', 'it did not start within 20 seconds']) {
  test(`a worker is given up on because ${cause}, and the next query has a full pool`, async () => {
    await context.page.evaluate((sql) => rows(`${sql} SET max_parallel_workers = 1`), SETUP);
    const [coordinator] = context.page.workers();
    await coordinator.evaluate(spoilWorkers, cause.includes('loaded'));
    const error = await context.page.evaluate((sql) => failure(db.run(sql)), JOIN);
    assert.equal(error.message, `lost parallel worker 0: a web worker crashed: ${cause}`);
    await coordinator.evaluate(() => void Object.assign(self, globalThis.intact));
    await context.page.evaluate(() => rows('RESET max_parallel_workers'));
    assert.deepEqual(await join(), [ANSWER, 2]);
  });
}

test('with trace off, the rows are the same and there is no plan', async () => {
  const record = await context.page.evaluate(
    async ([setup, sql]) => (await db.run(setup + sql, { trace: false })).at(-1),
    [SETUP, JOIN],
  );
  assert.deepEqual([record.rows, record.plan, record.trace], [ANSWER, undefined, undefined]);
});
