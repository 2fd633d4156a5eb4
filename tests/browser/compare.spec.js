// Before and after: pinned runs, what differs, and measured repeats.

import { expect, test } from './playground.js';

const cells = (page, name) =>
  page.getByRole('row').filter({ has: page.getByRole('rowheader', { name, exact: true }) }).getByRole('cell');

test('a pinned run stays while knobs and lines change, and each change is listed @main', async ({ page, playground }) => {
  await playground.open();
  const [, pinned] = await playground.totals();
  await playground.press('Pin as before');
  await expect(playground.headline).toContainText('Pinned at');
  await expect(playground.lesson).not.toContainText('Only the FETCHes overlap', { useInnerText: true });
  await playground.turn('Round trip', 20);
  await playground.turn('Shards', 2);
  expect((await playground.totals())[0]).toBe(pinned);
  await expect(playground.badges).toContainText('different answers');

  await playground.tab('Compare');
  await expect(page.locator('.differences tbody tr')).toHaveCount(2);
  await expect(cells(page, 'Round trip')).toHaveText(['10 ms', '20 ms']);
  await expect(cells(page, 'Round trips')).toHaveText(['100', '50', '50% less']);
  await expect(cells(page, 'Rows shipped')).toHaveText(['8,000', '4,000', '50% less']);

  await playground.button('Back to the lesson').click();
  await expect(cells(page, 'enable_async_append')).toHaveText(['off', 'on']);
  await expect(playground.runs.first()).toContainText('Sync Append');
});

test('measured runs repeat, and a pinned run is never compared across clocks', async ({ page, playground }) => {
  await playground.openScript('SELECT count(*) FROM generate_series(1, 1000);');
  await playground.press('Pin as before');
  await playground.choose('Measured');
  await expect(playground.badges).toContainText(/median of 5 runs \([\d.]+ to [\d.]+\sms and .*\) on \d+ cores?/);
  await expect(playground.badges).not.toContainText('simulated');
  await playground.tab('Compare');
  await expect(cells(page, 'Runs')).toHaveText(['5', '5', '']);
  await expect(page.locator('.compare')).toContainText('Totals, measured');
});

test('a selection is shared by the SQL and the plan', async ({ page, playground }) => {
  await playground.openScript('CREATE TABLE cats AS SELECT 1 AS a;\nSELECT a FROM cats\nLIMIT 1;');
  await playground.tab('Plan');
  await playground.nodes.filter({ hasText: 'Seq Scan' }).last().click();
  await expect(page.locator('.selected-word')).toHaveText(['cats']);
  await playground.editor.getByText('LIMIT').click();
  await expect(page.getByRole('treeitem', { selected: true })).toContainText('Limit');
  await expect(page.locator('.selected-word')).toHaveText(['LIMIT 1']);
});
