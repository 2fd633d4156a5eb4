-- @title Async is not parallel

-- @knob Workers [postgres, default 2]: 0, 2, 3, 4
\set workers 0
-- @knob Partitions: 1, 2, 4, 8
\set partitions 4
-- @knob Rows: 400000, 1000000, 2000000, 4000000
\set rows 400000

-- @fold The shop
CREATE TABLE orders (id int, amount int)
  PARTITION BY RANGE (id);
SELECT format($$CREATE TABLE p%s PARTITION OF orders
  FOR VALUES FROM (%s) TO (%s)$$, i,
  (i - 1) * :rows / :partitions, i * :rows / :partitions)
FROM generate_series(1, :partitions) i \gexec

INSERT INTO orders SELECT g, 5 + g % 90
FROM generate_series(0, :rows - 1) g;
ANALYZE orders;

-- Start any workers, and send them the rows.
SET max_parallel_workers_per_gather = :workers;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SELECT count(*) FROM orders
WHERE amount * 120 / 100 + amount * 5 / 100 + 3 > 60;
-- @endfold

-- @before Sync Append
SET max_parallel_workers_per_gather = 0;
SET enable_async_append = off;
SELECT count(*) FROM orders
WHERE amount * 120 / 100 + amount * 5 / 100 + 3 > 60;

-- @after Async allowed
SET max_parallel_workers_per_gather = :workers;
-- @knob Async Append: off, on
SET enable_async_append = on;
SELECT count(*) FROM orders
WHERE amount * 120 / 100 + amount * 5 / 100 + 3 > 60;

-- @fold The lesson’s words, which give the answer away
-- @step One process, one core
-- @show timeline, before
-- @say This time the shop’s {rows} orders are on one
--   machine, in {partitions partition}. The query
--   counts those that come to more than 60 with tax and
--   postage.
-- @say One process runs it, on one *core* of the
--   machine. PostgreSQL can also start extra processes,
--   called *workers*, that share out the work.

-- @step
-- @question All {rows} rows are on this machine. Does
--   allowing async speed up the count?
-- @choice [faster and after.async_scans > 0] Yes: the
--   partitions are read at once
-- @choice [otherwise] No: async changes nothing here
-- @because Async overlaps waiting, and a local scan
--   never waits. In “before”, the one process is busy
--   {100 * before.working / before.total}% of the time.
-- @choice [slower and after.async_scans > 0] No: its
--   bookkeeping makes it slower

-- @explain [after.workers = 0] Only more processes add
--   CPU. That is parallel query, a different feature.
-- @explain [after.workers > 0] Workers are a different
--   feature: they add CPU. With {after.workers worker},
--   the query takes {after.total}.
-- @caption [after.workers > 0] Parallel query
-- @caption [enable_async_append = 'off'] Sync Append
--   again
-- @headline [tie and after.workers = 0 and
--   enable_async_append = 'on'] With async it takes
--   {after.total}, without it {before.total}: no gain.
-- @try [after.workers = 0] Add workers instead ->
--   workers=3
-- @try [partitions > 1] Use one table -> partitions=1
-- @noeffect [after.async_scans = 0]
--   enable_async_append: only foreign scans can be
--   asynchronous, and this plan has none.
-- @sweep workers
-- @published Kyotaro Horiguchi’s 2016 patch took one
--   local table from 3,919 to 3,886 ms, and four local
--   partitions from 1,638 to 1,617 ms.
-- @endfold
