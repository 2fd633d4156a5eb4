// Work survives: undo, Reset, Back, reloads and changes of lesson never cost a script.

import { expect, test } from './playground.js';
import { unpack } from './snapshots.js';

const ENDLESS = 'SELECT count(*) FROM generate_series(1, 100000000000) g WHERE g % 7 = 9;';

async function press(playground, key) {
  await playground.editor.focus();
  await playground.page.keyboard.press(key);
}

async function openFile(playground, script) {
  await playground.button('Share').click();
  await playground.page.getByRole('radio', { name: 'File' }).check();
  await playground.page.getByLabel('Open a file…').setInputFiles({ name: 'a.sql', mimeType: '', buffer: Buffer.from(script) });
  await expect(playground.editor).toHaveText(script);
  await playground.settled();
}

test('after random edits, undo, Reset, Back, reloads and changes of lesson, every script can be got back', async ({ page, playground }) => {
  const seed = Number(process.env.SEED ?? 1);
  let state = seed;
  const pick = (items) => items[((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 16) % items.length];
  const [typed, done, menu] = [[], [], page.getByRole('combobox', { name: 'Example' })];
  const fresh = () => (typed.push(`SELECT 'mine ${typed.length}';`), typed.at(-1));
  const steps = {
    replace: () => playground.type(fresh()),
    append: async () => (await press(playground, 'ControlOrMeta+End'), page.keyboard.insertText(`\n${fresh()}`)),
    undo: () => press(playground, 'ControlOrMeta+z'),
    redo: () => press(playground, 'ControlOrMeta+y'),
    reset: () => playground.button('Reset script').evaluate((button) => button.click()),
    lesson: () => pick([() => playground.goTo('lesson-2'), () => playground.goTo('lesson-4'), () => playground.pick('Example', 'scratch')])(),
    link: () => page.goto(playground.address + pick(['#2&rtt=40', '#4', '#sql=SELECT%201'])),
    back: async () => (await page.evaluate(() => globalThis.navigation.canGoBack)) && page.goBack(),
    reload: () => page.reload(),
  };
  await playground.open();
  const names = [...Object.keys(steps), 'replace', 'append', 'undo'];
  while (done.length < 50) {
    done.push(pick(names));
    await steps[done.at(-1)]();
    await expect(playground.editor).toBeVisible();
  }

  // Drafts are in the menu, and the shelf is under Share.
  const stored = await page.evaluate(() => Object.entries(localStorage).filter(([key]) => /^fanin\.(draft|shelf)\./.test(key)));
  const offered = await menu.locator('option').evaluateAll((options) => options.map(({ value }) => `fanin.draft.${value}`));
  const reachable = stored.filter(([key]) => key === 'fanin.shelf.1' || offered.includes(key)).join('\n');
  expect(new Set(done).size).toBe(Object.keys(steps).length);
  expect(typed.filter((script) => !reachable.includes(script)), `seed ${seed}: ${done.join(' ')}`).toEqual([]);
});

test('each document has its own undo history @main', async ({ page, playground }) => {
  await playground.open('#example=scratch');
  await playground.type('SELECT 1;');
  await page.reload();
  await expect(playground.editor).toHaveText('SELECT 1;');
  await press(playground, 'ControlOrMeta+z');
  await expect(playground.editor).toHaveText('SELECT 1;');

  await playground.type('SELECT 2;');
  await playground.goTo('lesson-2');
  await page.goBack();
  await expect(playground.editor).toHaveText('SELECT 2;');
  for (let again = 0; again < 2; again++) await press(playground, 'ControlOrMeta+z');
  await expect(playground.editor).toHaveText('SELECT 1;');
});

test('the front page is not lesson 4, and Reset leaves a copy', async ({ page, playground }) => {
  await playground.open();
  await playground.run("SELECT 'mine';");
  await expect(page.getByText('Safari does after seven days')).toBeVisible();
  await playground.goTo('lesson-4');
  await expect(playground.headline).toHaveText('Each shard has its own server');
  await playground.pick('Example', 'Your front page');
  await playground.button('Reset script').click();
  await playground.button('Bring it back').click();
  await expect(playground.cells).toHaveText(['mine']);

  await playground.button('Reset script').click();
  await page.reload();
  await expect(playground.runs).toHaveCount(2);
  await playground.button('Share').click();
  await page.getByRole('radio', { name: 'File' }).check();
  await page.getByRole('button', { name: "SELECT 'mine';" }).click();
  await expect(playground.cells).toHaveText(['mine']);
});

test('a reload brings back all that a link would @main', async ({ page, playground }) => {
  await playground.open('#2');
  await playground.choices.first().click();
  await playground.press('Pin as before');
  await playground.turn('Round trip', 2);
  await playground.turn('Seed for jitter and random()', 7);
  await playground.tab('EXPLAIN');
  await playground.button('Zoom in').click();
  const before = unpack(await playground.link());
  expect(before).toMatchObject({ seed: 7, pinned: { seed: 0 }, view: { vote: 0, tab: 'explain' } });
  await page.reload();
  await expect.poll(async () => unpack(await playground.link())).toEqual(before);

  await playground.openScript('SELECT 1;');
  await playground.choose('Measured');
  await page.reload();
  await expect(playground.badges).toContainText('measured');
});

test('what version 1 kept of a visit still opens', async ({ page, playground }) => {
  await page.addInitScript(() => {
    history.replaceState(5, '');
    sessionStorage.setItem('fanin.visit.1.5', '{"script":"SELECT 7;","clock":"real","seed":3,"view":{"tab":"rows"}}');
    localStorage.setItem('fanin.draft.scratch', 'a');
    localStorage.setItem('fanin.unfinished.1', 'af63dc4c8601ec8c');
  });
  await playground.open();
  await expect(playground.cells).toHaveText(['7']);
  await expect(playground.badges).toContainText('measured');
  await playground.pick('Example', 'scratch');
  await expect(playground.button('Run it')).toBeVisible();
});

test('a draft that did not finish waits for Run, until it has', async ({ page, playground }) => {
  await playground.open('#example=scratch');
  await playground.type(ENDLESS);
  await playground.button('Run').click();
  await expect(page.getByRole('region', { name: 'Progress' })).toContainText('Line 1');
  for (const visit of [() => page.reload(), () => playground.open('#2').then(() => playground.pick('Example', 'scratch'))]) {
    await visit();
    await expect(page.getByText('This draft did not finish last time.')).toBeVisible();
    await expect(playground.headline).toHaveText('The script has not run.');
  }
  await playground.run('SELECT 5;');
  await page.reload();
  await expect(playground.cells).toHaveText(['5']);
});

test('Back and Forward go between opened files', async ({ page, playground }) => {
  await playground.open();
  await openFile(playground, "SELECT 'first';");
  await openFile(playground, "SELECT 'second';");
  await page.goBack();
  await expect(playground.cells).toHaveText(['first']);
  await page.goForward();
  await expect(playground.cells).toHaveText(['second']);
});
