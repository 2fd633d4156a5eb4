// The timeline and the plan view, on scripts of their own.

import { readFile } from 'node:fs/promises';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from './playground.js';

/** A table `t` whose shards have 2,000 rows each and are 10 ms away, but for the last. */
const shards = ({ count = 4, connections = count, lastRtt = 10, rows = 2000 } = {}) => `
-- @title Shards
-- @knob Round trip (ms): 1, 5, 10
\\set rtt 10ms
SELECT format($$CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', rtt %L)$$,
  i, CASE WHEN i = ${connections} AND ${lastRtt} <> 10 THEN '${lastRtt}ms' ELSE :'rtt' END)
FROM generate_series(1, ${connections}) i \\gexec
CREATE TABLE t (a int) PARTITION BY RANGE (a);
SELECT format('CREATE FOREIGN TABLE p%s PARTITION OF t FOR VALUES FROM (%s) TO (%s) SERVER s%s',
  i, (i - 1) * ${rows}, i * ${rows}, (i - 1) % ${connections} + 1) FROM generate_series(1, ${count}) i \\gexec
INSERT INTO t SELECT generate_series(0, ${count * rows - 1});
`;
const SUM = 'SELECT sum(a) FROM t;';
const COMPARISON = `${shards()}
-- @before Sync
SET enable_async_append = off; ${SUM}
-- @after Async
SET enable_async_append = on; ${SUM}`;

const SLOW_LEADER = `
-- @title Workers
CREATE TABLE t WITH (parallel_workers = 64) AS SELECT g FROM generate_series(1, 600000) g; ANALYZE t;
SET fanin.engine = fanin; SET fanin.cores = 65; SET max_parallel_workers = 64; SET max_parallel_workers_per_gather = 64;
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off;
SET fanin.gather_batch_rows = 200; SET fanin.gather_queue = '4kB'; SET fanin.row_time = '0.001ms';
EXPLAIN ANALYZE SELECT * FROM t;`;

const number = (text) => parseFloat(text.replace(/^\D+/, '').replaceAll(',', ''));
const cursor = async (page) => Number(await page.locator('.plot').first().getAttribute('aria-valuenow'));
const ticks = async (page) => (await page.locator('.tick').allTextContents()).map(number);
const control = (page, name) => page.locator('.stage').getByRole('button', { name, exact: true });
const names = (run) => run.locator('.names > span');

/** The point that is these shares across and down an element. */
async function within(locator, across, down = 0.5) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  return [x + across * width, y + down * height];
}

