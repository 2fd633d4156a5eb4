-- Pairs of ordinary queries, none of them a probe of fanin calibrate. Each line after a heading is one variant.
CREATE TABLE customers AS
SELECT i AS id, 'Customer ' || i AS name, (ARRAY['north', 'south', 'east', 'west', 'centre'])[1 + i % 5] AS region,
    date '2015-01-01' + i * 7 % 3000 AS joined, ((i * 7919::bigint) % 100000 / 100.0)::numeric(10, 2) AS credit
FROM generate_series(1, 50000) AS i;
CREATE TABLE products AS
SELECT i AS id, 'Product ' || md5(i::text) AS name, i % 40 AS category, (i % 997 + 0.99)::numeric(8, 2) AS price
FROM generate_series(1, 2000) AS i;
CREATE TABLE orders AS
SELECT i AS id, 1 + (hashint4(i) & 2147483647) % 50000 AS customer_id, 1 + (hashint4(-i) & 2147483647) % 2000 AS product_id,
    timestamp '2022-01-01' + i * interval '97 seconds' AS placed, (ARRAY['new', 'paid', 'shipped', 'returned'])[1 + i % 7 % 4] AS status,
    1 + i % 9 AS quantity, ((i * 104729::bigint) % 50000 / 100.0)::numeric(10, 2) AS total, i % 1013 / 7.0::float8 AS weight,
    'Leave at door ' || i % 5000 AS note
FROM generate_series(1, 800000) AS i;
ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE products ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (customer_id);
CREATE TABLE events (id int, kind int, amount numeric(10, 2), label text) PARTITION BY HASH (id);
SELECT format('CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host ''127.0.0.1'', port %L, async_capable ''on'')', n, :port),
    format('CREATE USER MAPPING FOR CURRENT_USER SERVER s%s OPTIONS (user ''postgres'', password %L)', n, :'password'),
    format('CREATE TABLE stored_%s (id int, kind int, amount numeric(10, 2), label text)', n),
    format('CREATE FOREIGN TABLE events_%s PARTITION OF events FOR VALUES WITH (MODULUS 4, REMAINDER %1$s) SERVER s%1$s OPTIONS (table_name ''stored_%1$s'')', n),
    format('INSERT INTO stored_%s SELECT id, product_id %% 50, total, note FROM orders WHERE id <= 400000 AND id %% 4 = %1$s', n),
    format('CREATE INDEX ON stored_%s (id)', n),
    format('CREATE FOREIGN TABLE bulk_%s (id int, kind int, amount numeric(10, 2), label text) SERVER s%1$s OPTIONS (table_name ''stored_%1$s'', fetch_size ''5000'')', n)
