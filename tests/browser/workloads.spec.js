// Workloads on the page.

import { expect, test } from './playground.js';

const HOT_ROW = `CREATE TABLE "<b>t" AS SELECT 1 AS id, 0 AS n;
\\script hot
BEGIN;
UPDATE "<b>t" SET n = n + 1;
\\sleep 1ms
COMMIT;
\\endscript
\\workload -f hot -c 4 -T 0.05`;

test('a slow transaction opens its timeline, with the lock that it waited for', async ({ playground, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await playground.openScript(HOT_ROW);
  await expect(playground.headline).toContainText(/tps with 4 clients, and p99 is/);
  await expect(playground.badges).toContainText('simulated for PostgreSQL');
  const workload = page.getByRole('region', { name: 'Workload' });
  await expect(workload).toContainText('waiting for a row lock in <b>t.');
  const third = workload.getByRole('group', { name: 'The slowest transactions' }).getByRole('button').nth(2);
  await third.press('Enter');
  await expect(third).toHaveAttribute('aria-pressed', 'true');
  await expect(third).toBeFocused();
  await expect(workload).toContainText(/for the lock on row \(id, n\)=\(1, \d+\) of <b>t, which client \d held/);
  await expect(playground.runs).toContainText('Number 3 by latency: hot');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test('one click plots throughput and percentiles against clients', async ({ playground, page }) => {
  await playground.openScript(HOT_ROW);
  await playground.button('Plot throughput and latency').click();
  const charts = page.getByRole('application', { name: / by Clients/ });
  await expect(charts.first()).toHaveAccessibleName(/Throughput by Clients, simulated.* at 64\./, { timeout: 60_000 });
  await expect(charts.last()).toHaveAccessibleName(/Latency by Clients.*“p50”.*“p95”.*“p99”/);
});

test('two workloads are compared, and a long one can be stopped', async ({ playground, page }) => {
  await playground.openScript(`${HOT_ROW.replace('\\workload', '-- @before Four\n$&')}\n-- @after One client\n\\workload -f hot -T 0.05`);
  await expect(playground.headline).toContainText(/One client gives .* p99 goes from/);
  await playground.tab('Compare');
  await expect(page.getByRole('row', { name: /Latency, p99/ })).toBeVisible();

  await page.goto(`${playground.address}#sql=${encodeURIComponent(HOT_ROW.replace('0.05', '86400'))}`);
  const progress = page.getByRole('region', { name: 'Progress' });
  await expect(progress).toContainText('\\workload -c 4');
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await expect(playground.alert).toContainText('The run was cancelled.');
});
