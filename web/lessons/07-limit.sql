-- @title LIMIT 10

-- @knob LIMIT (rows): 1, 10, 100, 1000, 2000, 4000,
--   8000
\set limit 10
-- @knob Shards: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 40ms
-- @knob Rows per shard [more]: 100, 500, 1000, 2000,
--   5000, 20000
\set rows 2000
-- @knob fetch_size (rows) [postgres, more]: 10, 20, 50,
--   100, 200, 500, 1000, 5000
\set fetch_size 100
-- @transport
\set url ''

-- @fold The shop
SELECT create_servers(:shards, rtt => :'rtt',
  fetch_size => :'fetch_size', url => :'url');

CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, :shards * :rows - 1) g;
SELECT create_distributed_table('orders', 'id', 'range');
-- @endfold

-- @before Sync Append
SET enable_async_append = off;
SELECT id FROM orders LIMIT :limit;

-- @after Async Append
-- @knob Async Append: off, on
SET enable_async_append = on;
-- @knob Protocol [more]: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT id FROM orders LIMIT :limit;

-- @fold The lesson’s words, which give the answer away
-- @step A few orders will do
-- @show timeline, before, limit
-- @say A page of the shop’s site shows {limit order},
--   and any will do. A sync Append opens a shard only
--   when it needs more rows.

-- @step
-- @question The query wants any {limit row} from
--   {shards shard}. Which is done first, async or sync?
-- @choice [faster and after.async_scans > 0] Async: it
--   takes whoever answers first
-- @because [after.protocol = 'pipelined'] Every shard
--   is asked at once, so the time spent waiting falls
--   from {before.total - before.working} to
--   {after.total - after.working}.
-- @because With this many rows to fetch, the overlap
--   pays. The wait for them falls from {before.waiting}
--   to {after.waiting}.
-- @choice [slower and after.async_scans > 0] Sync: it
--   asks one shard at a time
-- @because [after.cursors > before.cursors] Async opens
--   a cursor on every shard, one by one, and must close
--   each again. Sync opens only those that it reads:
--   {before.cursors} here, against {after.cursors}.
-- @because Async had little to overlap: sync waited for
--   rows for only {before.waiting}.
-- @choice [otherwise] Neither
-- @because [shards = 1] One shard has nobody to overlap
--   with, so neither run is async.
-- @because [after.async_scans = 0] Async is off in both
--   runs, so cursors are opened only as they are
--   needed.
-- @because What async saves in waiting for rows,
--   {before.waiting - after.waiting}, it spends on
--   opening {after.cursors} cursors against
--   {before.cursors}.

-- @explain [slower and after.async_scans > 0 and
--   after.trips > before.trips and after.shipped >
--   after.rows] So async shipped {after.shipped} rows
--   to return {after.rows}, and its round trips rose
--   from {before.trips} to {after.trips}.
-- @explain [after.protocol = 'presend' and limit <=
--   fetch_size and fetch_size <= rows] The 2018 patch
--   asks early for a batch that the LIMIT never uses.
-- @explain [after.protocol = 'pipelined'] fanin’s own
--   pipeline sends the LIMIT to the shards, and waits
--   for no opening or closing. PostgreSQL does neither.
-- @caption [shards = 1] One shard again
-- @caption [after.async_scans = 0] Sync Append again
-- @try [limit < 2000] Ask for many more rows
--   -> limit=2000
-- @try [after.async_scans > 0 and after.protocol <>
--   'pipelined'] Find where async starts to win
--   -> sweep
-- @noeffect [shards = 1] enable_async_append: one shard
--   has nobody to overlap with.
-- @sweep limit
-- @published Real PostgreSQL 18 took 454 ms sync and
--   668 ms async for LIMIT 10, with four shards 40 ms
--   away.
-- @endfold
