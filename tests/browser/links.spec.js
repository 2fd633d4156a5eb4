// Links, and the addresses that a script may contact.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import AxeBuilder from '@axe-core/playwright';
import { DIST, startFaninServe } from '../support/browser.js';
import { allowClipboard, expect, Playground, test } from './playground.js';
import { pack, unpack } from './snapshots.js';

const FROZEN = readFileSync(new URL('../../crates/course/src/link/fixtures/version-1.link', import.meta.url), 'utf8').trim();

test('a link gives a fresh profile the same script, knobs, view and numbers @main', async ({ browser, context, page, playground }) => {
  await playground.open();
  await playground.turn('Shards', 3);
  await playground.choose('Before');
  await playground.nodes.nth(1).click();
  await playground.tab('EXPLAIN');
  await playground.runs.first().getByRole('slider').press('ArrowRight');
  await playground.button('Zoom in').click();
  await allowClipboard(context);
  await playground.button('Share').click();
  await expect(page.getByRole('textbox', { name: 'Short link' })).toHaveValue(/\/some\/course\/#4\.4&shards=3$/);
  expect((await new AxeBuilder({ page }).include('dialog.share').analyze()).violations).toEqual([]);
  await playground.button('Copy link').click();
  await expect(playground.button('Copied')).toBeVisible();
  await page.keyboard.press('Escape');
  const link = await page.evaluate(() => navigator.clipboard.readText());
  const shared = unpack(link);
  expect(shared.view).toMatchObject({ tab: 'explain', focus: 0, cursor_ms: expect.any(Number) });
  expect([shared.view.zoom[1] - shared.view.zoom[0] < 1, shared.numbers.length]).toEqual([true, 2]);

  const visitor = new Playground(await browser.newPage(), link);
  await visitor.open();
  await expect(visitor.knob('Shards')).toHaveValue('3');
  for (const part of ['h1', '.stage', '.results']) {
    await expect(visitor.page.locator(part)).toHaveText(await page.locator(part).textContent());
  }
  expect(unpack(await visitor.link())).toEqual(shared);
  await expect(visitor.page.locator('.share-note')).toBeEmpty();
  await visitor.page.close();
});

test('a link of version 1 opens with its pinned run, and says that its numbers have changed', async ({ page, playground }) => {
  await playground.open(FROZEN);
  await expect(page.getByRole('textbox', { name: 'Rows' })).toHaveValue('1000');
  await expect(playground.runs).toHaveCount(2);
  await expect(playground.cells).toHaveText(['1000']);
  await expect(page.locator('.share-note')).toContainText(/These numbers differ.*fanin 0\.1\.0 simulated 2\sms/);
});

test('a view that does not fit its run does no harm', async ({ playground }) => {
  const view = { tab: 'x', statement: 9, focus: 9, selected: [99], cursor_ms: -1e300, zoom: [5, -5], vote: 9 };
  const pinned = { script: 'SELECT 1;', clock: 'virtual', seed: 0, statement: 9 };
  await playground.open(pack({ script: 'SELECT 2;', view, sweep: { x: 'x' }, pinned }));
  await playground.open(pack({ script: 'SELECT 3;', view }));
  await expect(playground.cells).toHaveText(['3']);
});

test('a link that cannot be opened says why, above a working page', async ({ playground }) => {
  await playground.open(FROZEN.slice(0, -40));
  await expect(playground.alert).toContainText('This link was cut off.Its last 40 characters are missing.');
  const malformed = ['#sql=SELECT%201%2', '#sql=%E2%82', '#sql=', '#example=nonesuch', '#99', '#4&speed=1'];
  for (const [fragment, words] of [
    [FROZEN.replace('link=1', 'link=2'), 'is from a newer fanin'],
    [`${FROZEN.slice(0, -20)}AAAA${FROZEN.slice(-16)}`, 'is damaged'],
    ...malformed.map((fragment) => [fragment, 'is malformed']),
  ]) {
    await playground.button('Dismiss').click();
    await playground.open(fragment);
    await expect(playground.alert).toContainText(`This link ${words}.`);
    await expect(playground.headline).toContainText('Asking 4 machines');
  }
});

test('the page’s policy lets it load and run nothing from elsewhere', async ({ page, host }) => {
  await page.goto(`${host}/some/course/index.html`);
  const refused = await page.evaluate(async (elsewhere) => {
    const directives = [];
    addEventListener('securitypolicyviolation', (event) => directives.push(event.effectiveDirective));
    document.body.insertAdjacentHTML('beforeend', `<img src="${elsewhere}" onerror="document.title = 'ran'">`);
    await fetch(elsewhere, { mode: 'no-cors' }).catch(() => {});
    return new Promise((resolve) => setInterval(() => directives.length >= 3 && resolve(directives.sort()), 10));
  }, host.replace('127.0.0.1', 'localhost'));
  expect(refused).toEqual(['connect-src', 'img-src', 'script-src-attr']);
});

test('markup in a script stays text @main', async ({ page, playground }) => {
  const markup = '<img src=x class=injected>';
  const script = `-- @note ${markup}\n-- @published ${markup}\n-- @knob ${markup}: ${markup}\n\\set v 1
    CREATE TABLE "${markup}" AS SELECT '${markup}' AS "${markup}";
    SELECT * FROM "${markup}";`;
  await playground.openScript(script);
  await expect(playground.cells).toHaveText([markup]);
  await expect(page.locator('.note')).toHaveText(markup);
  await playground.tab('Plan');
  await playground.nodes.first().click();
  await playground.tab('Sweep');
  await playground.button('Start').click();
  await expect(page.locator('.chart svg')).toContainText('<img');
  await playground.run(`SELECT "${markup}";`);
  await expect(playground.alert).toContainText(markup);
  await expect(page.locator('.injected')).toHaveCount(0);
});

test('a link asks before it contacts another address, and names a shard that is not there', async ({ playground }) => {
  let connections = 0;
  const other = createServer((_, response) => response.writeHead(404).end()).on('connection', () => connections++);
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${other.address().port}`;
  try {
    // The address is computed, so that reading the script's text could not find it.
    const script = `SELECT format('CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (url %L)',
        'ht' || '${url.slice(2)}') \\gexec
      CREATE FOREIGN TABLE t (a int) SERVER far;
      SELECT * FROM t;`;
    await playground.open(`#sql=${encodeURIComponent(script)}&clock=measured`);
    await expect(playground.alert).toContainText(`This script wants to contact ${url}`);
    // Nor may a pinned run, or a sweep.
    const pinned = { script, clock: 'real', seed: 0, statement: null };
    await playground.open(pack({ script: 'SELECT 1;', clock: 'real', pinned }));
    const swept = `-- @sweep n\n-- @knob N: 1, 2\n\\set n 1\n${script}`;
    await playground.open(pack({ script: swept, clock: 'real', sweep: { x: 'n' }, view: { tab: 'sweep' } }));
    await expect(playground.alert).toContainText(`This script wants to contact ${url}`);
    expect(connections).toBe(0);
    await playground.button('Allow and run').click();
    await expect(playground.alert).toContainText(/ERROR: .*"far"/);
    expect(connections).toBeGreaterThan(0);
  } finally {
    other.close().closeAllConnections();
  }
});

test('under fanin serve, layout E runs on each transport @main', async ({ page }) => {
  const server = await startFaninServe('--site', DIST);
  try {
    const playground = new Playground(page, server.url);
    await playground.open();
    await playground.turn('Rows per shard', 500);
    for (const [transport, scheme] of [['fetch', 'http'], ['WebSocket', 'ws']]) {
      await playground.choose(transport);
      await expect(playground.badges).toContainText(`measured over ${transport}`);
      await expect(playground.badges).toContainText('same answer');
      expect(await playground.script()).toContain(`\\set url '${scheme}://`);
    }
    await playground.choose('Simulated');
    await expect(page.getByRole('radio', { name: 'In-page' })).toBeChecked();
  } finally {
    server.close();
  }
});
