// Whether large runs and plans stay smooth on the page.

import { median, table, target } from '../report.js';
import { sharded } from './append.js';

/** @typedef {import('@playwright/test').Page} Page */

const FRAMES = 60;
const QUERY = 'SELECT sum(a) FROM t';

const SCRIPTS = {
  '64 shards, a FETCH a row': sharded({ shards: 64, rows: 1600, rtt: 1 }).replaceAll("size '100'", "size '1'") + QUERY,
  '1,000 shards': sharded({ shards: 1000, rows: 1000, rtt: 1 }) + QUERY,
  '64 workers': `CREATE TABLE t WITH (parallel_workers = 64) AS SELECT g FROM generate_series(1, 2000000) g; ANALYZE t;
    SET fanin.cores = 65; SET max_parallel_workers = 64; SET max_parallel_workers_per_gather = 64;
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off;
    SET fanin.gather_batch_rows = 32; SET fanin.gather_queue = '1kB'; EXPLAIN ANALYZE SELECT * FROM t`,
};

/**
 * Drags across an element, a step each frame, and gives the time from each frame to the next. That takes in script,
 * layout and paint.
 * @param {Page} page
 * @param {string} selector
 */
async function framesOfDrag(page, selector) {
  await page.locator('.ticks').scrollIntoViewIfNeeded();
  const box = await page.locator(selector).boundingBox();
  if (!box) throw new Error(`${selector} is not on the page`);
  const [start, y, stride] = [box.x + 0.1 * box.width, box.y + 10, (0.8 * box.width) / FRAMES];
  await page.mouse.move(start, y);
  await page.mouse.down();
  const before = await page.locator('.ticks').textContent();
  const recording = await page.evaluateHandle(() => {
    const recording = { times: /** @type {number[]} */ ([]), isOver: false };
    const onFrame = () => recording.isOver || (recording.times.push(performance.now()), requestAnimationFrame(onFrame));
    requestAnimationFrame(onFrame);
    return recording;
  });
  for (let step = 1; step <= FRAMES; step++) await page.mouse.move(start + step * stride, y);
  const times = await recording.evaluate((recording) => ((recording.isOver = true), recording.times));
  await page.mouse.up();
  if (before === (await page.locator('.ticks').textContent())) throw new Error(`dragging ${selector} moved nothing`);
  return times.slice(1).map((time, index) => time - times[index]);
}

/** @param {Page} page */
async function spansOnScreen(page) {
  const button = page.getByRole('button', { name: 'Export trace' });
  if (!(await button.isVisible())) await page.getByRole('button', { name: 'More', exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
  const text = Buffer.concat(await (await download.createReadStream()).toArray()).toString();
  return text.split('"ph":"X"').length - 1;
}

/** @param {import('../rig.js').Rig} rig */
export async function timeline(rig) {
  const rows = [];
  let worst = 0;
  for (const [name, script] of Object.entries(SCRIPTS)) {
    // With a title the page opens on the plan, which then animates too.
    const page = await rig.newPage(`/dist/index.html#sql=${encodeURIComponent(`-- @title ${name}\n${script}`)}`);
    const button = (/** @type {string} */ name) => page.getByRole('button', { name });
    const unfold = page.getByRole('switch', { name: 'Unfold' });
    await unfold.waitFor({ timeout: 120000 });
    const drags = [];
    for (const view of ['folded', 'unfolded']) {
      const scrub = await framesOfDrag(page, '.ticks');
      // The least zoom keeps the most spans in view.
      await button('Zoom in').click();
      const pan = await framesOfDrag(page, '.plot');
      await button('Show the whole run').click();
      drags.push({ view, times: [scrub, pan].flatMap((frames) => [median(frames), Math.max(...frames)]) });
      worst = Math.max(worst, ...scrub, ...pan);
      await unfold.check();
      if (await button('Unfold alike nodes').isVisible()) await button('Unfold alike nodes').click();
    }
    const spans = (await spansOnScreen(page)).toLocaleString('en');
    rows.push(...drags.map(({ view, times }) => [`${name}, ${view}`, spans, ...times]));
    await page.close();
  }
  table(['Run', 'Spans', 'Scrub: median frame', 'longest', 'Pan: median frame', 'longest'], rows);
  target('no frame over 50 ms while panning or scrubbing', `longest ${worst.toFixed(0)} ms`, worst <= 50);
}
