// The build that ships: what a visitor downloads, and that each of its wasm modules works.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { DIST, ROOT } from '../support/browser.js';
import { DEEP_SCRIPTS, DEPTHS } from '../support/deep-scripts.js';
import { expect, test } from './playground.js';

// A phone, where the editor comes only on request.
test.use({ viewport: { width: 360, height: 740 } });

/** Gives the gzipped size of what has been downloaded, since it was last asked. */
function weighDownloads(context) {
  const files = new Set();
  context.on('response', (response) => response.ok() && files.add(response.url().split('/some/course/')[1]));
  return () => {
    const names = [...files];
    files.clear();
    const sizes = names.map((file) => gzipSync(readFileSync(path.join(DIST, file)), { level: 9 }).length);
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

test('the second module has the result tabs and Share', async ({ page, playground }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await playground.openScript('SELECT g FROM generate_series(1, 2) g;');
  await expect(playground.cells).toHaveText(['1', '2']);
  await playground.tab('Plan');
  await expect(playground.nodes.first()).toContainText('Function Scan');
  expect(await playground.script()).toContain('generate_series(1, 2)');
});

test('workloads are downloaded when one is first run, and a failed download loses nothing', async ({ host, page }) => {
  await page.context().route('**/split_on_demand.wasm', (route) => route.abort(), { times: 1 });
  await page.goto(host);
  const found = await page.evaluate(async () => {
    const { Fanin } = await import('/some/course/pkg/index.js');
    const db = await Fanin.open({ clock: 'virtual' });
    await db.run(`CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);
      SELECT create_servers(2), create_distributed_table('t', 'id'); UPDATE t SET n = 100; SELECT * FROM t FOR UPDATE`);
    const load = '\\script add\nUPDATE t SET n = n + 1 WHERE id = 1;\n\\endscript\n\\workload -f add -c 3 -t 4 --max-tries 100\nSELECT n FROM t';
    return [await db.run(load).catch((error) => error.message), (await db.run(load)).at(-1).rows];
  });
  expect(found).toEqual([expect.stringContaining('could not load the part of the engine that runs workloads'), [['112']]]);
});

test('COPY and an export say so if their download fails, and work when it succeeds', async ({ host, page }) => {
  await page.context().route('**/split_on_demand.wasm', (route) => route.abort(), { times: 2 });
  await page.goto(host);
  const found = await page.evaluate(async () => {
    const db = await (await import('/some/course/pkg/index.js')).Fanin.open({ clock: 'virtual' });
    const create = 'CREATE TABLE t (n int);';
    const records = await db.run(create);
    const copy = () => db.run('COPY t FROM stdin;\n7\n\\.\nTABLE t').then((all) => all.at(-1).rows, (error) => error.message);
    const exported = () => db.export(create, records).then(({ script }) => script, (error) => error.message);
    return [await copy(), await exported(), await copy(), await exported()];
  });
  const having = expect.stringContaining;
  expect(found).toEqual([having('the engine that runs COPY'), having('the engine that runs exports'), [['7']], having('CREATE TABLE t')]);
});

for (const clock of ['real', 'virtual']) {
  test(`a worker's program is downloaded at the first Gather on the ${clock} clock, and a failed download loses nothing`, async ({ host, page }) => {
    await page.context().route('**/split_on_demand.wasm', (route) => route.abort());
    await page.goto(host);
    await page.evaluate(async (clock) => {
      const { Fanin } = await import('/some/course/pkg/index.js');
      const db = await Fanin.open({ clock });
      await db.run(`CREATE TABLE t WITH (parallel_workers = 2) AS SELECT g FROM generate_series(1, 100000) g;
        ANALYZE t; SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET parallel_leader_participation = off`);
      window.count = () => db.run('SELECT count(*) FROM t').then(([record]) => record.rows, (error) => error.message);
    }, clock);
    expect(await page.evaluate(() => window.count())).toContain('could not load the part of the engine that runs parallel workers');
    await page.context().unroute('**/split_on_demand.wasm');
    expect(await page.evaluate(() => window.count())).toEqual([['100000']]);
  });
}

test('each module of the package works, and no depth of SQL overflows the optimised stack', async ({ host, page }) => {
  const plan = readFileSync(path.join(ROOT, 'crates/paste/tests/golden/async.txt'), 'utf8');
  const deep = Object.values(DEEP_SCRIPTS).flatMap((script) => DEPTHS.map(script));
  await page.goto(host);
  const found = await page.evaluate(async ([plan, deep]) => {
    const { Fanin, inspectFile, readPlans } = await import('/some/course/pkg/index.js');
    const db = await Fanin.open();
    const crashes = [];
    for (const sql of deep) await db.reset().then(() => db.run(sql)).catch((error) => error.sqlstate === 'XX000' && crashes.push(sql));
    const copy = "CREATE TABLE r (k int, n text, c text); COPY r FROM 'tpch:0.01/region' (FORMAT csv); SELECT sum(k) FROM r";
    const regions = (await db.run(copy)).at(-1).rows;
    const advised = await db.advise('CREATE TABLE t (a int)', { workload: [{ name: 'w', text: 'TABLE u' }] }).catch(({ message }) => message);
    return { crashes, regions, advised, rows: (await inspectFile('a;b\n1,5;x\n')).rows, plans: (await readPlans(plan)).plans.length };
  }, [plan, deep]);
  expect(found).toEqual({ crashes: [], regions: [['10']], advised: expect.stringContaining('relation "u" does not exist'), rows: [['1.5', 'x']], plans: 1 });
});
