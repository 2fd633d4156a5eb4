// Databases with workloads, for the advisor.

/** @typedef {{ name: string, text: string, weight: number }} Script */

/** A multi-tenant application in which every fifth table is shared, with 50 statements from `pg_stat_statements`. */
export function applicationOf70Tables() {
  const owned = Array.from({ length: 56 }, (_, at) => at);
  const shared = (/** @type {number} */ at) => `CREATE TABLE kinds${at} (id int PRIMARY KEY, label text);
    INSERT INTO kinds${at} SELECT g, 'kind ' || g FROM generate_series(1, 20) g;`;
  const things = (/** @type {number} */ at) => `CREATE TABLE things${at} (tenant_id int REFERENCES tenants, id int, parent_id int,
      kind_id int REFERENCES kinds${at % 13}, amount numeric, created timestamptz, PRIMARY KEY (tenant_id, id)
      ${at % 4 ? `, FOREIGN KEY (tenant_id, parent_id) REFERENCES things${at - 1}` : ''});
    INSERT INTO things${at} SELECT 1 + g % 200, g, g, 1 + g % 20, g % 90, timestamptz '2026-01-01 00:00Z' + g * interval '1 minute'
    FROM generate_series(1, 5000) g;`;
  const database = [
    'CREATE TABLE tenants (id int PRIMARY KEY); INSERT INTO tenants SELECT generate_series(1, 200);',
    ...owned.slice(0, 13).map(shared),
    ...owned.map(things),
  ];
  const statement = (/** @type {number} */ at) =>
    [
      `SELECT * FROM things${at} WHERE tenant_id = $1 AND id = $2`,
      `SELECT label, sum(amount) FROM things${at} JOIN kinds${at % 13} k ON k.id = kind_id WHERE tenant_id = $1 GROUP BY 1`,
      `UPDATE things${at} SET amount = amount + $3 WHERE tenant_id = $1 AND id = $2`,
      `SELECT a.id FROM things${at | 1} a JOIN things${(at | 1) - 1} b ON (b.tenant_id, b.id) = (a.tenant_id, a.parent_id) WHERE a.tenant_id = $1 LIMIT $2`,
      at % 10 === 4 ? `INSERT INTO things${at} VALUES ($1, $2, $3, $4, $5, $6)` : `SELECT count(*) FROM things${at} WHERE created > $1`,
    ][at % 5];
  const rows = owned.slice(0, 50).map((at) => `"${statement(at)}",${Math.round(100_000 / (1 + at))}`);
  return { database: database.join('\n'), workload: [{ name: 'statements.csv', text: `query,calls\n${rows.join('\n')}` }] };
}

/**
 * Three tables, with sizes, indexes and five statements that the seed picks.
 * @param {number} seed
 */
export function smallSchema(seed) {
  let state = seed * 7919;
  const below = (/** @type {number} */ count) => (state = (state * 48271) % 2147483647) % count;
  const tables = { users: ['id', 'team_id'], items: ['id'], events: ['user_id', 'item_id', 'team_id'] };
  const sizes = { user_id: 1000, item_id: 400, team_id: 50 };
  const database = `CREATE TABLE users (id int PRIMARY KEY, team_id int, score int);
    CREATE TABLE items (id int PRIMARY KEY, price int);
    CREATE TABLE events (user_id int, item_id int, team_id int, amount int);
    INSERT INTO users SELECT g, 1 + g % 50, 0 FROM generate_series(1, 1000) g;
    INSERT INTO items SELECT g, g % 30 FROM generate_series(1, 400) g;
    INSERT INTO events SELECT id, 1 + (id * 7 + n * 53) % 400, team_id, n FROM users, generate_series(1, 8) n;
    ALTER TABLE events SET (fanin.rows = ${[8000, 80_000, 400_000][below(3)]});
    ${tables.events.filter(() => below(3) === 0).map((column) => `CREATE INDEX ON events (${column});`).join('')}
    ANALYZE;`;
  const statements = [
    ...tables.events.map((column) => `SELECT sum(amount) FROM events WHERE ${column} = :${column}`),
    'SELECT sum(amount * price) FROM events JOIN items ON id = item_id WHERE user_id = :user_id',
    'SELECT max(score) FROM events JOIN users ON id = user_id WHERE item_id = :item_id',
    'SELECT count(*) FROM events e JOIN users u ON id = user_id WHERE u.team_id = :team_id AND e.team_id = :team_id',
    'SELECT * FROM users WHERE id = :user_id',
    'UPDATE users SET score = score + 1 WHERE id = :user_id',
    'UPDATE items SET price = price + 1 WHERE id = :item_id',
    'INSERT INTO events VALUES (:user_id, :item_id, 1 + :user_id % 50, 1)',
  ];
  const draws = Object.entries(sizes).map(([name, most]) => `\\set ${name} random(1, ${most})\n`);
  const script = (/** @type {number} */ at) => ({
    name: `script${at}`,
    text: `${draws.join('')}${statements.splice(below(statements.length), 1)[0]};`,
    weight: [1, 3, 10][below(3)],
  });
  return { database, tables, scripts: [1, 2, 3, 4, 5].map(script) };
}

/**
 * Each table on the coordinator, copied, or distributed by one of its keys.
 * @param {{ [table: string]: string[] }} tables
 */
export function everyLayout(tables) {
  let layouts = ["SELECT create_servers(4, rtt => '0.5ms'); SET fanin.protocol = pipelined;"];
  for (const [name, keys] of Object.entries(tables)) {
    const calls = [`create_reference_table('${name}')`, ...keys.map((key) => `create_distributed_table('${name}', '${key}')`)];
    layouts = layouts.flatMap((layout) => [layout, ...calls.map((call) => `${layout} SELECT ${call};`)]);
  }
  return layouts;
}
