-- @title Ask one shard
\set who 7

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
SELECT create_servers(4, rtt => '10ms');
SELECT create_distributed_table('orders',
  'id');
-- @endfold

-- @before The original
SELECT sum(amount) FROM orders WHERE customer = :who;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT sum(amount) FROM orders WHERE customer = :who;

-- @fold The task, its goals and its hints
-- @challenge A customer’s page asks every shard for
--   that customer’s orders. Lay out the table so that
--   it asks only one, and keep all four machines.
-- @allow alter_distributed_table(distribution_column),
--   alter_servers(fetch_size), SET
--   enable_partitionwise_aggregate
-- @goal [after.connections = 1] Ask one shard: it asks
--   {after.connections}
-- @par [after.total < 60ms] Take under 60 ms
-- @hint The planner can prune only by the shard key.
-- @hint `SELECT alter_distributed_table('orders',
--   distribution_column => '…');` changes that key.
-- @endfold

-- @solution SELECT alter_distributed_table('orders',
--   distribution_column => 'customer');
-- @vary who: 19, 150
