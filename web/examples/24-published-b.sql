-- @title Published B: four local partitions
-- @group The published experiments
-- @note A control, like A. The gain of 2018 came from
--   a parallel append: allow workers to see what those
--   do.
-- @published Kyotaro Horiguchi’s patch took 1,638 ms
--   to 1,617 ms in 2016, and 1,604 ms to 1,451 ms in
--   2018.

-- The figures come without their tables' sizes, so
-- compare the gains, and not the times.
-- @knob Rows, pretended: 1000000, 4000000, 10000000,
--   100000000
\set rows 4000000
-- @knob Workers per Gather: 0, 1, 2, 4
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s)$$,
  i, (i - 1) * 10000, i * 10000)
FROM generate_series(1, 4) i \gexec

INSERT INTO t
SELECT g, g % 100 FROM generate_series(0, 39999) g;
ALTER TABLE t SET (fanin.rows = :rows);
ANALYZE t;

-- @before Sync Append
SET enable_async_append = off;
SELECT sum(a) FROM t;

-- @after Async Append
SET enable_async_append = on;
SELECT sum(a) FROM t;
