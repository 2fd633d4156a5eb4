-- @title A join in which nothing moves

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
CREATE TABLE customers AS
SELECT g AS customer, g % 5 AS region
FROM generate_series(1, 200) g;
SELECT create_servers(4, rtt => '1ms');
SELECT create_distributed_table('orders',
  'id');
SELECT create_distributed_table('customers',
  'customer');
SET fanin.protocol = pipelined;
-- @endfold

-- @before The original
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT region, sum(amount)
FROM orders JOIN customers USING (customer)
GROUP BY region;

-- @fold The task, its goals and its hints
-- @challenge For each report on the regions, rows
--   travel so that orders can meet their customers. Lay
--   out the tables so that only sums travel.
-- @allow alter_distributed_table(distribution_column
--   colocate_with), undistribute_table(),
--   create_reference_table()
-- @goal [after.moved + after.sent = 0] Send no rows to
--   a shard: it sends {after.moved + after.sent}
-- @goal [after.shipped <= 20] Fetch at most 20 rows: it
--   fetches {after.shipped}
-- @goal [after.connections = 4] Keep all four shards at
--   work
-- @par [after.total < before.total * 0.8] Save a fifth
--   of the time
-- @hint Each order should be on the same machine as its
--   customer.
-- @hint `SELECT alter_distributed_table('orders',
--   distribution_column => '…');` changes the shard
--   key.
-- @endfold

-- @solution SELECT alter_distributed_table('orders',
--   distribution_column => 'customer');
