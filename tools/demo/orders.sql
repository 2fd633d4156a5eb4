-- @title Four real PostgreSQL shards
-- @knob Added round trip (ms): 0, 1, 5, 10, 40
\set rtt 0ms
\set rows 250000
CREATE TABLE orders (id bigint, customer int, status text,
  amount numeric(8,2), placed date) PARTITION BY RANGE (id);
SELECT format($$CREATE SERVER s%s
  FOREIGN DATA WRAPPER postgres_fdw OPTIONS (shard 'shard%1$s',
    async_capable 'true', fetch_size '5000', rtt %L)$$, i, :'rtt'),
format($$CREATE FOREIGN TABLE orders%s PARTITION OF orders
  FOR VALUES FROM (%s) TO (%s) SERVER s%1$s
  OPTIONS (table_name 'orders')$$, i, (i - 1) * :rows, i * :rows)
FROM generate_series(1, 4) i \gexec

-- @before PostgreSQL's protocol
SET fanin.protocol = postgres;
SELECT status, sum(amount) FROM orders GROUP BY 1 ORDER BY 1;

-- @after Pipelined
SET fanin.protocol = pipelined;
SELECT status, sum(amount) FROM orders GROUP BY 1 ORDER BY 1;
