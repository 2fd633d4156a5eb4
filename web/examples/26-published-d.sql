-- @title Published D: four shards, one connection
-- @group The published experiments
-- @note One connection has one backend, so the shards
--   take turns. As in C, the gain comes from asking
--   early.
-- @published Kyotaro Horiguchi’s patch took 8,304 ms
--   to 6,681 ms in 2016, 20% less, and 6,647 ms to
--   5,966 ms in 2018, 10% less.

-- The figures come without their tables' sizes, so
-- compare the gains, and not the times.
-- @knob Rows, pretended: 1000000, 4000000, 10000000,
--   100000000
\set rows 4000000

-- Over loopback: the shards share this machine.
-- @knob Cores: 1, 2, 4, 8
SET fanin.cores = 8;
SELECT create_servers(1, host => 'localhost');

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE FOREIGN TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s) SERVER s1$$,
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
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipelined
SET fanin.protocol = presend;
SELECT sum(a) FROM t;
