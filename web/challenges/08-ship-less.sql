-- @title Ship less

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
SELECT customer, sum(amount) FROM orders GROUP BY 1;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT customer, sum(amount) FROM orders GROUP BY 1;

-- @fold The task, its goals and its hints
-- @challenge To add up what each of 200 customers has
--   spent, every order travels. Have the shards do the
--   adding, with PostgreSQL’s own means.
-- @allow alter_distributed_table(distribution_column),
--   alter_servers(fetch_size), SET
--   enable_partitionwise_aggregate
-- @goal [after.shipped <= 200] Ship at most 200 rows:
--   it ships {after.shipped}
-- @par [after.total < before.total / 2] Take half the
--   time
-- @hint PostgreSQL sends a shard only a whole
--   aggregate, so each group must live on one shard.
-- @hint It also needs `SET
--   enable_partitionwise_aggregate = on;`
-- @endfold

-- @solution SELECT alter_distributed_table('orders',
--   distribution_column => 'customer'); SET
--   enable_partitionwise_aggregate = on;
