-- @title A straggler

-- @knob Last shard (ms): 1, 2, 5, 10, 20, 40, 100
\set straggler 40ms
-- @knob Other shards (ms): 0, 1, 2, 5, 10, 20, 40,
--   100
\set rtt 10ms
-- @knob Shards [more]: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Rows per shard [more]: 100, 500, 1000, 2000,
--   5000, 20000
\set rows 2000
-- @knob fetch_size (rows) [postgres]: 10, 20, 50, 100,
--   200, 500, 1000, 5000
\set fetch_size 100
-- @knob Async Append: off, on
SET enable_async_append = on;
-- @knob Protocol [more]: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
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

-- @before The even cluster
SELECT sum(amount) FROM orders;

SELECT format('ALTER SERVER s%s OPTIONS (SET rtt %L)',
  :shards, :'straggler') \gexec

-- @after One slow shard
SELECT sum(amount) FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step An even cluster
-- @show timeline, before
-- @say Every shard is {rtt} away, and the query adds up
--   the shop’s revenue.
-- @say Real clusters are seldom so even. A shard that
--   is slower than the rest is called a *straggler*.

-- @step
-- @let shift = before.trips_in_a_row * (straggler -
--   rtt) / shards
-- @let change = after.total - before.total
-- @let serial = after.starting + after.closing
-- @question [straggler = rtt] The last shard keeps its
--   round trip of {rtt}. What does the query’s time
--   follow?
-- @question [shards = 1] The only shard goes from a
--   round trip of {rtt} to {straggler}. What does the
--   query’s time follow?
-- @question One shard of {shards} goes from a round
--   trip of {rtt} to {straggler}. What does the query’s
--   time follow?
-- @choice [change / shift >= 2 / 3 and change / shift
--   <= 4 / 3] The average shard
-- @because [shards = 1] With one shard, the average is
--   also the slowest.
-- @because [after.async_scans = 0] A sync Append adds
--   up its shards’ times, so it follows their average.
-- @because [serial > after.total / 2] Few FETCHes are
--   left to overlap. Shards are opened and closed one
--   by one, so those times add up, to {serial} of the
--   {after.total}.
-- @because Little overlapped to begin with:
--   {before.trips_in_a_row} of the {before.trips} round
--   trips came in a row.
-- @choice [shift > 0 and change / shift > 4 / 3 or
--   shift < 0 and change / shift < 2 / 3 or shift = 0
--   and slower and straggler > rtt] The slowest shard,
--   not the average
-- @because [after.async_scans > 0 and straggler > rtt]
--   An async Append ends when its last child does. The
--   other shards finish, and sit idle.
-- @because [after.async_scans > 0] An async Append ends
--   when its last child does, so one fast shard only
--   finishes early and sits idle.
-- @because The last shard’s round trips were hidden
--   behind work, and now they are waited for.
-- @choice [otherwise] Neither of them
-- @because [straggler = rtt] No shard has changed, so
--   there is nothing to follow.
-- @because [tie] The change is too small to show in a
--   query of {before.total}.
-- @because Round trips do not account for this run. The
--   coordinator works for {after.working} of it.

-- @explain [shift <> 0] The average round trip goes
--   from {rtt} to {rtt + (straggler - rtt) / shards}.
--   Following it, the query would take
--   {before.total + shift}. It takes {after.total}.
-- @caption [straggler < rtt] One fast shard
-- @caption [straggler = rtt] The same cluster
-- @try [rtt > 2 and shards > 1] Speed up all the others
--   -> rtt=2
-- @try [after.async_scans > 0] See whether sync differs
--   -> enable_async_append=off
-- @sweep straggler by enable_async_append
-- @published Real PostgreSQL 18 took 434 ms with four
--   shards 10 ms away, and 1,177 ms with one of them at
--   40 ms.
-- @endfold
