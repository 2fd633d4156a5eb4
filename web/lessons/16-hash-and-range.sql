-- @title Hash and range

-- @knob Shards: 2, 3, 4
\set shards 3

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
SELECT create_servers(:shards);
SET enable_async_append = off;
SET fanin.trace_rows = on;
-- @endfold

SELECT create_distributed_table('orders', 'id',
  'range');
-- @before By range
SELECT * FROM orders WHERE id >= 10;

SELECT undistribute_table('orders');
SELECT create_distributed_table('orders', 'id');
-- @after By hash
SELECT * FROM orders WHERE id >= 10;

-- @fold The lesson’s words, which give the answer away
-- @step A table on several machines
-- @show rows, before, shards
-- @say The orders have outgrown one machine, so they
--   are cut into pieces. Each piece is a *partition*,
--   and one on another machine is a *shard*. The
--   machine that takes the queries is the
--   *coordinator*.
-- @say One column, the *shard key*, decides where a row
--   lives. Here each shard has a *range* of ids.
-- @say A foreign scan reads one shard. If there are
--   several, an *Append* hands up the rows of each in
--   turn.

-- @step Where do the new orders go?
-- @show rows, shards
-- @say A *hash* turns each key into a number that looks
--   random, and that number picks the shard.
-- @question By range, the {before.rows} newest orders
--   share a shard. Do they still, by hash?
-- @choice [after.fullest = after.rows] Yes: they stay
--   together
-- @because That is luck. A hash pays no heed to which
--   keys are neighbours.
-- @choice [otherwise] No: they are scattered
-- @because A hash sends neighbouring keys to unrelated
--   shards. So new orders keep every machine busy, and
--   not only the last.
-- @explain The price is that a query for a range of ids
--   must ask all {after.connections} shards, where it
--   asked {before.connections}.
-- @headline By hash, at most {after.fullest} of the
--   {after.rows} newest orders share a shard.
-- @try [shards < 4] Add a machine -> shards=4
-- @endfold
