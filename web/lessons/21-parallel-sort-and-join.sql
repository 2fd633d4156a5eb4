-- @title Parallel sort and join

-- @knob Job: ORDER BY amount = a sort, JOIN vips USING
--   (customer) = a join
\set job 'ORDER BY amount'
-- @knob Workers [postgres, default 2]: 2, 3, 4
\set workers 4

-- @fold The shop
CREATE TABLE orders
  WITH (parallel_workers = :workers) AS SELECT g AS id,
  1 + g % 1000 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 20000) g;
ALTER TABLE orders SET (fanin.rows = 2000000);
CREATE TABLE vips AS
SELECT generate_series(1, 1000, 50) AS customer;
SET work_mem = '256MB';
ANALYZE;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
-- @endfold

-- @before One process
SET max_parallel_workers_per_gather = 0;
EXPLAIN ANALYZE SELECT * FROM orders :job;

-- @after With workers
SET max_parallel_workers_per_gather = :workers;
EXPLAIN ANALYZE SELECT * FROM orders :job;

-- @fold The lesson’s words, which give the answer away
-- @step A larger job
-- @show plan, before, job
-- @say The shop sorts all its orders by amount, or
--   joins them to a short list of its best customers.
-- @say EXPLAIN ANALYZE runs the query and drops its
--   rows, so that sending them to the client takes no
--   time.

-- @step How well does the job divide?
-- @show timeline, job, workers
-- @question The job is shared among {workers} workers.
--   Is it nearly {workers}× as fast?
-- @choice [before.total >= after.total * workers *
--   0.75] Yes
-- @because The workers do nearly everything, and the
--   leader works for only {after.working}.
-- @choice [otherwise] No: it gains less than that
-- @because [after.working > after.total / 4] The leader
--   takes in every row that the workers send. It works
--   for {after.working} of the {after.total}.
-- @because The leader works for only {after.working}.
--   But the workers must be started, and together they
--   do more work than one process did.
-- @explain [after.plan has 'Gather Merge'] Each worker
--   sorts its own share, and the leader alone merges
--   them.
-- @explain [after.plan has 'Hash Join'] Each worker
--   looks up its own share of the orders, and sends
--   only those that match.
-- @try [job lacks 'JOIN'] Share out a join -> job=JOIN
--   vips USING (customer)
-- @endfold
