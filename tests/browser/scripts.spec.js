// A user's own SQL: results, errors, long runs and drafts.

import { readFile } from 'node:fs/promises';
import { expect, test } from './playground.js';

const ENDLESS = 'SELECT count(*) FROM generate_series(1, 100000000000) g WHERE g % 7 = 9;';

test('the last query is shown, and the others can be picked', async ({ page, playground }) => {
  await playground.openScript("SELECT 1 AS one;\nSELECT NULL::int AS nothing, 'x' AS letter;\nCREATE TABLE t (a int);");
  await expect(playground.cells).toHaveText(['NULL', 'x']);
  await playground.pick('Statement', { label: 'Line 1: SELECT 1 AS one' });
  await expect(playground.cells).toHaveText(['1']);
  await playground.tab('EXPLAIN');
  await expect(page.getByRole('region', { name: 'EXPLAIN' })).toContainText(/Result {2}\(cost=.*Execution Time/s);
});

test('a long result says that it was cut', async ({ page, playground }) => {
  await playground.openScript('SELECT g FROM generate_series(1, 500000) g;');
  await playground.button('Next').click();
  await expect(playground.cells.first()).toHaveText('101');
  await expect(page.locator('.footer')).toContainText('Rows 101 to 200 of 500,000. Only the first 1,000 are kept.');
});

test('notices are listed', async ({ page, playground }) => {
  await playground.openScript('SELECT 1;\nDROP TABLE IF EXISTS gone;');
  await playground.tab('Notices');
  await expect(page.locator('.notices')).toContainText(/Line 2.*"gone" does not exist/);
});

test('an error is marked in place, and keeps the text and the last good run @main', async ({ page, playground }) => {
  await playground.open();
  const [headline, script] = [await playground.headline.textContent(), "SELECT 1;\nSELECT '😀😀', nonesuch;"];
  await playground.run(script);
  await expect(playground.alert).toContainText('column "nonesuch" does not exist');
  await expect(playground.alert).toContainText('SQLSTATE 42703, at line 2, column 14');
  await expect(playground.alert.locator('mark')).toHaveText('nonesuch');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('nonesuch');
  await expect(playground.headline).toHaveText(headline);
  await expect(playground.badges).toContainText('The script has changed since this run.');
  expect(await playground.script()).toBe(script);

  await playground.run('SELECT 42;');
  await expect(playground.cells).toHaveText(['42']);
  await expect(playground.alert).toBeEmpty();
  await expect(page.locator('.cm-lintRange-error')).toHaveCount(0);
});

test('an empty script is no error', async ({ playground }) => {
  await playground.open();
  await playground.run('-- nothing');
  await expect(playground.headline).toHaveText('The script ran no statement.');
});

for (const clock of ['Simulated', 'Measured']) {
  test(`Cancel stops a long ${clock.toLowerCase()} run, and the next one works @main`, async ({ page, playground }) => {
    await playground.openScript('SELECT 1;');
    await playground.choose(clock);
    await playground.type(ENDLESS);
    await playground.button('Run').click();
    await expect(page.getByRole('region', { name: 'Progress' })).toContainText('Line 1: SELECT count');
    await playground.button('Cancel').click();
    await expect(playground.alert).toContainText('cancelled');
    await expect(playground.cells).toHaveText(['1']);
    await playground.run('SELECT 2;');
    await expect(playground.cells).toHaveText(['2']);
  });
}

test('a new run replaces one that would never end', async ({ page, playground }) => {
  await playground.open();
  await playground.type(ENDLESS);
  await playground.button('Run').click();
  await expect(page.getByRole('region', { name: 'Progress' })).toContainText('Line 1');
  await playground.run('SELECT 3;');
  await expect(playground.cells).toHaveText(['3']);
  await expect(playground.alert).toBeEmpty();
});

test('a query that is too large leaves an engine that runs the next', async ({ playground }) => {
  await playground.openScript("SET fanin.memory_limit = '4MB';\nCREATE TABLE t AS SELECT g FROM generate_series(1, 9000000) g;");
  await expect(playground.alert).toContainText('SQLSTATE 53200');
  await playground.run('SELECT 4;');
  await expect(playground.cells).toHaveText(['4']);
});

test('a draft survives a reload, another example and a link @main', async ({ page, playground }) => {
  await playground.open('#example=scratch');
  await playground.type("SELECT 'mine';");
  await page.reload();
  await playground.settled();
  await expect(playground.cells).toHaveText(['mine']);
  await playground.openScript("SELECT 'theirs';");
  await playground.run("SELECT 'theirs, edited';");
  await page.reload();
  await expect(playground.cells).toHaveText(['theirs, edited']);
  await playground.pick('Example', 'scratch');
  await expect(playground.cells).toHaveText(['mine']);
});

test('the first picture exports for psql, and says what is left out', async ({ page, playground }) => {
  await playground.open();
  const [download] = await Promise.all([page.waitForEvent('download'), playground.button('Run this on PostgreSQL').click()]);
  expect(await readFile(await download.path(), 'utf8')).toContain('CREATE EXTENSION');
  await expect(playground.alert).toContainText('rtt');
});

test('kept data is never stale', async ({ playground }) => {
  const setup = "CREATE TABLE t AS SELECT 1 AS a;\nSET work_mem = '8MB';\n-- @keep\n";
  const query = "SELECT count(*), current_setting('work_mem') FROM t;";
  await playground.openScript(`${setup}SET work_mem = '1MB';\n${query}`);
  await playground.run(setup + query);
  await expect(playground.cells).toHaveText(['1', '8MB']);
  for (let again = 0; again < 2; again++) {
    await playground.run(`${setup}INSERT INTO t VALUES (2);\n${query}`);
    await expect(playground.cells).toHaveText(['2', '8MB']);
  }
  await playground.run(`${setup}SELECT b FROM t;`);
  await expect(playground.alert).toContainText('line 4, column 8');
});

test('TPC-H is generated once, and keeps its scale from query to query', async ({ page, playground }) => {
  let generators = 0;
  page.context().on('request', (request) => (generators += /tpch.*\.wasm/.test(request.url())));
  await playground.open('#example=tpch-q6');
  await playground.tab('Rows');
  await expect(playground.cells).toHaveText(['1193053.2253']);
  await playground.turn('Scale factor', 0.001);
  const loads = generators;
  expect(loads).toBeGreaterThan(0);
  await playground.pick('Example', 'tpch-q1');
  await expect(playground.headline).toContainText('4 rows');
  await expect(playground.knob('Scale factor')).toHaveValue('0.001');
  expect(generators).toBe(loads);
});

test('TPC-H gives the same answer over shards @main', async ({ playground }) => {
  await playground.open('#example=tpch-sharded-q6');
  await expect(playground.runs.locator('.names')).toHaveText('coordinators1s2s3s4');
  await playground.tab('Rows');
  await expect(playground.cells).toHaveText(['1193053.2253']);
});

test('the deepest join that the engine takes is shown', async ({ playground }) => {
  const joins = Array.from({ length: 99 }, (_, at) => `LEFT JOIN t t${at + 1} ON t${at + 1}.a = t${at}.a`).join(' ');
  await playground.openScript(`CREATE TABLE t AS SELECT 7 AS a; SELECT t99.a FROM t t0 ${joins};`);
  await playground.tab('Rows');
  await expect(playground.cells).toHaveText(['7']);
});
