// The advisor on the page.

import { readFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from './playground.js';

const SLOW = { timeout: 90_000 };
const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

test('the worked example gives its large tenant a server, and a cell opens its run', async ({ page, playground }) => {
  test.slow();
  await playground.open('#example=advisor');
  const advice = page.getByRole('region', { name: 'Advice' });
  await expect(advice.getByText('Best', { exact: true })).toBeVisible(SLOW);
  await playground.button('Stop').click();
  await expect(advice.getByRole('heading', { level: 2 })).toContainText('Shard by tenant_id, with 1 alone: it reaches');
  await expect(advice).toContainText('It was stopped before it had run everything.');
  await advice.getByRole('row', { name: /thread/ }).getByRole('button').first().click();
  await expect(advice.locator('.picked')).toContainText('Add tenant_id to this join');
  await expect(playground.runs).toContainText(['One machine', 'By tenant_id, with 1 alone']);
  await expect(playground.nodes.filter({ hasText: 'Foreign Scan' }).first()).toBeVisible();
  expect((await new AxeBuilder({ page }).include('.advice').withTags(['wcag2a', 'wcag2aa']).analyze()).violations).toEqual([]);
  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test('one’s own files are advised on, exported, and changed on the map', async ({ page, playground }) => {
  test.slow();
  await playground.openScript('CREATE TABLE t (a int);');
  await playground.tab('Cluster');
  await playground.button('Compare layouts').click();
  const advice = page.getByRole('region', { name: 'Advice' });
  await expect(advice).toContainText('pg_dump --no-data --statistics');
  const pickers = advice.locator('[type=file]');
  await pickers.first().setInputFiles(file('my db.sql', 'CREATE TABLE "<b>t" AS SELECT g AS a, g % 50 AS b FROM generate_series(1, 500) g;'));
  await pickers.last().setInputFiles(file('work.sql', 'SELECT * FROM "<b>t" WHERE b = 7;\r\nSELECT nonesuch();'));
  await advice.getByRole('button', { name: 'Compare layouts' }).click();
  await expect(advice.getByRole('columnheader')).toHaveText([/One machine/, /By b/], SLOW);
  await expect(advice.locator('.not-run')).toContainText('work.sql #2, 50% of the workload');

  await playground.button('Export as Markdown').click();
  await expect(advice.getByRole('region', { name: 'Markdown' })).toContainText('create_distributed_table(\'"<b>t"\', \'b\')');
  await advice.getByRole('checkbox', { name: 'Mask names and values' }).check();
  await expect(advice.getByRole('region', { name: 'Markdown' })).not.toContainText('<b>');
  const [download] = await Promise.all([page.waitForEvent('download'), advice.getByRole('button', { name: 'Download' }).click()]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^# How to shard this database\n.*CREATE FOREIGN TABLE public\.name/s);

  await playground.button('Change it on the cluster map').click();
  await page.locator('.cluster').getByRole('combobox', { name: /<b>t/ }).selectOption({ index: 2 });
  await expect(advice.getByRole('columnheader', { name: /Your layout/ })).toBeVisible(SLOW);
  await expect(advice.locator('.picked')).toContainText('It does not say which a of "<b>t" it wants', SLOW);

  await page.reload();
  await expect(advice).toContainText('work.sql is no file', SLOW);
  await expect(advice.getByRole('button', { name: 'Choose workload files' })).toBeVisible();
});
