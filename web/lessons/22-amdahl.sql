-- @title Amdahl’s law

-- @knob Workers [postgres, default 2]: 2, 3, 4, 5, 6, 7
\set workers 6
-- @knob Orders above: 60, 85, 110
\set least 85

-- @fold The shop
CREATE TABLE orders
  WITH (parallel_workers = :workers) AS SELECT g AS id,
  1 + g % 1000 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 20000) g;
ALTER TABLE orders SET (fanin.rows = 2000000);
SET work_mem = '256MB';
ANALYZE;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
-- @endfold

-- @before One process
SET max_parallel_workers_per_gather = 0;
SELECT count(DISTINCT customer) FROM orders
WHERE amount + amount / 5 + amount / 20 > :least;

-- @after With workers
SET max_parallel_workers_per_gather = :workers;
SELECT count(DISTINCT customer) FROM orders
WHERE amount + amount / 5 + amount / 20 > :least;

-- @fold The lesson’s words, which give the answer away
-- @step A job in two parts
-- @show timeline, before, least
-- @say How many customers have placed a large order?
--   Workers can share the search for those orders. But
--   only the leader can count the different customers,
--   since it alone sees them all.

-- @step How much do the workers gain?
-- @show timeline, workers, least
-- @question The search is shared among {workers}
--   workers. How many times as fast is the query?
-- @answer before.total / after.total within 25%
-- @explain The leader still works for {after.working}.
--   Even if the search took no time, the query could be
--   only {before.total / after.working}× as fast. That
--   is *Amdahl’s law*.
-- @try [least < 110] Leave the leader less to do ->
--   least=110

-- @step The ideal is never reached
-- @show sweep, least
-- @say The ideal line divides the whole time by the
--   number of workers. The real one levels off, at the
--   part that cannot be shared.
-- @sweep workers
-- @ideal Ideal
-- @endfold
