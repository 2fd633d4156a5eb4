// `./dev bench [SECTION...]`: measures fanin in Chromium on the real clock. docs/reference/performance.md gives the method.

import os from 'node:os';
import { Rig } from './rig.js';
import { adviceOnPostgres, adviceSpeed, againstEveryLayout } from './sections/advisor.js';
import { append, fidelity, partitions, pipelined } from './sections/append.js';
import { postgresClock, postgresTpch, pretendSizes } from './sections/clock.js';
import { bytesByStrategy, strategyChoice, tpchOnShards } from './sections/cluster.js';
import { catalog, crowd, endurance, longScripts } from './sections/endurance.js';
import { loadDump } from './sections/dump.js';
import { gather, parallel } from './sections/gather.js';
import { costs, growth, startup, tracing } from './sections/overheads.js';
import { csv } from './sections/import.js';
import { broad, broadNative, tpchNative } from './sections/native.js';
import { page, size } from './sections/page.js';
import { largePaste, predictions } from './sections/paste.js';
import { baseline, operators, quickEngine, sum, tpch } from './sections/peers.js';
import { published, scale, workerMemory } from './sections/command.js';
import { grading } from './sections/grading.js';
import { knobs } from './sections/lessons.js';
import { limits } from './sections/limits.js';
import { onLoopback, overShards, workloadSpeed } from './sections/pgbench.js';
import { firstRow, ring } from './sections/queues.js';
import { cancel, updateByKey } from './sections/responses.js';
import { servers } from './sections/servers.js';
import { simulatedCores, tpchParallel } from './sections/speedup.js';
import { timeline } from './sections/timeline.js';
import { firstPicture } from './sections/visit.js';

/** @type {{ [name: string]: [title: string, run: (rig: Rig) => Promise<void>] }} */
const SECTIONS = {
  append: ['Async Append: four shards, a connection each (layout E)', append],
  partitions: ['Four local partitions against one table (layouts B and A)', partitions],
  pipelined: ["fanin's pipelined protocol against PostgreSQL's async Append", pipelined],
  fidelity: ['Simulated against measured', fidelity],
  gather: ['Gather: a message for each row, against batches', gather],
  ring: ['Gather through a ring in shared memory, against postMessage', ring],
  'first-row': ['The first row from a slow filter', firstRow],
  published: ['The published Gather experiment at its real size, in the command', published],
  'worker-memory': ["The command's memory with 8 workers", workerMemory],
  scale: ['1,000 shards on the virtual clock, in the command', scale],
  parallel: ['A CPU-heavy aggregate: leader and one worker, against serial', parallel],
  sum: ['sum(a) over 10 million rows, against DuckDB-Wasm', sum],
  operators: ['Ten operator queries on 4 million rows, against DuckDB-Wasm and PGlite', (rig) => operators(rig, 'plain')],
  varied: ['The same on NULLs, sparse keys, decimals and long text', (rig) => operators(rig, 'varied')],
  quick: ["The operator queries on ./dev run's engine, against the released one", quickEngine],
  baseline: ['The operator queries and TPC-H at scale 1, against another build of fanin', baseline],
  tpch: ['Queries derived from TPC-H at scale 0.1, against DuckDB-Wasm and PGlite', (rig) => tpch(rig, 0.1)],
  'tpch-1': ['The same at scale 1, against DuckDB-Wasm', (rig) => tpch(rig, 1)],
  'tpch-native': ['The same in a tab and in the command, against native DuckDB', tpchNative],
  'tpch-parallel': ['The same queries: leader and one worker, against serial', tpchParallel],
  cores: ['The same on 16 simulated cores, against one', simulatedCores],
  broad: ['Stars, CTEs, grouping sets, windows, text and arrays, against DuckDB-Wasm', broad],
  'broad-native': ['The same and JSON in the command, against native DuckDB', broadNative],
  update: ['An UPDATE by key', updateByKey],
  cancel: ['From a cancel to its error, during long sorts, joins and aggregates', cancel],
  startup: ['From import to a first answer', startup],
  tracing: ['The cost of tracing', tracing],
  growth: ['Ten times the rows', growth],
  'long-scripts': ['Ten times the branches, values, items and statements', longScripts],
  catalog: ['Small statements among 20,000 tables, against among 20', catalog],
  limits: ['Memory at the limit, and subqueries and refusals at ten times the size', limits],
  endurance: ['Memory and workers over 2,000 mixed runs', endurance],
  crowd: ['fanin serve with 200 clients, slow and vanishing ones among them', crowd],
  costs: ["The virtual clock's CPU times, against measured ones", costs],
  'postgres-clock': ["PostgreSQL's simulated times, calibrated, against a real server", postgresClock],
  'postgres-tpch': ['The same for TPC-H at scale 0.1, with its plans', postgresTpch],
  pretend: ['TPC-H at scale 0.01 pretending to be 1, against scale 1', pretendSizes],
  'join-bytes': ["The bytes that each join strategy moves, against the textbook's formula", bytesByStrategy],
  'join-choice': ['The strategy that the planner chooses, against the best forced one', strategyChoice],
  'tpch-shards': ['TPC-H at scale 0.1 on 8 shards, simulated: pipelined against postgres', tpchOnShards],
  'pgbench-shards': ['Workloads, against pgbench over postgres_fdw behind a delaying proxy', overShards],
  'pgbench-local': ["The same for pgbench's own scripts on one machine, calibrated", onLoopback],
  'workload-speed': ['Simulated transactions in a real second', workloadSpeed],
  'advice-speed': ['The advisor on 70 tables and 50 statements', adviceSpeed],
  'advice-best': ["The advisor's first layout, against running every layout", againstEveryLayout],
  'advice-pgbench': ["The advisor's order, against pgbench over postgres_fdw", adviceOnPostgres],
  grading: ['Marking 80 submissions, of which some are broken or never end', grading],
  csv: ['Loading 100 MB of CSV, against DuckDB-Wasm', csv],
  dump: ['Loading a dump of 200 MB in the command, against psql and PostgreSQL', loadDump],
  predictions: ['Scenarios made from pasted plans, against PostgreSQL behind a delaying proxy', predictions],
  'large-paste': ['A pasted plan of 5,000 nodes', largePaste],
  servers: ["50 million rows from real PostgreSQL shards: the command's memory", servers],
  knobs: ['From a knob to the new picture, in each lesson about shards', knobs],
  'first-picture': ['The first picture on a cold visit', firstPicture],
  size: ['Download size', size],
  page: ["The playground's main thread during queries", page],
  timeline: ['Frames while scrubbing and panning large runs', timeline],
};

const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(SECTIONS, name))) {
  for (const [name, [title]] of Object.entries(SECTIONS)) console.log(`${name.padEnd(15)}${title}`);
  process.exit(asked[0] === '--list' ? 0 : 2);
}

const rig = await Rig.start();
try {
  console.log(`Chromium ${rig.browser.version()} on ${os.cpus()[0].model}, ${os.availableParallelism()} cores.`);
  console.log('Times are measured, in ms, unless marked. "Warm" is the median of the runs after the first.');
  for (const name of asked.length ? asked : Object.keys(SECTIONS)) {
    const [title, run] = SECTIONS[name];
    console.log(`\n## ${name}: ${title}\n`);
    await run(rig).catch((error) => {
      console.log(`FAILED: ${error.message}`);
      process.exitCode = 1;
    });
    await rig.closePages();
  }
} finally {
  await rig.close();
}
