// Scripts that are long in one way each, with their answers. The tests run them, and the benchmarks time their growth.

/** @type {(count: number, item: (number: number) => string) => string[]} */
const list = (count, item) => Array.from({ length: count }, (_, at) => item(at + 1));
/** @type {(count: number) => string} */
const sumTo = (count) => `${(count * (count + 1)) / 2}`;

/** @type {{ [name: string]: { size: number, script: (size: number) => string, answer: (size: number) => string } }} */
export const LONG_SCRIPTS = {
  'UNION ALL branches': {
    size: 1000,
    script: (size) => `CREATE TABLE t AS SELECT 1 AS a;
      SELECT sum(a) FROM (${list(size, (n) => `SELECT a * ${n} AS a FROM t`).join(' UNION ALL ')}) u;`,
    answer: sumTo,
  },
  'rows of VALUES': {
    size: 100000,
    script: (size) => `SELECT sum(a) FROM (VALUES ${list(size, (n) => `(${n}, 'row ${n}')`).join(', ')}) v (a, b);`,
    answer: sumTo,
  },
  'items in an IN list': {
    size: 10000,
    script: (size) => `SELECT sum(g) FROM generate_series(1, ${size * 10}) g WHERE g IN (${list(size, String)});`,
    answer: sumTo,
  },
  'single-row INSERTs': {
    size: 10000,
    script: (size) => `CREATE TABLE t (a int PRIMARY KEY, b text);
      ${list(size, (n) => `INSERT INTO t VALUES (${n}, 'row ${n}');`).join(' ')} SELECT sum(a) FROM t;`,
    answer: sumTo,
  },
};
