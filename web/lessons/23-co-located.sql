-- @title Co-located joins

-- @knob The orders’ shard key: customer, amount
\set key customer
-- @knob Shards: 2, 4, 8
\set shards 4

-- @fold The shop
CREATE TABLE customers AS
SELECT g AS customer, g % 5 AS region
FROM generate_series(1, 1000) g;
CREATE TABLE orders AS SELECT g AS id,
  1 + g % 1000 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 20000) g;
SELECT create_servers(:shards, rtt => '1ms',
  bandwidth => '100Mbit');
SELECT create_distributed_table('customers',
  'customer');
SELECT create_distributed_table('orders',
  'id');
SET fanin.protocol = pipelined;
SET fanin.enable_broadcast_join = off;
SET fanin.enable_repartition = off;
SET fanin.enable_semijoin_reduction = off;
-- @endfold

-- @before Sharded by id
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

SELECT alter_distributed_table('orders',
  distribution_column => :'key');
-- @after With another key
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

-- @fold The lesson’s words, which give the answer away
-- @step Partners on different machines
-- @show timeline, before
-- @say The shop wants its revenue by region, so each
--   order must meet its customer. But customers are
--   sharded by their number, and orders by their id.
-- @say So the coordinator fetches both tables,
--   {before.shipped} rows in all, and joins them
--   itself.

-- @step Shard both by the same key
-- @show timeline, key, shards
-- @say Tables are *co-located* if rows with the same
--   shard key are on the same machine.
-- @question The orders are now sharded by {key}. How
--   many rows travel?
-- @choice [after.shipped < 100] Only a few sums
-- @because Every order is beside its customer. Each
--   shard joins and adds up its own rows, and
--   {after.shipped} travel.
-- @choice [otherwise] Both tables, as before
-- @because This key is not the column of the join, so
--   partners are still apart.
-- @explain This lesson uses fanin’s pipeline, which
--   sends the shards all the work that they can do.
-- @try [key = 'customer'] Pick another key ->
--   key=amount
-- @endfold
