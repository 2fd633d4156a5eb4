-- @title Read less
\set who 7

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
ANALYZE;
-- @endfold

-- @before The original
SELECT amount FROM orders WHERE customer = :who
ORDER BY amount DESC LIMIT 3;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT amount FROM orders WHERE customer = :who
ORDER BY amount DESC LIMIT 3;

-- @fold The task, its goals and its hints
-- @challenge The shop shows a customer’s three largest
--   orders, and reads the whole table to find them.
--   Make it read far less, without changing the query.
-- @allow CREATE INDEX, ANALYZE
-- @goal [after.read < 100] Read fewer than 100 rows: it
--   reads {after.read}
-- @par [after.read <= 3] Read only the three
-- @hint An index leads straight to the rows with one
--   value: `CREATE INDEX ON table (column);`
-- @hint A Sort blocks. An index on several columns can
--   hand up its rows already in order.
-- @endfold

-- @solution CREATE INDEX ON orders (customer, amount);
-- @vary who: 19, 150
