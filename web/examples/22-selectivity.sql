-- @title Gather: when do workers pay?
-- @group Parallel query
-- @note Workers share the filter’s work, but every row
--   that passes must cross to one leader. Open Sweep
--   to see where parallel stops winning for each batch
--   size, and where the planner would choose it.
-- @sweep percent by fanin.gather_batch_rows

-- @knob Rows that pass (%): 0.1, 1, 10, 30, 50, 70, 100
\set percent 1
-- @knob Workers [postgres]: 1, 2, 3, 4, 7
\set workers 4
\set rows 20000

CREATE TABLE t WITH (parallel_workers = :workers) AS
SELECT (g::bigint * 7919 % :rows)::int AS i,
       'row ' || g AS c
FROM generate_series(1, :rows) g;
ALTER TABLE t SET (fanin.rows = 5000000);
ANALYZE t;
SET max_parallel_workers_per_gather = :workers;
SET parallel_leader_participation = off;

-- @watch Gather: with its default costs, the planner
--   chooses the parallel plan
EXPLAIN SELECT * FROM t
WHERE c NOT LIKE '%1_2%3_4%5'
  AND i < :rows * :percent / 100;

-- Start the workers, and send them the rows.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT count(c) FROM t WHERE i >= 0;

-- @before Serial scan
SET max_parallel_workers_per_gather = 0;
EXPLAIN ANALYZE SELECT * FROM t
WHERE c NOT LIKE '%1_2%3_4%5'
  AND i < :rows * :percent / 100;

-- @after Gather
SET max_parallel_workers_per_gather = :workers;
-- @knob Batch (rows): 1, 16, 256, 4096
SET fanin.gather_batch_rows = 256;
EXPLAIN ANALYZE SELECT * FROM t
WHERE c NOT LIKE '%1_2%3_4%5'
  AND i < :rows * :percent / 100;
