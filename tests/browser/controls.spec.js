// Controls do what they say, and their effect can be seen.

import { brokenWords } from './labels.js';
import { expect, test } from './playground.js';
import { pack, unpack } from './snapshots.js';

/** Wholly in the window, with nothing over its corners. */
async function expectInSight(part) {
  const isInSight = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const corners = [left + 4, right - 4].flatMap((x) => [top + 8, bottom - 8].map((y) => document.elementFromPoint(x, y)));
    return corners.every((found) => element.contains(found) || found?.contains(element));
  };
  await expect.poll(() => part.evaluate(isInSight), { message: `${part} is in sight`, timeout: 5000 }).toBe(true);
}

test.use({ reducedMotion: 'reduce' });

test('a sweep can be stopped from any tab, and stays stopped', async ({ page, playground }) => {
  await playground.openScript(`-- @sweep n\n-- @knob Rows: 10, 100000000000\n\\set n 1
    SELECT count(*) FROM generate_series(1, :n) g WHERE g % 7 = 9;`);
  await playground.tab('Sweep');
  await expect(page.locator('.chart')).toContainText('1 of 2 runs');
  await playground.tab('Rows');
  await playground.button('Cancel').click();
  await playground.tab('Sweep');
  await playground.settled();
  await expect(playground.button('Continue')).toBeVisible();
});

test('stepping starts at the start, and measured repeats leave the view alone', async ({ page, playground }) => {
  const script = `CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt '80ms');
    CREATE FOREIGN TABLE t (a int) SERVER s; SELECT a FROM t;`;
  await playground.open(pack({ script, clock: 'real' }));
  const stage = page.getByRole('region', { name: 'Timeline' });
  await stage.getByRole('button', { name: 'Step forward' }).click();
  expect(parseFloat(await page.locator('.handle').textContent())).toBeLessThan(80);
  await playground.button('Zoom in').click();
  await stage.getByRole('button', { name: 'Play' }).click();
  await expect(playground.badges).toContainText('median of 5 runs');
  await expect(stage.getByRole('button', { name: 'Pause' })).toBeVisible();
  await expect(page.locator('.ticks')).toHaveClass(/zoomed/);
});

test('More leaves Why in sight and closes on Escape, and a knob takes 1,000', async ({ page, playground }) => {
  await playground.open('#4');
  await playground.button('Show the answer').click();
  await playground.button('More').click();
  await expectInSight(page.locator('.why'));
  await playground.turn('Rows per shard', '1,000');
  await expect(playground.knob('Rows per shard')).toHaveValue('1000');
  await page.keyboard.press('Escape');
  await expect(playground.button('More')).toBeFocused();
  await expect(playground.button('More')).toHaveAttribute('aria-expanded', 'false');
});

test('a message leaves the downloads in sight, and a simulation is in the page whatever its url', async ({ page, playground }) => {
  await playground.openScript("-- @transport\n\\set url 'ws://127.0.0.1'\nSELECT 1;");
  await expect(await playground.reach(page.getByRole('radio', { name: 'In-page' }))).toBeChecked();
  await playground.button('Run this on PostgreSQL').click();
  await expect(playground.alert).toContainText('psql -f');
  await page.locator('.results').evaluate((panel) => panel.scrollIntoView(false));
  await expectInSight(playground.button('Download Arrow'));
});

test('an embed needs a panel, and its code fits a phone too', async ({ page, playground }) => {
  await playground.open();
  await playground.button('Share').click();
  await page.getByRole('radio', { name: 'Embed' }).check();
  const field = page.getByRole('textbox', { name: 'Embed code' });
  const narrow = page.frameLocator('.on-phone iframe');
  await expect(narrow.locator('.plot')).toHaveCount(2);
  const height = () => narrow.locator('body').evaluate((body) => body.offsetHeight + 1);
  await expect.poll(async () => (await field.inputValue()).includes(`min(${await height()}px`)).toBe(true);
  const code = await field.inputValue();
  expect(unpack(code).script).toContain('@question');
  for (const name of ['Headline', 'Question', 'Timeline', 'Knobs']) await page.getByRole('checkbox', { name, exact: true }).uncheck();
  await expect(field).toBeHidden();
  await expect(page.getByText('Tick a panel')).toBeVisible();

  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(new URL('/', playground.address).href);
  await page.setContent(code);
  await expect(page.frameLocator('iframe').locator('.plot')).toHaveCount(2);
  await expect.poll(() => page.frameLocator('iframe').locator('html').evaluate((root) => root.scrollHeight - root.clientHeight)).toBe(0);
});

for (const [screen, options] of [['in Present', {}], ['on a phone', { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true }]]) {
  test.describe(screen, () => {
    test.use(options);

    test('a lesson has its title, a vote shows Why, and Try shows its result', async ({ page, playground }) => {
      await playground.open('#4');
      if (!options.isMobile) await playground.button('Present').click();
      for (const [number, title] of [[4, 'A connection per shard'], [12, 'Failure and cancel']]) {
        await playground.open(`#${number}`);
        await page.evaluate(() => scrollTo(0, 0));
        await expectInSight(page.locator('.headline').getByText(title));
        await playground.choices.first().click();
        await expectInSight(page.locator('.why > p').first());
        await page.locator('.tries button').first().click();
        await playground.settled();
        for (const part of [playground.headline, page.locator('.plot').last(), page.getByRole('list', { name: 'States' })]) {
          await expectInSight(part);
        }
        expect(await page.locator('.picture').evaluate(brokenWords)).toEqual([]);
      }
    });
  });
}
