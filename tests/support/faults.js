// Faults for the tests and benchmarks to send into a page or a worker. Each function travels as text.

/**
 * Makes a real trap unwind through fanin's own wasm, from within its next reading of the clock. Whatever that was
 * doing is left half done, as after a trap of its own.
 */
export function trap() {
  // A module that exports `f`, whose body is `unreachable`.
  const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 5, 1, 3, 0, 0, 11];
  const { f } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;
  performance.now = /** @type {() => number} */ (f);
}

/**
 * Runs queries over shards and workers that succeed, fail, or are cancelled at a moment drawn from the
 * seed. After each, the database must give the right answer. Returns how many ended in each way.
 * @param {{ db: import('../../pkg/index.js').Fanin, runs: number, seed: number }} task
 */
export async function mixedRuns({ db, runs, seed }) {
  const below = (/** @type {number} */ count) => (seed = (seed * 48271) % 2147483647) % count;
  const SETUP = `CREATE TABLE t (a int) PARTITION BY HASH (a);
    SELECT format($$CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', rtt '0.5ms', fetch_size '400')$$, i),
      format('CREATE FOREIGN TABLE p%s PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER %1$s) SERVER s%1$s', i)
    FROM generate_series(0, 1) i \\gexec
    INSERT INTO t SELECT generate_series(1, 2000); CREATE TABLE big AS SELECT generate_series(1, 100000) a; ANALYZE big;
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;`;
  const CHECK = "RESET fanin.memory_limit; SELECT sum(a) FROM t JOIN big USING (a)";
  const QUERIES = [
    'SELECT count(*) FROM t',
    'SET fanin.protocol = pipelined; SELECT a FROM t LIMIT 5; RESET fanin.protocol',
    'SELECT a % 1000, count(*) FROM big GROUP BY 1',
    'SELECT a FROM big ORDER BY a % 977, a',
    'SELECT sum(1 / (a - 70000)) FROM big',
    'SELECT 1 / (a - 1500) FROM t',
    "SET fanin.memory_limit = '600kB'; SELECT a, a, a FROM big ORDER BY -a",
    'UPDATE t SET a = a WHERE a % 7 = 0',
  ];
  /** @type {{ [ending: string]: number }} */
  const endings = {};
  await db.reset({ clock: 'real' });
  await db.run(SETUP);
  for (let run = 1; run <= runs; run++) {
    const signal = below(3) === 0 ? AbortSignal.timeout(below(12)) : undefined;
    const query = db.run(QUERIES[below(QUERIES.length)], { signal, maxRows: 100 });
    const ending = await query.then(() => 'answered', (error) => error.sqlstate);
    endings[ending] = (endings[ending] ?? 0) + 1;
    if (below(40) === 0) await db.reset({ clock: below(3) ? 'real' : 'virtual' }).then(() => db.run(SETUP));
    const answer = (await db.run(CHECK)).at(-1)?.rows[0][0];
    if (answer !== '2001000') throw new Error(`after run ${run}, the sum is ${answer}`);
  }
  return endings;
}
