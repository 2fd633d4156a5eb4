-- @title Backpressure

-- @knob Producers: orders = workers, remote = a shard
\set source orders
-- @knob Buffer (kB) [fanin]: 16, 32, 64, 128, 256, 384,
--   512, 1024
\set buffer 256kB
-- @knob Reader’s work per row (ms): 0, 0.0005, 0.001,
--   0.005, 0.01
SET fanin.row_time = '0.005ms';

-- @fold The shop
CREATE TABLE orders WITH (parallel_workers = 2) AS
SELECT g::bigint AS id
FROM generate_series(1, 131072) g;
ANALYZE orders;

-- Two workers, with every row through their queues.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
SET fanin.gather_batch_rows = 512;

-- A shard that serves the same rows. PostgreSQL's own
-- protocol never reads ahead, so this uses fanin's.
CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (rtt '0.5ms');
CREATE FOREIGN TABLE remote (id bigint)
  SERVER s1 OPTIONS (table_name 'orders');
SET fanin.protocol = pipelined;

-- Start the workers, and send them the rows.
SELECT max(id) FROM :source;
-- @endfold

-- @before A buffer of 64 kB
SET fanin.gather_queue = '64kB';
SET fanin.read_ahead = '64kB';
EXPLAIN ANALYZE SELECT id FROM :source;

-- @after Another buffer
SET fanin.gather_queue = :'buffer';
SET fanin.read_ahead = :'buffer';
EXPLAIN ANALYZE SELECT id FROM :source;

-- @fold The lesson’s words, which give the answer away
-- @step A slow reader
-- @show timeline, before, fanin.row_time
-- @say The shop prints a label for each order, and that
--   takes time. Rows wait for the reader in a buffer.
-- @say When a buffer is full, whoever fills it has to
--   stop. That is *backpressure*.

-- @step
-- @let busy = 100 * after.working / after.total
-- @let by_waiting = (after.waiting - before.waiting) /
--   (after.total - before.total)
-- @question [before.waiting - before.first_row >
--   before.total / 20] The reader is quick enough to
--   run out of rows. Each producer now gets a buffer of
--   {buffer} kB. When does the query finish?
-- @question [before.first_row > before.total / 5] The
--   reader is so quick that starting up takes much of
--   the time. Each producer now gets a buffer of
--   {buffer} kB. When does the query finish?
-- @question Rows are made faster than they are read.
--   Each producer now gets a buffer of {buffer} kB.
--   When does the query finish?
-- @choice [faster] Sooner
-- @because [by_waiting > 0.5] This reader empties the
--   smaller buffer, and then waits. A larger one cuts
--   that wait from {before.waiting} to {after.waiting}.
-- @because Asking for more rows costs the reader work,
--   and a larger buffer needs less asking. Its work
--   falls from {before.working} to {after.working}.
-- @choice [otherwise] At about the same time
-- @because [buffer = 64] The buffer is the same as
--   before, so nothing changes.
-- @because [busy > 90] The reader sets the pace: it is
--   busy {busy}% of the time. A buffer only holds rows,
--   here up to {after.buffered} against
--   {before.buffered}.
-- @because The reader works for {after.working} and
--   waits for {after.waiting}, much as before.
-- @choice [slower] Later
-- @because [by_waiting > 0.5] The reader empties this
--   buffer, and then waits for more: {after.waiting} in
--   all, against {before.waiting}.
-- @because Asking for more rows costs the reader work,
--   and a smaller buffer needs more asking. Its work
--   rises from {before.working} to {after.working}.

-- @explain [after.blocked > 0] Once a buffer is full,
--   its worker blocks until the reader makes room. That
--   is backpressure, and it bounds the memory.
-- @explain [after.workers > 0 and after.blocked = 0]
--   These buffers never fill, so no worker blocks, and
--   up to {after.buffered} of the {after.shipped} rows
--   wait in memory.
-- @explain [after.connections > 0 and after.buffered <
--   after.shipped] The shard is asked only for what
--   fits the buffer, and for no more until the reader
--   makes room.
-- @caption A buffer of {buffer} kB
-- @headline [tie and after.buffered > before.buffered]
--   It buffers {after.buffered / before.buffered}× the
--   rows, and takes {after.total}: no gain.
-- @try [fanin.row_time < 0.01] Slow the reader further
--   -> fanin.row_time=0.01
-- @try [source = 'orders'] Read ahead from a shard instead
--   -> source=remote
-- @sweep buffer by fanin.row_time
-- @endfold
