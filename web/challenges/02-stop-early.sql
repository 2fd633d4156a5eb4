-- @title Stop early
\set least 80

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
ANALYZE;
-- @endfold

-- @before The original
SELECT count(*) > 0 FROM orders WHERE amount > :least;

-- @after Your query
-- @edit
SELECT count(*) > 0 FROM orders WHERE amount > :least;
-- @endedit

-- @fold The task, its goals and its hints
-- @challenge Is there any order above `:least`? This
--   query counts them all to find out. Write one that
--   stops at the first.
-- @allow query
-- @goal [after.read < 200 or before.value = 'f'] Read
--   fewer than 200 rows, if there is such an order: it
--   reads {after.read}
-- @par [after.total < before.total / 4 or before.value
--   = 'f'] Take a quarter of the time
-- @hint An aggregate blocks. Which node stops asking
--   once it has enough?
-- @hint `EXISTS (SELECT …)` asks for one row.
-- @endfold

-- @solution SELECT EXISTS (SELECT FROM orders WHERE
--   amount > :least);
-- @vary least: 70, 200
