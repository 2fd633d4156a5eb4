-- @title Even out the shards

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  CASE WHEN random() < 0.5 THEN 1
    ELSE 1 + floor(random() * 200)::int END AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
SELECT create_servers(4, rtt => '1ms');
SELECT create_distributed_table('orders',
  'customer');
-- @endfold

-- @before The original
SELECT sum(amount) FROM orders;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT sum(amount) FROM orders;

-- @fold The task, its goals and its hints
-- @challenge One customer places half the orders, and
--   one shard is nearly full. Spread the rows evenly.
-- @allow alter_distributed_table(distribution_column)
-- @goal [after.fullest < 2800] Keep every shard under
--   2,800 orders: the fullest has {after.fullest}
-- @par [after.fullest < 2100] Keep every shard under
--   2,100
-- @hint A hash spreads keys, and not rows. Which column
--   has the most different values?
-- @hint `SELECT alter_distributed_table('orders',
--   distribution_column => '…');` changes the shard
--   key.
-- @endfold

-- @solution SELECT alter_distributed_table('orders',
--   distribution_column => 'id');
