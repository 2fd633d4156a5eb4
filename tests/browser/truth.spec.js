// The page says only what the open script's run shows.

import { execFileSync } from 'node:child_process';
import { FANIN } from '../support/browser.js';
import { expect, test } from './playground.js';
import { unpack } from './snapshots.js';

const SEVERAL = `-- @knob Tables: 1, 3
\\set tables 1
-- @knob Rows: 1000, 2000
\\set n 1000
SELECT format('CREATE TABLE t%s (a int)', g) FROM generate_series(1, :tables) g \\gexec
SELECT count(*) AS picked FROM generate_series(1, :n);
SELECT 'last';
`;

const KEPT = `CREATE TABLE t AS SELECT g AS a FROM generate_series(1, 100000) g; ANALYZE t;
SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
-- @keep
-- @knob Workers: 2, 4
SET max_parallel_workers_per_gather = 2;
SELECT sum(a) FROM t;
`;

test('under @keep, each simulated run is the command’s, whatever ran before it', async ({ playground }) => {
  await playground.openScript(KEPT);
  await expect(playground.runs).toContainText('worker');
  for (const step of [() => playground.turn('Workers', 4), () => playground.run(KEPT)]) {
    await step();
    const { script, numbers } = unpack(await playground.link());
    const printed = execFileSync(FANIN, ['run', '--clock', 'virtual', '--format', 'json', '-'], { input: script, encoding: 'utf8' });
    expect(numbers[0].total_ns).toBe(Math.round(JSON.parse(printed.trim().split('\n').at(-1)).elapsed_ms * 1e6));
  }
});

test('a statement that is picked stays so, in a comparison and in a sweep', async ({ page, playground }) => {
  await playground.openScript(SEVERAL);
  await playground.pick('Statement', { index: 1 });
  await playground.turn('Tables', 3);
  await expect(playground.cells).toHaveText(['1000']);
  await playground.press('Pin as before');
  await playground.turn('Tables', 1);
  await playground.run(SEVERAL.replace('n 1000', 'n 2000').replace('SELECT count', 'SELECT 0;\n$&'));
  await expect(playground.cells).toHaveText(['2000']);
  await playground.choose('Before');
  await expect(playground.cells).toHaveText(['1000']);
  await playground.pick('Statement', { index: 3 });
  await expect(playground.cells).toHaveText(['last']);
  await playground.pick('Statement', { index: 1 });
  await expect(playground.badges).toContainText('The pinned run has no such statement');

  await playground.press('Unpin');
  await playground.pick('Statement', { index: 2 });
  await playground.tab('Sweep');
  await playground.pick('Across', 'Rows');
  await expect(page.locator('.chart')).toContainText('2 of 2 runs of the query on line 7');
  await expect(page.locator('.chart .shown')).toHaveAttribute('data-value', await playground.runs.locator('.total').textContent());
});

test('nothing of the last example stays while the next is slow, or fails', async ({ page, playground }) => {
  for (const script of ['SELECT count(*) FROM generate_series(1, 100000000000);', 'SELECT nonesuch;']) {
    await playground.open('#2');
    await expect(playground.runs).toHaveCount(1);
    await page.goto(`${playground.address}#sql=${encodeURIComponent(`-- @question Mine?\n${script}`)}`);
    await expect(playground.headline).toHaveText(/Running the script|has not run/);
    for (const part of [playground.runs, playground.choices, playground.nodes]) await expect(part).toHaveCount(0);
  }
  await playground.open('#2');
  await playground.run('-- @title Mine\n-- @question Mine?\nSELECT nonesuch;');
  await expect(playground.headline).toHaveText('The script has not run.');
  await expect(playground.choices).toHaveCount(0);
});

test('a link to TPC-H leaves out no files', async ({ page, playground }) => {
  await playground.open('#example=tpch-q6');
  await playground.button('Share').click();
  await expect(page.locator('.cautions')).toHaveText(/^This address works only on this computer[^.]*\.[^.]*\.$/);
});
