-- @title Pushdown

-- @knob GROUP BY: /* one sum */ = nothing, GROUP BY
--   store = the partition key, GROUP BY customer =
--   another column
\set grouping '/* one sum */'
-- @knob Shards [more]: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 40ms
-- @knob Rows per shard [more]: 100, 500, 1000, 2000,
--   5000, 20000
\set rows 2000
-- @transport
\set url ''

-- @fold The shop
SELECT create_servers(:shards, rtt => :'rtt',
  url => :'url');

CREATE TABLE orders
  (store int, amount int, customer int);
INSERT INTO orders
SELECT g / :rows + 1, 5 + g % 90, g % 100
FROM generate_series(0, :shards * :rows - 1) g;
SELECT create_distributed_table('orders', 'store',
  'range');
-- @endfold

-- @before One Aggregate
SELECT sum(amount) FROM orders :grouping;

-- @after Partitionwise aggregate
-- @knob Partitionwise: off, on
SET enable_partitionwise_aggregate = on;
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT sum(amount) FROM orders :grouping;

-- @fold The lesson’s words, which give the answer away
-- @step Many rows travel, for one sum
-- @show timeline, before
-- @say Each of the shop’s stores has a shard. To add up
--   the revenue, the coordinator fetches
--   {before.shipped} rows.
-- @say The shards could do the adding themselves. To
--   hand work to a shard like that is called
--   *pushdown*. A sum of only some of the rows is a
--   *partial aggregate*.

-- @step
-- @let pushed = after.shipped < before.shipped
-- @let own = after.protocol = 'pipelined'
-- @question [enable_partitionwise_aggregate = 'off']
--   With `enable_partitionwise_aggregate` off, how many
--   rows travel for `sum(amount)`?
-- @question With `enable_partitionwise_aggregate`, each
--   partition may get its own `sum(amount)`. How many
--   rows travel?
-- @choice [pushed and after.shipped <= shards] One from
--   each shard
-- @because [own] fanin’s own pipeline has each shard
--   add up its rows, whatever the grouping. PostgreSQL
--   18 does so only by the partition key.
-- @because Each group lives on one shard, so the shard
--   can finish it. Of the {after.total} that remain,
--   {after.starting + after.closing} are opening and
--   closing.
-- @choice [pushed and after.shipped > shards] One for
--   each group on a shard
-- @because [own] fanin’s own pipeline has each shard
--   send a partial sum for each of its {after.shipped /
--   shards} groups. PostgreSQL 18 cannot.
-- @choice [otherwise] All {shards * rows}
-- @because [own] Each row on a shard is a group of its
--   own, so adding up there saves nothing.
-- @because [enable_partitionwise_aggregate = 'off']
--   Without the setting, PostgreSQL 18 sends no
--   aggregate to a partition. The rows are added up
--   here.
-- @because PostgreSQL 18 sends a shard only a whole
--   aggregate, so GROUP BY must hold the partition key.
--   Otherwise the rows are added up here.

-- @explain [slower and after.plan has 'Partial' and
--   after.async_scans = 0] Worse, a partial Aggregate
--   now sits between Append and each scan, so none is
--   async: {after.total}, against {before.total}.
-- @caption [own] Adding up on the shards
-- @caption [after.plan = before.plan] One Aggregate
--   again
-- @headline [slower and after.shipped = before.shipped
--   and after.async_scans < before.async_scans] All
--   {after.shipped} rows still travel, and async is
--   lost: {after.total / before.total}× as long.
-- @headline [faster and pushed and after.protocol <>
--   'pipelined'] Pushdown ships {after.shipped row},
--   not {before.shipped}: {before.total / after.total}×
--   as fast.
-- @try [grouping <> 'GROUP BY store'] Group by the
--   partition key -> grouping=GROUP BY store
-- @try [grouping <> 'GROUP BY customer'] Group by
--   another column -> grouping=GROUP BY customer
-- @sweep rtt by grouping
-- @published Real PostgreSQL 18 took 1,547 ms by
--   default, 4,159 ms with the setting on, and 712 ms
--   when also grouped by the key, with four shards 40
--   ms away.
-- @endfold
