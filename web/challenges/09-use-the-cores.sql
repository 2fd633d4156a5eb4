-- @title Use the cores
\set customers 200

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * :customers)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 19999) g;
ALTER TABLE orders SET (fanin.rows = 10000000);
ANALYZE;
SET max_parallel_workers_per_gather = 0;
-- @endfold

-- @before The original
SELECT count(DISTINCT customer) FROM orders
WHERE amount > 20;

-- @after Your query
-- @edit
SELECT count(DISTINCT customer) FROM orders
WHERE amount > 20;
-- @endedit

-- @fold The task, its goals and its hints
-- @challenge How many customers have placed an order
--   above 20? The machine has eight cores, and this
--   query uses one. Make it four times as fast.
-- @allow SET max_parallel_workers_per_gather, query
-- @goal [after.total < before.total / 4] Be 4× as fast:
--   it is {before.total / after.total}×
-- @par [after.total < before.total / 6] Be 6× as fast
-- @hint `SET max_parallel_workers_per_gather = …;`
--   allows workers. Then see what the leader is left to
--   do.
-- @hint DISTINCT inside an aggregate cannot be split
--   into parts, but GROUP BY can.
-- @endfold

-- @solution SET max_parallel_workers_per_gather = 7;
--   SELECT count(*) FROM (SELECT customer FROM orders
--   WHERE amount > 20 GROUP BY customer) buyers;
-- @vary customers: 150, 240
