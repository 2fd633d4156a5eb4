-- @title ORDER BY

-- @knob Order: ORDER BY amount, /* no order */ = none
\set order 'ORDER BY amount'
-- @knob Sorted by: orders = the shards, fetched = the
--   coordinator
\set source orders
-- @knob Shards [more]: 1, 2, 3, 4, 8, 16, 32, 64
\set shards 4
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Jitter in “after” (ms): 0, 1, 2, 5
\set jitter 0ms
-- @knob Rows per shard [more]: 50, 250, 1000, 2000
\set rows 250
-- @transport
\set url ''

-- @fold The shop
SELECT create_servers(:shards, fetch_size => '20',
  rtt => :'rtt', url => :'url');

CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, :shards * :rows - 1) g;
SELECT create_distributed_table('orders', 'id', 'range');

-- OFFSET 0 keeps an ORDER BY from reaching the shards.
CREATE VIEW fetched AS SELECT * FROM orders OFFSET 0;
-- @endfold

-- @before Async Append
SELECT id, amount FROM orders;

SELECT format('ALTER SERVER s%s OPTIONS (jitter %L)',
  i, :'jitter')
FROM generate_series(1, :shards) i
WHERE :'jitter' <> '0ms' \gexec

-- @after The sorted query
-- @knob Protocol [more]: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT id, amount FROM :source :order;

-- @fold The lesson’s words, which give the answer away
-- @step Rows in any order
-- @show timeline, before
-- @say An async Append hands up rows from whichever
--   shard answers first. With *jitter*, a random change
--   in each round trip, their order is a matter of
--   luck.
-- @say To list the orders by amount, each shard can
--   sort its own. A *Merge Append* then keeps taking
--   the least of their next rows.

-- @step
-- @let ordered = order = 'ORDER BY amount'
-- @let merges = after.plan has 'Merge Append'
-- @question [order <> 'ORDER BY amount'] Every server is
--   `async_capable`, and the query asks for no order.
--   Do the shards overlap?
-- @question [before.at_once = 1] Every server is
--   `async_capable`. Now the query asks for its rows in
--   order. Do the shards overlap?
-- @question Every server is `async_capable`. Now the
--   query asks for its rows in order. Do the shards
--   still overlap?
-- @choice [after.at_once > 1] Yes: several answer at
--   once
-- @because [merges and after.async_scans = 0] Merge
--   Append is not async, but the 2018 patch sends each
--   shard’s next FETCH early. So {after.at_once} are in
--   flight while it waits for one.
-- @because [merges] Under fanin’s own pipeline, Merge
--   Append is async. PostgreSQL’s is not.
-- @because [after.plan has 'Sort'] A Sort takes rows in
--   any order, so the Append below it stays async.
-- @because Append has no order to keep, so it asks
--   every shard and takes whichever answers.
-- @choice [otherwise] No: one request at a time
-- @because [shards = 1] One shard has nobody to overlap
--   with, and its rows need no merging.
-- @because [merges and after.protocol = 'postgres'] The
--   shards sort, and Merge Append picks the least of
--   their next rows. In PostgreSQL 18 it cannot be
--   async: all {after.trips} round trips come in a row.
-- @because Nothing stops them overlapping, but each
--   FETCH is answered before the next one leaves.

-- @explain [after.plan has 'Sort' and after.first_row >
--   before.first_row] The Sort holds every row, so its
--   first comes at {after.first_row}, against
--   {before.first_row}.
-- @explain [shards > 1 and before.at_once = 1 and
--   after.async_scans = 0] Shards this near answer too
--   soon for their FETCHes to overlap even in “before”.
-- @explain [before.async_scans > 0] Without ORDER BY,
--   async rows come in whatever order the shards
--   answer.
-- @caption [merges] Merge Append
-- @caption [after.plan has 'Sort'] A local Sort
-- @caption [ordered] The shard’s own sort
-- @caption The same query again
-- @headline [order <> 'ORDER BY amount' and jitter > 0 and
--   after.async_scans > 0 and after.protocol =
--   'postgres'] With jitter it takes {after.total}:
--   compare the order of the rows.
-- @try [merges] Sort at the coordinator instead
--   -> source=fetched
-- @try [ordered and shards > 1] Drop the order, and add
--   jitter -> order=/* no order */, jitter=5
-- @noeffect [order <> 'ORDER BY amount'] source: without
--   ORDER BY nobody sorts.
-- @sweep rtt by source
-- @endfold
