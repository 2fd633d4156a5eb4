// The ways into the course, its rows and terms, a challenge, and the manual.

import AxeBuilder from '@axe-core/playwright';
import { expect, test } from './playground.js';

const violations = async (page) => (await new AxeBuilder({ page }).analyze()).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);

test('the first screen has three ways on, and the contents remember what is finished @main', async ({ page, playground }) => {
  await playground.open();
  // As version 1 of the format wrote it.
  await page.evaluate(() => localStorage.setItem('fanin.progress.1', 'lesson-13 challenge-2'));
  await expect(page.getByRole('navigation', { name: 'Ways on' }).getByRole('button')).toHaveText([/^Learn/, /^Try your own database/, /^Paste a plan/]);
  await expect(page.getByRole('combobox', { name: 'Example' }).locator('option')).toHaveCount(11);
  for (const name of ['Pin as before', 'Export trace']) await expect(playground.button(name)).toBeHidden();

  await page.getByRole('button', { name: /^Learn/ }).click();
  const contents = page.getByRole('dialog', { name: 'The course' });
  await expect(contents.getByRole('button', { name: '(finished)' })).toHaveText([/A plan is a tree/, /Stop early/]);
  await contents.getByRole('button', { name: /^Go on: Operators/ }).click();
  await expect(playground.headline).toHaveText('A scan streams');
  await playground.button('Next').click();
  await page.reload();
  await expect(playground.headline).toHaveText('A join does both');
  expect(page.url()).toMatch(/#14\.2$/);
});

test('rows are stepped through, a term is explained, and a number is judged', async ({ page, playground }) => {
  await playground.open('#13.2');
  const sentence = page.locator('.stepper p');
  await playground.button('Step').click();
  await expect(sentence).toHaveText('Seq Scan on orders drops (30), which fails its filter.');
  await playground.button('Step').click();
  await expect(sentence).toHaveText('Seq Scan on orders reads (80), and hands it to Aggregate.');
  const term = playground.lesson.locator('.term', { hasText: 'filter' });
  await term.click();
  expect(await term.evaluate((term) => getComputedStyle(term, '::after').content)).toContain('that a row must pass');
  expect(await violations(page)).toEqual([]);

  await playground.button('Next').click();
  const answer = async (text) => (await playground.lesson.getByLabel('Your prediction').fill(text), playground.button('Check').click());
  await answer('many');
  await expect(playground.lesson).toContainText('Type a number');
  await answer('4');
  await expect(playground.lesson).toContainText('Your prediction holds.');
  await playground.turn('LIMIT', 3);
  await expect(playground.lesson).toContainText('You said 4. The run says 6.');
  await expect(playground.lesson).toContainText('This run says otherwise.');
  await page.goto(await playground.link());
  await expect(playground.lesson).toContainText('You said 4. The run says 6.');
});

test('a lesson that is pasted over the front page begins at its first step', async ({ playground }) => {
  await playground.open();
  await playground.run('-- @title Mine\nSELECT 1;\n-- @step\n-- @say One.\n-- @step\n-- @say Two.');
  await expect(playground.lesson).toContainText('One.');
  await playground.button('Next').click();
  await expect(playground.lesson).toContainText('Two.');
  await playground.button('Reset script').click();
  await expect(playground.headline).toContainText('Asking 4 machines');
});

test('any small query can be watched row by row', async ({ page, playground }) => {
  await playground.openScript(`CREATE TABLE t AS SELECT g AS a, '<b>' || g AS b FROM generate_series(1, 3) g;
    SELECT x.b, y.a FROM t x JOIN t y ON x.a = y.a + 1`);
  await playground.button('Watch row by row').click();
  await expect(page.locator('.holder li')).toHaveText(['1, <b>1', '2, <b>2', '3, <b>3']);
  await expect(page.locator('.flow > li').first().locator('li')).toHaveText(['<b>2, 1', '<b>3, 2']);
});

test('a challenge locks its world, and ticks its goals @main', async ({ page, playground }) => {
  await playground.open('#example=challenge-6');
  const panel = page.getByRole('region', { name: 'Challenge' });
  const goals = panel.getByRole('listitem');
  await expect(goals).toHaveText([/same answer \(met\)/, /under 50 ms.*\(not met\)/, /^Par.*\(not met\)/]);
  for (const part of [goals.last(), page.locator('.editable').first()]) await expect(part).toBeInViewport({ ratio: 1 });
  const handedOut = await playground.script();
  expect(handedOut).not.toMatch(/@solution|5000/);
  await playground.editor.press('ControlOrMeta+Home');
  await page.keyboard.type('x');
  expect(await playground.script()).toBe(handedOut);
  await playground.editor.press('ControlOrMeta+a');
  await page.keyboard.insertText('-- @solution');
  await playground.editor.press('ControlOrMeta+Home');
  await page.keyboard.type('x');
  expect(await playground.script()).toMatch(/^-- [^]*\n-- @solution\n/);

  await playground.run("SELECT alter_servers(rtt => '0ms');");
  await expect(panel).toContainText('is not allowed here');
  await expect(goals.nth(1)).toContainText('(not met)');
  await playground.button('Show a hint').click();
  await expect(panel).toContainText('Most are FETCHes.');
  await playground.run('SELECT alter_servers(fetch_size => 5000);');
  await expect(goals).toHaveText([/\(met\)/, /\(met\)/, /\(not met\)/]);
  await expect(panel).toContainText('Solved.');
  await playground.button('Contents').click();
  await expect(page.getByRole('button', { name: '(finished)' })).toHaveText([/The report in 50 ms/]);
});

test('the manual is part of the site, and its scripts open in the playground', async ({ page, playground }) => {
  await playground.open();
  await page.goto(await page.getByRole('link', { name: 'Manual' }).evaluate(({ href }) => href));
  await page.getByRole('link', { name: 'Teaching with fanin' }).click();
  await page.getByRole('link', { name: 'Directives' }).click();
  await expect(page.locator('#lessons')).toBeInViewport();
  await page.goBack();
  await page.getByRole('link', { name: 'Open in the playground' }).first().click();
  await expect(page.locator('.holder')).toHaveCount(5);
});
