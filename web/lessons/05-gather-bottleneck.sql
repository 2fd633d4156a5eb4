-- @title The Gather bottleneck

-- @knob Rows that pass (%): 0.1, 1, 10, 30, 50, 70, 100
\set percent 70
-- @knob Workers [postgres, default 2]: 1, 2, 3, 4, 7
\set workers 4

-- @fold The shop
CREATE TABLE orders
  WITH (parallel_workers = :workers) AS
SELECT g::bigint AS id, 'no. ' || g AS receipt
FROM generate_series(1, 20000) g;
ALTER TABLE orders SET (fanin.rows = 5000000);
ANALYZE orders;
-- @endfold

SET max_parallel_workers_per_gather = :workers;
-- @knob Leader scans too [more]: off, on
SET parallel_leader_participation = off;

-- Start the workers, and send them the rows.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT count(receipt) FROM orders WHERE id >= 0;

-- @before Serial scan
SET max_parallel_workers_per_gather = 0;
EXPLAIN ANALYZE SELECT * FROM orders
WHERE (id * 7919 + id / 3 + id / 7) % 10000
  < (:percent * 100)::int;

-- @after Gather
SET max_parallel_workers_per_gather = :workers;
-- @knob Batch (rows): 1, 16, 256, 4096
SET fanin.gather_batch_rows = 1;
EXPLAIN ANALYZE SELECT * FROM orders
WHERE (id * 7919 + id / 3 + id / 7) % 10000
  < (:percent * 100)::int;

-- @fold The lesson’s words, which give the answer away
-- @step An audit of the orders
-- @show timeline, before, percent
-- @say An auditor wants a sample of {percent}% of the
--   orders. One process scans them all, and tests each.
-- @say Workers could share that scan. But only one
--   process, the *leader*, talks to the client. So
--   every row of the sample must be sent to it, through
--   a node called *Gather*.

-- @step
-- @let busy = 100 * after.working / after.total
-- @question [after.workers = 0] A scan may use {workers
--   worker}, and {percent}% of the rows pass. Does that
--   help?
-- @question A scan is split among {after.workers
--   worker}. {percent}% of the rows pass, and go to the
--   leader {fanin.gather_batch_rows} at a time. Do the
--   workers help?
-- @choice [faster and before.total >= after.total * 2]
--   Yes: at least twice as fast
-- @because The workers share the scan, and the leader
--   pays for only {after.messages message}. It works
--   for {after.working}, where the serial scan takes
--   {before.total}.
-- @choice [otherwise] A little, or not at all
-- @because [after.workers = 0 and workers = 1] A lone
--   worker would do the same scan while the leader
--   waited. So the planner chose no Gather, and both
--   runs are serial.
-- @because [after.workers = 0] The planner chose no
--   Gather, so both runs are serial.
-- @because [parallel_leader_participation = 'on'] The
--   leader has its share of the scan, as well as
--   {after.messages message} to pay for. It works for
--   {after.working} of the {after.total}.
-- @because [busy >= 80] The leader sets the pace. With
--   {after.messages message} to pay for, it is busy
--   {busy}% of the time.
-- @because The scan sets the pace: it is split among
--   {after.workers worker}, and the leader waits for
--   {after.waiting} of the {after.total}.
-- @choice [slower and after.workers > 0] No: one
--   process alone is faster
-- @because [parallel_leader_participation = 'on'] The
--   leader has its share of the scan, as well as
--   {after.messages message} to pay for. It works for
--   {after.working}, where the whole serial scan takes
--   {before.total}.
-- @because [after.working > before.total and busy > 90]
--   Every row passes one leader, which pays for each
--   message: {after.messages} here. It works for
--   {after.working}, where the whole serial scan takes
--   {before.total}.
-- @because The leader works for {after.working} on
--   {after.messages message}, and waits for
--   {after.waiting}.

-- @explain [after.messages < after.shipped and
--   after.first_row > before.first_row] Batches divide
--   the cost of a message, but a row must wait for its
--   batch. The first arrives at {after.first_row},
--   against {before.first_row}.
-- @explain [after.workers > 0] A message is an analogy
--   for the signalling that PostgreSQL once paid for
--   each row. Between web workers it costs far more.
-- @caption [after.workers = 0] Serial scan again
-- @try [after.workers = 0] Allow four workers ->
--   workers=4
-- @try [after.workers > 0 and fanin.gather_batch_rows =
--   1] Send rows in batches ->
--   fanin.gather_batch_rows=256
-- @try [after.workers > 0] Find where workers stop
--   helping -> sweep
-- @sweep percent by fanin.gather_batch_rows
-- @published Rafia Sabih’s batching patch took 38.5 s
--   to 27.3 s, with 64 workers passing 30% of 100
--   million rows.
-- @endfold
