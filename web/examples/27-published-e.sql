-- @title Published E: four shards, four connections
-- @group The published experiments
-- @note Four backends work at once, until the
--   coordinator can take rows no faster. Take cores
--   away, and the gain goes with them.
-- @published Kyotaro Horiguchi’s patch took 8,222 ms
--   to 1,887 ms in 2016, 77% less, and 6,515 ms to
--   1,802 ms in 2018, 72% less.

-- The figures come without their tables' sizes, so
-- compare the gains, and not the times.
-- @knob Rows, pretended: 1000000, 4000000, 10000000,
--   100000000
\set rows 4000000

-- Over loopback: the shards share this machine.
-- @knob Cores: 1, 2, 4, 8
SET fanin.cores = 8;
SELECT create_servers(4, host => 'localhost');

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE FOREIGN TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s) SERVER s%1$s$$,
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
