// Pasted plans, through the package's own entry point.
/* global db, failure */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { usePage } from './page.js';

const PLAN = readFileSync(new URL('../../crates/paste/tests/golden/straggler.txt', import.meta.url), 'utf8');
const context = usePage();

test('a plan is read, converted, masked and made into a script that runs', async () => {
  const found = await context.page.evaluate(async (text) => {
    const { readPlans, plansAsJson, maskPlan, scenarioFromPlan } = await import('/some/path/index.js');
    const { plans, problems } = await readPlans(text);
    const scenario = await scenarioFromPlan(text, { fetchSize: 500 });
    await db.reset({ clock: 'virtual' });
    return {
      problems,
      causes: plans[0].hypotheses.map(({ cause }) => cause).sort(),
      top: JSON.parse(await plansAsJson(text))[0].Plan['Node Type'],
      names: (await maskPlan(text)).revealed.names.slice(0, 2),
      fetchSize: scenario.fetch_size,
      rows: (await db.run(scenario.script)).at(-1).plan.root.children[0].actual.rows,
      refusals: [(await failure(readPlans('\nSELECT 1'))).line, (await failure(maskPlan(text, { index: -1 }))).name],
    };
  }, PLAN);
  assert.deepEqual(found, {
    problems: [],
    causes: ['async-not-used', 'round-trips', 'rows-shipped'],
    top: 'Aggregate',
    names: ['p0', 't_1'],
    fetchSize: 500,
    rows: 4000,
    refusals: [2, 'RangeError'],
  });
});
