// The first screen, the experiments and their knobs.

import { expect, test } from './playground.js';

test('the first picture needs no engine, and nothing from another host @main', async ({ page, playground, host }) => {
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await playground.open();
  await expect(playground.headline).toHaveText(/^Asking 4 machines at once, not in turn: 2\.7× as fast\.$/);
  await expect(playground.badges).toContainText('simulated');
  await expect(playground.badges).toContainText('PostgreSQL 18 protocol');
  await expect(playground.runs.first().getByText('21 FETCHes')).toHaveCount(4);
  for (const part of [playground.headline, playground.runs.last(), playground.lesson, page.getByRole('complementary')]) {
    await expect(part).toBeInViewport({ ratio: 1 });
  }
  expect(requests.filter((url) => url.includes('/pkg/') || !url.startsWith(host))).toEqual([]);
});

test('the engine in the browser draws what the build drew @main', async ({ page, playground }) => {
  await playground.open();
  const drawing = () => page.locator('.stage').innerHTML();
  const built = await drawing();
  await playground.button('Run').click();
  await playground.settled();
  expect(page.workers()).not.toEqual([]);
  expect(await drawing()).toBe(built);
});

test('a knob edits its line, and the line moves the knob @main', async ({ playground }) => {
  await playground.open();
  const [sync] = await playground.totals();
  await playground.turn('Round trip', 20);
  expect((await playground.totals())[0] / sync).toBeCloseTo(2, 1);
  const script = await playground.script();
  expect(script).toContain('\\set rtt 20ms\n');

  await playground.run(script.replace('\\set shards 4', '\\set shards 2'));
  await expect(playground.knob('Shards')).toHaveValue('2');
  await expect(playground.runs.last().locator('.names')).toHaveText('coordinators1s2');

  await playground.knob('Shards slider').press('ArrowRight');
  await expect(playground.runs.last().locator('.names')).toHaveText('coordinators1s2s3');
  await playground.button('Reset script').click();
  await expect(playground.knob('Round trip')).toHaveValue('10');
});

test('a knob refuses what is not a number', async ({ playground }) => {
  await playground.open();
  await playground.turn('Shards', '2; DROP TABLE t');
  expect(await playground.script()).toContain('\\set shards 4\n');
});

for (const layout of ['a', 'b', 'c', 'd']) {
  test(`layout ${layout} gains nothing under PostgreSQL 18's protocol`, async ({ playground }) => {
    await playground.open(`#example=layout-${layout}`);
    await expect(playground.headline).toContainText('no gain');
    await expect(playground.badges).toContainText('same answer');
  });
}

for (const layout of ['c', 'd']) {
  test(`layout ${layout} gains under the 2018 patch, which is named`, async ({ playground }) => {
    await playground.open(`#example=layout-${layout}`);
    await playground.pick('Protocol', 'presend');
    await expect(playground.headline).toHaveText(/^The 2018 patch cuts .*% less time/);
    await expect(playground.badges).toContainText('PostgreSQL 18 → 2018 patch protocol');
  });
}

test('a local query is split by plan node', async ({ playground }) => {
  await playground.open('#example=layout-b');
  await expect(playground.runs.last().locator('.names')).toContainText('Aggregate');
});

test('batches beat a message per row, and too many workers get a warning @main', async ({ page, playground }) => {
  await playground.open();
  await playground.goTo('gather');
  await expect(playground.headline).toHaveText(/Batched Gather cuts .* as fast/);
  await expect(page.locator('.note')).toContainText('analogy');
  await expect(playground.runs.first()).toContainText('39,321 messages');
  await playground.turn('Workers', 16);
  await expect(playground.badges).toContainText('16 workers and the leader share 8 simulated cores');
  await page.evaluate(() => history.back());
  await expect(playground.headline).toContainText('Asking 4 machines');
});

test('a failing shard is drawn and named @main', async ({ page, playground }) => {
  await playground.open('#example=failure');
  await expect(playground.headline).toContainText('fails');
  await expect(playground.badges).toContainText('s3');
  await expect(page.locator('.legend')).toContainText('failed');
});

test('measured runs say so @main', async ({ playground }) => {
  await playground.open('#example=layout-e');
  await playground.choose('Measured');
  await expect(playground.badges).toContainText('measured');
  await expect(playground.badges).not.toContainText('simulated');
  await expect(playground.badges).toContainText('same answer');
});
