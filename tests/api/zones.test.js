// Time zones are a download of their own.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usePage } from './page.js';

const context = usePage();
const inPage = (action, argument) => context.page.evaluate(action, argument);

const NOON = "SELECT timestamptz '2024-07-01 12:00+00' AT TIME ZONE 'europe/paris'";

test('they are fetched only when one is named, and a failure to fetch them is an error that passes', async () => {
  let [requests, isDown] = [0, true];
  await context.page.context().route('**/fanin_zones_bg.wasm', (route) => (requests++, isDown ? route.abort() : route.continue()));
  await inPage(() => db.run("SET timezone = 'UTC'; SELECT timestamptz '2024-07-01 12:00+02'"));
  assert.equal(requests, 0);
  const error = await inPage((sql) => failure(db.run(sql)), NOON);
  assert.deepEqual([error.sqlstate, error.message.includes('could not load the time zones')], ['58030', true]);
  isDown = false;
  assert.deepEqual(await inPage((sql) => rows(sql), NOON), [['2024-07-01 14:00:00']]);
  assert.equal((await inPage(() => failure(db.run("SET timezone = 'Europe/Atlantis'")))).sqlstate, '22023');
  assert.equal(requests, 2);
});

test('workers and shards have them too', async () => {
  const [parallel, remote] = await inPage(async () => {
    await db.run(`CREATE TABLE t AS SELECT timestamptz '2024-07-01 12:00+00' AS at FROM generate_series(1, 200000); ANALYZE t;
      CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE f (at timestamptz) SERVER s;
      INSERT INTO f SELECT at FROM t LIMIT 3;
      SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off`);
    const count = (table) => `SELECT count(*) FROM ${table} WHERE at AT TIME ZONE 'Asia/Tokyo' = '2024-07-01 21:00';`;
    return db.run(count('t') + count('f'));
  });
  assert.deepEqual([parallel.rows, remote.rows], [[['200000']], [['3']]]);
  assert.ok(parallel.trace.lanes.some(({ kind }) => kind === 'worker'));
});
