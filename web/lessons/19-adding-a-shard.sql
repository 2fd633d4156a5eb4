-- @title Adding a shard

-- @knob Shards to begin with: 3 = one for each machine,
--   12 = four for each machine
\set shards 3

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + g % 4 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 36) g;
SELECT create_servers(3);
SELECT create_distributed_table('orders', 'id',
  shard_count => :shards);
SELECT :shards < 4 AS too_few \gset
SET enable_async_append = off;
SET fanin.trace_rows = on;
-- @endfold

-- @before Three machines
SELECT id FROM orders;

SELECT citus_add_node('s4', 5432);
\if :too_few
SELECT alter_distributed_table('orders',
  shard_count => 4);
\else
SELECT rebalance_table_shards();
\endif
-- @after Four machines
SELECT id FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step The shop grows
-- @show rows, before, shards
-- @say The orders are in {shards} shards, on three
--   machines. A row’s shard is the remainder of its
--   hash, divided by the number of shards.
-- @say A fourth machine arrives, and should get its
--   share.

-- @step How many rows must move?
-- @show rows, shards
-- @question The new machine needs about a quarter of
--   the {before.rows} orders. How many change machines?
-- @choice [relocated < before.rows * 0.4] Only that
--   quarter
-- @because With more shards than machines, whole shards
--   can move. No row changes its shard, and the rest
--   stay where they are.
-- @choice [otherwise] Most of them
-- @because Three shards have to become four. That
--   changes most remainders, so rows also move between
--   the old machines.
-- @headline Of the {after.rows} orders, {relocated}
--   move: they are marked.
-- @try [shards = 3] Begin with many small shards ->
--   shards=12
-- @endfold
