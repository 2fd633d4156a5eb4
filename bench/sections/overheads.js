// What fanin spends on other things than rows, and how its costs grow.

import { race } from '../race.js';
import { geometricMean, median, percent, table, target, times } from '../report.js';
import { compare } from '../rig.js';
import { SERIAL, operatorWorkload, tpchWorkload } from '../workloads.js';

/** @typedef {import('../rig.js').Rig} Rig */

/** @param {Rig} rig */
export async function startup(rig) {
  const modules = { fanin: '/pkg/index.js', DuckDB: '/scratch/duckdb.js', PGlite: '/scratch/pglite.js' };
  /** @type {{ [name: string]: number[] }} */
  const runs = { fanin: [], DuckDB: [], PGlite: [] };
  for (let round = 0; round < 3; round++) {
    for (const [name, address] of Object.entries(modules)) {
      // A new page has a profile of its own, so nothing is cached.
      const page = await rig.newPage();
      const firstAnswer = async (/** @type {string} */ address) => {
        const start = performance.now();
        const module = await import(address);
        await (await (module.Fanin ?? module).open()).run('SELECT 1');
        return performance.now() - start;
      };
      runs[name].push(await page.evaluate(firstAnswer, address));
      await page.close();
    }
  }
  table(['From import to SELECT 1', 'Median of 3'], Object.entries(runs).map(([name, all]) => [name, median(all)]));
  const ratio = median(runs.fanin) / median(runs.DuckDB);
  target("at most 0.2x DuckDB-Wasm's time", times(ratio), ratio <= 0.2);
}

/** @param {Rig} rig */
export async function tracing(rig) {
  const [operators, tpch] = [operatorWorkload(), tpchWorkload(0.1)];
  const workloads = /** @type {const} */ ([
    ['the operator queries', operators.plain.join('\n'), operators.queries, 9],
    ['TPC-H at scale 0.1', tpch.script, tpch.queries, 25],
  ]);
  for (const [name, setup, queries, warmRuns] of workloads) {
    const db = await rig.fanin(`${SERIAL}\n${setup}`);
    const untraced = { run: (/** @type {string} */ sql) => db.run(sql, { trace: false }) };
    const cost = (await race({ Traced: db, Untraced: untraced }, queries, warmRuns))('Traced', 'Untraced').mean - 1;
    target(`timing the nodes and returning plan and trace cost under 3% on ${name}`, percent(cost), cost < 0.03);
    console.log();
  }
}

/** @param {Rig} rig */
export async function growth(rig) {
  const { plain, queries } = operatorWorkload();
  const sizes = [1e6, 1e7];
  /** @type {(sql: string, rows: number) => string} The table's size, and the OFFSET that leaves five of its rows. */
  const resized = (sql, rows) => sql.replace('4000000', `${rows}`).replace('3999995', `${rows - 5}`);
  const databases = [];
  for (const rows of sizes) databases.push(await rig.fanin(SERIAL + resized(plain.join('\n'), rows)));
  const rows = [];
  const ratios = [];
  for (const [name, sql] of queries) {
    const [small, large] = await compare(5, ...databases.map((db, at) => () => db.run(resized(sql, sizes[at]))));
    ratios.push(large.warm / small.warm);
    rows.push([name, small.warm, large.warm, times(large.warm / small.warm)]);
  }
  const [small, large] = databases.map((db) => db.memory.peakMegabytes() - db.memory.emptyMegabytes);
  rows.push(['MB above an empty tab', small, large, times(large / small)]);
  table(['Query', '1 million rows', '10 million', 'Ratio'], rows);
  const mean = geometricMean(ratios);
  target('ten times the rows in at most 13x the time', `${times(mean)}, worst ${times(Math.max(...ratios))}`, mean <= 13);
  target('and at most 11x the memory', times(large / small), large / small <= 11);
}

/**
 * How well the virtual clock's cost table describes this machine.
 * @param {Rig} rig
 */
export async function costs(rig) {
  const [operators, tpch] = [operatorWorkload(), tpchWorkload(0.1)];
  const workloads = /** @type {const} */ ([[operators.plain.join('\n'), operators.queries], [tpch.script, tpch.queries]]);
  for (const [setup, queries] of workloads) {
    const elapsedOn = async (/** @type {string} */ clock) => {
      const db = await rig.fanin(`SET fanin.engine = fanin; ${SERIAL}\n${setup}`, clock);
      return { run: (/** @type {string} */ sql) => db.run(sql).then((run) => ({ ...run, ms: run.record.elapsed_ms })) };
    };
    const databases = { Simulated: await elapsedOn('virtual'), Measured: await elapsedOn('real') };
    const { mean, least, most } = (await race(databases, queries, 3))('Simulated', 'Measured');
    console.log(`Simulated times are ${times(mean)} the measured ones, from ${times(least)} to ${times(most)}.\n`);
    await rig.closePages();
  }
}
