-- Sharding in one line.
CREATE TABLE plans (id int PRIMARY KEY, name text);
CREATE TABLE customers (id int PRIMARY KEY, email text UNIQUE, plan int REFERENCES plans);
CREATE TABLE orders (customer int REFERENCES customers ON DELETE CASCADE, id serial, total int, PRIMARY KEY (customer, id));
CREATE VIEW large AS SELECT * FROM orders WHERE total > 95;
INSERT INTO plans VALUES (1, 'free'), (2, 'paid');
INSERT INTO customers SELECT g, g || '@example.com', 1 + g % 2 FROM generate_series(1, 100) g;
INSERT INTO orders (customer, total) SELECT 1 + g % 100, g % 97 FROM generate_series(1, 4000) g;

-- The order does not matter: a foreign key is taken up again as soon as one machine can check it.
SELECT create_distributed_table('customers', 'id');
SELECT create_distributed_table('orders'::regclass, 'customer', colocate_with => 'customers');
SELECT create_reference_table('plans');
SELECT tableoid::regclass, count(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM large;

-- Each shard keeps the keys and the indexes.
INSERT INTO customers VALUES (1, 'again', 1);

INSERT INTO orders (customer, total) VALUES (101, 1);

INSERT INTO customers VALUES (101, '1@example.com', 3);

INSERT INTO customers VALUES (1, 'new', 2) ON CONFLICT (id) DO UPDATE SET email = excluded.email RETURNING *;
DELETE FROM customers WHERE id = 100;
SELECT count(*) FROM orders;
CREATE INDEX ON orders (total);
CREATE UNIQUE INDEX ON orders (id);

ALTER TABLE plans ADD FOREIGN KEY (id) REFERENCES customers;

-- A fifth server: a new modulus moves most rows, and moving whole shards few.
SELECT create_servers(1, rtt => '1ms');
SELECT alter_distributed_table('orders', shard_count => 5);
SELECT alter_distributed_table('orders', shard_count => 30);
SELECT citus_add_node('spare', 5432), rebalance_table_shards();
SELECT alter_distributed_table('orders', shard_count => 2);
SELECT isolate_tenant_to_new_shard('orders', 7, 'CASCADE');
EXPLAIN (COSTS OFF) SELECT * FROM orders WHERE customer = 7;
SELECT tableoid::regclass, count(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT undistribute_table('orders'), undistribute_table('customers');
SELECT count(*), sum(total) FROM orders;

-- By range: in equal parts, or where you say.
CREATE TABLE days AS SELECT date '2025-01-01' + g AS day FROM generate_series(0, 299) g;
SELECT create_distributed_table('days', 'day', 'range', shard_count => 3);
SELECT tableoid::regclass, min(day), count(*) FROM days GROUP BY 1 ORDER BY 1;
SELECT alter_distributed_table('days', split_points => ARRAY['2025-02-01']);
SELECT tableoid::regclass, min(day), count(*) FROM days GROUP BY 1 ORDER BY 1;
INSERT INTO days VALUES (NULL);

-- Each partition of a partitioned table is cut up, also a later one.
CREATE TABLE events (tenant int, year int) PARTITION BY LIST (year);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES IN (2024);
SELECT create_distributed_table('events', 'tenant', shard_count => 2);
CREATE TABLE events_2025 PARTITION OF events FOR VALUES IN (2025);
INSERT INTO events SELECT g, 2024 + g % 2 FROM generate_series(1, 40) g;
SELECT tableoid::regclass, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- A call that fails changes nothing.
SELECT create_distributed_table('orders', 'customer'), create_distributed_table('customers', 'name');

SELECT DISTINCT tableoid::regclass FROM orders;
SELECT create_distributed_table('events', 'tenant');

SELECT create_distributed_table('large', 'customer');

SELECT create_distributed_table('orders');

SELECT create_distributed_table('orders', NULL);

SELECT create_distributed_table('orders', 'id', shards => 2);

SELECT create_distributed_table('orders', 'id', shard_count => 0);

SELECT create_distributed_table('orders', 'id', colocate_with => 'days');

SELECT alter_distributed_table('plans', shard_count => 2);

SELECT alter_servers(rtt => 'slow');

ALTER TABLE days DETACH PARTITION days_1;