async function drag(page, locator, from, to) {
  await page.mouse.move(...(await within(locator, from)));
  await page.mouse.down();
  await page.mouse.move(...(await within(locator, to)), { steps: 3 });
  await page.mouse.up();
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

test('the cursor scrubs, steps both ways and plays, and the sentence and the plan follow @main', async ({
  page,
  playground,
}) => {
  await playground.openScript(COMPARISON);
  const [before, after] = [playground.runs.first(), playground.runs.last()];
  const [total] = await playground.totals();
  await drag(page, page.locator('.ticks'), 0.6, 0.205);
  expect((await cursor(page)) / total).toBeCloseTo(0.205, 2);
  await expect(before.locator('.moment')).toContainText('s1 has a FETCH in flight, and 3 connections are idle');
  await expect(after.locator('.moment')).toContainText('Append is waiting: all 4 connections have a FETCH in flight');
  await expect(playground.nodes.filter({ hasText: 'FETCH in flight' })).toHaveCount(4);

  const stops = [];
  for (const name of ['Step forward', 'Step forward', 'Step back']) {
    await control(page, name).click();
    stops.push(await cursor(page));
  }
  expect(stops[1]).toBeGreaterThan(stops[0]);
  expect(stops[1] - stops[0]).toBeLessThan(11);
  expect(stops[2]).toBe(stops[0]);

  await after.getByRole('slider').focus();
  await press(page, 'Home', 'PageDown');
  await expect(after.locator('.moment')).toContainText(/waiting for set-up: s1 has a START in flight/);
  await press(page, 'End');
  await expect(after.locator('.moment')).toContainText('The client has control back');
  await expect(playground.nodes.locator('.status')).toHaveText(Array(10).fill('done'));

  const paused = await page.locator('.handle').textContent();
  await control(page, 'Play').click();
  await expect(page.locator('.handle')).not.toHaveText(paused);
  await control(page, 'Pause').click();
  const stopped = await page.locator('.handle').textContent();
  await playground.settled();
  await playground.settled();
  await expect(page.locator('.handle')).toHaveText(stopped);
});

test('with reduced motion, playing jumps and does not glide', async ({ page, playground }) => {
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await playground.openScript(COMPARISON);
  await control(page, 'Play').click();
  const shown = await page.evaluate(async () => {
    const times = new Set();
    while (times.size < 3) {
      await new Promise(requestAnimationFrame);
      times.add(parseFloat(document.querySelector('.handle').textContent));
    }
    return [...times];
  });
  expect(shown[2] - shown[1]).toBeGreaterThan(40);
});

test('merged FETCHes open on zoom, a drag pans, and one selection is shared', async ({ page, playground }) => {
  await playground.openScript(COMPARISON);
  const after = playground.runs.last();
  await expect(after.getByText(/^2\d FETCHes$/)).toHaveCount(4);
  await page.mouse.move(...(await within(after.getByRole('slider'), 0.2)));
  await page.keyboard.down('Control');
  for (let turn = 0; turn < 5; turn++) await page.mouse.wheel(0, -100);
  await page.keyboard.up('Control');
  await expect(after.getByText('FETCH', { exact: true }).first()).toBeVisible();
  const [first] = await ticks(page);
  await drag(page, after.getByRole('slider'), 0.2, 0.8);
  expect((await ticks(page))[0]).toBeLessThan(first);
  await control(page, 'Show the whole run').click();
  await expect(after.getByText(/^2\d FETCHes$/)).toHaveCount(4);

  await after.getByRole('slider').focus();
  await press(page, ...Array(5).fill('ArrowUp'), 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await expect(after.locator('.facts')).toContainText('s2: START');
  await press(page, ...Array(8).fill('ArrowRight'), 'Enter');
  await expect(after.locator('.facts')).toContainText(/s2: FETCH .* 100 rows/);
  await expect(page.getByRole('treeitem', { selected: true }).first()).toContainText('on p2');
  await expect(page.getByRole('region', { name: 'Selected node' })).toContainText('SELECT a FROM public.p2');
  await press(page, 'Escape');
  await expect(after.locator('.faded')).toHaveCount(0);

  await playground.nodes.first().focus();
  await press(page, 'End', 'ArrowLeft', 'Enter');
  await expect(page.getByRole('treeitem', { selected: true }).first()).toHaveAttribute('aria-posinset', '4');
  await expect(after.locator('.faded')).not.toHaveCount(0);
});

test('the axis holds still while a knob is dragged', async ({ page, playground }) => {
  await playground.openScript(COMPARISON);
  const extent = async () => Number(await page.locator('.plot').first().getAttribute('aria-valuemax'));
  const whole = await extent();
  await page.mouse.move(...(await within(playground.knob('Round trip slider'), 0.97)));
  await page.mouse.down();
  await page.mouse.move(...(await within(playground.knob('Round trip slider'), 0.5)));
  await expect.poll(async () => (await playground.totals())[0]).toBeLessThan(0.6 * whole);
  expect(await extent()).toBe(whole);
  await page.mouse.up();
  await expect.poll(extent).toBeLessThan(0.6 * whole);
});

test('the critical path adds up, and the table and the export hold the same run', async ({ page, playground }) => {
  await playground.openScript(COMPARISON);
  const after = playground.runs.last();
  await expect(after).toContainText('37 trips in a row');
  await page.getByRole('switch', { name: 'Critical path' }).click();
  await expect(after.locator('.formula')).toContainText(
    /\(4\sSTART \+ 4\sDECLARE \+ 21\sFETCH \+ 4\sCLOSE \+ 4\sCOMMIT\) × 10\sms = 370\sms/,
  );
  for (const [index, total] of (await playground.totals()).entries()) {
    const run = playground.runs.nth(index);
    const parts = (await run.locator('.part b').allTextContents()).map(number);
    const whole = number(await run.locator('.whole b').textContent());
    expect(parts.reduce((sum, part) => sum + part)).toBeCloseTo(whole, 6);
    expect(whole).toBe(total);
    await expect(run.locator('.chain')).toHaveAttribute('d', /^M/);
  }

  await expect(after.getByRole('slider')).toHaveAccessibleDescription(/^Takes 37\d\sms, simulated for PostgreSQL, 4 connections/);
  await page.getByRole('switch', { name: 'Table' }).click();
  await expect(after.getByRole('rowheader')).toHaveText(['coordinator', 's1', 's2', 's3', 's4']);
  await expect(after.getByRole('row', { name: 's3' })).toContainText(/21\d\sms/);
  for (const theme of ['light', 'dark']) {
    await page.evaluate((theme) => (document.documentElement.dataset.theme = theme), theme);
    const { violations } = await new AxeBuilder({ page }).include('.stage').include('.plan-view').analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
  }

  const [download] = await Promise.all([page.waitForEvent('download'), playground.press('Export trace')]);
  const { traceEvents } = JSON.parse(await readFile(await download.path(), 'utf8'));
  expect(traceEvents.filter((event) => event.name === 'FETCH' && event.ph === 'X')).toHaveLength(2 * 84);
});

test('shards that share a connection lie inside it, and queue for it', async ({ playground }) => {
  await playground.openScript(shards({ connections: 1 }) + SUM);
  await expect(names(playground.runs)).toHaveText(['coordinator', 's1', 'p1', 'p2', 'p3', 'p4']);
  await expect(playground.runs.locator('.moment')).toContainText(/FETCH in flight for p\d, and .* queued for the/);
  await expect(playground.nodes.filter({ hasText: 'queued' })).not.toHaveCount(0);
});

test('64 shards fold, the straggler stays out, and only the lanes in sight are drawn', async ({ page, playground }) => {
  await playground.openScript(shards({ count: 64, lastRtt: 40, rows: 200 }) + SUM);
  await expect(names(playground.runs)).toHaveText(['coordinator', '63 connections', 's64']);
  await expect(playground.nodes.locator('b')).toContainText(['63 × Async Foreign Scan', 'Server s64']);
  await page.getByRole('switch', { name: 'Unfold' }).click();
  expect(await names(playground.runs).count()).toBeLessThan(32);
  await playground.runs.locator('.tracks').evaluate((tracks) => tracks.scrollTo(0, tracks.scrollHeight));
  await expect(names(playground.runs).last()).toHaveText('s64');
  await playground.button('Unfold alike nodes').click();
  await expect(playground.nodes).toHaveCount(2 + 2 * 64);
});

test('pruned and never-run partitions stay in the plan, dimmed, and it says why not', async ({ page, playground }) => {
  await playground.openScript(`${shards()} SET enable_async_append = off; SELECT a FROM t WHERE a >= 4000 LIMIT 1;`);
  await expect(page.locator('.node.idle')).toContainText(['never executed', /2 partitions pruned\s*p1, p2/]);
  await expect(page.locator('.reasons')).toContainText('not asynchronous, because');
});

test('a failed run ends with the shard that failed, and the others stopped', async ({ page, playground }) => {
  const fault = "ALTER SERVER s3 OPTIONS (ADD fail 'error after 500 rows');";
  await playground.openScript(`-- @failure\n${shards()} ${fault} ${SUM}`);
  await page.locator('.plot').press('End');
  await expect(page.locator('.moment')).toContainText('The client has its error');
  await expect(page.locator('.node.shard .status')).toHaveText(['stopped', 'stopped', 'failed', 'stopped']);
});

test('workers fill their queues and block behind a slow leader', async ({ page, playground }) => {
  await playground.openScript(SLOW_LEADER);
  const sentence = playground.runs.locator('.moment');
  await expect(names(playground.runs)).toContainText(['leader', 'unread rows', /\d\d workers/]);
  await expect(page.locator('.legend li')).toContainText(['working', 'receiving', 'blocked', 'starting']);
  await expect(sentence).toContainText(/The leader is the bottleneck: .*blocked by a full queue/);
  await expect(page.locator('.reading')).toHaveText(/^[1-9][\d,]+$/);
  await expect(playground.nodes.last()).toContainText(/\d+ blocked.*[1-9][\d,]+ unread/);
  await drag(page, page.locator('.ticks'), 0.5, 0.01);
  await expect(sentence).toContainText('64 workers are starting');
  await expect(playground.nodes.last()).toContainText(/64 starting.*0 unread/);
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test('a tap reads a span, a finger scrubs, and two pinch', async ({ page, playground }) => {
    await playground.openScript(COMPARISON);
    const plot = playground.runs.first().getByRole('slider');
    await page.touchscreen.tap(...(await within(plot, 0.355)));
    await expect(page.locator('.facts')).toContainText('s2: FETCH');

    const session = await page.context().newCDPSession(page);
    const touch = async (type, ...shares) => {
      const points = await Promise.all(shares.map((share) => within(plot, share)));
      await session.send('Input.dispatchTouchEvent', { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    };
    await touch('touchStart', 0.3);
    for (const share of [0.5, 0.8]) await touch('touchMove', share);
    await touch('touchEnd');
    await expect.poll(async () => Math.round((await cursor(page)) / 100)).toBe(8);

    await touch('touchStart', 0.4, 0.6);
    for (const spread of [0.2, 0.4]) await touch('touchMove', 0.5 - spread, 0.5 + spread);
    await touch('touchEnd');
    await expect.poll(async () => (await ticks(page))[0]).toBeGreaterThan(300);
    expect((await control(page, 'Play').boundingBox()).height).toBeGreaterThanOrEqual(44);
  });
});
