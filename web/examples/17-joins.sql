-- @title Joins between machines
-- @group A cluster
-- @note Orders are sharded by customer, and products
--   by their id, so the rows to be joined are on
--   different machines. Something has to move. Switch a
--   strategy off, and the planner takes the next best.
-- @sweep products

-- @knob Products: 100, 1000, 5000, 20000, 40000
\set products 1000
-- @knob Shards: 2, 3, 4, 8, 16
\set shards 4
-- @knob Bandwidth (Mbit): 10, 100, 1000
\set bandwidth 100Mbit

SELECT create_servers(:shards, rtt => '1ms',
  bandwidth => :'bandwidth');

CREATE TABLE products AS
SELECT g AS id, g % 5 AS kind
FROM generate_series(1, :products) g;
CREATE TABLE orders AS
SELECT g % 997 AS customer,
  1 + g * 7 % :products AS product, g % 97 AS total
FROM generate_series(1, 40000) g;

SELECT create_distributed_table('products', 'id');
SELECT create_distributed_table('orders', 'customer');
SET fanin.protocol = pipelined;

-- @before Pulling both tables
SET fanin.enable_broadcast_join = off;
SET fanin.enable_repartition = off;
SET fanin.enable_semijoin_reduction = off;
SELECT kind, sum(total) FROM orders
JOIN products ON id = product GROUP BY 1 ORDER BY 1;

-- @after The planner’s choice
-- @knob Broadcast: off, on
SET fanin.enable_broadcast_join = on;
-- @knob Repartition: off, on
SET fanin.enable_repartition = on;
-- @knob Semi-join reduction: off, on
SET fanin.enable_semijoin_reduction = on;
SELECT kind, sum(total) FROM orders
JOIN products ON id = product GROUP BY 1 ORDER BY 1;