FROM generate_series(0, 3) AS n \gexec
VACUUM ANALYZE customers, products, orders, stored_0, stored_1, stored_2, stored_3;
ANALYZE events, bulk_0, bulk_1;
-- Scan: an early or a late column
SELECT count(*) FROM orders WHERE product_id = 7;
SELECT count(*) FROM orders WHERE note = 'Leave at door 7';
-- Scan: a sum of integers or of numerics
SELECT sum(quantity) FROM orders;
SELECT sum(total * quantity) FROM orders;
-- Scan: LIKE or a regular expression
SELECT count(*) FROM orders WHERE note LIKE '%99%';
SELECT count(*) FROM orders WHERE note ~ '9[0-9]9$';
-- Scan: a range or a function of the time
SELECT avg(weight) FROM orders WHERE placed >= '2023-01-01' AND placed < '2024-01-01';
SELECT avg(weight) FROM orders WHERE extract(year FROM placed) = 2023;
-- Scan: all matches or the first ten
SELECT id, total FROM orders WHERE total > 495 AND status = 'paid';
SELECT id, total FROM orders WHERE total > 499.9 AND status = 'paid' LIMIT 10;
-- Index: a few rows
SELECT sum(total) FROM orders WHERE customer_id BETWEEN 100 AND 400;
SET enable_bitmapscan = off; SET enable_indexscan = off; SELECT sum(total) FROM orders WHERE customer_id BETWEEN 100 AND 400;
-- Index: a third of the rows
SET enable_seqscan = off; SET enable_bitmapscan = off; SELECT sum(total) FROM orders WHERE customer_id < 16000;
SET enable_indexscan = off; SET enable_bitmapscan = off; SELECT sum(total) FROM orders WHERE customer_id < 16000;
-- Index: with or without the heap
SELECT count(*) FROM orders WHERE id < 300000;
SELECT max(weight) FROM orders WHERE id < 300000;
-- Aggregate: few groups or many
SELECT status, count(*), avg(total) FROM orders GROUP BY status;
SET enable_indexscan = off; SELECT count(*) FROM (SELECT customer_id FROM orders GROUP BY customer_id HAVING avg(total) > 300) AS big;
-- Aggregate: hashed or sorted
SELECT product_id, sum(quantity) FROM orders GROUP BY product_id;
SET enable_hashagg = off; SELECT product_id, sum(quantity) FROM orders GROUP BY product_id;
-- Aggregate: count(DISTINCT) or a subquery
SELECT count(DISTINCT note) FROM orders;
SELECT count(*) FROM (SELECT DISTINCT note FROM orders) AS notes;
-- Sort: the top ten or all
SELECT id, total FROM orders ORDER BY total DESC LIMIT 10;
SELECT id, total FROM orders ORDER BY total DESC OFFSET 799990;
-- Sort: in memory or on disk
SET work_mem = '256MB'; SELECT * FROM orders WHERE id % 2 = 0 ORDER BY product_id, placed OFFSET 399990;
SET work_mem = '1MB'; SELECT * FROM orders WHERE id % 2 = 0 ORDER BY product_id, placed OFFSET 399990;
-- Window: or DISTINCT ON
SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY product_id ORDER BY weight) AS place FROM orders) AS ranked WHERE place % 100 = 1;
SELECT count(*) FROM (SELECT DISTINCT ON (product_id) id FROM orders WHERE quantity < 4 ORDER BY product_id, weight) AS lightest;
-- Join: hash or nested loop
SELECT region, sum(quantity) FROM orders JOIN customers ON customers.id = customer_id GROUP BY region;
SET enable_hashjoin = off; SET enable_mergejoin = off; SELECT region, sum(quantity) FROM orders JOIN customers ON customers.id = customer_id GROUP BY region;
-- Join: hash or merge
SELECT sum(price) FROM orders JOIN products ON products.id = product_id;
SET enable_hashjoin = off; SET enable_nestloop = off; SELECT sum(price) FROM orders JOIN products ON products.id = product_id;
-- Join: a few customers or all, of three tables
SELECT category, sum(total) FROM orders JOIN products p ON p.id = product_id JOIN customers c ON c.id = customer_id WHERE credit < 5 GROUP BY category;
SELECT category, sum(total) FROM orders JOIN products p ON p.id = product_id JOIN customers c ON c.id = customer_id WHERE credit > 5 GROUP BY category;
-- Join: NOT EXISTS or a correlated subquery
SELECT count(*) FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id AND quantity = 9);
SELECT count(*) FROM customers c WHERE credit < (SELECT max(total) FROM orders WHERE customer_id = c.id);
-- Workers: an aggregate
SELECT sum(total), avg(weight) FROM orders WHERE note LIKE '%1%';
SET max_parallel_workers_per_gather = 1; SELECT sum(total), avg(weight) FROM orders WHERE note LIKE '%1%';
-- Workers: a join
SELECT count(*) FROM orders a JOIN orders b ON a.id = b.id + 1 WHERE a.status = b.status;
SET max_parallel_workers_per_gather = 1; SET parallel_setup_cost = 0; SELECT count(*) FROM orders a JOIN orders b ON a.id = b.id + 1 WHERE a.status = b.status;
-- Workers: gathering every row
SELECT id, note FROM orders OFFSET 799990;
SET max_parallel_workers_per_gather = 1; SET parallel_tuple_cost = 0; SELECT id, note FROM orders OFFSET 799990;
-- Workers: a small table
SELECT max(credit) FROM customers;
SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SELECT max(price) FROM products;
-- Shards: one after another or at once
SET enable_async_append = off; SELECT sum(amount) FROM events;
SELECT sum(amount) FROM events;
-- Shards: small or large fetches
SELECT max(label || random()) FROM events_0;
SELECT max(label || random()) FROM bulk_0;
-- Shards: with or without an index
SELECT * FROM events_1 WHERE id BETWEEN 1000 AND 3000;
SELECT * FROM events_1 WHERE label = 'Leave at door 1001';
-- Shards: an aggregate there or here
SELECT kind, sum(amount) FROM bulk_1 GROUP BY kind;
SELECT kind, sum(amount) FROM bulk_1 WHERE random() < 2 GROUP BY kind;
