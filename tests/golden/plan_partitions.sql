CREATE TABLE t (k int, zone text, v int) PARTITION BY RANGE (k);
CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (0) TO (1000);
CREATE TABLE t_high PARTITION OF t FOR VALUES FROM (1000) TO (2000) PARTITION BY LIST (zone);
CREATE TABLE t_east PARTITION OF t_high FOR VALUES IN ('east', NULL);
CREATE TABLE t_west PARTITION OF t_high FOR VALUES IN ('west');
CREATE TABLE t_rest PARTITION OF t DEFAULT;
INSERT INTO t SELECT g % 2100, CASE WHEN g % 2 = 0 THEN 'east' ELSE 'west' END, g FROM generate_series(1, 8400) g;
CREATE TABLE u (k int, v int) PARTITION BY RANGE (k);
CREATE TABLE u1 PARTITION OF u FOR VALUES FROM (0) TO (1000);
CREATE TABLE u2 PARTITION OF u FOR VALUES FROM (1000) TO (2000);
INSERT INTO u SELECT g % 2000, g % 7 FROM generate_series(1, 8000) g;
ANALYZE;
\pset format unaligned
\pset tuples_only on

-- The default partition is read only if the others leave a gap.
EXPLAIN (COSTS OFF) SELECT v FROM t WHERE k >= 500 AND k < 2000 AND zone = 'west';
EXPLAIN (COSTS OFF) SELECT v FROM t WHERE k > 999.5 AND zone IS NULL;
EXPLAIN (COSTS OFF) SELECT v FROM t WHERE k IN (1, 2) OR k IS NULL;
EXPLAIN (COSTS OFF) SELECT v FROM u WHERE k < 0;

-- A parameter prunes when the executor starts, and an InitPlan when it has run.
SET plan_cache_mode = force_generic_plan;
PREPARE q(int) AS SELECT v FROM u WHERE k = $1;
EXPLAIN (COSTS OFF) EXECUTE q(1500);
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF) SELECT v FROM u WHERE k = (SELECT 1500);

-- Ranges in order need no merge.
CREATE INDEX ON u (k);
CREATE INDEX ON u (v);
EXPLAIN (COSTS OFF) SELECT * FROM u ORDER BY k DESC LIMIT 3;
EXPLAIN (COSTS OFF) SELECT * FROM u ORDER BY v LIMIT 3;

SET enable_partitionwise_aggregate = on;
SET enable_partitionwise_join = on;
EXPLAIN (COSTS OFF) SELECT k, count(*) FROM u GROUP BY k;
EXPLAIN (COSTS OFF, VERBOSE) SELECT v, avg(k) FROM u GROUP BY v;
EXPLAIN (COSTS OFF) SELECT a.v, b.v FROM u a JOIN u b USING (k);
