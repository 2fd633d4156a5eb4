// Predict, turn a knob, look: every lesson on a laptop, a phone and a projector, a teacher's own, and presenter mode.

import { readFileSync } from 'node:fs';
import { labelFaults } from './labels.js';
import { expect, test } from './playground.js';

const COURSE = JSON.parse(readFileSync(new URL('../../web/course.json', import.meta.url), 'utf8'));
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const faults = (page, leastPx = 10) => page.locator('.picture').evaluate(labelFaults, leastPx);

/** Tabs forwards until the target has the focus, and presses Enter. */
async function operate(page, target) {
  await expect(target).toBeVisible();
  const element = await target.elementHandle();
  for (let presses = 0; !(await element.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, 'the keyboard reaches it').toBeLessThan(120);
    const isAhead = await element.evaluate((element) => document.activeElement.compareDocumentPosition(element) & 4);
    await page.keyboard.press(isAhead ? 'Tab' : 'Shift+Tab');
  }
  await page.keyboard.press('Enter');
}

/** Takes the step on screen: reads it, or answers it and follows its first suggestion. */
async function takeStep(playground, place, { isLaptop, leastPx }) {
  const { page, lesson, runs } = playground;
  const check = async (when) => expect.soft(await faults(page, leastPx), `${place}, ${when}`).toEqual([]);
  await expect(lesson.locator('.reading-matter p, .question').first()).not.toBeEmpty();
  await expect(page.locator('.stage :is(figure.run, .flow, .plan-view, .chart svg)').first()).toBeVisible();
  if (await page.locator('.sweeping').isVisible()) await expect(page.locator('.sweeping')).toBeHidden();
  await expect(page.locator('.why')).toBeHidden();
  await expect(playground.badges).not.toContainText('Line ');
  await check('at first');
  if (!(await playground.button('Show the answer').isVisible())) return;

  expect(await runs.locator('.total').count()).toBeLessThan(2);
  if (await playground.choices.count()) {
    await operate(page, playground.choices.first());
    await expect(playground.choices.filter({ hasText: '(the answer)' })).toHaveCount(1);
  } else {
    await lesson.getByLabel('Your prediction').fill('3');
    await page.keyboard.press('Enter');
    await expect(lesson).toContainText('You said 3. The run says');
  }
  await check('answered');
  if (!isLaptop) return;
  // A workload's picture is taller than a screen.
  if ((await runs.count()) && !(await page.locator('.stage .load').count())) {
    const bar = await page.getByRole('complementary', { name: 'Knobs' }).boundingBox();
    const picture = await runs.last().boundingBox();
    expect.soft(bar.y + bar.height, `${place}: the knobs fit`).toBeLessThanOrEqual(720.5);
    expect.soft(picture.y + picture.height, `${place}: the picture fits`).toBeLessThanOrEqual(bar.y);
  }
  if (!(await page.locator('.tries button').count())) return;
  const drawing = await page.locator('.stage').textContent();
  await operate(page, page.locator('.tries button').first());
  await playground.settled();
  await expect(page.locator('.knob :focus')).toBeVisible();
  await expect(page.locator('.stage'), `${place}: a suggestion changes the run`).not.toHaveText(drawing);
  await check('turned');
}

for (const [device, options] of [['a laptop', {}], ['a phone', PHONE], ['a projector', {}]]) {
  test.describe(`on ${device}`, () => {
    test.use(options);

    test('every step of the course is legible, and can be taken by keyboard alone', async ({ page, playground }) => {
      test.slow();
      const viewer = { isLaptop: device === 'a laptop', leastPx: device === 'a projector' ? 12 : 10 };
      await playground.open();
      if (device === 'a projector') await playground.button('Present').click();
      for (const { lessons } of COURSE) {
        await page.evaluate((number) => (location.hash = `#${number}.1`), lessons[0]);
        for (const number of lessons) {
          await expect(page.locator('.menu').first()).toHaveValue(`lesson-${number}`);
          for (let step = 1, isLast = false; !isLast; step++) {
            await playground.settled();
            await takeStep(playground, `#${number}.${step}`, viewer);
            const next = playground.lesson.getByRole('button', { name: /^Next/ });
            isLast = (await next.textContent()) !== 'Next';
            await next.press('Enter');
          }
        }
      }
      const finished = await page.evaluate(() => localStorage.getItem('fanin.progress.1'));
      expect(finished).toBe(COURSE.flatMap(({ lessons }) => lessons.map((number) => `lesson-${number}`)).join(' '));
    });
  });
}

