// TPC-H generated in the page, against PostgreSQL's answers in ../shared/tpch.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FANIN, ROOT } from '../support/browser.js';
import { usePage } from './page.js';

const ANSWERS = path.join(ROOT, '../shared/tpch/sf0.01');
const LAYOUTS = {
  local: { shards: 0, lane: 'coordinator', settings: 'SET max_parallel_workers_per_gather = 0' },
  'over four shards': { shards: 4, lane: 'connection', settings: '' },
  'with workers': {
    shards: 0,
    lane: 'worker',
    settings: 'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0',
  },
};

const context = usePage();
const tpch = (...flags) => execFileSync(FANIN, ['tpch', ...flags.map(String)], { encoding: 'utf8' });

/** What `psql --csv` prints. */
function csv({ columns, rows }) {
  const field = (value) => (/[",\n]/.test(value ?? '') ? `"${value.replaceAll('"', '""')}"` : (value ?? ''));
  return [columns.map(({ name }) => name), ...rows].map((row) => `${row.map(field).join(',')}\n`).join('');
}

for (const [name, { shards, lane, settings }] of Object.entries(LAYOUTS)) {
  test(`the 22 queries, ${name}`, { skip: !existsSync(ANSWERS) && '../shared is absent' }, async () => {
    const run = (sql) => context.page.evaluate(async (sql) => (await db.run(sql)).at(-1), sql);
    await run(tpch('--scale', 0.01, '--shards', shards) + settings);
    let queriesWithLane = 0;
    for (let number = 1; number <= 22; number++) {
      const record = await run(tpch('--query', number));
      const answer = path.join(ANSWERS, `q${String(number).padStart(2, '0')}.csv`);
      assert.equal(csv(record), readFileSync(answer, 'utf8'), `Q${number}`);
      queriesWithLane += Number(record.trace.lanes.some(({ kind }) => kind === lane));
    }
    assert.ok(queriesWithLane > 11, `only ${queriesWithLane} queries used a ${lane}`);
  });
}

test('generation reports its progress, can be cancelled, and explains a wrong name', async () => {
  const [cancelled, progress, wrong, count] = await context.page.evaluate(
    async (setup) => {
      await db.run(setup);
      const cancel = new AbortController();
      const onProgress = (progress) => progress.rows_expected === 6000000 && cancel.abort(progress);
      const copy = (name, options) => failure(db.run(`COPY lineitem FROM '${name}' (FORMAT csv)`, options));
      const cancelled = await copy('tpch:1/lineitem', { signal: cancel.signal, onProgress });
      return [cancelled, cancel.signal.reason, await copy('tpch:1/lines'), await rows('SELECT count(*) FROM lineitem')];
    },
    tpch('--scale', 0.001),
  );
  assert.deepEqual([cancelled.sqlstate, wrong.sqlstate, count], ['57014', '58P01', [['6005']]]);
  assert.match(wrong.message, /TPC-H has no table "lines"/);
  assert.ok(progress.rows_done > 0);
});
