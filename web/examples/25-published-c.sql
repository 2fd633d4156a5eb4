-- @title Published C: one remote table
-- @group The published experiments
-- @note The patch asks for the next batch early, so
--   both ends work at once. PostgreSQL 18 does not:
--   switch the protocol, and the gain goes.
-- @published Kyotaro Horiguchi’s patch took 9,298 ms
--   to 8,819 ms in 2018, 5% less.

-- The figures come without their tables' sizes, so
-- compare the gains, and not the times.
-- @knob Rows, pretended: 1000000, 4000000, 10000000,
--   100000000
\set rows 4000000

-- Over loopback: the shards share this machine.
-- @knob Cores: 1, 2, 4, 8
SET fanin.cores = 8;
SELECT create_servers(1, host => 'localhost');
CREATE FOREIGN TABLE t (a int, b int) SERVER s1;

INSERT INTO t
SELECT g, g % 100 FROM generate_series(0, 39999) g;
ALTER TABLE t SET (fanin.rows = :rows);
ANALYZE t;

-- @before Sync scan
SET enable_async_append = off;
-- OFFSET 0 keeps the sum here.
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;

-- @after Async scan
SET enable_async_append = on;
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipelined
SET fanin.protocol = presend;
-- OFFSET 0 keeps the sum here.
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;
