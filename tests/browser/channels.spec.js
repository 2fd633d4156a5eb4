// Workers that repartition rows send them straight to each other, through ports that the leader hands over.

import { expect, test } from './playground.js';

const SETUP = `SET fanin.engine = fanin; CREATE TABLE t WITH (parallel_workers = 3) AS
    SELECT g AS a, 'key ' || g * 7 % 90001 AS b FROM generate_series(1, 200000) g; ANALYZE t;
  SET fanin.cores = 4; SET max_parallel_workers_per_gather = 3; SET max_parallel_workers = 3;
  SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0.02; SET min_parallel_table_scan_size = 0`;
const QUERY = 'SELECT count(*), sum(cardinality(l)) FROM (SELECT array_agg(a) AS l FROM t GROUP BY b) s';

test('three web workers repartition rows among themselves, twice @main', async ({ host, page }) => {
  await page.goto(host);
  const found = await page.evaluate(async ([setup, query]) => {
    const db = await (await import('/some/course/pkg/index.js')).Fanin.open();
    const runs = (await db.run(`${setup}; ${query}; SET parallel_leader_participation = off; ${query}`)).filter(({ command }) => command === 'SELECT');
    await db.close();
    return runs.slice(-2).map(({ rows, plan, trace }) => [rows, JSON.stringify(plan).includes('Repartition Exchange'), trace.lanes.length]);
  }, [SETUP, QUERY]);
  expect(found).toEqual(Array(2).fill([[['90001', '200000']], true, 4]));
});
