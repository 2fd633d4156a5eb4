// What a visitor downloads, and whether the playground stays responsive.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../tests/support/browser.js';
import { table, target } from '../report.js';
import { sharded } from './append.js';

const ENGINE = [
  'wasm/fanin_bg.wasm',
  'wasm/fanin.js',
  'wasm/__wasm_split.js',
  'wasm/fanin_zones.js',
  'zones.js',
  'index.js',
  'compile.js',
  'files.js',
  'importer.js',
  'node.js',
  'plans.js',
  'connection.js',
  'coordinator.js',
  'spawn.js',
  'lifeline.js',
  'tpch.js',
  'worker.js',
  'workload.js',
];
const DUCKDB = ['duckdb-eh.wasm', 'duckdb-browser-eh.worker.js', 'duckdb-browser.mjs'];

const HEAVY_SCRIPTS = {
  'A sort of 5 million rows': 'SELECT g FROM generate_series(1, 5000000) g ORDER BY g % 9973, g LIMIT 10',
  'A result of 2 million rows': 'SELECT g, g::text FROM generate_series(1, 2000000) g',
  'Gather with 200,000 messages': `CREATE TABLE t AS SELECT g FROM generate_series(1, 2000000) g; ANALYZE t;
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off;
    SET fanin.gather_batch_rows = 1; EXPLAIN ANALYZE SELECT * FROM t WHERE g % 10 = 0`,
  '64 shards with 6,400 FETCHes': sharded({ shards: 64, rows: 10000, rtt: 1 }) + 'SELECT sum(a) FROM t',
};

/** @type {(directory: string, files: string[]) => number} */
const gzipped = (directory, files) =>
  files.reduce(
    (bytes, file) => bytes + gzipSync(readFileSync(path.join(ROOT, directory, file)), { level: 9 }).length,
    0,
  );

export async function size() {
  const engine = gzipped('pkg', ENGINE);
  const megabytes = (/** @type {number} */ bytes) => `${(bytes / 1e6).toFixed(3)} MB`;
  table(
    ['Part', 'Gzipped'],
    [
      ['The engine, with its JavaScript', megabytes(engine)],
      [
        'The TPC-H generator, loaded on demand',
        megabytes(gzipped('pkg/wasm', ['fanin_tpch_bg.wasm', 'fanin_tpch.js'])),
      ],
      ['Workloads, workers, COPY and exports, loaded on demand', megabytes(gzipped('pkg/wasm', ['split_on_demand.wasm']))],
      ['Time zones, loaded on demand', megabytes(gzipped('pkg/wasm', ['fanin_zones_bg.wasm']))],
      ['DuckDB-Wasm', megabytes(gzipped('node_modules/@duckdb/duckdb-wasm/dist', DUCKDB))],
    ],
  );
  target('the engine at most 1.6 MB', megabytes(engine), engine <= 1.6e6);
}

/** @param {import('../rig.js').Rig} rig */
export async function page(rig) {
  const rows = [];
  const longest = [];
  for (const [name, script] of Object.entries(HEAVY_SCRIPTS)) {
    const page = await rig.newPage('/dist/index.html');
    const busy = (/** @type {boolean} */ state) =>
      page.waitForSelector(`main[aria-busy=${state}]`, { timeout: 120000 });
    await busy(false);
    await page.getByRole('textbox', { name: 'SQL script' }).waitFor();
    const tasks = await page.evaluateHandle(() => {
      /** @type {number[]} */
      const tasks = [];
      const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)));
      observer.observe({ type: 'longtask' });
      return tasks;
    });
    await page.evaluate((script) => (location.hash = `sql=${encodeURIComponent(script)}&clock=measured`), script);
    await busy(true);
    await busy(false);
    // Drawing the result counts too.
    await page.waitForTimeout(500);
    const error = await page.getByRole('alert').textContent();
    if (error) throw new Error(`${name}: ${error}`);
    const durations = await tasks.jsonValue();
    longest.push(...durations);
    rows.push([name, durations.length ? Math.max(...durations) : 'under 50']);
    await page.close();
  }
  table(['Script', 'Longest task'], rows);
  const worst = Math.max(0, ...longest);
  target('no main-thread task over 100 ms', worst ? `longest ${worst} ms` : 'none over 50 ms', worst <= 100);
}
