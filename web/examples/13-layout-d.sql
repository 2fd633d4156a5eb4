-- @title Layout D: shards on one connection
-- @group Asynchronous Append
-- @note A connection carries one request at a time, so
--   under PostgreSQL 18’s protocol its shards still
--   take turns. The published gain came from asking
--   early: switch the protocol to see it.
-- @sweep fanin.row_time by fanin.protocol
-- @published Kyotaro Horiguchi’s patch took 8,304 ms
--   to 6,681 ms in 2016, 20% less, and 6,647 ms to
--   5,966 ms in 2018, 10% less.

-- @knob Shards: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
\set rows 2000
-- @knob Shard’s work per row (ms): 0, 0.01, 0.05, 0.1
\set row_time 0ms
-- @knob fetch_size (rows) [postgres]: 10, 20, 50, 100,
--   200, 500, 1000, 5000
\set fetch_size 100
-- @knob Coordinator’s work per row (ms): 0, 0.002,
--   0.005, 0.01, 0.02, 0.05, 0.1
SET fanin.row_time = '0.005ms';
-- @transport
\set url ''

CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (async_capable 'true', rtt :'rtt',
    row_time :'row_time', fetch_size :'fetch_size',
    url :'url');

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE FOREIGN TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s) SERVER s1$$,
  i, (i - 1) * :rows, i * :rows)
FROM generate_series(1, :shards) i \gexec

INSERT INTO t SELECT g, g % 100
FROM generate_series(0, :shards * :rows - 1) g;
ANALYZE t;

-- @before Sync Append
SET enable_async_append = off;
SELECT sum(a) FROM t;

-- @after Async Append
SET enable_async_append = on;
-- @knob Protocol of “after”: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s
--   pipelined
SET fanin.protocol = postgres;
SELECT sum(a) FROM t;
