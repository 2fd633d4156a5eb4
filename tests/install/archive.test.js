// The release archive, unpacked where there is no checkout.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launchChromium, startServing } from '../support/browser.js';
import { packaged, project } from './project.js';

const home = project();
home.run('tar', '-xzf', packaged('.tar.gz'), '--strip-components=1');
const fanin = path.join(home.directory, 'fanin');

test("its command runs the README's scenario", () => {
  home.write('scenario.sql', readFileSync(path.join(home.directory, 'README.md'), 'utf8').match(/```sql\n(.*?)```/s)[1]);
  assert.match(home.run(fanin, 'run', '--timeline', 'scenario.sql'), /Async Foreign Scan on t_2.*Timeline \(measured\)/s);
});

test('its command serves the playground from within itself', async (t) => {
  const [server, browser] = await Promise.all([startServing(fanin, [], home.directory), launchChromium()]);
  t.after(() => Promise.all([server.close(), browser.close()]));
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.locator('figure.run').first().waitFor();
  await page.goto(`${server.url}/#sql=SELECT%206*7`);
  assert.equal(await page.getByRole('cell').textContent(), '42');
  assert.equal((await fetch(`${server.url}/missing.js`)).status, 404);
});

test('its completions work in bash', () => {
  const complete = 'source completions/fanin.bash; COMP_WORDS=(fanin run --cl); COMP_CWORD=2; _fanin fanin --cl run; echo $COMPREPLY';
  assert.equal(home.run('bash', '-c', complete), '--clock\n');
});
