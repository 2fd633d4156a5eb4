-- @title The report in 50 ms

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
SELECT create_servers(4, rtt => '2ms');
SELECT create_distributed_table('orders',
  'id', 'range');
-- @endfold

-- @before The original
SELECT sum(amount) FROM orders;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT sum(amount) FROM orders;

-- @fold The task, its goals and its hints
-- @challenge Get the revenue report under 50 ms,
--   without more machines and without a faster network.
-- @allow alter_servers(fetch_size parallel_commit), SET
--   enable_async_append, SET
--   enable_partitionwise_aggregate
-- @goal [after.total < 50ms] Take under 50 ms: it takes
--   {after.total}
-- @par [after.trips_in_a_row <= 14] Make at most 14
--   round trips in a row: it makes
--   {after.trips_in_a_row}
-- @hint Count the round trips that come one after
--   another. Most are FETCHes.
-- @hint `SELECT alter_servers(fetch_size => …);` sets
--   an option on every server.
-- @hint The shards are closed in turn, unless
--   `parallel_commit` is true.
-- @endfold

-- @solution SELECT alter_servers(fetch_size => 5000,
--   parallel_commit => true);
