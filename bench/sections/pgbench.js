// `fanin workload` against the real pgbench, with the same script files.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { startCluster } from '../../tools/demo/cluster.js';
import { startProxies } from '../proxy.js';
import { median, percent, table, target, times } from '../report.js';
import { apart, fanin, onCalibratedServer } from './clock.js';

const RTT = 10;
const ACCOUNTS = 10_000;
const SHARDS = [1, 2, 3, 4];

const READ = `\\set id random(1, ${ACCOUNTS})\nSELECT balance FROM accounts WHERE id = :id;`;
const transfer = (/** @type {number} */ among) => `\\set a random(1, ${among})\n\\set b random(1, ${among})
  BEGIN;
  UPDATE accounts SET balance = balance - 1 WHERE id = least(:a, :b);
  UPDATE accounts SET balance = balance + 1 WHERE id = greatest(:a, :b);
  COMMIT;`;
const HOT = 'UPDATE accounts SET balance = balance + 1 WHERE id = 1;';

/** @type {[name: string, script: string, flags: string][]} */
const CASES = [
  ['Point reads', READ, '-c 8'],
  ['Fan-out', `\\set id random(1, ${ACCOUNTS})\nSELECT sum(balance) FROM accounts WHERE id BETWEEN :id AND :id + 20;`, '-c 8'],
  ['Transfers', transfer(ACCOUNTS), '-c 8'],
  ['Transfers among 40', transfer(40), '-c 12'],
  ['A hot row', `\\set pause random(0, 40)\n\\sleep :pause ms\n${HOT}`, '-c 8'],
  ['A hot row, without pauses', HOT, '-c 8'],
  ['Read, then write', `\\set id random(1, 30)\nBEGIN;\nSELECT balance FROM accounts WHERE id = :id \\gset
    UPDATE accounts SET balance = :balance + 1 WHERE id = :id;\nCOMMIT;`, '-c 8'],
  ['A fixed rate', READ, '-c 16 -R 150'],
];

/** @typedef {{ tps: number, p95: number, failing: number }} Figures */

/** @param {string} name */
export const program = (name) => path.join(process.env.FANIN_POSTGRES_BIN ?? '', name);

/**
 * Runs a script on both, and gives the real figures and then the simulated ones.
 * @param {import('./clock.js').Cluster} cluster
 * @param {string} setup
 * @param {string} script
 * @param {string} flags
 * @returns {Figures[]}
 */
