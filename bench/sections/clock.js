// The virtual clock under PostgreSQL's prices, against a real server that it was calibrated on.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { startCluster } from '../../tools/demo/cluster.js';
import { FANIN } from '../../tests/support/browser.js';
import { median, percent, table, target, times } from '../report.js';
import { SERIAL, tpchWorkload } from '../workloads.js';

const ROUNDS = 7;
const MARK = "SELECT 'next' AS mark;";
const SETTINGS = /\bSET [^;]*;/g;

const TPCH_KEYS = [
  ...['region (r_regionkey)', 'nation (n_nationkey)', 'supplier (s_suppkey)', 'customer (c_custkey)', 'part (p_partkey)'],
  ...['partsupp (ps_partkey, ps_suppkey)', 'orders (o_orderkey)', 'lineitem (l_orderkey, l_linenumber)'],
].map((key) => `ALTER TABLE ${key.replace(' ', ' ADD PRIMARY KEY ')};`);
const TPCH_INDEXES = ['orders (o_custkey)', 'partsupp (ps_suppkey)', 'lineitem (l_partkey, l_suppkey)', 'lineitem (l_suppkey)'];
const TPCH_KEYED = `${TPCH_KEYS.join('\n')}\n${TPCH_INDEXES.map((key) => `CREATE INDEX ON ${key};`).join('\n')}\nVACUUM ANALYZE;\n`;

/** The rows at scale 1. */
const TPCH_ROWS = { supplier: 1e4, customer: 15e4, part: 2e5, partsupp: 8e5, orders: 15e5, lineitem: 6e6 };

/** @typedef {Awaited<ReturnType<typeof startCluster>>} Cluster */

/** @type {(args: string[], input?: string, env?: NodeJS.ProcessEnv) => string} */
export const fanin = (args, input, env) =>
  execFileSync(FANIN, args, { input, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 30 });

/** By how many times two figures differ, either way. */
export const apart = (/** @type {number} */ a, /** @type {number} */ b) => Math.max(a / b, b / a);

/**
 * The record of the last statement of each script.
 * @param {string} setup
 * @param {string[]} scripts
 * @returns {{ elapsed_ms: number, rows: string[][] }[]}
 */
function simulate(setup, scripts) {
  const output = fanin(['run', '--clock', 'virtual', '--format', 'json', '-'], `${setup}\n${scripts.map((script) => `${script}\n${MARK}\n`).join('')}`);
  const records = output.trim().split('\n').map((line) => JSON.parse(line));
  return records.filter((_, at) => records[at + 1]?.columns[0]?.name === 'mark');
}

/**
 * The time of each script's last statement, as psql sees it. As in `fanin calibrate`, the scripts take turns, each runs
 * twice in a turn, and the least time counts, so that a busy moment of the machine spoils no script's figure.
 * @param {Cluster} cluster
 * @param {string[]} scripts
 */
function timeOnServer(cluster, scripts) {
  const timed = (/** @type {string} */ script) =>
    `RESET ALL; ${script.match(SETTINGS)?.join(' ') ?? ''}\n\\timing on\n${`${script.replace(SETTINGS, '')}\n`.repeat(2)}\\timing off\n`;
  const output = cluster.psql('postgres', scripts.map(timed).join('').repeat(ROUNDS), '-o', '/dev/null');
  const all = [...output.matchAll(/^Time: ([\d.]+)/gm)].map(([, ms]) => Number(ms));
  return scripts.map((_, at) => Math.min(...all.filter((_, run) => (run >> 1) % scripts.length === at)));
}

/** @param {(cluster: Cluster, calibration: string) => void} compare */
export async function onCalibratedServer(compare) {
  if (!process.env.FANIN_POSTGRES_BIN) return console.log('Skipped: this needs PostgreSQL.');
  const cluster = await startCluster();
  try {
    const { url, password } = cluster.admin;
    const saved = process.env.CALIBRATION;
    compare(cluster, saved ? readFileSync(saved, 'utf8') : fanin(['calibrate', url('postgres')], '', { PGPASSWORD: password }));
  } finally {
    cluster.close();
  }
}

