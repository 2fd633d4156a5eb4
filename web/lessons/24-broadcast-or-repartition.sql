-- @title Broadcast or repartition

-- @knob Customers: 100, 1000, 10000, 20000
\set customers 1000
-- @knob Shards: 2, 4, 8
\set shards 4

-- @fold The shop
CREATE TABLE customers AS
SELECT g AS customer, g % 5 AS region
FROM generate_series(1, :customers) g;
CREATE TABLE orders AS SELECT g AS id,
  1 + g % :customers AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 20000) g;
SELECT create_servers(:shards, rtt => '1ms',
  bandwidth => '100Mbit');
SELECT create_distributed_table('customers',
  'customer');
SELECT create_distributed_table('orders',
  'id');
SET fanin.protocol = pipelined;
SET fanin.enable_pull_join = off;
SET fanin.enable_semijoin_reduction = off;
-- @endfold

-- @before Broadcast
SET fanin.enable_repartition = off;
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

-- @after Repartition
SET fanin.enable_repartition = on;
SET fanin.enable_broadcast_join = off;
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

-- @fold The lesson’s words, which give the answer away
-- @step Send everyone a copy
-- @show timeline, before, customers
-- @say The tables are not co-located, so something has
--   to move. One way is a *broadcast*: each shard sends
--   its customers to all the others. That moves
--   {before.moved} rows.
-- @say The other way is to *repartition*: each order is
--   sent to the one shard that has its customer.

-- @step Which moves less?
-- @show timeline, customers, shards
-- @question There are {customers} customers and 20,000
--   orders, on {shards} shards. Which way moves fewer
--   rows?
-- @choice [before.moved < after.moved] Broadcast
-- @because Each customer goes to {shards - 1 other},
--   but there are few customers: {before.moved} rows,
--   against {after.moved}.
-- @choice [otherwise] Repartition
-- @because A row moves at most once, where a broadcast
--   copies it for every shard: {after.moved} rows,
--   against {before.moved}.
-- @try [customers < 10000] Have many more customers ->
--   customers=10000
-- @endfold
