-- @title How should I shard this?
-- @group Yours
-- @note A help desk with 300 tenants, of which one has
--   a quarter of the tickets. Each $1 is drawn from the
--   data, as for pg_stat_statements.
-- @advise -f inbox@45 -f open@30 -f reply@15
--   -f sign_in@3 -f thread@3 -f report@4

CREATE TABLE plans (id int PRIMARY KEY, seats int);
CREATE TABLE tenants (id int PRIMARY KEY,
  plan_id int REFERENCES plans);
CREATE TABLE agents (id int,
  tenant_id int REFERENCES tenants,
  email text UNIQUE, PRIMARY KEY (tenant_id, id));
CREATE TABLE tickets (id int, tenant_id int,
  agent_id int, status text, subject text,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, agent_id) REFERENCES agents);
CREATE TABLE replies (tenant_id int, ticket_id int,
  minutes int,
  FOREIGN KEY (tenant_id, ticket_id) REFERENCES tickets);
CREATE INDEX ON tickets (agent_id);
CREATE INDEX ON tickets (id);
CREATE INDEX ON replies (ticket_id);

INSERT INTO plans VALUES (1, 5), (2, 50), (3, 500);
INSERT INTO tenants
SELECT g, 1 + g % 3 FROM generate_series(1, 300) g;
INSERT INTO agents
SELECT g, CASE WHEN g % 4 = 0 THEN 1
  ELSE 2 + g % 299 END, g || '@example.com'
FROM generate_series(1, 1200) g;
INSERT INTO tickets
SELECT id * 10 + n, tenant_id, id,
  CASE WHEN n < 3 THEN 'open' ELSE 'solved' END,
  'Error ' || n
FROM agents, generate_series(0, 9) n;
INSERT INTO replies SELECT tenant_id, id, n + id % 60
FROM tickets, generate_series(1, 2) n;
ALTER TABLE agents SET (fanin.rows = 60000);
ALTER TABLE tickets SET (fanin.rows = 600000);
ALTER TABLE replies SET (fanin.rows = 1200000);
ANALYZE;

\script open
SELECT * FROM tickets WHERE tenant_id = $1 AND id = $2;
\endscript
\script inbox
SELECT id, subject FROM tickets WHERE tenant_id = $1
AND agent_id = $2 AND status = 'open';
\endscript
\script reply
BEGIN;
UPDATE tickets SET status = 'open'
WHERE tenant_id = $1 AND id = $2;
INSERT INTO replies VALUES ($1, $2, 5);
COMMIT;
\endscript
\script sign_in
SELECT tenant_id, id FROM agents WHERE email = $1;
\endscript
\script thread
SELECT subject, minutes FROM tickets t
JOIN replies ON ticket_id = t.id
WHERE t.tenant_id = $1 AND t.id = $2;
\endscript
\script report
SELECT seats, avg(minutes) FROM replies
JOIN tenants t ON t.id = tenant_id
JOIN plans p ON p.id = plan_id
WHERE tenant_id = $1 GROUP BY seats;
\endscript
