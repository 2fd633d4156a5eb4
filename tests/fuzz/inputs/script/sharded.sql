-- @knob Round trip (ms): 1, 10
\set rtt 10ms
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt :'rtt', async_capable 'true');
CREATE TABLE t (a int, b numeric(5,2), d date) PARTITION BY RANGE (a);
CREATE FOREIGN TABLE p PARTITION OF t FOR VALUES FROM (0) TO (9) SERVER s;
INSERT INTO t VALUES (1, 2.5, '2024-02-29');
-- @after Query
EXPLAIN ANALYZE SELECT sum(b) OVER (ORDER BY d), to_char(d + interval '1 day', 'YYYY') FROM t WHERE a IN (1, 2) LIMIT 1;
