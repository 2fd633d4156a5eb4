-- @title Layout B: four local partitions
-- @group Asynchronous Append
-- @note A control. Append reads local partitions one
--   after another whatever the setting, so it should
--   neither help nor cost. Only workers add CPU.
-- @published Kyotaro Horiguchi’s patch took 1,638 ms
--   to 1,617 ms in 2016, and 1,604 ms to 1,451 ms in
--   2018, as a parallel append.

-- @knob Rows: 10000, 100000, 400000, 1000000, 4000000
\set rows 1000000
-- @knob Workers per Gather: 0, 1, 2, 4, 8
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s)$$,
  i, (i - 1) * :rows / 4, i * :rows / 4)
FROM generate_series(1, 4) i \gexec

INSERT INTO t
SELECT g, g % 100 FROM generate_series(0, :rows - 1) g;
ANALYZE t;

-- Start any workers, so that both sides begin warm.
SELECT sum(a) FROM t;

-- @before Sync Append
SET enable_async_append = off;
SELECT sum(a) FROM t;

-- @after Async Append
SET enable_async_append = on;
SELECT sum(a) FROM t;
