// The tables and queries that several sections share.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { FANIN } from '../tests/support/browser.js';

export const SERIAL = 'SET max_parallel_workers_per_gather = 0;';

const read = (/** @type {string} */ name) => readFileSync(new URL(name, import.meta.url), 'utf8');
const statements = (/** @type {string} */ script) => script.split(/(?<=;)\n/).filter((text) => text.trim());

/** The ten queries, with their own tables and with tables of harder values. */
export function operatorWorkload() {
  const [plain, ...sections] = read('operators.sql').split('\n-- ');
  return {
    plain: [...statements(plain), 'ANALYZE;'],
    varied: [...statements(read('varied-tables.sql')), 'ANALYZE;'],
    queries: sections.map((section) => section.split('\n').slice(0, 2)),
  };
}

/** Queries of every kind that analysts write, on a star of tables. */
export function broadWorkload() {
  const sections = `\n${read('broad.sql')}`.split('\n-- ').slice(1);
  return {
    statements: [...statements(read('broad-tables.sql')), 'ANALYZE;'],
    queries: sections.map((section) => [section.slice(0, section.indexOf('\n')), section.slice(section.indexOf('\n') + 1).trim()]),
  };
}

/** PostgreSQL runs a correlated subquery once for each row, which without these takes minutes. */
const TPCH_INDEXES = [
  'lineitem (l_orderkey)',
  'lineitem (l_partkey, l_suppkey)',
  'orders (o_orderkey)',
  'orders (o_custkey)',
  'partsupp (ps_partkey, ps_suppkey)',
  'part (p_partkey)',
  'customer (c_custkey)',
  'supplier (s_suppkey)',
];

/** @param {number} scale */
export function tpchWorkload(scale) {
  const print = (/** @type {string[]} */ ...flags) => execFileSync(FANIN, ['tpch', ...flags], { encoding: 'utf8' });
  const script = print('--scale', `${scale}`);
  // The peers have no \gexec, so they get the same tables and plain COPYs.
  const tables = [...script.matchAll(/CREATE TABLE (\w+)[^;]*;/g)].flatMap(([create, name]) => [
    create,
    `COPY ${name} FROM 'tpch:${scale}/${name}' (FORMAT csv, HEADER false);`,
  ]);
  return {
    script,
    statements: [...tables, 'ANALYZE;'],
    indexed: [...tables, ...TPCH_INDEXES.map((key) => `CREATE INDEX ON ${key};`), 'ANALYZE;'],
    queries: Array.from({ length: 22 }, (_, at) => [`Q${at + 1}`, print('--query', `${at + 1}`)]),
  };
}

/**
 * The same fanin database, with this many workers beside the leader.
 * @param {import('./rig.js').Database} db
 * @param {number | 'DEFAULT'} workers
 */
export function withWorkers(db, workers) {
  return {
    /** @param {string} sql */
    async run(sql) {
      await db.run(`SET max_parallel_workers_per_gather = ${workers}`);
      return db.run(sql);
    },
  };
}
