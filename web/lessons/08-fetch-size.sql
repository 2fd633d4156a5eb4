-- @title fetch_size, or async?

-- @knob fetch_size (rows) [postgres]: 10, 20, 50, 100,
--   200, 500, 1000, 5000
\set fetch_size 1000
-- @knob Shards: 1, 2, 3, 4, 8, 16, 32, 64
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
  (id int, customer int, amount int);
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, :shards * :rows - 1) g;
SELECT create_distributed_table('orders', 'id', 'range');
-- @endfold

-- @before Async with fetch_size 100
SET enable_async_append = on;
SELECT sum(amount) FROM orders;

SELECT alter_servers(fetch_size => :'fetch_size');

-- @after Another fetch_size
-- @knob Async Append: off, on
SET enable_async_append = off;
SELECT sum(amount) FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step Two ways to wait less
-- @show timeline, before
-- @say The revenue report makes {before.trips} round
--   trips. Async lets some of them overlap.
-- @say The other way is to make fewer. The option
--   `fetch_size` says how many rows each FETCH asks
--   for.

-- @step
-- @let by_trips = (before.trips_in_a_row -
--   after.trips_in_a_row) * rtt / (before.total -
--   after.total)
-- @question [enable_async_append = 'on'] “Before”
--   turned on async. Does a `fetch_size` of
--   {fetch_size} as well do better?
-- @question You may change one default. “Before” turned
--   on async. Would a `fetch_size` of {fetch_size} have
--   done better?
-- @choice [slower] No: async alone wins
-- @because [after.trips > before.trips] A batch below
--   the default adds round trips: {after.trips},
--   against {before.trips}.
-- @because [after.trips = before.trips] This batch
--   removes no round trips, and async overlapped them.
-- @because The larger batch cuts the round trips from
--   {before.trips} to {after.trips}, but async gained
--   more by overlapping {shards} shards.
-- @choice [otherwise] About the same
-- @because [after.trips = before.trips] Both runs make
--   {after.trips} round trips.
-- @because The round trips go from {before.trips} to
--   {after.trips}, but the time spent on them stays
--   near {before.total - before.working}.
-- @choice [faster] Yes: batching wins
-- @because [before.async_scans = 0] With one shard
--   async has nothing to overlap, but a larger batch
--   still removes round trips.
-- @because Async overlaps round trips, and a larger
--   batch removes them.

-- @explain [by_trips > 0.5] What counts is how many
--   come in a row: {before.trips_in_a_row} before,
--   {after.trips_in_a_row} after.
-- @explain [faster and before.working - after.working >
--   (before.total - after.total) / 2] At this distance
--   their cost is mostly the work of handling them,
--   which falls from {before.working} to
--   {after.working}.
-- @explain [after.buffered > before.buffered] Memory is
--   the price. Up to {after.buffered} rows wait at the
--   coordinator, against {before.buffered}.
-- @explain [after.buffered < before.buffered] “After”
--   holds fewer rows at the coordinator: up to
--   {after.buffered}, against {before.buffered}.
-- @caption [enable_async_append = 'off'] Sync with
--   fetch_size {fetch_size}
-- @caption Async with fetch_size {fetch_size}
-- @headline [faster and enable_async_append = 'off']
--   Batching takes {after.total}, async {before.total}:
--   batching wins.
-- @headline [slower and enable_async_append = 'off' and
--   fetch_size > 100] Batching takes {after.total},
--   async {before.total}: async wins.
-- @headline [faster and after.async_scans > 0] Both
--   together cut {before.total} to {after.total}:
--   {before.total / after.total}× as fast as async
--   alone.
-- @try [enable_async_append = 'off'] Change both
--   defaults -> enable_async_append=on
-- @try Plot fetch_size, sync and async -> sweep
-- @noeffect [shards = 1] enable_async_append: one shard
--   has nobody to overlap with.
-- @sweep fetch_size by enable_async_append
-- @published Real PostgreSQL 18 took 1,547 ms async
--   with 100 rows a FETCH, and 1,166 ms sync with
--   1,000, with four shards 40 ms away.
-- @endfold
