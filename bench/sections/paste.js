// Pasted plans: how well their scenarios predict a real PostgreSQL, and how soon a large one is drawn.

import { execFileSync } from 'node:child_process';
import { FANIN } from '../../tests/support/browser.js';
import { startCluster } from '../../tools/demo/cluster.js';
import { startProxies } from '../proxy.js';
import { median, percent, table, target } from '../report.js';

const TOLERANCE = 0.2;
const NODES = 5000;
const MOST_MS = 2000;

/**
 * @typedef {{ fetch_size?: number, async?: boolean }} Settings
 * @typedef {Settings & { name: string, rtts: number[], rows: number[], query: string, change: Settings }} Case
 *   A round trip for each connection, and the rows of each shard.
 */

const repeat = (/** @type {number} */ count, /** @type {number} */ value) => Array(count).fill(value);
const SUM = 'SELECT sum(a) FROM t';

/** @type {Case[]} */
const CASES = [
  { name: 'four shards, sync', rtts: repeat(4, 10), rows: repeat(4, 2000), query: SUM, change: { async: true } },
  {
    name: 'four shards, async',
    rtts: repeat(4, 20),
    rows: repeat(4, 2000),
    async: true,
    query: SUM,
    change: { fetch_size: 1000 },
  },
  { name: 'one connection', rtts: [10], rows: repeat(4, 1500), query: SUM, change: { async: true } },
  {
    name: 'two connections',
    rtts: repeat(2, 10),
    rows: repeat(4, 3000),
    async: true,
    query: 'SELECT b, count(*) FROM t GROUP BY b',
    change: { fetch_size: 500 },
  },
  { name: 'a straggler', rtts: [10, 10, 10, 40], rows: repeat(4, 1000), query: SUM, change: { async: true } },
  {
    name: 'skewed, wide rows',
    rtts: repeat(3, 10),
    rows: [500, 2000, 12_000],
    async: true,
    fetch_size: 1000,
    query: 'SELECT * FROM t',
    change: { fetch_size: 200 },
  },
  {
    name: 'eight shards and a join',
    rtts: repeat(8, 6),
    rows: repeat(8, 5000),
    async: true,
    fetch_size: 500,
    query: 'SELECT name, sum(a) FROM t JOIN kinds USING (b) GROUP BY 1',
    change: { async: false },
  },
  {
    name: 'ORDER BY',
    rtts: repeat(3, 10),
    rows: repeat(3, 2500),
    query: 'SELECT a, c FROM t ORDER BY a',
    change: { fetch_size: 2000 },
  },
  {
    name: 'LIMIT',
    rtts: repeat(4, 20),
    rows: repeat(4, 2000),
    async: true,
    query: 'SELECT a FROM t LIMIT 10',
    change: { async: false },
  },
  {
    name: 'one shard, filtered',
    rtts: [4],
    rows: [40_000],
    fetch_size: 50,
    query: 'SELECT a, c FROM t WHERE b < 20',
    change: { fetch_size: 1000 },
  },
];

export async function predictions() {
  if (!process.env.FANIN_POSTGRES_BIN) return console.log('Skipped: this needs PostgreSQL.');
  const cluster = await startCluster();
  const proxies = await startProxies(Number(new URL(cluster.url('postgres')).port), [
    ...new Set(CASES.flatMap((each) => each.rtts)),
  ]);
  try {
    cluster.psql(
      'postgres',
      `CREATE EXTENSION postgres_fdw;
      CREATE TABLE kinds AS SELECT g AS b, 'kind ' || g % 7 AS name FROM generate_series(0, 99) g; ANALYZE kinds`,
    );
    const results = CASES.map((each, number) => {
      cluster.psql('postgres', setUp(each, number, proxies.portFor, cluster.password));
      // The first run opens the connections.
      const explain = (/** @type {Settings} */ settings, /** @type {number} */ runs) =>
        cluster
          .psql(
            'postgres',
            configure(each, number, settings) + `EXPLAIN ANALYZE ${each.query};\n\\echo ====\n`.repeat(runs + 1),
          )
          .split('====\n')
          .slice(1, -1);
      const [pasted] = explain(each, 1);
      const real = median(explain({ ...each, ...each.change }, 3).map(executionTime));
      const script = fanin(['explain', '--scenario'], pasted);
      const predicted = executionTime(
        fanin(['run', '--clock', 'virtual', '--format', 'csv'], turn(script, each.change)),
      );
      const guessed = ['fetch_size', 'connections', 'rtt']
        .map((name) => script.match(`\\\\set ${name} (.*)`)?.[1])
        .join(', ');
      return { each, before: executionTime(pasted), guessed, real, predicted, error: predicted / real - 1 };
    });
    table(
      ['plan', 'pasted', 'guessed fetch_size, connections, rtt', 'change', 'real', 'simulated', 'error'],
      results.map(({ each, before, guessed, real, predicted, error }) => {
        return [
          each.name,
          before,
          guessed,
          Object.entries(each.change).flat().join(' '),
          real,
          predicted,
          percent(error),
        ];
      }),
    );
    const close = results.filter(({ error }) => Math.abs(error) <= TOLERANCE).length;
    target('Execution Time predicted within 20% on eight plans of ten', `${close} of ${CASES.length}`, close >= 8);
  } finally {
    await proxies.close();
    cluster.close();
  }
}

