// A pasted plan: read, doubted, made into a scenario, and shared.

import { readFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { allowClipboard, expect, test } from './playground.js';

const sample = (name) => readFileSync(new URL(`../../crates/paste/tests/${name}`, import.meta.url), 'utf8');
const SECRET = sample('golden/async.txt').replaceAll(' on p', ' on "<b>acme</b>".p');

async function paste(playground, text) {
  const { page } = playground;
  await allowClipboard(page.context());
  await playground.button('Paste a plan').click();
  await expect(page.getByRole('textbox', { name: 'Plan' })).toBeFocused();
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press('ControlOrMeta+v');
  return page.getByRole('dialog', { name: 'Pasted plan' });
}

test('an async plan blames its shards, and becomes a scenario with knobs @main', async ({ playground, page }) => {
  await playground.open();
  const dialog = await paste(playground, sample('golden/async.txt').replace(/^/gm, '> '));
  await expect(dialog.getByRole('heading', { level: 2 }).first()).toContainText('went to waiting for 4 shards');
  await expect(dialog.locator('.badges')).toContainText('inferred');
  await expect(dialog.getByRole('treeitem').nth(1)).toContainText(/Append.*wait/);
  await expect(dialog.getByRole('alert')).toHaveCount(0);
  await dialog.getByRole('listitem').filter({ hasText: 'Bound by round trips' }).getByRole('button').click();
  await expect(dialog.getByRole('treeitem', { selected: true }).first()).toContainText('Foreign Scan');
  expect((await new AxeBuilder({ page }).include('dialog.paste').analyze()).violations).toEqual([]);

  await playground.button('Make a scenario like this').click();
  await expect(playground.knob('fetch_size')).toHaveValue('100');
  await playground.settled();
  const [before] = await playground.totals();
  await playground.turn('fetch_size', 1000);
  expect((await playground.totals()).at(-1)).toBeLessThan(before * 0.7);
});

test('doubts name their line, a refusal keeps the text, and a log offers its plans', async ({ playground, page }) => {
  await playground.open();
  const lines = sample('golden/straggler.txt').split('\n');
  const dialog = await paste(playground, [...lines.slice(0, 3), 'why so slow?', lines[3]].join('\n'));
  await expect(dialog.getByRole('alert')).toContainText('may be incomplete');
  await playground.button('Line 4').click();
  const box = page.getByRole('textbox', { name: 'Plan' });
  expect(await box.evaluate((box) => box.value.slice(box.selectionStart, box.selectionEnd))).toBe('why so slow?');

  await box.fill('SELECT 1;');
  await playground.button('Read the plan').click();
  await expect(dialog.getByRole('alert')).toContainText('Line 1: no plan starts at');
  await expect(box).toHaveValue('SELECT 1;');

  const buffer = Buffer.from(`\ufeff${sample('logs/postgresql.csv')}`, 'utf16le');
  await dialog.locator('input[type=file]').setInputFiles({ name: 'log.csv', mimeType: 'text/csv', buffer });
  await expect(dialog.getByRole('treeitem')).toHaveCount(3);
  await dialog.getByRole('combobox', { name: 'Which plan' }).selectOption({ index: 7 });
  await expect(dialog.getByRole('treeitem')).toHaveText([/Result/]);
});

test('a corrected fetch_size is for one plan only', async ({ playground, page }) => {
  await playground.open();
  const dialog = await paste(playground, sample('golden/discarded.txt'));
  const [field, guesses] = [dialog.getByLabel('Its fetch_size'), dialog.locator('.guesses')];
  await expect(dialog.locator('.hypotheses')).toContainText('200,000 rows cross the network');
  const correct = async () => {
    await field.fill('77');
    await field.press('Enter');
    await expect(guesses).not.toContainText('fetch_size is');
  };
  const isFresh = async (node) => {
    await expect(dialog.getByRole('treeitem').first()).toContainText(node);
    await expect(guesses).toContainText('fetch_size is');
    await expect(field).toHaveValue('');
  };
  await correct();
  await dialog.getByRole('combobox', { name: 'Which plan' }).selectOption({ index: 1 });
  await isFresh('Hash Join');

  await correct();
  await playground.button('Edit or paste again').click();
  await page.evaluate((text) => navigator.clipboard.writeText(text), sample('golden/async.txt'));
  await page.keyboard.press('ControlOrMeta+v');
  await isFresh('Aggregate');

  // A file is dropped while the field is still being typed in.
  await field.pressSequentially('77');
  await dialog.evaluate((dialog, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'plan.txt'));
    dialog.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  }, sample('golden/slow.txt'));
  await isFresh('Foreign Scan');
});

test('a plan is neither sent nor stored, and a link holds only what was shown', async ({ playground, page }) => {
  const sent = [];
  page.context().on('request', (request) => sent.push(request.url(), request.postData()));
  await playground.open();
  const dialog = await paste(playground, `-- from acme's primary\n${SECRET}`);
  await expect(dialog.getByRole('tree')).toContainText('<b>acme</b>');
  expect(JSON.stringify([sent, page.url(), await page.context().storageState()])).not.toContain('acme');

  await dialog.getByRole('button', { name: 'Share…' }).click();
  const [preview, mask] = [dialog.getByLabel('What will be shared'), dialog.getByRole('checkbox')];
  await mask.uncheck();
  await expect(preview).toContainText('<b>acme</b>');
  await expect(preview).not.toContainText('primary');
  await mask.check();
  await dialog.getByRole('button', { name: 'Copy link' }).click();
  await expect(dialog.getByRole('status')).toHaveText('Copied.');

  const other = await page.context().newPage();
  await other.goto(await page.evaluate(() => navigator.clipboard.readText()));
  await expect(other.getByRole('dialog').getByRole('tree')).toContainText('Async Foreign Scan');
  await other.getByRole('button', { name: 'Edit or paste again' }).click();
  expect(await other.getByRole('textbox', { name: 'Plan' }).inputValue()).toBe(await preview.textContent());
  await expect(preview).not.toContainText('acme');
});
