// Links, and the addresses that a script may contact.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { startFaninServe } from '../support/browser.js';
import { expect, Playground, test } from './playground.js';

test('a copied link shows another visitor the same numbers', async ({ browser, playground }) => {
  await playground.open();
  await playground.turn('Shards', 3);
  const visitor = new Playground(await browser.newPage(), await playground.link());
  await visitor.open();
  await expect(visitor.headline).toHaveText(await playground.headline.textContent());
  await expect(visitor.knob('Shards')).toHaveValue('3');
  await visitor.page.close();
});

for (const fragment of ['#sql=SELECT%201%2', '#sql=%E2%82', '#sql=', '#example=nonesuch']) {
  test(`${fragment} is said to be malformed`, async ({ playground }) => {
    await playground.open(fragment);
    await expect(playground.alert).toContainText('This link is malformed.');
    await expect(playground.headline).toContainText('Async Append');
  });
}

test('markup in a script stays text', async ({ page, playground }) => {
  const markup = '<img src=x class=injected>';
  const script = `-- @note ${markup}\n-- @published ${markup}\n-- @knob ${markup}: ${markup}\n\\set v 1
    CREATE TABLE "${markup}" AS SELECT '${markup}' AS "${markup}";
    SELECT * FROM "${markup}";`;
  await playground.openScript(script);
  await expect(playground.cells).toHaveText([markup]);
  await expect(page.locator('.note')).toHaveText(markup);
  await playground.tab('Plan');
  await playground.nodes.first().click();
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
    expect(connections).toBe(0);
    await playground.button('Allow and run').click();
    await expect(playground.alert).toContainText(/ERROR: .*"far"/);
    expect(connections).toBeGreaterThan(0);
  } finally {
    other.close().closeAllConnections();
  }
});

test('a static host says why WebSocket is off', async ({ page, playground }) => {
  await playground.open();
  await expect(page.getByRole('radio', { name: 'WebSocket' })).toBeDisabled();
  await expect(page.locator('.transport')).toContainText('fanin serve');
});

test('under fanin serve, layout E runs on each transport', async ({ page }) => {
  const server = await startFaninServe('--site', 'dist');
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
