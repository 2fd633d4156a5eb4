// Joins between simulated machines: what each strategy moves, how well the planner chooses, and what that gains.

import { execFileSync } from 'node:child_process';
import { FANIN } from '../../tests/support/browser.js';
import { percent, table, target, times } from '../report.js';
import { tpchWorkload } from '../workloads.js';

const SHARDS = 8;
const MARK = "SELECT 'next' AS mark;";
const STRATEGIES = ['colocated_join', 'broadcast_join', 'repartition', 'semijoin_reduction', 'pull_join'];

/** @typedef {{ bytes_shipped: number, bytes_sent: number, transfers: { bytes: number }[] }} Trace */

/**
 * The record of the last statement of each script.
 * @param {string} setup
 * @param {string[]} scripts
 * @returns {{ elapsed_ms: number, rows: string[][], trace: Trace }[]}
 */
function simulate(setup, scripts) {
  const input = `${setup}\n${scripts.map((script) => `${script}\n${MARK}\n`).join('')}`;
  const output = execFileSync(FANIN, ['run', '--clock', 'virtual', '--format', 'json', '-'], { input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 30 });
  const records = output.trim().split('\n').map((line) => JSON.parse(line));
  return records.filter((_, at) => records[at + 1]?.columns[0]?.name === 'mark');
}

/** Allows one strategy, or without one, all. */
const only = (/** @type {string=} */ wanted) =>
  STRATEGIES.map((name) => `SET fanin.enable_${name} = ${!wanted || name === wanted};`).join(' ');

/** @type {(trace: Trace) => number} */
const bytesMoved = (trace) => trace.transfers.reduce((sum, { bytes }) => sum + bytes, trace.bytes_shipped + trace.bytes_sent);

/**
 * Each row of `facts` refers to one of `keys` rows, and the query reads the first `kept` of those. All columns take 8 bytes.
 * @param {{ facts: number, keys: number, kept: number, skew: number, bandwidth: string }} shape `skew` is the share of the facts that have key 1.
 */
const tables = ({ facts, keys, kept, skew, bandwidth }) => `
  SELECT create_servers(${SHARDS}, rtt => '1ms', bandwidth => '${bandwidth}', fetch_size => 1000);
  SET fanin.bandwidth = '${bandwidth}';
  CREATE TABLE facts AS SELECT g::bigint AS id, CASE WHEN g % 100 < ${100 * skew} THEN 1 ELSE 1 + g::bigint * 7919 % ${keys} END AS key, g::bigint AS amount
    FROM generate_series(1, ${facts}) g;
  CREATE TABLE kinds AS SELECT g::bigint AS key, g::bigint % 10 AS weight, g <= ${kept} AS is_kept FROM generate_series(1, ${keys}) g;
  SELECT create_distributed_table('facts', 'id'), create_distributed_table('kinds', 'key');
  SET fanin.protocol = pipelined;`;

const JOIN = 'SELECT sum(amount * weight) FROM facts JOIN kinds USING (key) WHERE is_kept;';

export async function bytesByStrategy() {
  const [facts, keys, kept, leaves] = [400_000, 40_000, 10_000, 1 - 1 / SHARDS];
  const setup = tables({ facts, keys, kept, skew: 0, bandwidth: '0' });
  const cases = /** @type {const} */ ([
    ['Pull', 'R + S', only('pull_join'), 16 * (facts + kept)],
    ['Semi-join reduction', '2 S + keys × n + matching R', only('semijoin_reduction'), 16 * kept * 2 + 8 * kept * SHARDS + (16 * facts * kept) / keys],
    ['Broadcast', 'S × (n − 1)', only('broadcast_join'), 16 * kept * (SHARDS - 1)],
    ['Repartition of one side', 'R × (n − 1) / n', only('repartition'), 16 * facts * leaves],
    ['Repartition of both', '(R + S) × (n − 1) / n', `SELECT alter_distributed_table('kinds', 'weight');`, 16 * (facts + kept) * leaves],
  ]);
  const moved = simulate(setup, cases.map(([, , settings]) => `${settings} ${JOIN}`)).map(({ trace }) => bytesMoved(trace));
  table(['Strategy', 'Formula', 'Bytes by the formula', 'Bytes moved'], cases.map(([name, formula, , bytes], at) => [name, formula, bytes, moved[at]]));
  const worst = Math.max(...cases.map(([, , , bytes], at) => Math.abs(moved[at] / bytes - 1)));
  target("within 10% of the textbook's formula", percent(worst), worst <= 0.1);
}

