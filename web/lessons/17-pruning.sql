-- @title Pruning

-- @knob WHERE: customer IN (3) = one customer, id IN
--   (5) = one order, customer > 2 = a range of
--   customers
\set wanted 'customer IN (3)'
-- @knob Pruning: off, on
SET enable_partition_pruning = on;

-- @fold The shop
CREATE TABLE customers (customer int, name text);
INSERT INTO customers VALUES (1, 'Hotel'),
  (2, 'Bakery'), (3, 'School'), (4, 'Florist');
CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders VALUES (1, 1, 30), (2, 3, 80),
  (3, 2, 15), (4, 1, 60), (5, 4, 25), (6, 1, 90),
  (7, 3, 10), (8, 2, 70), (9, 1, 45), (10, 4, 55),
  (11, 1, 20), (12, 3, 35);
ANALYZE;
SELECT create_servers(3);
SELECT create_distributed_table('orders', 'customer');
SET enable_async_append = off;
SET fanin.trace_rows = on;
-- @endfold

-- @before Every order
SELECT * FROM orders;

-- @after Some orders
SELECT * FROM orders WHERE :wanted;

-- @fold The lesson’s words, which give the answer away
-- @step Every shard is asked
-- @show rows, before
-- @say The orders are now hashed by customer, so each
--   customer’s orders are together.
-- @say To list them all, the plan has one scan for each
--   shard. The part of the database that makes the plan
--   is the *planner*. It leaves out any shard that
--   cannot hold a wanted row, which is called
--   *pruning*.

-- @step How many shards are asked?
-- @show rows, wanted, enable_partition_pruning
-- @question The query now says WHERE {wanted}. How many
--   of the {before.connections} shards does it ask?
-- @answer after.connections
-- @headline The query asks {after.connections} of the
--   {before.connections} shards.
-- @explain [after.connections = 1] The planner hashes
--   the key itself, and so knows the one shard that can
--   have these orders.
-- @explain [enable_partition_pruning = 'off'] Pruning
--   is off, so even shards that can have nothing are
--   asked.
-- @explain [wanted = 'id IN (5)'] The id is not the
--   shard key, so that order could be anywhere.
-- @explain [wanted = 'customer > 2'] A hash keeps no
--   order, so a range of keys could be anywhere.
-- @try [wanted <> 'id IN (5)'] Look for one order ->
--   wanted=id IN (5)
-- @endfold
