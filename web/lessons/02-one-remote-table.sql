-- @title One remote table

-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
-- @knob Rows [more]: 500, 2000, 8000, 20000, 80000
\set rows 8000
-- @knob Shard’s work per row (ms) [more]: 0, 0.01,
--   0.05, 0.1
\set row_time 0ms
-- @knob fetch_size (rows) [postgres, more]: 10, 20, 50,
--   100, 200, 500, 1000, 5000
\set fetch_size 100
-- @knob Work per row (ms): 0, 0.002, 0.005, 0.01, 0.02,
--   0.05, 0.1
SET fanin.row_time = '0.005ms';
-- @transport
\set url ''

-- @fold The shop
CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (async_capable 'true', rtt :'rtt',
    row_time :'row_time', fetch_size :'fetch_size',
    url :'url');
CREATE FOREIGN TABLE orders
  (id int, customer int, amount int) SERVER s1;
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, :rows - 1) g;
ANALYZE orders;
-- @endfold

-- OFFSET 0 keeps the sum here, so every row is shipped.

-- @before A plain scan
SET enable_async_append = off;
SELECT sum(amount)
FROM (SELECT amount FROM orders OFFSET 0) s;

-- @after Async allowed
-- @knob Async Append: off, on
SET enable_async_append = on;
-- @knob Protocol: postgres = PostgreSQL 18, presend =
--   2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT sum(amount)
FROM (SELECT amount FROM orders OFFSET 0) s;

-- @fold The lesson’s words, which give the answer away
-- @step Every request costs a round trip
-- @show timeline, before, rtt
-- @say The shop’s orders are now on one shard. Asking
--   it anything takes a *round trip*: {rtt} there and
--   back.
-- @say Time runs from left to right. The upper lane
--   shows the coordinator working or waiting. The lower
--   one shows the requests on its *connection* to the
--   shard.

-- @step Rows come a batch at a time
-- @show timeline, before, fetch_size
-- @say PostgreSQL reads a shard through *postgres_fdw*.
--   That opens a *cursor* there, and then sends one
--   *FETCH* for every {fetch_size} rows. In all, it
--   makes {before.trips} round trips.
-- @say The coordinator does nothing until each answer
--   comes. That is called *sync*. To ask, and go on
--   with other work meanwhile, is *async*.

-- @step Three ways to ask
-- @show timeline, before
-- @say The rules for what is sent, and when, are a
--   *protocol*. You can try three: PostgreSQL 18’s, a
--   *2018 patch* that sends each FETCH early, and
--   fanin’s own *pipeline*, which never waits for one
--   answer before it asks again.
-- @say In PostgreSQL only an Append, which reads
--   several shards, can be async.

-- @step
-- @let early = after.protocol = 'presend'
-- @question [early] One shard sends {before.shipped}
--   rows, and we work on each batch as it comes. What
--   does asking early gain?
-- @question [after.protocol = 'pipelined'] One shard
--   sends {before.shipped} rows, and we work on each
--   batch as it comes. What does streaming gain?
-- @question One shard sends {before.shipped} rows, and
--   we work on each batch as it comes. What does async
--   gain?
-- @choice [faster and after.total <= before.total *
--   0.8] A lot: a fifth of the time, or more
-- @because The time spent waiting falls from
--   {before.total - before.working} to {after.total -
--   after.working}.
-- @choice [faster and after.total > before.total * 0.8]
--   A little
-- @because The time spent waiting falls from
--   {before.total - before.working} to {after.total -
--   after.working}, in a query of {before.total}.
-- @choice [otherwise] Nothing to speak of
-- @because [after.protocol = 'postgres'] PostgreSQL 18
--   asks for a batch only when it has used up the last.
--   So {after.waiting} of waiting and {after.working}
--   of work take turns, and no second shard fills the
--   gaps.
-- @because [early and after.shipped < fetch_size] All
--   the rows come in one batch, so there is no next
--   FETCH to send early.
-- @because [early and before.working < before.total *
--   0.05] Asking early hides our work behind the wait,
--   but that work is only {before.working} of the
--   {before.total}.
-- @because [before.working > before.total * 0.95] There
--   is only {before.total - before.working} of waiting
--   to hide, in {before.total}.
-- @because The wait for rows was {before.waiting}, and
--   is now {after.waiting}.

-- @explain [faster and early] The 2018 patch sends the
--   next FETCH before it starts work. That hides at
--   most the shorter of work and waiting, and here
--   saves {before.total - after.total}.
-- @explain [after.protocol = 'pipelined'] fanin’s own
--   pipeline asks for many batches at once, and waits
--   for no opening or closing. PostgreSQL does neither.
-- @caption [early] Asking early
-- @caption [after.protocol = 'pipelined'] Streaming
-- @caption [enable_async_append = 'off'] Sync scan
--   again
-- @headline [tie and after.protocol = 'postgres' and
--   enable_async_append = 'on'] With async it takes
--   {after.total}, without it {before.total}: no gain.
-- @try [after.protocol = 'postgres'] Ask early, as the
--   2018 patch did -> fanin.protocol=presend
-- @try [early and fanin.row_time < 0.1] Work longer on
--   each row -> fanin.row_time=0.1
-- @noeffect [after.plan lacks 'Append']
--   enable_async_append: a lone table has no Append
--   above it.
-- @sweep fanin.row_time by fanin.protocol
-- @published Real PostgreSQL 18 took 940 ms sync and
--   956 ms async, at a round trip of 10 ms. Kyotaro
--   Horiguchi’s 2018 patch took 9,298 ms to 8,819 ms,
--   5% less.
-- @endfold
