-- @title The first page

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
SELECT create_servers(4, rtt => '40ms');
SELECT create_distributed_table('orders',
  'id', 'range');
-- @endfold

-- @before The original
SELECT count(*)
FROM (SELECT id FROM orders LIMIT 10) page;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
SELECT count(*)
FROM (SELECT id FROM orders LIMIT 10) page;

-- @fold The task, its goals and its hints
-- @challenge The shop’s first page needs any ten
--   orders, from shards that are far away. Get it under
--   500 ms.
-- @allow alter_servers(fetch_size parallel_commit), SET
--   enable_async_append
-- @goal [after.total < 500ms] Take under 500 ms: it
--   takes {after.total}
-- @par [after.shipped <= 10] Fetch only ten rows: it
--   fetches {after.shipped}
-- @hint How many cursors are opened, and how many are
--   needed?
-- @hint Async is not always faster: `SET
--   enable_async_append = off;`
-- @endfold

-- @solution SET enable_async_append = off; SELECT
--   alter_servers(fetch_size => 10);
