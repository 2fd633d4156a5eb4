// What a visitor downloads from the build that ships. `./dev build --quick` makes a larger one, which fails here.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../support/browser.js';
import { expect, test } from './playground.js';

// A phone, where the editor comes only on request; and no copy for use offline, which is made after the first picture.
test.use({ viewport: { width: 360, height: 740 }, serviceWorkers: 'block' });

/** Gives the gzipped size of what has been downloaded, since it was last asked. */
function weighDownloads(context) {
  const files = new Set();
  context.on('response', (response) => response.ok() && files.add(response.url().split('/some/course/')[1]));
  return () => {
    const names = [...files];
    files.clear();
    const sizes = names.map((file) => gzipSync(readFileSync(path.join(ROOT, 'dist', file)), { level: 9 }).length);
    return { names: names.join(), bytes: sizes.reduce((sum, size) => sum + size) };
  };
}

test('the first picture takes at most 500 kB, and the rest of the page can come later', async ({ context, page, playground }) => {
  const downloaded = weighDownloads(context);
  await page.route('**/deferred-*', (route) => route.abort(), { times: 1 });
  await playground.open();
  await expect(playground.runs).toHaveCount(2);
  const { names, bytes } = downloaded();
  expect(names).not.toContain('/pkg/');
  expect(bytes).toBeLessThanOrEqual(500_000);

  await playground.button('Try again').click();
  await expect(playground.nodes.first()).toBeVisible();
});

test('the engine takes at most 1.6 MB', async ({ context, playground }) => {
  const downloaded = weighDownloads(context);
  await playground.open();
  await expect(playground.nodes.first()).toBeVisible();
  downloaded();
  await playground.openScript('SELECT 6 * 7;');
  await expect(playground.cells).toHaveText(['42']);
  const { names, bytes } = downloaded();
  expect(names).toContain('fanin_bg.wasm');
  expect(bytes).toBeLessThanOrEqual(1_600_000);
});
