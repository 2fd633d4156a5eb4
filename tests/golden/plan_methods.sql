SET fanin.engine = fanin;
CREATE TABLE c (id int PRIMARY KEY, name text, city varchar(20));
CREATE TABLE o (id int PRIMARY KEY, c_id int, total int);
CREATE TABLE i (o_id int, qty int);
INSERT INTO c SELECT g, 'name ' || g, 'city' || g % 20 FROM generate_series(1, 2000) g;
INSERT INTO o SELECT g, g * 7 % 2000 + 1, g % 997 FROM generate_series(1, 10000) g;
INSERT INTO i SELECT g / 3 + 1, g % 50 FROM generate_series(0, 29999) g;
CREATE INDEX ON o (c_id);
\pset format unaligned
\pset tuples_only on

-- Before ANALYZE one table gets PostgreSQL's default selectivities, and a join gets a sample.
EXPLAIN SELECT * FROM i WHERE qty < 5;
EXPLAIN SELECT count(*) FROM o JOIN i ON o_id = o.id WHERE qty < 5;
ANALYZE;
EXPLAIN SELECT * FROM i WHERE qty < 5;

-- The fewer the rows, the more an index is worth.
EXPLAIN SELECT * FROM c WHERE id = 5;
EXPLAIN SELECT * FROM o WHERE c_id = 5;
EXPLAIN SELECT * FROM o WHERE c_id > 5;
EXPLAIN SELECT * FROM o WHERE id BETWEEN 10 AND 500 ORDER BY id DESC LIMIT 5;
EXPLAIN (COSTS OFF) SELECT min(id), max(id) FROM o;

EXPLAIN SELECT name, sum(qty) FROM i JOIN o ON o_id = o.id JOIN c ON c_id = c.id WHERE city = 'city1' GROUP BY name;
EXPLAIN (COSTS OFF) SELECT name, total FROM c JOIN o ON c_id = c.id WHERE o.id < 5;
EXPLAIN (COSTS OFF) SELECT total FROM o WHERE id IN (SELECT g FROM generate_series(1, 3) g);
-- The smaller side is the one that is hashed, whatever the kind of join.
EXPLAIN (COSTS OFF) SELECT name, qty FROM c LEFT JOIN i ON o_id = c.id;
EXPLAIN (COSTS OFF) SELECT name FROM c WHERE city = 'city1' AND NOT EXISTS (SELECT FROM i WHERE o_id = c.id AND qty <> c.id);

-- A node that is turned off is used only if nothing else will do.
SET enable_hashjoin = off;
SET enable_hashagg = off;
EXPLAIN (COSTS OFF) SELECT o.id, sum(qty) FROM o JOIN i ON o_id = o.id GROUP BY o.id;
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM i;
RESET ALL; SET fanin.engine = fanin;

-- Both formats, with what the plan did.
EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF, COSTS OFF) SELECT * FROM c WHERE city = 'city1' AND name LIKE '%21';
EXPLAIN (ANALYZE, VERBOSE, TIMING OFF, SUMMARY OFF, FORMAT JSON) SELECT count(*) FROM c WHERE id < (SELECT 4);

-- Workers: one from the smallest size on, and one more for each tripling.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET max_parallel_workers_per_gather = 8;
SET min_parallel_table_scan_size = '256kB';
EXPLAIN SELECT qty, avg(o_id) FROM i GROUP BY qty;
EXPLAIN (COSTS OFF) SELECT * FROM i WHERE qty > (SELECT 3) ORDER BY o_id, qty;
EXPLAIN (COSTS OFF) SELECT count(*) FROM i JOIN c ON o_id = c.id;
EXPLAIN (COSTS OFF, WHY) SELECT count(*) FROM i WHERE random() < 0.5;
EXPLAIN (COSTS OFF, WHY) SELECT count(*) FROM c;
