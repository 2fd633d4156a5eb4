-- @title Layout A: one local table
-- @group Asynchronous Append
-- @note A control. Async overlaps waiting, and a local
--   table has none, so the setting should neither help
--   nor cost. Only workers add CPU.
-- @published Kyotaro Horiguchi’s patch took 3,919 ms
--   to 3,886 ms in 2016, and 3,445 ms to 3,562 ms in
--   2018.

-- @knob Rows: 10000, 100000, 400000, 1000000, 4000000
\set rows 1000000
-- @knob Workers per Gather: 0, 1, 2, 4, 8
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t AS
SELECT g AS a, g % 100 AS b
FROM generate_series(0, :rows - 1) g;
ANALYZE t;

-- Start any workers, so that both sides begin warm.
SELECT sum(a) FROM t;

-- @before Sync Append
SET enable_async_append = off;
SELECT sum(a) FROM t;

-- @after Async Append
SET enable_async_append = on;
SELECT sum(a) FROM t;
