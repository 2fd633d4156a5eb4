-- @title Choosing a shard key

-- @knob Shard key: customer, amount
\set key customer
-- @knob Share of lookups by customer (%): 10, 50, 90
\set share 90

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + g % 200 AS customer,
  5 + g * 7 % 90 AS amount
FROM generate_series(1, 2000) g;
CREATE INDEX ON orders (id);
CREATE INDEX ON orders (customer);
SELECT create_servers(4, rtt => '0.5ms');
SELECT create_distributed_table('orders',
  'id');
SET fanin.protocol = pipelined;
-- @endfold

\script look
\set n random(1, 200)
\if random(1, 100) <= :share
SELECT sum(amount) FROM orders WHERE customer = :n;
\else
SELECT amount FROM orders WHERE id = :n;
\endif
\endscript

-- @before Sharded by id
SET fanin.cores = 1;
\workload -f look -c 16 -t 15 --connected

SELECT alter_distributed_table('orders',
  distribution_column => :'key');
-- @after With another key
\workload -f look -c 16 -t 15 --connected

-- @fold The lesson’s words, which give the answer away
-- @step Two kinds of lookup
-- @show timeline, before, share
-- @say Of the shop’s lookups, {share}% ask for a
--   customer’s orders, and the rest for one order by
--   its id.
-- @say A table has only one shard key. A lookup by that
--   key asks one shard, and any other asks them all.

-- @step Which key bears more?
-- @show timeline, key, share
-- @question The orders are now sharded by {key}, and
--   not by id. What happens to the throughput?
-- @choice [after.tps > before.tps * 1.2] It rises
-- @because The commonest lookup is now pruned to one
--   shard, so the coordinator has less to do for each.
-- @choice [otherwise] It changes little
-- @because About as many lookups ask every shard as
--   before.
-- @choice [after.tps < before.tps / 1.2] It falls
-- @because More of the lookups now have to ask every
--   shard.
-- @explain So the best key depends on the queries. For
--   your own database, open “How should I shard this?”
--   in the menu.
-- @try [share > 10] Look up mostly by id -> share=10
-- @endfold
