// A virtual run is the same natively, in Chromium and in Firefox.

import { execFileSync } from 'node:child_process';
import { FANIN } from '../support/browser.js';
import { expect, test } from './playground.js';

const SEED = 7;

/** Jitter, random numbers, floating-point functions, hashing, and both kinds of concurrency. */
const SCRIPT = `
SELECT format($$CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (async_capable 'true', rtt '%sms', jitter '3ms', bandwidth '7Mbit')$$, i, 3 * i) FROM generate_series(1, 3) i \\gexec
CREATE TABLE t (a int, x float8) PARTITION BY RANGE (a);
SELECT format('CREATE FOREIGN TABLE p%s PARTITION OF t FOR VALUES FROM (%s) TO (%s) SERVER s%1$s', i, i * 500 - 500, i * 500)
  FROM generate_series(1, 3) i \\gexec
INSERT INTO t SELECT g, random() FROM generate_series(0, 1499) g;
SELECT a % 7, sum(exp(x) * ln(a + 1) + power(x, 0.3)), stddev(x) FROM t GROUP BY 1;
SET fanin.protocol = pipelined;
SELECT a FROM t WHERE x < 0.02;
CREATE TABLE big WITH (parallel_workers = 3) AS SELECT g, (random() * 1000)::int AS r FROM generate_series(1, 60000) g;
ANALYZE big;
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET max_parallel_workers_per_gather = 3;
SELECT g FROM big WHERE r = 5;
SELECT alter_servers(rtt_p99 => '40ms', pause => '20ms every 100ms');
\\script bump
\\set a random_zipfian(0, 1499, 1.2) + int(sqrt(random_gaussian(0, 9, 2)))
UPDATE t SET x = x + 1 WHERE a = :a;
\\endscript
\\workload -f bump -c 8 -R 300 -T 0.3`;

/** What each statement returned, and all its times. */
const numbers = (records) => records.map(({ rows, elapsed_ms, trace, plan, workload }) => ({ rows, elapsed_ms, trace, plan, workload }));

async function runInPage({ script, seed }) {
  const { Fanin } = await import('/some/course/pkg/index.js');
  return JSON.stringify(await (await Fanin.open({ clock: 'virtual', seed })).run(script));
}

test('the browser gives every row and time that the command gives @main', async ({ page, host }) => {
  const flags = ['run', '--clock', 'virtual', '--seed', `${SEED}`, '--format', 'json', '-'];
  const lines = execFileSync(FANIN, flags, { input: SCRIPT, encoding: 'utf8', maxBuffer: 1 << 26 }).trim().split('\n');
  const native = numbers(lines.map((line) => JSON.parse(line)));
  expect(JSON.stringify(native)).toMatch(/Async Foreign Scan.*Gather/);
  await page.goto(host);
  expect(numbers(JSON.parse(await page.evaluate(runInPage, { script: SCRIPT, seed: SEED })))).toEqual(native);
});
