-- @title Published Gather: 100 million rows
-- @group The published experiments
-- @note 64 workers queue behind one leader. Before the
--   patch, each row took a lock and woke the leader. A
--   sample stands for the 100 million rows.
-- @sweep fanin.gather_batch_rows
-- @published Rafia Sabih’s patch took 38,503 ms to
--   27,332 ms with 64 workers and 30% of the rows,
--   41,610 ms to 35,341 ms with 40%, and 52,722 ms to
--   41,459 ms with 32 workers and 45%.

-- @knob Rows, pretended: 1000000, 10000000, 100000000
\set rows 100000000
-- @knob Rows that pass (%): 0.1, 1, 5, 10, 20, 30, 40,
--   45, 70, 100
\set percent 30
-- @knob Workers [postgres]: 1, 2, 3, 4, 7, 16, 32, 64
\set workers 64

CREATE TABLE t WITH (parallel_workers = :workers) AS
SELECT g * 7919 % 50000 AS i, 'fourteen chars' AS c
FROM generate_series(1, 50000) g;
ALTER TABLE t SET (fanin.rows = :rows);
ANALYZE t;

-- A parallel plan, with every row through the queues.
SET fanin.cores = 65;
SET max_parallel_workers = :workers;
SET max_parallel_workers_per_gather = :workers;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;

-- @before Per-row Gather
SET fanin.gather_batch_rows = 1;
EXPLAIN ANALYZE
SELECT * FROM t WHERE i < (500 * :percent)::int;

-- @after Batched Gather
-- @knob Batch of “after” (rows): 1, 2, 4, 8, 16, 64,
--   256, 4096
SET fanin.gather_batch_rows = 256;
EXPLAIN ANALYZE
SELECT * FROM t WHERE i < (500 * :percent)::int;
