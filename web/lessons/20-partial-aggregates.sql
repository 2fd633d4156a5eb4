-- @title Partial aggregates

-- @knob Workers [postgres, default 2]: 2, 3, 4
\set workers 3
-- @knob Customers: 5, 50, 500
\set customers 50

-- @fold The shop
CREATE TABLE orders
  WITH (parallel_workers = :workers) AS SELECT g AS id,
  1 + g % :customers AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 200000) g;
ANALYZE;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
-- @endfold

-- @before One process
SET max_parallel_workers_per_gather = 0;
SELECT customer, sum(amount) FROM orders GROUP BY 1;

-- @after With workers
SET max_parallel_workers_per_gather = :workers;
SELECT customer, sum(amount) FROM orders GROUP BY 1;

-- @fold The lesson’s words, which give the answer away
-- @step What has each customer spent?
-- @show plan, before
-- @say One process scans {before.read} orders, and
--   keeps a sum for each of the {customers} customers.
-- @say A sum can be made in parts. Each worker could
--   add up the rows that it reads, as a partial
--   aggregate.

-- @step What crosses the Gather?
-- @show timeline, workers, customers
-- @question The scan is shared among {workers} workers.
--   How many rows do they send to the leader?
-- @choice One from each worker
-- @choice [after.plan has 'Partial'] One for each
--   customer, from each worker
-- @because Any worker may meet any customer, so each
--   keeps its own sums. They send {after.shipped} rows,
--   and the leader adds those together.
-- @choice [otherwise] Every order
-- @because The planner chose to add up in the leader.
-- @try [customers < 500] Have more customers ->
--   customers=500

-- @step Two aggregates in one plan
-- @show plan
-- @say Below the Gather is the partial aggregate, which
--   every worker runs. Above it, the leader finishes
--   the sums. An average is split in the same way, into
--   a sum and a count.
-- @endfold