export const postgresClock = () =>
  onCalibratedServer((cluster, calibration) => {
    const [tables, ...sections] = readFileSync(new URL('../clock-queries.sql', import.meta.url), 'utf8').split('\n-- ');
    const pairs = sections.map((section) => section.trim().split('\n'));
    const variants = pairs.flatMap(([, ...both]) => both.map((variant) => `${SERIAL} ${variant}`));
    const { port, password } = cluster.admin;
    cluster.psql('postgres', `CREATE EXTENSION postgres_fdw;\n\\set port ${port}\n\\set password ${password}\n${tables}`);
    const real = timeOnServer(cluster, variants);
    const scripts = variants.map((variant) => `RESET ALL;\n${calibration}\n${variant}`);
    const simulated = simulate(`\\set port 5432\n\\set password none\n${tables}`, scripts).map((record) => record.elapsed_ms);

    const rows = pairs.map(([name], at) => [name, real[2 * at], simulated[2 * at], real[2 * at + 1], simulated[2 * at + 1]]);
    table(['Pair', 'First, measured', 'simulated', 'Second, measured', 'simulated'], rows);
    const errors = real.map((ms, at) => apart(ms, simulated[at])).toSorted((a, b) => a - b);
    const [middle, high] = [median(errors), errors[Math.ceil(0.9 * errors.length) - 1]];
    target('within 1.25x at the median', times(middle), middle <= 1.25);
    target('within 1.7x at the 90th percentile', times(high), high <= 1.7);
    const clear = pairs.map((_, at) => 2 * at).filter((at) => apart(real[at], real[at + 1]) >= 1.3);
    const right = clear.filter((at) => real[at] < real[at + 1] === simulated[at] < simulated[at + 1]).length;
    target('the faster of two that differ by 1.3x, 90% of the time', `${right} of ${clear.length}, ${percent(right / clear.length)}`, right >= 0.9 * clear.length);
  });

/** A plan's nodes and their depths. */
const shape = (/** @type {string[]} */ lines) =>
  lines.filter((line, at) => at === 0 || line.includes('->')).map((line) => line.replace(/ (on|using) .*/, '')).join('\n');

export const postgresTpch = () =>
  onCalibratedServer((cluster, calibration) => {
    const { script, statements, queries } = tpchWorkload(0.1);
    cluster.psql('postgres', statements.filter((statement) => statement.startsWith('CREATE')).join('\n'));
    for (const name of ['region', 'nation', ...Object.keys(TPCH_ROWS)]) {
      const rows = fanin(['run', '--format', 'csv', '-'], `${statements.filter((it) => it.includes(` ${name} `)).join('\n')}\nTABLE ${name};`);
      cluster.psql('postgres', rows, '-c', `\\copy ${name} FROM pstdin (FORMAT csv, HEADER)`);
    }
    cluster.psql('postgres', TPCH_KEYED);
    const explained = queries.map(([, query]) => `EXPLAIN (COSTS OFF) ${query}`);
    const ours = simulate(`${script}\n${TPCH_KEYED}\n${calibration}`, [...queries.map(([, query]) => query), ...explained]);
    const real = timeOnServer(cluster, queries.map(([, query]) => query));
    const results = queries.map(([name], at) => ({
      name,
      real: real[at],
      simulated: ours[at].elapsed_ms,
      isSame: shape(cluster.psql('postgres', explained[at]).split('\n')) === shape(ours[queries.length + at].rows.flat()),
    }));
    table(['Query', 'Measured', 'Simulated', 'Same plan'], results.map((it) => [it.name, it.real, it.simulated, it.isSame ? 'yes' : 'no']));
    const [same, close] = [results.filter((it) => it.isSame), results.filter((it) => apart(it.real, it.simulated) <= 1.5)];
    target('the same plan in 18 of 22', `${same.length}`, same.length >= 18);
    target('within 1.5x in 20 of 22', `${close.length}`, close.length >= 20);
  });

export async function pretendSizes() {
  const { queries } = tpchWorkload(0.01);
  const pretence = Object.entries(TPCH_ROWS).map(([name, rows]) => `ALTER TABLE ${name} SET (fanin.rows = ${rows});`).join('\n');
  // Without an index, PostgreSQL's subqueries would read a shard's whole table for each outer row.
  const layouts = [
    { name: 'local', shards: '0', rest: TPCH_KEYED },
    { name: 'on four shards', shards: '4', rest: 'SET fanin.protocol = pipelined;' },
  ];
  for (const { name, shards, rest } of layouts) {
    const run = (/** @type {string} */ scale, /** @type {string} */ more) => {
      const setup = `SET fanin.engine = postgres; SET fanin.memory_limit = '12GB';\n${fanin(['tpch', '--scale', scale, '--shards', shards])}`;
      return simulate(`${setup}\n${rest}\n${more}`, queries.map(([, query]) => query)).map((record) => record.elapsed_ms);
    };
    const [whole, scaled] = [run('1', ''), run('0.01', pretence)];
    table([`Query, ${name}`, 'Scale 1, simulated', 'Scale 0.01, scaled'], queries.map(([query], at) => [query, whole[at], scaled[at]]));
    const close = whole.filter((ms, at) => apart(ms, scaled[at]) <= 1.5).length;
    target(`within 1.5x in 18 of 22, ${name}`, `${close}`, close >= 18);
  }
}
