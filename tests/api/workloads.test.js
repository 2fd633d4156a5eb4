// `db.workload`.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usePage } from './page.js';

const context = usePage();

test('a workload takes any name and value as text, and leaves its changes', async () => {
  const outcome = await context.page.evaluate(async () => {
    const scripts = [{ name: "it's @ \\ a\nname", weight: 2, text: "INSERT INTO t VALUES ($$:word$$)" }];
    const onTheRealClock = await failure(db.workload({ scripts }));
    await db.reset({ clock: 'virtual' });
    await db.run('CREATE TABLE t (v text)');
    const report = await db.workload({ scripts, clients: 3, transactions: 4, variables: { word: "a'b \\ `c`" } });
    const mistakes = [{ scripts: 'SELECT 1' }, { scripts, client: 2 }, { scripts, clients: -1 }];
    const errors = await Promise.all([...mistakes.map((options) => failure(db.workload(options))), onTheRealClock]);
    return { report, errors: errors.map(({ sqlstate, name }) => sqlstate ?? name), rows: await rows('SELECT v, count(*) FROM t GROUP BY v') };
  });
  assert.deepEqual([outcome.report.transactions, outcome.report.scripts[0].name], [12, "it's @ \\ a\nname"]);
  assert.deepEqual(outcome.rows, [["a'b \\ `c`", '12']]);
  assert.deepEqual(outcome.errors, ['TypeError', 'TypeError', '22023', '0A000']);
});
