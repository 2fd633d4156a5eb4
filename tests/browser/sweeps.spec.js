// The Sweep tab.

import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import AxeBuilder from '@axe-core/playwright';
import { FANIN } from '../support/browser.js';
import { expect, Playground, test } from './playground.js';

const SHARD = `-- @sweep rtt by fetch_size
-- @knob Round trip (ms): 10, 40
\\set rtt 5ms
-- @knob fetch_size (rows): 100, 1000
\\set fetch_size 7
-- @knob Table size: 10, 8000
\\set rows 8000
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt :'rtt', fetch_size :'fetch_size');
CREATE FOREIGN TABLE t (a int) SERVER s;
INSERT INTO t SELECT g FROM generate_series(1, :rows) g;
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;
`;

async function sweep(playground, script, progress) {
  await playground.openScript(script);
  await playground.tab('Sweep');
  const chart = playground.page.locator('.chart');
  await expect(chart).toContainText(progress);
  return chart;
}

test('a point opens its run: by pointer, by keyboard and from the table @main', async ({ page, playground }) => {
  const chart = await sweep(playground, SHARD, '4 of 4 runs');
  await expect(chart).toContainText(/Real PostgreSQL 18, measured on another machine, at 3 points.* ranges from \d+% /);
  await expect(chart.locator('.postgres')).toHaveCount(3);
  const expectOpen = async (rtt, size) => {
    await expect(playground.knob('Round trip')).toHaveValue(rtt);
    await expect(playground.knob('fetch_size')).toHaveValue(size);
    await playground.settled();
  };
  await chart.locator('.series-1 circle').last().click({ force: true });
  await expectOpen('40', '1000');

  await page.mouse.move(0, 0);
  for (const key of ['ArrowRight', 'ArrowDown']) await page.getByRole('application', { name: /^Time by Round trip/ }).press(key);
  await expect(chart.locator('.readout')).toHaveText(/^1000\srows, Round trip 10\sms: .*PostgreSQL took 149\sms$/);
  await page.keyboard.press('Enter');
  await expectOpen('10', '1000');

  await page.getByText('As a table').click();
  const row = page.getByRole('table', { name: 'The sweep’s points' }).getByRole('row').nth(3);
  await row.getByRole('button', { name: 'Open' }).click();
  await expectOpen('40', '100');
  await expect(row).toContainText(await playground.runs.locator('.total').textContent());
  expect((await new AxeBuilder({ page }).include('.sweep').analyze()).violations).toEqual([]);
});

test('a sweep follows the other knobs, travels in a link, and never undoes an edit', async ({ browser, page, playground }) => {
  const chart = await sweep(playground, SHARD, '4 of 4 runs');
  await playground.turn('Table size', 10);
  await playground.pick('Show', 'Rows shipped');
  await playground.pick('Across', 'fetch_size');
  const summary = /^Rows shipped by fetch_size, simulated. “The query” goes from 10 at 100\srows to 10 at 1000\srows/;
  await expect(page.getByRole('application', { name: summary })).toBeVisible();

  const visitor = new Playground(await browser.newPage(), await playground.link());
  await visitor.open();
  await expect(visitor.page.getByRole('application', { name: summary })).toBeVisible();
  await visitor.page.close();

  await playground.type(`${SHARD}-- mine`);
  await expect(chart).toContainText('The script has changed since this sweep.');
  for (const key of ['ArrowRight', 'Enter']) await page.getByRole('application', { name: summary }).press(key);
  expect(await playground.script()).toContain('-- mine');
});

test('the exports are those of the command', async ({ page, playground }) => {
  await sweep(playground, SHARD, '4 of 4 runs');
  const exported = async (kind) => {
    const [download] = await Promise.all([page.waitForEvent('download'), playground.button(kind).click()]);
    return readFile(await download.path());
  };
  for (const kind of ['CSV', 'SVG']) {
    const printed = execFileSync(FANIN, ['sweep', '--format', kind.toLowerCase(), '-'], { input: SHARD, encoding: 'utf8' });
    expect(`${await exported(kind)}`).toBe(printed);
  }
  const png = await exported('PNG');
  expect([png.toString('latin1', 1, 4), png.readUInt32BE(16)]).toEqual(['PNG', 2400]);
  // An empty picture of this size takes a fifth of that.
  expect(png.length).toBeGreaterThan(100_000);
});

test('points are drawn as they arrive, a failed one is told, and Stop keeps them', async ({ playground }) => {
  const script = `-- @sweep n\n-- @knob Rows: 0, 10, 100000000000\n\\set n 1
    SELECT count(*) / :n FROM generate_series(1, :n) g WHERE g % 7 = 9;`;
  const chart = await sweep(playground, script, '2 of 3 runs');
  await expect(chart).toContainText('1 run failed and cannot be drawn. The first said: division by zero');
  await playground.button('Stop').click();
  await expect(playground.button('Continue')).toBeVisible();
  await expect(chart.locator('circle')).toHaveCount(1);
  await playground.run('SELECT 6 * 7;');
  await playground.tab('Rows');
  await expect(playground.cells).toHaveText(['42']);
});

test('selectivity: where parallel stops winning, beside where the planner chooses it', async ({ playground }) => {
  await playground.open('#example=selectivity');
  await playground.tab('Compare');
  await expect(playground.page.locator('.compare')).toContainText('implies a parallel_tuple_cost of');
  const fewer = (await playground.script()).replace('0.1, 1, 10, 30, 50, 70, 100', '0.1, 100').replace('1, 16, 256, 4096', '1');
  const chart = await sweep(playground, fewer, '2 of 2 runs');
  await expect(chart).toContainText(/“1\srow” stops beating “Serial scan” between 0.1% and 100%/);
  await expect(chart).toContainText('Shaded: with its default costs, the planner chooses the parallel plan.');
  await expect(chart.locator('.crossing')).toHaveCount(1);
});
