// Each limit of docs/reference/limits.md that a script can reach, in the browser and in the command, under caps on time and memory.
/* global db, rows, failure */

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { FANIN } from '../support/browser.js';
import { DEEP_SCRIPTS, DEPTHS } from '../support/deep-scripts.js';
import { LONG_SCRIPTS } from '../support/long-scripts.js';
import { usePage } from './page.js';

const context = usePage();

/** The caps are there to stop a runaway, not to time anything. WebAssembly has its own, of 4 GB. */
const CAPPED = { timeout: 120_000 };

function inCommand(input, file = '-') {
  const capped = 'ulimit -t 100; ulimit -v 4000000 2>/dev/null; exec "$0" run --format csv "$1"';
  return spawnSync('sh', ['-c', capped, FANIN, file], { input, encoding: 'utf8' });
}

const times = (count, item) => Array.from({ length: count }, (_, at) => item(at));

const REFUSED = {
  tokens: [`SELECT 1 IN (${'1,'.repeat(1300000)}1)`, /more than 2500000 tokens/],
  'tables in a join': [`SELECT FROM ${times(101, (n) => `generate_series(1, 1) t${n}`)}`, /too complex/],
  'views that double': [
    `CREATE VIEW v0 AS SELECT 1 AS a; ${times(40, (n) => `CREATE VIEW v${n + 1} AS TABLE v${n} UNION ALL TABLE v${n};`).join('')}`,
    /too complex/,
  ],
  columns: [`CREATE TABLE t (${times(1601, (n) => `c${n} int`)})`, /at most 1600 columns/],
  'levels of partitions': [
    `CREATE TABLE p0 (a int) PARTITION BY LIST (a);
    ${times(40, (n) => `CREATE TABLE p${n + 1} PARTITION OF p${n} DEFAULT PARTITION BY LIST (a);`).join('')}`,
    /32/,
  ],
  workers: ['SET max_parallel_workers_per_gather = 1025', /0 \.\. 1024/],
  'variables that double': [`\\set a ${'x'.repeat(1000)}\n${'\\set a :a:a\n'.repeat(60)}`, /variables stand for is longer than 64 MB/],
  'variables that lead to nothing': [
    `\\set a ''\n${['ba', 'cb', 'dc'].map(([name, inner]) => `\\set ${name} '${`:${inner}`.repeat(2000)}'\n`).join('')}SELECT :d`,
    /variables stand for is longer than 64 MB/,
  ],
  'a value': ["SELECT repeat('x', 1000000000)", /requested length too large/],
  'rows of a result': ["SET fanin.memory_limit = '50MB'; SELECT generate_series(1, 1000000000)", /out of memory/],
};

/** The error's message, and the answer to the next query. */
const inBrowser = (script) =>
  context.page.evaluate(async (script) => [(await failure(db.run(script))).message, await rows('SELECT 1')], script);

test('what is past a limit is refused by name, and the next query works', CAPPED, async () => {
  for (const [name, [script, cause]] of Object.entries(REFUSED)) {
    await context.page.evaluate(() => db.reset());
    const [message, next] = await inBrowser(script);
    assert.match(message, cause, `${name}: ${message}`);
    assert.deepEqual(next, [['1']], name);
    // Printing CSV as it comes, the command would never hold the rows.
    const { status, stderr } = inCommand(`\\pset format aligned\n${script}`);
    assert.deepEqual([name, status, stderr.split('\n')[0]], [name, 1, `ERROR:  ${message}`]);
  }
});

test('no depth overflows the stack: a script runs, or is refused', CAPPED, async () => {
  for (const [name, script] of Object.entries(DEEP_SCRIPTS)) {
    for (const depth of DEPTHS) {
      const outcome = await context.page.evaluate(async (sql) => {
        await db.reset();
        return db.run(sql).then(() => 'ran', (error) => error.sqlstate);
      }, script(depth));
      // As in PostgreSQL, an array has at most six dimensions.
      if (name === 'arrays' && outcome === '54000') continue;
      assert.match(outcome, depth < 20000 ? /ran|54001|0A000|2201B|42601/ : /54001|2201B|42601/, `${name}, ${depth} deep: ${outcome}`);
    }
    for (const depth of [198, 20000]) assert.match(`${inCommand(script(depth)).status}`, /^[01]$/, `${name}, ${depth} deep`);
  }
});

test('a script, a statement, a record and a database that are too large are refused', CAPPED, async () => {
  const messages = await context.page.evaluate(async () => {
    const scripts = [
      ' '.repeat(257 << 20),
      `SELECT '${'x'.repeat(65 << 20)}'`,
      "SELECT repeat('x', 10000) FROM generate_series(1, 50000)",
      "SELECT format('CREATE TABLE t%s ()', g) FROM generate_series(0, 20000) g \\gexec",
    ];
    return (await Promise.all(scripts.map((script) => failure(db.run(script))))).map(({ message }) => message);
  });
  assert.deepEqual(messages, [
    'the script is longer than 256 MB',
    'the statement is longer than 64 MB',
    'the result is larger than 400 MB',
    'a database can have at most 20000 tables and partitions',
  ]);
  assert.match(inCommand('', '/dev/zero').stderr, /cannot read \/dev\/zero: it is longer than 256 MB/);
});

test('a Gather that asks for 1,000 web workers makes do with 96', CAPPED, async () => {
  const [plan, answer] = await context.page.evaluate(async () => {
    const records = await db.run(`CREATE TABLE t WITH (parallel_workers = 1000) AS SELECT generate_series(1, 1000) a;
      SET max_parallel_workers = 1000; SET max_parallel_workers_per_gather = 1000;
      SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SELECT sum(a) FROM t`);
    return [records.at(-1).plan, records.at(-1).rows];
  });
  assert.deepEqual([plan.root.children[0].actual.workers_launched, answer], [96, [['500500']]]);
});

const WITHIN = {
  'a statement of nearly the most tokens': [`SELECT count(*) FROM (VALUES ${'(1),'.repeat(240000)}(1)) v`, '240001'],
  '120 levels of operators': [DEEP_SCRIPTS.operators(120), '121'],
  '95 levels of calls': [DEEP_SCRIPTS.calls(95), '1'],
  '35 levels of subqueries': [DEEP_SCRIPTS.subqueries(35), '1'],
  '190 operators in a row, on a shard': [
    `CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE t (a int) SERVER s; INSERT INTO t VALUES (1);
    SELECT a FROM t WHERE a${' + a'.repeat(190)} = 191`,
    '1',
  ],
  'a join of 100 tables': [
    `CREATE TABLE t AS SELECT 1 AS a; SELECT count(*) FROM t ${times(99, (n) => `JOIN t t${n} USING (a)`).join(' ')}`,
    '1',
  ],
};
for (const [name, { size, script, answer }] of Object.entries(LONG_SCRIPTS)) WITHIN[`${size} ${name}`] = [script(size), answer(size)];

for (const [name, [script, answer]] of Object.entries(WITHIN)) {
  test(`within the limits: ${name}`, CAPPED, async () => {
    assert.deepEqual(await context.page.evaluate((script) => rows(script), script), [[answer]]);
    assert.equal(inCommand(script).stdout.trim().split('\n').at(-1), answer);
  });
}
