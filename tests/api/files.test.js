// Files in and results out, through the JavaScript API.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { toCsv } from '../../pkg/files.js';
import { usePage } from './page.js';

const context = usePage();
const inPage = (action, argument) => context.page.evaluate(action, argument);

test('the importer is fetched only for a file, and a bad row loads nothing', async () => {
  const fetched = [];
  context.page.context().on('request', (request) => request.url().includes('fanin_import') && fetched.push(request));
  await inPage(() => db.run('CREATE TABLE t (n int, zip text)'));
  assert.equal(fetched.length, 0);
  const [error, before, after] = await inPage(async () => {
    const lines = Array.from({ length: 70_000 }, (_, n) => `007;${n}\n`).join('');
    db.addFile('bad.csv', `Zip;N\n${lines}008;many\n`);
    db.addFile('good.csv', `Zip;N\n${lines}`);
    const error = await failure(db.run("COPY t FROM 'bad.csv' (FORMAT auto)"));
    const before = await rows('SELECT count(*) FROM t');
    return [error, before, await rows("COPY t FROM 'good.csv' (FORMAT auto); SELECT sum(n), max(zip) FROM t")];
  });
  assert.deepEqual([error.sqlstate, error.message], ['22P02', 'bad.csv: line 70002, column n: "many" is not a valid integer']);
  assert.deepEqual([before, after], [[['0']], [['2449965000', '007']]]);
  assert.ok(fetched.length > 0);
});

test('Parquet loads on the virtual clock, and a damaged file leaves the database working', async () => {
  const file = [...readFileSync(new URL('../../crates/import/tests/files/zstd.parquet', import.meta.url))];
  const [error, answer] = await inPage(async (file) => {
    await db.reset({ clock: 'virtual' });
    db.addFile('good', Uint8Array.from(file));
    db.addFile('bad', Uint8Array.from(file).fill(7, 4, 200));
    const error = await failure(db.run("COPY t FROM 'bad' (FORMAT parquet)"));
    return [error, await rows("COPY t FROM 'good' (FORMAT parquet); SELECT sum(n), count(word) FROM t")];
  }, file);
  assert.match(error.message, /damaged/);
  assert.deepEqual(answer, [['4005', '77']]);
});

test('inspectFile offers choices, and can be cancelled', async () => {
  const [question, report, cancelled] = await inPage(async () => {
    const { inspectFile } = await import('/some/path/index.js');
    const [file, stop] = ['id;total\n1;1.250\n', new AbortController()];
    const cancelled = failure(inspectFile(file, { signal: stop.signal }));
    stop.abort();
    return [await failure(inspectFile(file)), await inspectFile(file, { options: { decimal: ',' } }), await cancelled];
  });
  assert.deepEqual(question.choices.map(({ option, value }) => option + value), ['decimal.', 'decimal,']);
  assert.deepEqual([report.rows, cancelled.sqlstate], [[['1', '1250']], '57014']);
});

test('toCsv keeps text from becoming a formula, and numbers as they are', () => {
  const columns = [{ name: '=name', type: 'text' }, { name: 'n', type: 'numeric(9,2)' }];
  const texts = ['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', '\n=1', '＝1', 'a-b, "c"', '', null];
  const written = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", '"\'\t=1"', '"\'\n=1"', "'＝1", '"a-b, ""c"""', '""', ''];
  const csv = toCsv({ columns, rows: texts.map((text) => [text, '-5.00']) });
  assert.deepEqual(csv.split('\r\n'), ["'=name,n", ...written.map((text) => `${text},-5.00`), '']);
});

test('toCsv leaves the inside of a text as it is, unless a part could start a program or use the network', () => {
  const written = (text) => toCsv({ columns: [{ name: 't', type: 'text' }], rows: [[text]] }, { header: false });
  for (const text of ['todo:\n- milk', 'a; -b', 'a;=1', 'x\t+49 30', 'cc:\r\n@ann', 'sums\n=SUM(A1)', 'a\n- this | that!']) {
    assert.equal(written(text), `"${text}"\r\n`);
  }
  assert.equal(written("a;=cmd|' /C calc'!A0"), `"a;'=cmd|' /C calc'!A0"\r\n`);
  assert.equal(written('a\n- hyperlink(A1)'), `"a\n'- hyperlink(A1)"\r\n`);
  assert.equal(written('a;=WEBDIENST(A1)'), `"a;'=WEBDIENST(A1)"\r\n`);
});
