// The advisor. It runs here and not among the native tests, because it needs an optimised engine.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { startCluster } from '../../tools/demo/cluster.js';
import { PKG, ROOT } from '../support/browser.js';

const { Fanin, adviceAsMarkdown } = await import(pathToFileURL(path.join(PKG, 'index.js')));
const read = (name) => readFileSync(path.join(ROOT, 'tests/advisor', name), 'utf8');
const scripts = (weights) => Object.entries(weights).map(([name, weight]) => ({ name, weight }));
const keys = ({ tables }) => Object.fromEntries(Object.entries(tables).map(([name, { kind, key }]) => [name, key ?? kind]));

/** The first advice that is enough, which is by default the one in which the order has become final. */
async function advise(database, options, isEnough = (advice) => advice.is_ranked) {
  const [db, stop] = [await Fanin.open(), new AbortController()];
  let found;
  const onAdvice = (advice) => isEnough(advice) && ((found ??= advice), stop.abort());
  try {
    return await db.advise(database, { ...options, signal: stop.signal, onAdvice });
  } catch (error) {
    if (found) return found;
    throw error;
  } finally {
    await db.close();
  }
}

const first = () => true;
const SHOP = `CREATE TABLE shops (id serial PRIMARY KEY, name text UNIQUE);
  CREATE TABLE orders (id serial PRIMARY KEY, shop_id int REFERENCES shops, code uuid UNIQUE, note text, placed timestamptz, total numeric);
  CREATE VIEW sales AS SELECT s.name, o.* FROM orders o JOIN shops s ON s.id = shop_id;
  INSERT INTO shops (name) SELECT 'shop ' || g FROM generate_series(1, 40) g;
  INSERT INTO orders (shop_id, placed, total) SELECT 1 + g % 40, now() - g * interval '1 hour', g FROM generate_series(1, 400) g;`;

test('a schema like TPC-C is best sharded by warehouse, though one machine is faster still', async () => {
  const advice = await advise(read('warehouses.sql'), { workload: scripts({ new_order: 45, payment: 43, stock_level: 4, best_sellers: 4, takings: 4 }) });
  assert.match(advice.recommendation, /^Stay on one machine: .* sharding by `w_id` is best/);
  assert.deepEqual(keys(advice.layouts[1]), {
    customer: 'c_w', district: 'd_w', history: 'h_w', item: 'reference', order_line: 'l_w', orders: 'o_w', stock: 's_w', warehouse: 'w_id',
  });
  assert.deepEqual(advice.layouts[1].multi_shard_writes, []);
  assert.deepEqual(advice.layouts[2].multi_shard_writes.map(({ transaction }) => transaction).slice(0, 1), ['new_order']);
});

test('a time series is sharded by device, and not by time', async () => {
  const { layouts } = await advise(read('readings.sql'), { workload: scripts({ record: 80, chart: 19, sites: 1 }) });
  assert.deepEqual(layouts.map(({ name }) => name), ['By `device_id`', 'By ranges of `at`', 'One machine']);
  assert.equal(layouts[1].skew.work, 4);
  // `now()` does not keep the shards from filtering.
  assert.ok(layouts[0].cells.every(({ rows_moved }) => rows_moved < 1000));
});

test('an obvious key that is skewed loses, and its largest value is named', async () => {
  const { layouts } = await advise(read('skewed.sql'), { workload: scripts({ history: 9, takings: 1 }) });
  assert.deepEqual(keys(layouts[0]), { customers: 'id', orders: 'customer_id', shops: 'reference' });
  const { skew } = layouts.find(({ name }) => name === 'By `shop_id`');
  assert.deepEqual(skew.keys, [{ table: 'orders', column: 'shop_id', value: '1', share: 0.8 }]);
  assert.ok(skew.data > 3);
});

test('tenants are sharded by tenant, with causes, costs and DDL that PostgreSQL takes', async (t) => {
  const database = read('tenants.sql');
  const advice = await advise(database, { workload: scripts({ totals: 4, small: 1 }) }, ({ layouts }) => layouts[0].p99_ms);
  const [best] = advice.layouts;
  assert.deepEqual(keys(best), { plans: 'reference', tasks: 'tenant_id', tenants: 'id', users: 'tenant_id' });
  assert.ok(best.tps > 4 * advice.layouts.find(({ id }) => id === 0).tps && best.p99_ms > 0);
  assert.deepEqual(best.lost_constraints.map(({ name }) => name), ['users_pkey', 'users_email_key']);
  const cell = (part) => best.cells[advice.statements.findIndex(({ sql }) => sql.includes(part))];
  assert.match(cell('JOIN users').change, /^Add `tenant_id` to this join/);
  assert.match(cell('email =').change, /^Add `tenant_id` to its WHERE/);
  assert.deepEqual([cell('email =').shards, cell('INSERT').shards, cell('INSERT').only_travels], [4, 1, true]);
  assert.deepEqual(advice.not_run, []);

  const [plain, masked] = [await adviceAsMarkdown(advice), await adviceAsMarkdown(advice, { mask: true })];
  for (const secret of ['tasks', 'tenant_id', 'users_email_key', 'example.com', 'totals', 'hours']) {
    assert.ok(plain.includes(secret) && !masked.includes(secret), secret);
  }
  assert.equal(masked.match(/create_distributed_table\('name\d+', 'name\d+'\)/g).length, plain.match(/create_distributed_table/g).length);

  if (!process.env.FANIN_POSTGRES_BIN) return t.diagnostic('the DDL was not run, since there is no PostgreSQL');
  const cluster = await startCluster();
  t.after(() => cluster.close());
  const ddl = best.postgres_fdw.replaceAll("OPTIONS (user :'loopback_user'", `$&, password '${cluster.admin.password}'`);
  const tables = database.slice(0, database.indexOf('ALTER TABLE'));
  assert.match(cluster.psql('postgres', `${tables}\n${ddl}\nSELECT count(*), count(DISTINCT tableoid) FROM tasks;`), /3000\D+4\b/);
});

