-- @title Skew

-- @knob The hotel’s share (%): 0, 10, 25, 50, 75
\set share 50
-- @knob Shards: 2, 4, 6
\set shards 4

-- @fold The shop
-- Customer 1 is a hotel, which orders a lot.
CREATE TABLE orders AS SELECT g AS id,
  CASE WHEN g * 100 <= 24 * :share THEN 1 ELSE g END
    AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 24) g;
SELECT create_servers(:shards);
SET enable_async_append = off;
SET fanin.trace_rows = on;
-- @endfold

SELECT create_distributed_table('orders', 'id');
-- @before Hashed by id
SELECT * FROM orders;

SELECT alter_distributed_table('orders',
  distribution_column => 'customer');
-- @after Hashed by customer
SELECT * FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @let even = before.rows / shards
-- @step A hash spreads keys
-- @show rows, before, shards
-- @say Hashed by id, the {before.rows} orders are dealt
--   out by chance. An even share would be {even}, and
--   the fullest shard has {before.fullest}.
-- @say An uneven spread is called *skew*. It matters
--   because the fullest machine is the first to run out
--   of room, and the last to finish.

-- @step One large customer
-- @show rows, share, shards
-- @question Customer 1, a hotel, places {share}% of the
--   orders. Hashed by customer, how full is the fullest
--   shard?
-- @choice [otherwise] About as full as before
-- @because The hotel’s orders are together, but they
--   are not many more than a shard would get anyway.
-- @choice [after.fullest > before.fullest * 1.25 and
--   share / 100 * before.rows >= even] Much fuller
-- @because A hash spreads keys, and not rows. All of
--   one customer’s orders go to the same shard, however
--   many shards there are.
-- @headline The fullest shard has {after.fullest} of
--   the {after.rows} orders: an even share is {even}.
-- @try [shards < 6] Add machines -> shards=6
-- @endfold
