// The manual's examples run, and its links lead somewhere. The lessons' and embeds' examples are run by the page's tests.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { serveCluster, startCluster } from '../../tools/demo/cluster.js';
import { FANIN, PKG, ROOT } from '../support/browser.js';

const read = (file) => readFileSync(path.resolve(ROOT, file), 'utf8');
const MANUAL = readdirSync(path.join(ROOT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...MANUAL.map((name) => `docs/${name}`)];
const blocks = (page, language) => [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);

const [SCENARIO] = blocks('README.md', 'sql');
const PLAN = read('crates/paste/tests/golden/async.txt');
const SALES = 'day,total\n31/12/2024,1.50\n01/02/2024,2.25\n';

/** A directory with the files that the examples name. */
const directory = mkdtempSync(path.join(os.tmpdir(), 'fanin-manual-'));
after(() => rmSync(directory, { recursive: true }));
const WITH_KNOBS = `\\set rtt 10ms\nSET enable_async_append = on;\n${SCENARIO.replace("'10ms'", ":'rtt'")}`;
const FILES = { 'scenario.sql': SCENARIO, 'script.sql': WITH_KNOBS, 'plan.txt': PLAN, 'sales.csv': SALES, 'dump.sql.gz': gzipSync(SCENARIO) };
FILES['read.sql'] = 'SELECT b FROM t WHERE a = :client_id;';
for (const [name, contents] of Object.entries(FILES)) writeFileSync(path.join(directory, name), contents);
for (const folder of ['web/lessons', 'web/challenges']) cpSync(path.join(ROOT, folder), path.join(directory, folder), { recursive: true });

function assertRuns(example, program, flags, options) {
  const { status, stderr } = spawnSync(program, flags, { cwd: directory, encoding: 'utf8', maxBuffer: 1 << 28, ...options });
  assert.equal(status, 0, `${example}\n${stderr}`);
}

test('every SQL example runs, by itself or after the README’s scenario', () => {
  const examples = PAGES.filter((page) => page !== 'docs/using/real-servers.md').flatMap((page) => blocks(page, 'sql'));
  assert.ok(examples.length > 5);
  for (const sql of examples) {
    assertRuns(sql, FANIN, ['run', '--clock', 'virtual', '-'], { input: sql.includes('CREATE ') ? sql : SCENARIO + sql });
  }
});

test('the examples for real servers run on one', { skip: !process.env.FANIN_POSTGRES_BIN && 'there is no PostgreSQL' }, async (t) => {
  const cluster = await startCluster();
  const server = await serveCluster(FANIN, cluster, ['--port', '0', '--shard', `east=${cluster.url('shard1')}`]);
  t.after(() => [server, cluster].forEach(({ close }) => close()));
  const [direct, served] = blocks('docs/using/real-servers.md', 'sql');
  const env = { ...cluster.env, FANIN_SERVER: server.address };
  assertRuns(direct, FANIN, ['run', '-'], { env, input: direct.replace(/postgres:[^']*/, cluster.url('shard1')) });
  assertRuns(served, FANIN, ['run', '-'], { env, input: `${served} IMPORT FOREIGN SCHEMA public FROM SERVER s1 INTO public` });
});

test('every command line runs', () => {
  const lines = PAGES.flatMap((page) => blocks(page, 'sh')).flatMap((block) => block.split('\n'));
  // A server would not end, and the others build the project.
  const examples = lines.filter((line) => /\bfanin [a-z]/.test(line) && !/fanin serve|\bdev |git clone/.test(line));
  assert.ok(examples.length > 8);
  for (const line of examples) {
    const script = `set -o pipefail; fanin() { "$0" "$@"; }; psql() { grep -q CREATE; }; ${line.replace('target/release/', '')}`;
    assertRuns(line, 'bash', ['-c', script, FANIN], { input: '' });
  }
});

test('every JavaScript example runs', () => {
  const entry = pathToFileURL(path.join(PKG, 'index.js'));
  const given = `Object.assign(globalThis, { db: await (await import('${entry}')).Fanin.open(), text: ${JSON.stringify(PLAN)} });
    globalThis.file = new File([${JSON.stringify(SALES)}], 'sales.csv');
    globalThis.input = { files: [new File(['day,total\\n2024-12-31,1.50'], 'sales.csv')] };
    await globalThis.db.run('CREATE TABLE lineitem AS SELECT generate_series(1, 20000)');`;
  const examples = blocks('docs/reference/javascript.md', 'js');
  assert.ok(examples.length > 3);
  for (const code of examples) {
    const program = given + code.replace(/'(fanin-wasm|\.\/pkg\/index\.js)'/, `'${entry}'`);
    const printed = execFileSync(process.execPath, ['--input-type=module', '--eval', program], { cwd: ROOT, encoding: 'utf8' });
    const promised = code.match(/console\.log.* \/\/ (.*)/)?.[1];
    if (promised) assert.equal(printed.replace(/\s/g, ''), promised);
  }
});

test('every link leads to a file, and to a heading in it', () => {
  const anchors = (file) => [...read(file).matchAll(/^#+ (.*)/gm)].map(([, words]) => words.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'));
  const broken = [...PAGES, 'CONTRIBUTING.md', 'CHANGELOG.md'].flatMap((page) =>
    [...read(page).replace(/```.*?```/gs, '').matchAll(/\]\(([^):#]*)#?([^):]*)\)/g)].flatMap(([link, target, anchor]) => {
      const file = path.resolve(ROOT, path.dirname(page), target || path.basename(page));
      return existsSync(file) && (!anchor || anchors(file).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  assert.deepEqual(broken, []);
});
