-- Many tenants of about one size. Sign-in knows no tenant, one join leaves it out, and one goes to a shared table.
CREATE TABLE plans (id int PRIMARY KEY, seats int);
CREATE TABLE tenants (id int PRIMARY KEY, plan_id int REFERENCES plans);
CREATE TABLE users (id int PRIMARY KEY, tenant_id int REFERENCES tenants, email text UNIQUE);
CREATE TABLE tasks (tenant_id int REFERENCES tenants, id int, user_id int, hours int, PRIMARY KEY (tenant_id, id));
INSERT INTO plans VALUES (1, 5), (2, 50);
INSERT INTO tenants SELECT g, 1 + g % 2 FROM generate_series(1, 100) g;
INSERT INTO users SELECT g, 1 + g % 100, 'secret' || g || '@example.com' FROM generate_series(1, 500) g;
INSERT INTO tasks SELECT tenant_id, id * 10 + n, id, n FROM users, generate_series(1, 6) n;
ALTER TABLE tasks SET (fanin.rows = 3000000);

\script totals
SELECT seats, sum(hours) FROM tasks JOIN tenants t ON t.id = tenant_id JOIN plans p ON p.id = plan_id WHERE tenant_id = $1 GROUP BY 1;
\endscript

\script small
SELECT * FROM tasks WHERE tenant_id = 7 AND id = 61;
SELECT tenant_id FROM users WHERE email = 'secret6@example.com';
SELECT email FROM tasks t JOIN users u ON u.id = user_id WHERE t.tenant_id = $1 AND t.id = $2;
BEGIN;
INSERT INTO tasks VALUES (7, 61, 6, 1);
UPDATE tasks SET hours = hours + 1 WHERE tenant_id = 7 AND id = 61;
COMMIT;
\endscript
