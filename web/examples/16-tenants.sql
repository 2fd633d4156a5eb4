-- @title A dashboard for many tenants
-- @group A cluster
-- @note One tenant’s orders, joined to their items.
--   Sharded by tenant, they are all on one shard, and
--   fanin’s pipeline sends it the whole statement. Try
--   another key, and open the Cluster tab: tenant 1 is
--   far larger than the rest.

-- @knob Shard key: tenant, order_id, day
\set key tenant
-- @knob Tenant: 1 = the largest, 7 = a small one
\set tenant 7
-- @knob Shards: 1, 2, 3, 4, 8, 16
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 1ms

SELECT create_servers(:shards, rtt => :'rtt');

CREATE TABLE orders AS
SELECT CASE WHEN g % 5 < 2 THEN 1 ELSE 2 + g % 23 END
  AS tenant, g AS order_id, g % 28 AS day
FROM generate_series(1, 10000) g;
CREATE TABLE items AS
SELECT orders.*, (order_id * n) % 90 + 10 AS price
FROM orders, generate_series(1, 3) n;

SELECT create_distributed_table('orders', :'key');
SELECT create_distributed_table('items', :'key');

-- @before postgres_fdw
SELECT o.day, count(*), sum(price)
FROM orders o JOIN items USING (tenant, order_id)
WHERE tenant = :tenant GROUP BY 1 ORDER BY 1;

-- @after fanin’s pipeline
SET fanin.protocol = pipelined;
SELECT o.day, count(*), sum(price)
FROM orders o JOIN items USING (tenant, order_id)
WHERE tenant = :tenant GROUP BY 1 ORDER BY 1;
