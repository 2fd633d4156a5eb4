-- @title A connection per shard

-- @knob Shards: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Rows per shard [more]: 100, 500, 1000, 2000,
--   5000, 20000
\set rows 2000
-- @knob fetch_size (rows) [postgres]: 10, 20, 50, 100,
--   200, 500, 1000, 5000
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
SELECT sum(amount) FROM orders;

-- @after Async Append
-- @knob Async Append: off, on
SET enable_async_append = on;
-- @knob Protocol [more]: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT sum(amount) FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step Each shard has its own server
-- @show timeline, before, shards
-- @say Now every shard has its own connection, and so
--   its own lane. A sync Append still reads them in
--   turn, so the lanes make a staircase.
-- @say On each, the coordinator begins, opens a cursor
--   and fetches. At the end it closes them all.

-- @step
-- @let overlaps = after.async_scans > 0 and
--   after.protocol <> 'pipelined'
-- @let linear = before.total >= after.total * shards *
--   0.95
-- @question [shards = 1] There is only one shard to
--   ask. Is “after” any faster?
-- @question [after.async_scans = 0] Async is off, so
--   {shards} shards are read in turn. Is “after”
--   {shards}× as fast?
-- @question Async Append asks {shards} shards at once.
--   Is it {shards}× as fast?
-- @choice [faster and linear] Yes: the waits overlap
-- @because [overlaps] There are so many FETCHes that
--   opening and closing the shards, one by one, takes
--   only {after.starting + after.closing} of the
--   {after.total}.
-- @because The time spent waiting falls from
--   {before.total - before.working} to {after.total -
--   after.working}.
-- @choice [faster and before.total < after.total *
--   shards * 0.95] Faster, but by less than that
-- @because [overlaps and after.working > after.starting
--   + after.closing] Async overlaps only the waiting.
--   The coordinator’s own work stays, and is
--   {after.working} of the {after.total}.
-- @because [overlaps] Only the FETCHes overlap. Shards
--   are still opened and closed one by one, which takes
--   {after.starting + after.closing} of the
--   {after.total}.
-- @because The time spent waiting falls only from
--   {before.total - before.working} to {after.total -
--   after.working}, and the coordinator’s own work
--   takes {after.working}.
-- @choice [otherwise] No faster at all
-- @because [shards = 1] One shard has nobody to overlap
--   with, so its scan is not async.
-- @because [after.async_scans = 0] With no async scan,
--   each shard is waited for in turn.
-- @because Async can overlap only the wait for rows,
--   which was {before.waiting} of the {before.total}.

-- @explain [after.async_scans > 0 and
--   after.append_waiting > after.total / 20] EXPLAIN
--   charges the wait for rows, {after.append_waiting},
--   to Append, and not to the scans.
-- @explain [after.async_scans = 0 and after.waiting >
--   after.total / 20] EXPLAIN charges the wait for
--   rows, {after.waiting}, to the scans themselves.
-- @explain [faster and after.async_scans = 0 and
--   after.protocol = 'presend'] The gain is the 2018
--   patch’s: it asks for the next batch before it works
--   on this one.
-- @explain [after.protocol = 'pipelined'] fanin’s own
--   pipeline waits for no set-up, and has the shards
--   add up their rows. PostgreSQL does neither.
-- @caption [shards = 1] One shard again
-- @caption [after.async_scans = 0] Sync Append again
-- @headline [faster and overlaps and after.protocol =
--   'postgres' and before.total < after.total * shards
--   * 0.95] Async Append cuts {before.total} to
--   {after.total}: {before.total / after.total}×, not
--   {shards}×.
-- @try [shards < 16] Add shards: which part grows? ->
--   shards=16
-- @try Plot it for every shard count -> sweep
-- @noeffect [shards = 1] enable_async_append: one shard
--   has nobody to overlap with.
-- @sweep shards
-- @published Real PostgreSQL 18 took 1,154 ms sync and
--   434 ms async, with four shards 10 ms away. Kyotaro
--   Horiguchi’s 2018 patch took 6,515 ms to 1,802 ms,
--   72% less.
-- @step
-- @question Count the waits. In “after”, how many round
--   trips come one after another?
-- @answer after.trips_in_a_row within 20%
-- @explain There are {after.trips} round trips in all,
--   and {after.trips_in_a_row} in a row. Only those in
--   a row add to the time.

-- @step In plain words
-- @show timeline, shards, rtt
-- @headline [faster and shards > 1] Asking {shards}
--   machines at once, not in turn: {before.total /
--   after.total}× as fast.
-- @say A shop keeps its orders on {shards machine},
--   called shards. One more machine, the coordinator,
--   asks them for the orders and adds those up.
-- @say [after.async_scans > 0] Above, it asks them one
--   after another. Below, it asks them all at once.
--   Time runs from left to right, and the dotted
--   stretches are waiting.
-- @endfold
