-- @title Four shards, one connection

-- @knob Connections: 1, 2, 3, 4
\set connections 1
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Rows per shard [more]: 100, 500, 1000, 2000,
--   5000, 20000
\set rows 2000
-- @knob fetch_size (rows) [postgres, more]: 10, 20, 50,
--   100, 200, 500, 1000, 5000
\set fetch_size 100
-- @knob Work per row (ms) [more]: 0, 0.005, 0.02, 0.1
SET fanin.row_time = '0ms';
-- @transport
\set url ''

-- @fold The shop
-- One server is one connection.
SELECT create_servers(:connections, rtt => :'rtt',
  fetch_size => :'fetch_size', url => :'url');

CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, 4 * :rows - 1) g;
SELECT create_distributed_table('orders', 'id', 'range',
  shard_count => 4);
-- @endfold

-- @before Sync Append
SET enable_async_append = off;
SELECT sum(amount) FROM orders;

-- @after Async Append
-- @knob Async Append: off, on
SET enable_async_append = on;
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT sum(amount) FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step Four shards, read in turn
-- @show timeline, before, connections
-- @say The orders are cut into four shards, and the
--   query adds up the shop’s revenue. A sync Append
--   reads each shard to its end, and then the next.
-- @say There is one lane for each connection. Shards on
--   the same server share one.

-- @step
-- @let multiplexed = after.protocol = 'pipelined' and
--   after.async_scans > 0
-- @question [after.async_scans = 0] Four shards share
--   {after.connections connection}, and a sync Append
--   reads them. How many answer at once?
-- @question Four shards share
--   {after.connections connection}. Async Append asks
--   them all for rows. How many answer at once?
-- @choice [multiplexed or after.protocol <> 'pipelined'
--   and after.at_once >= 4] All four
-- @because [multiplexed] fanin’s own pipeline asks
--   every shard without waiting for another, even where
--   they share a connection. PostgreSQL does not do
--   this.
-- @because A connection carries one request at a time,
--   and now each shard has its own.
-- @choice [after.protocol <> 'pipelined' and
--   after.at_once > 1 and after.at_once < 4] Two or
--   three
-- @because [after.at_once = after.connections] A
--   connection carries one request at a time, so
--   {after.connections} connections let {after.at_once}
--   shards answer at once.
-- @because The connections would allow
--   {after.connections}, but replies come back sooner
--   than their rows are used up, so only
--   {after.at_once} FETCHes are ever in flight.
-- @choice [otherwise] One at a time
-- @because [after.async_scans = 0] A sync Append reads
--   one shard to its end before it asks the next,
--   however many connections it has.
-- @because [after.connections = 1] A connection carries
--   one request at a time, so connections set the
--   concurrency, and shards do not.
-- @because The connections would allow
--   {after.connections}, but each FETCH is answered
--   before the next one leaves.

-- @explain [after.protocol = 'postgres' and
--   after.waiting > after.working and
--   after.trips_in_a_row <= after.trips] Of the
--   {after.trips} round trips in “after”,
--   {after.trips_in_a_row} come one after another.
-- @explain [after.at_once = 3 and after.connections = 3
--   and after.protocol <> 'pipelined'] Two shards still
--   share one, and take turns on it.
-- @explain [faster and after.protocol = 'presend' and
--   after.connections = 1] The gain is the 2018
--   patch’s: it asks for the next batch before it works
--   on this one.
-- @explain [after.protocol = 'pipelined' and
--   after.shipped < before.shipped] Under the pipeline
--   the shards also add up their rows, so
--   {after.shipped} travel, and not {before.shipped}.
-- @caption [after.async_scans = 0] Sync Append again
-- @try [connections = 1] Open a second connection
--   -> connections=2
-- @try [connections < 4] Give each shard its own
--   -> connections=4
-- @noeffect [after.connections = 1 and tie and
--   after.protocol = 'postgres'] enable_async_append:
--   the shards queue for their one connection either
--   way.
-- @sweep connections
-- @published Real PostgreSQL 18 took 1,086, 605 and 434
--   ms on one, two and four connections, at a round
--   trip of 10 ms. On one, Kyotaro Horiguchi’s 2018
--   patch took 6,647 ms to 5,966 ms, 10% less, by
--   asking early.
-- @endfold
