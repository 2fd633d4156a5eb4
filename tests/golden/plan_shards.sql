CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true');
CREATE SERVER s2 FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
CREATE FOREIGN TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (2000) SERVER s1;
CREATE FOREIGN TABLE p2 PARTITION OF t FOR VALUES FROM (2000) TO (4000) SERVER s2;
CREATE FOREIGN TABLE "Odd name" (b int, "select" text) SERVER s1;
INSERT INTO t SELECT g, g % 10 FROM generate_series(0, 3999) g;
INSERT INTO "Odd name" VALUES (1, 'it''s'), (2, 'two');
ANALYZE t, "Odd name";
\pset format unaligned
\pset tuples_only on

-- One remote table is sent all that it can do.
EXPLAIN (COSTS OFF, VERBOSE) SELECT b, sum(a) FROM p1 WHERE a > 5 GROUP BY b HAVING count(*) > 1 ORDER BY b DESC LIMIT 3;
EXPLAIN (COSTS OFF, VERBOSE) SELECT count(*) FROM p1 JOIN "Odd name" o USING (b) WHERE "select" = 'it''s';
SELECT count(*) FROM p1 JOIN "Odd name" o USING (b) WHERE "select" = 'it''s';
EXPLAIN (COSTS OFF, VERBOSE) SELECT 1 FROM p1 WHERE a = (SELECT 7);
EXPLAIN (COSTS OFF, VERBOSE, WHY) SELECT sum(a) FROM p1 WHERE a > 5 AND b > random();
EXPLAIN (COSTS OFF, WHY) SELECT p1.a FROM p1 JOIN p2 USING (b);

-- PostgreSQL sends shards only filters and orders.
EXPLAIN (COSTS OFF, WHY) SELECT avg(a) FROM t;
EXPLAIN (COSTS OFF, WHY) SELECT * FROM t ORDER BY b LIMIT 5;
EXPLAIN (ANALYZE, WAITS, COSTS OFF, TIMING OFF, SUMMARY OFF) SELECT a FROM t WHERE a IN (1, 2001);

-- fanin's own protocol sends more, and merges asynchronously.
SET fanin.protocol = pipelined;
EXPLAIN (COSTS OFF, VERBOSE) SELECT b, avg(a), count(*) FILTER (WHERE a > 9) FROM t GROUP BY b;
SELECT b, avg(a), count(*) FILTER (WHERE a > 9) FROM t WHERE b < 2 GROUP BY b ORDER BY b;
EXPLAIN (COSTS OFF, VERBOSE) SELECT a FROM t LIMIT 5 OFFSET 2;
EXPLAIN (COSTS OFF, VERBOSE) SELECT a FROM t ORDER BY b, a DESC LIMIT 3;
SELECT a FROM t ORDER BY b, a DESC LIMIT 3;
SET fanin.push_top_n = off;
SET fanin.push_partial_aggregate = off;
EXPLAIN (COSTS OFF, VERBOSE, WHY) SELECT a FROM t ORDER BY b LIMIT 3;
EXPLAIN (COSTS OFF, WHY) SELECT avg(a) FROM t;