/** @type {(args: string[], input: string) => string} */
const fanin = (args, input) => execFileSync(FANIN, [...args, '-'], { input, encoding: 'utf8' });

/** @param {string} plan */
const executionTime = (plan) => Number(plan.match(/Execution Time: ([\d.]+)/)?.[1]);

/**
 * Each case has a schema, and servers, of its own.
 * @param {Case} each
 * @param {number} number
 * @param {(rtt: number) => number} portFor
 * @param {string} password
 */
function setUp({ rtts, rows }, number, portFor, password) {
  const servers = rtts.map(
    (rtt, at) => `
    CREATE SERVER s${number}_${at} FOREIGN DATA WRAPPER postgres_fdw
      OPTIONS (host '127.0.0.1', port '${portFor(rtt)}', dbname 'postgres', async_capable 'true', fetch_size '10000');
    CREATE USER MAPPING FOR CURRENT_USER SERVER s${number}_${at} OPTIONS (user 'reader', password '${password}');`,
  );
  const shards = rows.map(
    (count, at) => `
    CREATE TABLE r${at} AS SELECT ${at} AS shard, g AS a, g % 100 AS b, repeat(md5(g::text), 3) AS c FROM generate_series(1, ${count}) g;
    ANALYZE r${at}; GRANT SELECT ON r${at} TO reader;
    CREATE FOREIGN TABLE p${at} PARTITION OF t FOR VALUES IN (${at}) SERVER s${number}_${at % rtts.length} OPTIONS (table_name 'r${at}');
    ANALYZE p${at};`,
  );
  return `CREATE SCHEMA c${number}; GRANT USAGE ON SCHEMA c${number} TO reader; SET search_path = c${number}; ${servers.join('')}
    CREATE TABLE t (shard int, a int, b int, c text) PARTITION BY LIST (shard); ${shards.join('')}`;
}

/** @type {(each: Case, number: number, settings: Settings) => string} */
function configure({ rtts }, number, { fetch_size = 100, async = false }) {
  const servers = rtts.map((_, at) => `ALTER SERVER s${number}_${at} OPTIONS (SET fetch_size '${fetch_size}');`);
  return `${servers.join('')} SET search_path = c${number}, public; SET enable_async_append = ${async};`;
}

/**
 * Changes a scenario as its knobs do.
 * @param {string} script
 * @param {Settings} change
 */
function turn(script, { fetch_size, async }) {
  if (fetch_size) return script.replace(/^(\\set fetch_size) .*/m, `$1 ${fetch_size}`);
  return script.replace(/^(SET enable_async_append =) .*/m, `$1 ${async ? 'on' : 'off'};`);
}

/** @param {import('../rig.js').Rig} rig */
export async function largePaste(rig) {
  const line = (/** @type {number} */ depth, /** @type {string} */ title, /** @type {number} */ ms) =>
    `${depth ? `${' '.repeat(depth * 6 - 4)}->  ` : ''}${title}  (cost=0.00..9.00 rows=1 width=8) (actual time=0.010..${ms.toFixed(3)} rows=1.00 loops=1)`;
  /** @type {(depth: number, nodes: number) => string[]} */
  const joins = (depth, nodes) => {
    const left = (nodes >> 1) | 1;
    if (nodes < 3) return [line(depth, 'Seq Scan on t', 1)];
    return [line(depth, 'Nested Loop', nodes), ...joins(depth + 1, left), ...joins(depth + 1, nodes - 1 - left)];
  };
  const shapes = {
    'an Append of shards': [
      line(0, 'Append', NODES),
      ...repeat(NODES - 1, 0).map((_, at) => line(1, `Foreign Scan on p${at}`, 1)),
    ],
    'a tree of joins, which cannot fold': joins(0, NODES + 1),
  };
  const rows = [];
  for (const [name, lines] of Object.entries(shapes)) {
    const text = `${lines.join('\n')}\nExecution Time: ${NODES + 9}.000 ms`;
    for (const [format, pasted] of [
      ['text', text],
      [
        'JSON',
        execFileSync(FANIN, ['explain', '--format', 'json', '-'], {
          input: text,
          encoding: 'utf8',
          maxBuffer: 1 << 28,
        }),
      ],
    ]) {
      const page = await rig.newPage('/dist/index.html');
      await page.getByRole('button', { name: 'Paste a plan', exact: true }).click();
      const ms = await page.getByRole('textbox', { name: 'Plan' }).evaluate(async (box, pasted) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData('text/plain', pasted);
        const start = performance.now();
        box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
        while (!document.querySelector('dialog.paste [role=treeitem]') && performance.now() - start < 60_000)
          await new Promise(requestAnimationFrame);
        // The frame that holds the nodes has been painted when the next begins.
        await new Promise(requestAnimationFrame);
        return performance.now() - start;
      }, pasted);
      rows.push({ name: `${name}, ${format}`, drawn: await page.locator('dialog.paste [role=treeitem]').count(), ms });
      await rig.closePages();
    }
  }
  table(
    ['plan', 'cards', 'from paste to paint'],
    rows.map(({ name, drawn, ms }) => [name, `${drawn}`, ms]),
  );
  const slowest = Math.max(...rows.map(({ ms }) => ms));
  target(`5,000 nodes drawn in under ${MOST_MS / 1000} s`, `${slowest.toFixed(0)} ms`, slowest < MOST_MS);
}
