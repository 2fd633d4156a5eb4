-- @title Layout C: one remote table
-- @group Asynchronous Append
-- @note With one table there is nothing to overlap,
--   and PostgreSQL 18 asks for a batch only when it
--   has used up the last. The 2018 patch asked early:
--   switch the protocol to see what that hides.
-- @sweep fanin.row_time by fanin.protocol
-- @published Kyotaro Horiguchi’s 2018 patch took 9,298
--   ms to 8,819 ms, 5% less.

-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Rows: 500, 2000, 8000, 20000, 80000
\set rows 8000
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
CREATE FOREIGN TABLE t (a int, b int) SERVER s1;
INSERT INTO t
SELECT g, g % 100 FROM generate_series(0, :rows - 1) g;
ANALYZE t;

-- OFFSET 0 keeps the sum here, so every row is shipped.

-- @before Sync scan
SET enable_async_append = off;
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;

-- @after Async scan
SET enable_async_append = on;
-- @knob Protocol of “after”: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s
--   pipelined
SET fanin.protocol = postgres;
SELECT sum(a) FROM (SELECT a FROM t OFFSET 0) s;
