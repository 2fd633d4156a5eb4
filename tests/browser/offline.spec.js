// The site without its host, and while its host changes version.

import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { DIST, serveStatic } from '../support/browser.js';
import { expect, Playground, test } from './playground.js';

test.use({ serviceWorkers: 'allow' });

async function visitOnce(page, host) {
  const playground = new Playground(page, `${host.url}/a/b/index.html`);
  await playground.open();
  await playground.button('Share').click();
  await expect(page.getByRole('dialog')).toContainText('works offline');
  await playground.button('Close').click();
  return playground;
}

/** Writes a copy of dist/ that shares no file's name with it, as a later build might. */
function writeNextVersion(directory) {
  const read = (file) => readFileSync(path.join(DIST, file), 'utf8');
  const hash = (text) => createHash('sha256').update(text).digest('base64');
  const version = read('index.html').match(/name="fanin-build" content="(\w+)"/)[1];
  const moved = (text) => text.replaceAll('"assets/', '"assets/next/').replaceAll(version, 'next-version');
  cpSync(path.join(DIST, 'assets'), path.join(directory, 'assets/next'), { recursive: true });
  let worker = moved(read('service-worker.js'));
  for (const file of readdirSync(path.join(DIST, 'assets')).filter((file) => file.endsWith('.js'))) {
    const text = read(`assets/${file}`);
    writeFileSync(path.join(directory, 'assets/next', file), moved(text));
    worker = worker.replace(hash(text), hash(moved(text)));
  }
  writeFileSync(path.join(directory, 'service-worker.js'), worker);
  writeFileSync(path.join(directory, 'index.html'), moved(read('index.html')));
}

test('after one visit, all of it works with the host gone', async ({ page, context }) => {
  const host = await serveStatic({ '/a/b/': DIST });
  await visitOnce(page, host).finally(host.close);
  await page.close();

  const later = new Playground(await context.newPage(), `${host.url}/a/b/?from=slide`);
  await later.open('#4&shards=3');
  await expect(later.knob('Shards')).toHaveValue('3');
  await expect(later.runs.first()).toBeVisible();
  await expect(later.editor).toBeVisible();
  // What loads only on demand is there too.
  const files = readdirSync(path.join(DIST, 'assets'), { recursive: true }).filter((file) => path.extname(file));
  const statuses = await later.page.evaluate(
    (files) => Promise.all(files.map(async (file) => (await fetch(`assets/${file}`)).status)),
    files,
  );
  expect(new Set(statuses)).toEqual(new Set([200]));
  // The engine's worker asks for time zones by a request of another kind.
  await later.openScript("SELECT timestamptz '2024-07-01 12:00+00' AT TIME ZONE 'Asia/Tokyo'");
  await expect(later.cells).toHaveText(['2024-07-01 21:00:00']);
});

test('an update never mixes two versions', async ({ page, context }, testInfo) => {
  const next = testInfo.outputPath('next');
  writeNextVersion(next);
  const mounts = { '/a/b/': DIST };
  const host = await serveStatic(mounts);
  /** Opens the site in a new tab, which notes the version of each file that it asks for. */
  const newTab = async () => {
    const [tab, versions] = [await context.newPage(), new Set()];
    const note = (url) => url.includes('/assets/') && versions.add(url.includes('/assets/next/') ? 'next' : 'old');
    tab.on('request', (request) => note(request.url()));
    const playground = new Playground(tab, `${host.url}/a/b/index.html`);
    await playground.open();
    return Object.assign(playground, { versions });
  };
  const expectToRun = async (playground, version) => {
    await playground.run('SELECT 6 * 7;');
    await expect(playground.cells).toHaveText(['42']);
    await playground.page.evaluate(() => localStorage.clear());
    expect([...playground.versions]).toEqual([version]);
  };
  try {
    await visitOnce(page, host);

    // The host has lost the old files, and has not yet got all the new ones.
    const late = path.join(next, 'assets/next', readdirSync(path.join(next, 'assets/next')).find((file) => file.startsWith('page-')));
    renameSync(late, `${late}.part`);
    mounts['/a/b/'] = next;
    const during = await newTab();
    await during.button('Share').click();
    await expect(during.page.getByRole('dialog')).toContainText('works offline');
    await during.page.close();
    const old = await newTab();
    await expect(old.runs).toHaveCount(2);

    renameSync(`${late}.part`, late);
    await old.page.evaluate(() => dispatchEvent(new Event('online')));
    await expect(old.page.getByText('A new version of fanin is ready.')).toBeVisible();
    await expectToRun(old, 'old');
    await expectToRun(await newTab(), 'next');
  } finally {
    host.close();
  }
});
