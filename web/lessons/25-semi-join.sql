-- @title Semi-joins

-- @knob Customers in the club (%): 1, 5, 20, 50
\set percent 5
-- @knob Shards: 2, 4, 8
\set shards 4

-- @fold The shop
CREATE TABLE club AS SELECT g AS customer
FROM generate_series(1, 10 * :percent) g;
ANALYZE club;
CREATE TABLE orders AS SELECT g AS id,
  1 + g % 1000 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 20000) g;
SELECT create_servers(:shards, rtt => '1ms',
  bandwidth => '100Mbit');
SELECT create_distributed_table('orders',
  'id');
SET fanin.protocol = pipelined;
SET fanin.enable_broadcast_join = off;
SET fanin.enable_repartition = off;
-- @endfold

-- @before Fetching every order
SET fanin.enable_semijoin_reduction = off;
SELECT sum(amount)
FROM orders JOIN club USING (customer);

-- @after Sending the keys first
SET fanin.enable_semijoin_reduction = on;
SET fanin.enable_pull_join = off;
SELECT sum(amount)
FROM orders JOIN club USING (customer);

-- @fold The lesson’s words, which give the answer away
-- @step Most rows travel in vain
-- @show timeline, before, percent
-- @say The list of the shop’s club members is on the
--   coordinator. To add up their orders, it fetches all
--   {before.shipped}, and drops those that match
--   nobody.
-- @say A *semi-join* first sends the members’ numbers
--   to the shards. They send back only the orders that
--   match.

-- @step How many orders travel now?
-- @show timeline, percent, shards
-- @question The club has {percent}% of the customers.
--   How many of the {before.shipped} orders come back?
-- @answer after.shipped within 20%
-- @explain Only the members’ orders travel. The price
--   is that their numbers go out first, to each of the
--   {after.connections} shards.
-- @try [percent < 50] Let half the customers join ->
--   percent=50
-- @endfold
