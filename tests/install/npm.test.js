// The npm tarball, installed as a user installs it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { ROOT, launchChromium, serveStatic, startFaninServe } from '../support/browser.js';
import { packaged, project } from './project.js';

/** Joins two shards to a table that workers scan, and then uses each of the modules that are loaded on demand. */
async function useEverything({ Fanin, readPlans }, url = '', transport = 'message') {
  const db = await Fanin.open();
  db.addFile('keys.csv', 'k;name\n1;one\n2;two\n');
  const records = await db.run(`
    CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', rtt '1ms' ${url && `, url '${url}'`});
    CREATE SERVER s2 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', rtt '1ms');
    CREATE TABLE t (a int) PARTITION BY RANGE (a);
    CREATE FOREIGN TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (500) SERVER s1;
    CREATE FOREIGN TABLE p2 PARTITION OF t FOR VALUES FROM (500) TO (1001) SERVER s2;
    INSERT INTO t SELECT generate_series(1, 1000);
    CREATE TABLE big AS SELECT generate_series(1, 200000) a; ANALYZE big;
    CREATE TABLE keys (k int, name text) WITH (parallel_workers = 0); COPY keys FROM 'keys.csv' (FORMAT auto);
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
    SET parallel_leader_participation = off; SET fanin.gather_transport = ${transport};
    SELECT sum(a) FROM (SELECT a FROM t UNION ALL SELECT count(*) FROM big WHERE a % 2 = 0 UNION ALL SELECT k FROM keys) u`);
  const { rows, trace } = records.at(-1);
  const signal = AbortSignal.timeout(50);
  const cancelled = await db.run('SELECT count(*) FROM generate_series(1, 1000000000000)', { signal }).catch((error) => error);
  const region = await db.run("CREATE TABLE r (k int, n text, c text); COPY r FROM 'tpch:0.01/region' (FORMAT csv)");
  const { plans } = await readPlans('Seq Scan on t  (cost=0.00..1.00 rows=1 width=4)');
  const [tokyo] = await db.run("SELECT extract(hour FROM timestamptz '2024-07-01 12:00+00' AT TIME ZONE 'Asia/Tokyo')");
  const lanes = trace.lanes.map(({ kind }) => kind).join();
  return [rows[0][0], lanes, cancelled.detail ?? cancelled.sqlstate, region[1].row_count, plans[0].plan.root.node_type, tokyo.rows].join(' ');
}

const EXPECTED = '600503 coordinator,connection,connection,worker,worker 57014 5 Seq Scan 21';
const SHOW = `(${useEverything})(fanin).catch(String).then((text) => (document.body.innerHTML = '<output>', document.body.firstChild.append(text)));`;

const app = project({
  'package.json': '{ "private": true, "type": "module" }',
  'index.html': '<!doctype html><body><script type="module" src="/main.js"></script>',
  'main.js': `import * as fanin from 'fanin-wasm';\n${SHOW}`,
});
app.run('npm', 'install', '--no-audit', '--no-fund', packaged('.tgz'), 'vite@8');

async function shownAt(address) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(address);
    return await page.locator('output').textContent({ timeout: 90_000 });
  } finally {
    await browser.close();
  }
}

test('in Node, which then ends although the database was never closed', async (t) => {
  const server = await startFaninServe();
  t.after(server.close);
  for (const options of ['', `, '${server.url}', 'ring'`]) {
    const program = `import * as fanin from 'fanin-wasm'; console.log(await (${useEverything})(fanin${options}));`;
    assert.equal(app.run(process.execPath, '--input-type=module', '--eval', program).trim(), EXPECTED);
  }
});

test('in a fresh Vite project, built', async (t) => {
  app.run('npx', 'vite', 'build', '--logLevel', 'error');
  const host = await serveStatic({ '/': path.join(app.directory, 'dist') });
  t.after(host.close);
  assert.equal(await shownAt(`${host.url}/index.html`), EXPECTED);
});

test("in a fresh Vite project, under Vite's own server", async (t) => {
  const flags = ['node_modules/vite/bin/vite.js', '--host', '127.0.0.1', '--port', '0'];
  const env = { ...process.env, NO_COLOR: '1' };
  const vite = spawn(process.execPath, flags, { cwd: app.directory, env, stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => vite.kill());
  let address;
  for await (const line of createInterface(vite.stdout)) if ((address = line.match(/http:\S+/)?.[0])) break;
  assert.equal(await shownAt(address), EXPECTED);
});

test('from a plain module script on another origin', async (t) => {
  const headers = { 'access-control-allow-origin': '*' };
  const cdn = await serveStatic({ '/npm/': path.join(app.directory, 'node_modules') }, { headers });
  app.write('plain/page.html', `<body><script type="module">import * as fanin from '${cdn.url}/npm/fanin-wasm/index.js'; ${SHOW}</script>`);
  const host = await serveStatic({ '/': path.join(app.directory, 'plain') });
  t.after(() => [cdn, host].forEach((server) => server.close()));
  assert.equal(await shownAt(`${host.url}/page.html`), EXPECTED);
});

test('its types accept a right program, and refuse a wrong one', () => {
  app.write(
    'typed.ts',
    `import { Fanin, FaninError, type StatementRecord } from 'fanin-wasm';
    const db = await Fanin.open({ clock: 'virtual' });
    const records: StatementRecord[] = await db.run('SELECT 1', { maxRows: 1 });
    export const cell: string | null = records[0].rows[0][0];
    export const code = (error: FaninError): string | undefined => error.sqlstate;
    // @ts-expect-error There is no such clock.
    await db.reset({ clock: 'wall' });`,
  );
  const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
  assert.equal(app.run(process.execPath, tsc, '--noEmit', '--strict', '--module', 'nodenext', '--types', 'fanin-wasm', 'typed.ts'), '');
});
