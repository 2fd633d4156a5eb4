// Included files, checkpoints and the list of tables, through the JavaScript API.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usePage } from './page.js';

const context = usePage();
const inPage = (action, argument) => context.page.evaluate(action, argument);

const SHOP = `CREATE SCHEMA "Old"; CREATE TABLE "Old"."order" (id serial, "Sum" numeric(6,2));
  INSERT INTO "Old"."order" ("Sum") VALUES (1), (2);
  CREATE VIEW v AS SELECT 1 AS one;
  CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt '10ms');
  CREATE TABLE t (a int) PARTITION BY RANGE (a);
  CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10) PARTITION BY LIST (a);
  CREATE TABLE lowest PARTITION OF low DEFAULT;
  CREATE FOREIGN TABLE high PARTITION OF t DEFAULT SERVER s;
  INSERT INTO t SELECT generate_series(0, 299);
  SELECT 1;`;

test('an included file gives its records, or one for them all, and only an added file can be included', async () => {
  const [all, folded, missing] = await inPage(async (script) => {
    db.addFile('shop.gz', await new Response(new Blob([script]).stream().pipeThrough(new CompressionStream('gzip'))).blob());
    const all = await db.run('\n\\i shop.gz');
    await db.reset();
    const folded = await db.run('\n\\i shop.gz', { foldIncludes: true });
    db.removeFile('shop.gz');
    return [all, folded, await failure(db.run('\\i shop.gz'))];
  }, SHOP);
  assert.deepEqual([all.length, all.at(-1).rows, all.at(-1).line], [11, [['1']], 2]);
  assert.deepEqual(folded.map(({ command, file, line, row_count }) => [command, file, line, row_count]), [['\\i', 'shop.gz', 2, 302]]);
  assert.equal(missing.sqlstate, '58P01');
});

test('tables() lists tables and views, with their rows and where those live', async () => {
  const tables = await inPage((script) => db.run(script).then(() => db.tables()), SHOP);
  assert.deepEqual(
    tables.map(({ sql, kind, row_count, server, depth }) => [sql, kind, row_count, server, depth]),
    [
      ['"Old"."order"', 'table', 2, null, 0],
      ['t', 'partitioned table', 300, null, 0],
      ['low', 'partitioned table', 10, null, 1],
      ['lowest', 'table', 10, null, 2],
      ['high', 'foreign table', 290, 's', 1],
      ['v', 'view', null, null, 0],
    ],
  );
  assert.deepEqual(tables[0].columns[1], { name: 'Sum', sql: '"Sum"', type: 'numeric(6,2)' });
});

test('after restore(), a script gives what it would have given at the checkpoint', async () => {
  const rest = `INSERT INTO "Old"."order" DEFAULT VALUES RETURNING id, random(), :n, current_setting('work_mem');
    SELECT a FROM t; DELETE FROM t; DROP VIEW v; SET work_mem = '1MB';\n\\set n 0`;
  const [straight, restored, refusals] = await inPage(async ([script, rest]) => {
    const start = () => db.reset({ clock: 'virtual' }).then(() => db.run(`${script} SET work_mem = '9MB';\n\\set n 7`));
    const run = async () => (await db.run(rest)).map(({ rows, row_count, elapsed_ms }) => [rows, row_count, elapsed_ms]);
    await start();
    const [straight, restored] = [await run(), []];
    await start();
    await db.checkpoint();
    while (restored.length < 2 && (await db.restore())) restored.push(await run());
    await db.reset();
    return [straight, restored, [await db.restore(), await rows('BEGIN').then(() => db.checkpoint())]];
  }, [SHOP, rest]);
  assert.deepEqual(restored, [straight, straight]);
  assert.deepEqual(refusals, [false, false]);
});
