-- What pipelined leaves to the shards.
SELECT create_servers(2, rtt => '1ms');
CREATE TABLE plans AS SELECT g AS id, 'plan ' || g AS name FROM generate_series(0, 2) g;
CREATE TABLE customers AS SELECT g AS id, g % 3 AS plan FROM generate_series(1, 200) g;
CREATE TABLE products AS SELECT g AS id, g % 5 AS kind FROM generate_series(1, 50) g;
CREATE TABLE orders AS SELECT 1 + g % 190 AS customer, 1 + g % 50 AS product, g % 97 AS total FROM generate_series(1, 8000) g;
SELECT create_distributed_table('customers', 'id'), create_distributed_table('orders', 'customer');
SELECT create_distributed_table('products', 'id'), create_reference_table('plans');
SET fanin.protocol = pipelined;

-- One shard.
EXPLAIN (VERBOSE, COSTS OFF)
SELECT name, product, sum(total), rank() OVER (ORDER BY sum(total) DESC) FROM orders
JOIN customers c ON c.id = customer JOIN plans p ON p.id = plan WHERE customer = 7 GROUP BY 1, 2 ORDER BY 4 LIMIT 3;

-- Co-located, and with a reference table.
EXPLAIN (VERBOSE, COSTS OFF)
SELECT name, sum(total) FROM orders JOIN customers c ON c.id = customer JOIN plans p ON p.id = plan GROUP BY name;
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM customers WHERE NOT EXISTS (SELECT FROM orders WHERE customer = id);

-- The same join in four ways.
PREPARE by_kind AS SELECT kind, sum(total) FROM orders JOIN products ON id = product WHERE kind < 2 GROUP BY kind ORDER BY kind;
SET fanin.enable_pull_join = off;
EXPLAIN (COSTS OFF) EXECUTE by_kind;
EXECUTE by_kind;
SET fanin.enable_broadcast_join = off;
EXPLAIN (VERBOSE, COSTS OFF) EXECUTE by_kind;
EXECUTE by_kind;
SET fanin.enable_repartition = off;
EXPLAIN (COSTS OFF) EXECUTE by_kind;
EXECUTE by_kind;
SET fanin.enable_semijoin_reduction = off;
SET fanin.enable_pull_join = on;
EXPLAIN (WHY, COSTS OFF) EXECUTE by_kind;
EXECUTE by_kind;

-- What depends on the session is worked out here, so that the shards can filter.
SET timezone = 'Asia/Tokyo';
CREATE TABLE visits AS SELECT g AS id, timestamptz '2026-01-01 00:00Z' + g * interval '1 hour' AS at FROM generate_series(1, 48) g;
SELECT create_distributed_table('visits', 'id');
EXPLAIN (VERBOSE, COSTS OFF) SELECT at FROM visits WHERE id = 15 AND at >= timestamptz '2026-01-01' + interval '1 day';
SELECT count(*) FROM visits WHERE at >= timestamptz '2026-01-01' + interval '1 day';
