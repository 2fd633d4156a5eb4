-- @title Rows against batches

-- @knob Batch (rows) [fanin]: 1, 2, 4, 16, 64, 256,
--   2048
\set batch 256

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + g % 100 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 10000) g;
ANALYZE orders;
SET fanin.engine = fanin;
-- @endfold

-- @before A row at a time
SET fanin.batch_rows = 1;
SELECT sum(amount) FROM orders WHERE amount > 50;

-- @after In batches
SET fanin.batch_rows = :batch;
SELECT sum(amount) FROM orders WHERE amount > 50;

-- @fold The lesson’s words, which give the answer away
-- @step Handing up a row has a price
-- @show timeline, before
-- @say The shop now has {before.read} orders, which is
--   too many to draw. So the picture shows time, from
--   left to right, and which node it goes on. The top
--   lane is the machine that takes the query: the
--   *coordinator*.
-- @say Each time that a node is asked, it pays for the
--   call. It could hand up many rows for one such
--   price: a *batch*.

-- @step What do batches save?
-- @show timeline, batch
-- @question The scan now hands up {batch row} at a
--   time. The rows and the sum stay the same. How much
--   faster is that?
-- @choice [before.total >= after.total * 10] Ten times,
--   or more
-- @because Nearly all the time went on calls, and
--   hardly any on adding.
-- @choice [faster and before.total < after.total * 10]
--   Somewhat
-- @because There are fewer calls, but each is still
--   shared by only {batch} rows.
-- @choice [otherwise] Not at all
-- @because A batch of one is a row at a time.
-- @explain These are the prices of fanin’s engine,
--   which is built for batches. PostgreSQL always hands
--   up one row, and pays less for the call.
-- @try [batch > 4] Use small batches -> batch=4

-- @step The gain levels off
-- @show sweep
-- @say Once the calls cost little beside the work on
--   the rows, a larger batch has nothing left to save.
-- @sweep batch
-- @endfold