export async function strategyChoice() {
  const [forced, rows] = [STRATEGIES.slice(1), /** @type {(string | number)[][]} */ ([])];
  let close = 0;
  for (const facts of [2000, 200_000]) {
    for (const [keys, kept] of [[100, 100], [20_000, 200], [20_000, 20_000], [400_000, 400_000]]) {
      for (const skew of [0, 0.5]) {
        for (const bandwidth of ['100Mbit', '1Gbit', '10Gbit']) {
          const records = simulate(tables({ facts, keys, kept, skew, bandwidth }), [undefined, ...forced].map((name) => `${only(name)} ${JOIN}`));
          if (new Set(records.map((record) => record.rows[0][0])).size > 1) throw new Error('the strategies give different answers');
          const [chosen, ...others] = records.map((record) => record.elapsed_ms);
          close += Number(chosen <= 1.3 * Math.min(...others));
          rows.push([`${facts} × ${kept} of ${keys}`, percent(skew), bandwidth, chosen, ...others, times(chosen / Math.min(...others))]);
        }
      }
    }
  }
  table(['Rows', 'Skew', 'Bandwidth', 'Chosen, simulated', ...forced, 'Against the best'], rows);
  target('within 1.3x of the best in 90% of cases', `${close} of ${rows.length}`, close >= 0.9 * rows.length);
}

export async function tpchOnShards() {
  const { script, queries } = tpchWorkload(0.1);
  const keys = { lineitem: 'l_orderkey', orders: 'o_orderkey', partsupp: 'ps_partkey', part: 'p_partkey', customer: 'c_custkey' };
  const layout = [
    `SELECT create_servers(${SHARDS}, rtt => '1ms', fetch_size => 10000);`,
    ...Object.entries(keys).map(([name, key]) => `SELECT create_distributed_table('${name}', '${key}');`),
    ...['supplier', 'nation', 'region'].map((name) => `SELECT create_reference_table('${name}');`),
    // A correlated subquery would otherwise read a whole table for each outer row.
    ...['lineitem (l_partkey, l_suppkey)', 'lineitem (l_orderkey)', 'partsupp (ps_partkey)', 'orders (o_custkey)'].map((key) => `CREATE INDEX ON ${key};`),
    'SET enable_partitionwise_join = on; SET enable_partitionwise_aggregate = on;',
  ];
  const [slow, fast] = ['postgres', 'pipelined'].map((protocol) =>
    simulate(`${script}\n${layout.join('\n')}\nSET fanin.protocol = ${protocol};`, queries.map(([, query]) => query)),
  );
  const differs = queries.find((_, at) => JSON.stringify(slow[at].rows) !== JSON.stringify(fast[at].rows));
  if (differs) throw new Error(`the protocols give different answers to ${differs[0]}`);
  const gains = queries.map((_, at) => slow[at].elapsed_ms / fast[at].elapsed_ms);
  table(['Query', 'postgres, simulated', 'pipelined', 'Gain'], queries.map(([name], at) => [name, slow[at].elapsed_ms, fast[at].elapsed_ms, times(gains[at])]));
  const mean = Math.exp(gains.reduce((sum, gain) => sum + Math.log(gain), 0) / gains.length);
  target('10x as a geometric mean', times(mean), mean >= 10);
}
