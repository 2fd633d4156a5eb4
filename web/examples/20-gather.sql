-- @title Gather: a message per row, or batches
-- @group Parallel query
-- @note Every row that passes the filter crosses to
--   one leader, which pays for each message. A message
--   between web workers is an analogy for PostgreSQL’s
--   queue, and costs far more.
-- @sweep fanin.gather_batch_rows
-- @published Rafia Sabih’s patch took 38,503 ms to
--   27,332 ms, 29% less, with 64 workers passing 30%
--   of 100 million rows.

-- @knob Rows: 131072, 262144, 524288, 2097152
\set rows 131072
-- @knob Rows that pass (%): 0.1, 1, 5, 10, 20, 30, 45,
--   70, 100
\set percent 30
-- @knob Workers [postgres]: 1, 2, 3, 4, 7, 16, 32, 64
\set workers 4
-- @knob Engine: fanin = fanin’s web workers,
--   postgres = PostgreSQL
SET fanin.engine = fanin;
-- @knob Queue: message = postMessage,
--   ring = ring in shared memory
SET fanin.gather_transport = message;

CREATE TABLE t WITH (parallel_workers = :workers) AS
SELECT (g::bigint * 7919 % :rows)::int AS i,
       'fourteen chars' AS c
FROM generate_series(1, :rows) g;
ANALYZE t;

-- A parallel plan, with every row through the queues.
SET max_parallel_workers = :workers;
SET max_parallel_workers_per_gather = :workers;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;

-- Start the workers, so that both sides begin warm.
SELECT count(c) FROM t WHERE i >= 0;

-- @before Per-row Gather
SET fanin.gather_batch_rows = 1;
EXPLAIN ANALYZE
SELECT * FROM t WHERE i < :rows * :percent / 100;

-- @after Batched Gather
-- @knob Batch of “after” (rows): 1, 2, 4, 8, 16, 64,
--   256, 4096
SET fanin.gather_batch_rows = 16;
EXPLAIN ANALYZE
SELECT * FROM t WHERE i < :rows * :percent / 100;