test('the check of labels finds each kind of fault', async ({ page }) => {
  await page.setContent(`<main class="picture" style="font-size: 16px; white-space: nowrap">
    <p>under</p><p style="margin-top: -34px">over</p><p style="width: 9px; overflow: hidden">clipped</p>
    <p style="font-size: 8px">small</p><p style="width: 2000px">fine</p></main>`);
  const found = ['the page is 2008 px wide', '“clipped” is cut off', '“small” is 8 px high', '“under” overlaps “over”'];
  expect(await faults(page)).toEqual(found);
});

test('the run judges a prediction, and the words follow the knobs @main', async ({ page, playground }) => {
  await playground.open('#7');
  await playground.choices.filter({ hasText: 'Async' }).click();
  await expect(playground.lesson).toContainText('This run says otherwise.');
  await expect(playground.headline).toContainText('Async Append raises');
  await playground.turn('LIMIT', 4000);
  await expect(playground.lesson).toContainText('any 4,000 rows');
  await expect(playground.lesson).toContainText('Your prediction holds.');
  await expect(page.locator('.why')).toContainText('the overlap pays');
  await expect(page.locator('.why')).not.toContainText('opens a cursor on every shard');

  await playground.button('Reset LIMIT').click();
  await expect(playground.lesson).toContainText('any 10 rows');
  await playground.button('Hide the answer').click();
  await expect(playground.runs.locator('.total')).toHaveCount(1);
  await expect(page.locator('.published:visible')).toHaveCount(0);
  await playground.button('Next lesson').click();
  await expect(playground.lesson).toContainText('The revenue report makes');
  await page.goBack();
  await expect(playground.lesson).toContainText('any 10 rows');
});

test('a knob that has no effect says why', async ({ page, playground }) => {
  await playground.open('#3');
  await playground.button('Show the answer').click();
  const knob = page.getByRole('switch', { name: 'Async Append' });
  await expect(knob).toHaveAccessibleDescription(/no effect here: the shards queue/);
  await playground.turn('Connections', 2);
  await expect(knob).toHaveAccessibleDescription('');
  await knob.uncheck();
  await expect(playground.runs.last()).toContainText('Sync Append again');
  await expect(playground.lesson).toContainText('and a sync Append reads them');
});

test('the 2018 patch is not credited with what async did', async ({ playground }) => {
  await playground.open('#4&fanin.protocol=presend');
  await playground.button('Show the answer').click();
  await expect(playground.headline).toContainText('Async Append, under the 2018 patch, cuts');
});

test('Cancel ends a wait for a silent shard, and the next query works @main', async ({ playground }) => {
  await playground.open('#12');
  await playground.button('Show the answer').click();
  await playground.lesson.getByRole('button', { name: 'Drop the timeout' }).click();
  await expect(playground.page.getByRole('region', { name: 'Progress' })).toContainText('SELECT sum(amount)');
  await playground.button('Cancel').click();
  await expect(playground.badges).toContainText('user request (57014)');
  await expect(playground.lesson).toContainText('Shard 3 goes silent');
  await expect(playground.lesson).toContainText('the right sum, 395600');
});

test('the lesson in the teacher’s guide works, and a mistake in it is pointed out', async ({ playground }) => {
  const [, script] = readFileSync(new URL('../../docs/using/teaching.md', import.meta.url), 'utf8').match(/```sql\n(-- @title.*?)```/s);
  await playground.openScript(script);
  await expect(playground.lesson).toContainText('How long do 500 rows take?');
  await playground.choices.last().click();
  await expect(playground.lesson).toContainText('Your prediction holds.');
  await expect(playground.lesson).toContainText('The scan makes 10 round trips');

  await playground.run(`${script}-- @explain <img src=x> {after.tirps}`);
  await expect(playground.badges).toContainText(/Line \d+: in \{after.tirps\}, there is no figure called after.tirps/);
  await expect(playground.lesson).toContainText('<img src=x>');
});

test('presenter mode is large and light, and a clicker works it', async ({ page, playground }) => {
  await page.emulateMedia({ colorScheme: 'dark' });
  await playground.open('#4');
  await playground.button('Present').click();
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'light');
  await expect(playground.choices.last()).toBeInViewport({ ratio: 1 });
  expect(await faults(page, 24)).toEqual([]);

  await page.keyboard.press('PageDown');
  await expect(playground.runs.locator('.total')).toHaveCount(2);
  await expect(page.locator('.plot').last()).toBeInViewport({ ratio: 1 });
  expect(await faults(page, 24)).toEqual([]);
  const moment = page.locator('.moment').last();
  const first = await moment.textContent();
  await page.keyboard.press('PageDown');
  await expect(moment).not.toHaveText(first);

  await page.keyboard.press('Escape');
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
});
