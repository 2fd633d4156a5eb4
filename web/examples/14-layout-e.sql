-- @title Layout E: a connection per shard
-- @group Asynchronous Append
-- @note Sync Append waits for each shard in turn.
--   Async Append asks them all at once, but PostgreSQL
--   18 still opens and closes them one by one. Add
--   shards, and see which part grows.
-- @sweep shards
-- @published Kyotaro Horiguchi’s patch took 8,222 ms
--   to 1,887 ms in 2016, 77% less, and 6,515 ms to
--   1,802 ms in 2018, 72% less.

-- @knob Shards: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Rows per shard: 100, 500, 1000, 2000, 5000,
--   20000
\set rows 2000
-- @knob fetch_size (rows) [postgres]: 10, 20, 50, 100,
--   200, 500, 1000, 5000
\set fetch_size 100
-- @transport
\set url ''

SELECT create_servers(:shards, rtt => :'rtt',
  fetch_size => :'fetch_size', url => :'url');

CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);
SELECT format($$CREATE FOREIGN TABLE p%s PARTITION OF t
  FOR VALUES FROM (%s) TO (%s) SERVER s%s$$,
  i, (i - 1) * :rows, i * :rows, i)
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