test('a layout of the user’s own is compared too, and is told which table to copy', async () => {
  const own = "SELECT create_distributed_table('tasks', 'tenant_id'), create_distributed_table('tenants', 'id');";
  const advice = await advise(`${read('tenants.sql')}\n${own}`, { workload: scripts({ totals: 1 }), shards: 2, rtt: '40ms' }, first);
  const yours = advice.layouts.find(({ is_own }) => is_own);
  assert.deepEqual(keys(yours), { plans: 'local', tasks: 'tenant_id', tenants: 'id', users: 'local' });
  assert.equal(yours.cells[0].change, 'Make `plans` a reference table.');
  const db = await Fanin.open({ clock: 'virtual' });
  await db.run(yours.script);
  assert.deepEqual((await db.servers()).map(({ rtt_ms }) => rtt_ms), [40, 40]);
  await db.close();
});

test('the three formats of a log give the same transactions, and what cannot be run is listed', async () => {
  const seen = [];
  for (const name of ['server.log', 'server.csv', 'server.json']) {
    const { statements, not_run } = await advise(SHOP, { workload: [{ name: 'log', text: read(name) }] }, first);
    seen.push([statements, not_run].map((all) => all.map(({ transaction, sql, share }) => `${transaction} ${share.toFixed(2)} ${sql.slice(0, 18)}`)));
  }
  assert.deepEqual(seen[0], [
    ['log #2 0.40 SELECT extract(yea', 'log #1 0.40 INSERT INTO orders', 'log #1 0.40 SELECT count(*), s'],
    ['log #4 0.07 ALTER SYSTEM SET l', 'log #3 0.07 SELECT nonesuch()', 'log #5 0.07 SELECT pg_reload_c'],
  ]);
  assert.deepEqual(seen.slice(1), [seen[0], seen[0]]);
});

test('the parameters of pg_stat_statements are drawn so that they find rows', async () => {
  const more = `"SELECT * FROM orders WHERE shop_id = $1 AND id = $2",9,1
    \n"SELECT * FROM orders WHERE placed BETWEEN $1 AND $2 AND shop_id = ANY ($3) OFFSET $4",9,1
    \n"INSERT INTO shops VALUES ($1, $2), ($3, $4)",9,1\n"SELECT * FROM orders FOR UPDATE SKIP LOCKED",1,1`;
  const rows = new Map();
  const onRecord = ({ record }) => rows.set(record.sql.slice(0, 32), record.row_count);
  const advice = await advise(SHOP, { workload: [{ name: 's', text: read('statements.csv') + more }], onRecord }, first);
  assert.deepEqual([advice.statements.length, rows.get('SELECT * FROM orders WHERE shop_')], [6, 1]);
  assert.deepEqual(advice.not_run.map(({ sql }) => sql.slice(0, 14)).sort(), ['ALTER SYSTEM S', 'SELECT * FROM ', 'SELECT pg_relo', 'select pg_stat']);
  assert.match(advice.recommendation, /\d% of the workload could not be run\.$/);
  assert.match(advice.notes.join(), /BEGIN or COMMIT/);
});

test('bad input is refused with its cause', async () => {
  const file = (text) => ({ workload: [{ name: 'w', text }] });
  for (const [database, options, message] of [
    ['SELECT nonesuch', file('SELECT 1'), /column "nonesuch" does not exist/],
    ['SELECT 1', file('SELECT 1'), /no table that could be distributed/],
    [`${SHOP} BEGIN;`, file('TABLE shops'), /ends inside a transaction/],
    [SHOP, file('-- Nothing'), /w: it has no statements/],
    [SHOP, file('COMMIT'), /no query and no write/],
    [SHOP, file('TABLE nonesuch; VACUUM'), /none of the workload can be run; for w #1, relation "nonesuch" does not exist/],
    [SHOP, file('\\set a 1 +\nSELECT :a'), /w: line 1: /],
    [SHOP, file('query,rows\nSELECT 1,1'), /none named "calls"/],
    [SHOP, file('calls,query\n5,SELECT 1, 2'), /line 2 has more fields/],
    [SHOP, file('2026-01-01 [7] LOG:  checkpoint starting: time'), /this log has no statements/],
    [SHOP, file(undefined), /w is no file, and no \\script has that name/],
    [SHOP, { ...file('TABLE shops'), shards: 1 }, /from 2 to 64, not 1/],
    [SHOP, { ...file('TABLE shops'), rtt: 'soon' }, /rtt/],
  ]) {
    await assert.rejects(advise(database, options), { message });
  }
});
