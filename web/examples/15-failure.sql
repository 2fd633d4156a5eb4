-- @title A shard fails
-- @group Asynchronous Append
-- @note Three good shards do not make three quarters
--   of an answer. The query fails whole, and the
--   others are told to stop. A silent shard is noticed
--   only by statement_timeout.
-- @failure

-- @knob Fault of shard 3: error after 500 rows,
--   disconnect after 500 rows, hang after 500 rows
\set fault 'error after 500 rows'
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
\set shards 4
\set rows 2000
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
ALTER SERVER s3 OPTIONS (ADD fail :'fault');

-- @knob statement_timeout (ms): 100, 200, 500, 1000,
--   5000
SET statement_timeout = '500ms';
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipelined
SET fanin.protocol = postgres;
SELECT sum(a) FROM t;
