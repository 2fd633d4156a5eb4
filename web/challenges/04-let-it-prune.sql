-- @title Let it prune
\set page 5

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 7999) g;
SELECT create_servers(4, rtt => '10ms');
SELECT create_distributed_table('orders',
  'id', 'range');
-- @endfold

-- @before The original
SELECT sum(amount) FROM orders WHERE id / 500 = :page;

-- @after Your query
-- @edit
SELECT sum(amount) FROM orders WHERE id / 500 = :page;
-- @endedit

-- @fold The task, its goals and its hints
-- @challenge The ledger has 500 orders on each page,
--   and the shards hold ranges of ids. Yet the sum for
--   `:page` asks every shard. Rewrite the query so that
--   it asks one.
-- @allow alter_servers(fetch_size), query
-- @goal [after.connections = 1] Ask one shard: it asks
--   {after.connections}
-- @par [after.trips <= 5] Make at most 5 round trips:
--   it makes {after.trips}
-- @hint The planner does no algebra. It prunes only
--   when the key stands alone on one side of a
--   comparison.
-- @hint `SELECT alter_servers(fetch_size => …);` lets
--   one FETCH bring the whole page.
-- @endfold

-- @solution SELECT alter_servers(fetch_size => 1000);
--   SELECT sum(amount) FROM orders WHERE id >= :page *
--   500 AND id < :page * 500 + 500;
-- @vary page: 1, 14
