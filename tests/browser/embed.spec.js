// The page in a plain iframe, in an article on another origin.

import { writeFileSync } from 'node:fs';
import { serveStatic } from '../support/browser.js';
import { expect, test } from './playground.js';

test('the embed code shows the chosen parts, and takes neither focus nor scrolling', async ({ page, playground }, testInfo) => {
  await playground.open();
  await playground.turn('Shards', 3);
  const headline = await playground.headline.textContent();
  await playground.button('Share').click();
  await page.getByRole('radio', { name: 'Embed' }).check();
  await page.getByRole('group', { name: 'Knobs' }).getByRole('checkbox', { name: 'Round trip' }).uncheck();
  const preview = page.frameLocator('.preview iframe');
  await expect(preview.locator('h1')).toHaveText(headline);
  const code = page.getByRole('textbox', { name: 'Embed code' });
  const height = () => preview.locator('body').evaluate((body) => body.offsetHeight + 1);
  await expect.poll(async () => (await code.inputValue()).includes(`height="${await height()}"`)).toBe(true);

  const article = `<!doctype html><body style="width:760px;height:3000px"><input autofocus>${await code.inputValue()}`;
  writeFileSync(testInfo.outputPath('article.html'), article);
  const blog = await serveStatic({ '/blog/': testInfo.outputDir });
  try {
    await page.goto(`${blog.url.replace('127.0.0.1', 'localhost')}/blog/article.html`);
    const frame = page.frameLocator('iframe');
    await expect(frame.getByRole('heading', { level: 1 })).toHaveText(headline);
    await expect(page.locator('input')).toBeFocused();
    for (const absent of [frame.locator('.masthead'), frame.getByRole('tree'), frame.getByLabel('Round trip', { exact: true })]) {
      await expect(absent).toBeHidden();
    }
    expect(await frame.locator('html').evaluate((root) => root.scrollHeight - root.clientHeight)).toBeLessThanOrEqual(0);

    const steps = await page.evaluate(() => history.length);
    await frame.getByLabel('Shards', { exact: true }).fill('2');
    await page.keyboard.press('Enter');
    await expect(frame.getByRole('heading', { level: 1 })).not.toHaveText(headline);
    expect(await page.evaluate(() => history.length)).toBe(steps);

    await frame.locator('figure.run').first().hover();
    const top = await page.evaluate(() => scrollY);
    await page.mouse.wheel(0, 200);
    await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(top);

    const [whole] = await Promise.all([page.waitForEvent('popup'), frame.getByRole('link', { name: 'Open in fanin' }).click()]);
    await expect(whole.getByLabel('Shards', { exact: true })).toHaveValue('2');
    await expect(whole.locator('.masthead')).toBeVisible();
  } finally {
    blog.close();
  }
});

test('an embed leaves the reader’s draft alone, and a panel that does not exist is named', async ({ page, playground }) => {
  await playground.open();
  const headline = await playground.headline.textContent();
  await playground.type("SELECT 'mine';");
  await playground.open('?embed&theme=dark');
  await expect(playground.headline).toHaveText(headline);
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
  await playground.turn('Shards', 2);
  await playground.open('?embed=timelime');
  await expect(playground.cells).toHaveText(['mine']);
  await expect(playground.alert).toContainText('An embed has no panel “timelime”.');
});
