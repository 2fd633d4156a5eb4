-- @title Published A: one local table
-- @group The published experiments
-- @note A control: a local table has no waiting to
--   overlap. The published differences are noise, and
--   a simulation has none.
-- @published Kyotaro Horiguchi’s patch took 3,919 ms
--   to 3,886 ms in 2016, and 3,445 ms to 3,562 ms in
--   2018.

-- The figures come without their tables' sizes, so
-- compare the gains, and not the times.
-- @knob Rows, pretended: 1000000, 4000000, 10000000,
--   100000000
\set rows 4000000
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (a int, b int);

INSERT INTO t
SELECT g, g % 100 FROM generate_series(0, 39999) g;
ALTER TABLE t SET (fanin.rows = :rows);
ANALYZE t;

-- @before Async off
SET enable_async_append = off;
SELECT sum(a) FROM t;

-- @after Async on
SET enable_async_append = on;
SELECT sum(a) FROM t;
