// What workers gain on the queries derived from TPC-H.

import { race } from '../race.js';
import { percent, target, times } from '../report.js';
import { compare } from '../rig.js';
import { SERIAL, tpchWorkload, withWorkers } from '../workloads.js';

/** @typedef {import('../rig.js').Rig} Rig */

/**
 * What a second core is worth on this machine, whose cores may share a cache, a memory bus or more.
 * @param {Rig} rig
 * @param {import('../rig.js').Database} db
 * @param {ReturnType<typeof tpchWorkload>} workload What it holds.
 */
async function secondCore(rig, db, { script, queries }) {
  const [databases, all] = [[db, await rig.fanin(script)], SERIAL + queries.map(([, sql]) => sql).join('\n')];
  const both = async () => (await Promise.all(databases.map((db) => db.run(all)))).reduce((a, b) => (a.ms > b.ms ? a : b));
  const [alone, together] = await compare(5, () => db.run(all), both);
  return (2 * alone.warm) / together.warm;
}

/** @param {Rig} rig */
export async function tpchParallel(rig) {
  const [small, large] = [tpchWorkload(0.1), tpchWorkload(1)];
  console.log('At scale 0.1, at default settings:\n');
  let db = await rig.fanin(small.script);
  const byDefault = (await race({ Serial: withWorkers(db, 0), Default: withWorkers(db, 'DEFAULT') }, small.queries, 25))('Serial', 'Default');
  target('no query slower by over 10%', `${times(byDefault.mean)} as fast, worst ${times(byDefault.least)}`, byDefault.least >= 1 / 1.1);
  await rig.closePages();

  console.log('\nAt scale 1:\n');
  db = await rig.fanin(large.script);
  const { mean, least } = (await race({ Serial: withWorkers(db, 0), Parallel: withWorkers(db, 1) }, large.queries, 9))('Serial', 'Parallel');
  const ceiling = await secondCore(rig, db, large);
  console.log(`A worker makes it ${times(mean)} as fast, and ${times(least)} at worst. Two tabs that share nothing reach ${times(ceiling)}.`);
  target('geometric mean at least 1.4x on two cores', times(mean), mean >= 1.4);
  target('no query slower by over 10%', `worst ${times(least)}`, least >= 1 / 1.1);
  target('at least 90% of what two tabs reach', percent(mean / ceiling), mean / ceiling >= 0.9);
}

/** @param {Rig} rig */
export async function simulatedCores(rig) {
  const { script, queries } = tpchWorkload(1);
  const db = await rig.fanin(`SET fanin.engine = fanin; SET max_parallel_workers = 15; ${script}`, 'virtual');
  const on = (/** @type {number} */ cores) => ({
    async run(/** @type {string} */ sql) {
      const run = await db.run(`SET fanin.cores = ${cores}; SET max_parallel_workers_per_gather = ${cores - 1}; ${sql}`);
      return { ...run, ms: run.record.elapsed_ms };
    },
  });
  console.log('These times are simulated.\n');
  const { mean, least, most } = (await race({ '1 core': on(1), '16 cores': on(16) }, queries, 3))('1 core', '16 cores');
  target('at least 10x as fast', `${times(mean)}, from ${times(least)} to ${times(most)}`, mean >= 10);
}