function compare({ admin }, setup, script, flags) {
  const directory = mkdtempSync(path.join(tmpdir(), 'fanin-pgbench-'));
  try {
    const file = path.join(directory, 'script');
    writeFileSync(file, script);
    const common = ['-f', file, ...flags.split(' ')];
    const options = { cwd: directory, env: { PGPASSWORD: admin.password } };
    const real = spawnSync(program('pgbench'), ['-n', '-l', ...common, admin.url('postgres')], options);
    if (real.status !== 0) throw new Error(`pgbench failed: ${real.stderr}`);
    const logs = readdirSync(directory).filter((name) => name.startsWith('pgbench_log'));
    const lines = logs.flatMap((name) => readFileSync(path.join(directory, name), 'utf8').trim().split('\n'));
    const all = lines.map((line) => Number(line.split(' ')[2]) / 1000);
    const latencies = all.filter((ms) => ms >= 0).sort((a, b) => a - b);
    const { tps, latency_ms, failed, transactions } = JSON.parse(fanin(['workload', '-', ...common, '--format', 'json'], setup));
    return [
      { tps: Number(/^tps = ([\d.]+)/m.exec(`${real.stdout}`)?.[1]), p95: latencies[Math.floor(latencies.length * 0.95)], failing: 1 - latencies.length / all.length },
      { tps, p95: latency_ms.p95, failing: failed / (failed + transactions) },
    ];
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** @param {(shard: number) => string} options */
const layout = (options) => `CREATE TABLE accounts (id int, balance int) PARTITION BY HASH (id);
  ${SHARDS.map((n) => `CREATE SERVER s${n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'on', ${options(n)});
    CREATE TABLE stored${n} (id int PRIMARY KEY, balance int);
    CREATE FOREIGN TABLE accounts${n} PARTITION OF accounts FOR VALUES WITH (MODULUS 4, REMAINDER ${n - 1})
      SERVER s${n} OPTIONS (table_name 'stored${n}', batch_size '1000');`).join('\n')}`;
const FILL = `INSERT INTO accounts SELECT g, 100 FROM generate_series(1, ${ACCOUNTS}) g; ANALYZE; ANALYZE accounts;`;

/**
 * As a user would measure it. Timers make it a little longer than was asked for.
 * @param {import('./clock.js').Cluster} cluster
 * @param {number} port
 */
export function roundTrip({ admin }, port) {
  const flags = ['-n', '-f', '-', '-c', '8', '-T', '2', `postgres://postgres@127.0.0.1:${port}/postgres`];
  const report = execFileSync(program('pgbench'), flags, { input: 'SELECT;', env: { PGPASSWORD: admin.password }, encoding: 'utf8' });
  return Number(/latency average = ([\d.]+)/.exec(report)?.[1]);
}

export async function overShards() {
  if (!process.env.FANIN_POSTGRES_BIN) return console.log('Skipped: this needs PostgreSQL.');
  const cluster = await startCluster();
  const proxies = await startProxies(cluster.admin.port, [RTT]);
  try {
    const mappings = SHARDS.map((n) => `CREATE USER MAPPING FOR postgres SERVER s${n} OPTIONS (user 'postgres', password '${cluster.admin.password}');`);
    const address = () => `host '127.0.0.1', port '${proxies.portFor(RTT)}', dbname 'postgres'`;
    cluster.psql('postgres', `CREATE EXTENSION postgres_fdw; ${layout(address)} ${mappings.join('')} ${FILL}`);
    const rtt = roundTrip(cluster, proxies.portFor(RTT));
    console.log(`The proxy's round trip is ${rtt} ms.\n`);
    // After an error, pgbench stops all of a thread's clients until the shards have aborted. So each gets a thread of its own.
    const results = CASES.map(([, script, flags]) => compare(cluster, layout(() => `rtt '${rtt}ms'`) + FILL, script, `${flags} -j 16 -T 15`));
    table(
      ['Workload', 'tps', 'simulated', 'p95', 'simulated', 'Failing', 'simulated'],
      results.map(([real, own], at) => [CASES[at][0], real.tps, own.tps, real.p95, own.p95, percent(real.failing), percent(own.failing)]),
    );
    const error = Math.max(...results.flatMap(([real, own]) => [own.tps / real.tps, own.p95 / real.p95]).map((ratio) => Math.abs(ratio - 1)));
    const gap = Math.max(...results.map(([real, own]) => Math.abs(real.failing - own.failing)));
    target('Throughput and p95 within 15%', `${percent(error)} at worst`, error <= 0.15);
    target('The share that fails within 10 points', `${(100 * gap).toFixed(1)} at worst`, gap <= 0.1);
  } finally {
    await proxies.close();
    cluster.close();
  }
}

const CLIENTS = [1, 2, 4, 8, 16];
const SCALE = 4;

/** The fewest clients that reach three quarters of the highest throughput. */
const knee = (/** @type {number[]} */ rates) => CLIENTS[rates.findIndex((rate) => rate >= 0.75 * Math.max(...rates))];

export const onLoopback = () =>
  onCalibratedServer((cluster, calibration) => {
    const [url, env] = [cluster.admin.url('postgres'), { PGPASSWORD: cluster.admin.password }];
    execFileSync(program('pgbench'), ['-i', '-s', `${SCALE}`, url], { env, stdio: 'ignore' });
    const setup = `${calibration}\n${execFileSync(program('pg_dump'), ['-t', 'pgbench_*', url], { env, maxBuffer: 2 ** 30 })}`;
    for (const name of ['select-only', 'tpcb-like']) {
      const script = spawnSync(program('pgbench'), [`--show-script=${name}`], { encoding: 'utf8' }).stderr;
      const ready = `${setup}\nRESET search_path; ANALYZE;`;
      const results = CLIENTS.map((clients) => compare(cluster, ready, script, `-c ${clients} -j 2 -T 3 -s ${SCALE}`));
      const [real, own] = [0, 1].map((side) => results.map((figures) => figures[side].tps));
      table([`${name}: clients`, 'tps', 'simulated', 'Ratio'], CLIENTS.map((clients, at) => [`${clients}`, real[at], own[at], times(own[at] / real[at])]));
      const worst = Math.max(...real.map((tps, at) => apart(tps, own[at])));
      target('Throughput within 1.5x', times(worst), worst <= 1.5);
      target('The knee in the same place', `at ${knee(own)} clients, against ${knee(real)}`, knee(own) === knee(real));
    }
  });

/** @param {import('../rig.js').Rig} rig */
export async function workloadSpeed(rig) {
  const setup = `CREATE TABLE accounts (id int PRIMARY KEY, balance int); ${FILL}
    SELECT create_servers(4, rtt => '1ms'), create_distributed_table('accounts', 'id');\n\\script read\n${READ}\n\\endscript`;
  const db = await rig.fanin(setup, 'virtual');
  const rates = [];
  for (let run = 0; run < 5; run++) rates.push(10_000_000 / (await db.run('\\workload -f read -c 20 -t 500')).ms);
  target('5,000 point reads over 4 shards in a real second', median(rates).toFixed(0), median(rates) >= 5000);
}
