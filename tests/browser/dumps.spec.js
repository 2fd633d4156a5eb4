// Dumps: dropped, loaded once, listed, completed in the editor, kept over a reload, and removed.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from './playground.js';

const HEADER = '--\n-- PostgreSQL database dump\n--\n\n';
const DUMP = `${HEADER}CREATE TABLE public."Order <b>" (id serial, "Total" numeric(6,2), "user" text);
CREATE TABLE public.customer (id integer, surname text);
DROP TABLE IF EXISTS absent;
COPY public.customer (id, surname) FROM stdin;\n1\tSecretson\n2\tOther\n\\.\n`;

async function choose(playground, name, contents) {
  const dialog = playground.page.getByRole('dialog');
  if (!(await dialog.isVisible())) await playground.button('Load data').click();
  await dialog.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(contents) });
}

const tables = (page) => page.getByRole('region', { name: 'Tables' });
const listed = (page) => tables(page).locator('summary');

test('a dump is loaded once, stays out of links, and outlasts a reload until it is removed @main', async ({ playground, page }) => {
  await playground.open();
  await expect(playground.button('Tables')).toBeHidden();
  await choose(playground, 'my shop.sql.gz', gzipSync(DUMP));
  await expect(listed(page)).toHaveText(['public.Order <b> 0 rows · here', 'public.customer 2 rows · here']);
  await expect(playground.headline).toHaveText('my shop.sql.gz is loaded, with 2 rows.');
  await expect(playground.badges).toContainText('simulated for PostgreSQL');
  await expect(tables(page).locator('.remark')).toContainText('my shop.sql.gz: ');
  await listed(page).first().click();
  await expect(tables(page).getByRole('definition')).toHaveText(['integer', 'numeric(6,2)', 'text']);
  expect((await new AxeBuilder({ page }).include('.results').analyze()).violations).toEqual([]);
  const script = await playground.script();
  expect(script).toMatch(/^\\i 'my shop.sql.gz'\n/);
  expect(script).not.toContain('Secretson');

  // Each reading of a file starts a worker.
  let readings = 0;
  page.on('worker', (worker) => (readings += worker.url().includes('import-worker')));
  for (const n of [1, 2]) {
    await playground.run(`${script}\\set n ${n}\nDELETE FROM customer WHERE id = :n;
      INSERT INTO "Order <b>" DEFAULT VALUES; SELECT o.id, surname FROM "Order <b>" o, customer;`);
    await expect(playground.cells).toHaveText(['1', n === 1 ? 'Other' : 'Secretson']);
  }
  expect(readings).toBe(0);

  await page.reload();
  await expect(playground.cells).toHaveText(['1', 'Secretson']);
  await playground.button('Load data').click();
  await playground.button('Remove').click();
  await expect(page.getByRole('region', { name: 'Stored dumps' })).toBeHidden();
  await page.keyboard.press('Escape');
  await playground.button('Run').click();
  await expect(page.getByRole('dialog')).toContainText('This script reads my shop.sql.gz');
  await page.reload();
  await expect(page.getByRole('dialog')).toContainText('This script reads my shop.sql.gz');
  await choose(playground, 'renamed.txt', DUMP.replace('Secretson', 'Newer'));
  await expect(playground.cells).toHaveText(['1', 'Newer']);
});

test('a dump that version 1 stored still loads', async ({ playground, page }) => {
  await playground.open();
  await page.evaluate(
    ({ database, version, store, blobs }) =>
      new Promise((resolve) => {
        const opening = indexedDB.open(database, version);
        opening.onupgradeneeded = () => {
          const files = opening.result.createObjectStore(store);
          for (const [name, text] of Object.entries(blobs)) files.put(new Blob([text]), name);
        };
        opening.onsuccess = () => resolve(opening.result.close());
      }),
    JSON.parse(readFileSync(new URL('fixtures/dumps-version-1.json', import.meta.url), 'utf8')),
  );
  await playground.button('Load data').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Open' }).click();
  await expect(listed(page)).toHaveText(['public.kept 2 rows · here']);
});

test('an archive, a faulty dump, a cancel and a full storage are each explained', async ({ playground, page }) => {
  await playground.open();
  await choose(playground, 'shop.dump', 'PGDMP\x01\x10\0');
  await expect(page.getByRole('dialog')).toContainText('pg_restore -f - shop.dump');
  await choose(playground, 'faulty.sql', `${HEADER}SELECT nothing;`);
  // Until it closes, the dialog has an alert of its own.
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(playground.alert).toContainText('In faulty.sql, line 5, column 8.');

  await choose(playground, 'slow.sql', `${HEADER}SELECT count(*) FROM generate_series(1, 1000000000000);`);
  const progress = page.getByRole('region', { name: 'Progress' });
  await expect(progress).toContainText('slow.sql, line 5: SELECT count(*)');
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await expect(playground.alert).toContainText('The run was cancelled.');

  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('', 'QuotaExceededError');
    };
  });
  await choose(playground, 'shop.sql', DUMP);
  await expect(playground.alert).toContainText('The browser’s storage is full.');
  await expect(listed(page)).toHaveCount(2);
});

test('thousands of tables are searched, and partitions fold under their parent', async ({ playground, page }) => {
  await playground.openScript(`SELECT format('CREATE TABLE t%s (c%s int)', g, g) FROM generate_series(1, 3000) g \\gexec
    CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
    CREATE TABLE a (n int) PARTITION BY LIST (n);
    CREATE TABLE a1 PARTITION OF a FOR VALUES IN (1);
    CREATE FOREIGN TABLE a2 PARTITION OF a DEFAULT SERVER far;
    INSERT INTO a VALUES (1), (2), (3);`);
  await playground.tab('Tables');
  await expect(listed(page)).toHaveCount(100);
  await expect(listed(page).first()).toHaveText('public.a 3 rows · 2 partitions here and on far');
  await listed(page).first().click();
  await expect(listed(page).nth(2)).toHaveText('public.a2 2 rows · on far');
  await page.getByRole('searchbox').fill('C2999');
  await expect(listed(page)).toHaveText(['public.t2999 0 rows · here']);
});

test('the editor completes tables and columns, and quotes those that need it', async ({ playground, page }) => {
  await playground.openScript('CREATE SCHEMA other; CREATE TABLE other.things (a int); CREATE TABLE "Orders" ("user" text, total int);');
  for (const [typed, completed] of [
    ['TABLE ord', 'TABLE "Orders"'],
    ['TABLE thi', 'TABLE other.things'],
    ['TABLE other.', 'TABLE other.things'],
    ['DELETE FROM "Orders" WHERE us', 'DELETE FROM "Orders" WHERE "user"'],
    ['SELECT 1 FROM "Orders" o WHERE o.to', 'SELECT 1 FROM "Orders" o WHERE o.total'],
  ]) {
    await playground.type(typed.slice(0, -1));
    await page.keyboard.type(typed.at(-1));
    await page.getByRole('listbox').getByRole('option').first().click();
    await expect(playground.editor).toHaveText(completed);
  }
});
