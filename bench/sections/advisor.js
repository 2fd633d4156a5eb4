// The advisor: how soon it answers, how near it comes to the best layout, and whether real postgres_fdw agrees.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { startCluster } from '../../tools/demo/cluster.js';
import { startProxies } from '../proxy.js';
import { table, target } from '../report.js';
import { applicationOf70Tables, everyLayout, smallSchema } from '../schemas.js';
import { fanin } from './clock.js';
import { program, roundTrip } from './pgbench.js';

/** @typedef {import('../../pkg/advisor.js').Advice} Advice */

/**
 * Writes pgbench scripts to files, and gives `use` the flags that name them.
 * @template T
 * @param {import('../schemas.js').Script[]} scripts
 * @param {(flags: string[]) => T} use
 */
async function withFiles(scripts, use) {
  const directory = mkdtempSync(path.join(tmpdir(), 'fanin-advisor-'));
  try {
    for (const { name, text } of scripts) writeFileSync(path.join(directory, name), text);
    return await use(scripts.flatMap(({ name, weight }) => ['-f', `${path.join(directory, name)}@${weight}`]));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** @type {(database: string, flags: string[]) => Advice} */
const advise = (database, flags) => JSON.parse(fanin(['advise', '-', ...flags, '--format', 'json'], database));

/** @param {import('../rig.js').Rig} rig */
export async function adviceSpeed(rig) {
  const page = await rig.newPage();
  const [first, all] = await page.evaluate(async ({ database, workload }) => {
    const start = performance.now();
    const { Fanin } = await import(new URL('/pkg/index.js', location.href).href);
    /** @type {number | undefined} */
    let first;
    await (await Fanin.open()).advise(database, { workload, onAdvice: () => (first ??= performance.now()) });
    return [first ?? NaN, performance.now()].map((end) => (end - start) / 1000);
  }, applicationOf70Tables());
  target('70 tables and 50 statements: a first answer in 10 s', `${first.toFixed(1)} s`, first <= 10);
  target('All in 2 minutes', `${all.toFixed(0)} s`, all <= 120);
}

export async function againstEveryLayout() {
  const results = [];
  for (let seed = 1; seed <= 10; seed++) {
    const { database, tables, scripts } = smallSchema(seed);
    const result = await withFiles(scripts, (files) => {
      const run = (/** @type {string} */ script) => JSON.parse(fanin(['workload', '-', ...files, '-c', '64', '-t', '40', '--connected', '--format', 'json'], script)).tps;
      const [first] = advise(database, files).layouts;
      const all = everyLayout(tables).map((layout) => run(`${database}\n${layout}`));
      return { name: first.name, layouts: all.length, first: run(first.script), best: Math.max(...all) };
    });
    results.push(result);
  }
  table(['Schema', 'Layouts', 'The advisor’s first', 'Its tps', 'The best tps'], results.map((it, at) => [`${at + 1}`, `${it.layouts}`, it.name, it.first, it.best]));
  const near = results.filter(({ first, best }) => first >= 0.9 * best).length;
  target('The first within 10% of the best, in 9 of 10', `${near} of 10`, near >= 9);
}

const RTT = 10;
const SHOP = `CREATE TABLE orders (id int, customer_id int, product_id int, total int);
  INSERT INTO orders SELECT g, 1 + g % 500, 1 + g % 199, g % 50 FROM generate_series(1, 5000) g;
  CREATE INDEX ON orders (id); CREATE INDEX ON orders (customer_id); CREATE INDEX ON orders (product_id);`;
const SHOPPING = [['customer_id', 500, 6], ['id', 5000, 3], ['product_id', 199, 1]].map(([column, most, weight]) => ({
  name: `by_${column}`,
  weight: Number(weight),
  text: `\\set key random(1, ${most})\nSELECT * FROM orders WHERE ${column} = :key;`,
}));

/** Every server is one PostgreSQL behind a proxy, so the schema is one whose layouts differ in round trips, and not in cores. */
export async function adviceOnPostgres() {
  if (!process.env.FANIN_POSTGRES_BIN) return console.log('Skipped: this needs PostgreSQL.');
  const cluster = await startCluster();
  const proxies = await startProxies(cluster.admin.port, [RTT]);
  try {
    const [port, { password }] = [proxies.portFor(RTT), cluster.admin];
    const rtt = roundTrip(cluster, port);
    const rows = await withFiles(SHOPPING, (files) =>
      advise(SHOP, [...files, '--protocol', 'postgres', '--rtt', `${rtt}ms`]).layouts.map(({ id, name, tps, postgres_fdw: ddl }) => {
        cluster.psql('postgres', `CREATE DATABASE layout${id}`);
        const redirect = (/** @type {number} */ n) => `ALTER SERVER s${n} OPTIONS (SET host '127.0.0.1', SET port '${port}');`;
        const withPassword = ddl.replaceAll("OPTIONS (user :'loopback_user'", `$&, password '${password}'`).replaceAll("host :'loopback_host'", "host '127.0.0.1'");
        cluster.psql(`layout${id}`, `${SHOP}\nANALYZE;\n${withPassword}\n${id ? [1, 2, 3, 4].map(redirect).join('') : ''}`);
        const flags = ['-n', ...files, '-c', '12', '-j', '12', '-T', '15', cluster.admin.url(`layout${id}`)];
        const { stdout, stderr } = spawnSync(program('pgbench'), flags, { env: { PGPASSWORD: password }, encoding: 'utf8' });
        const real = Number(/^tps = ([\d.]+)/m.exec(stdout)?.[1]);
        if (!real) throw new Error(`pgbench failed: ${stderr}`);
        return { name, tps, real };
      }),
    );
    table(['Layout, best first', 'Simulated tps', 'pgbench’s, with 12 clients'], rows.map(({ name, tps, real }) => [name, tps, real]));
    const isInOrder = rows.slice(1).every((row, at) => row.real <= rows[at].real || row.tps >= 0.95 * rows[at].tps);
    target('The same order, but for ties', isInOrder ? 'the same' : 'another', isInOrder);
  } finally {
    await proxies.close();
    cluster.close();
  }
}
