-- @title Failure and cancel
-- @failure

-- @knob Fault of shard 3: error = an error, disconnect
--   = a lost connection, hang = silence
\set fault error
-- @knob Fault after (rows): 0, 100, 500, 1000, 1500
\set fault_rows 1000
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms
\set rows 2000
-- @transport
\set url ''

-- @fold The shop
SELECT create_servers(4, rtt => :'rtt', url => :'url');

CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders SELECT g, g % 100, 5 + g % 90
FROM generate_series(0, 4 * :rows - 1) g;
SELECT create_distributed_table('orders', 'id', 'range');
-- @endfold

-- @before The healthy cluster
-- @knob Protocol [more]: postgres = PostgreSQL 18,
--   presend = 2018 patch, pipelined = fanin’s pipeline
SET fanin.protocol = postgres;
SELECT sum(amount) FROM orders;

SELECT format($$ALTER SERVER s3 OPTIONS
  (ADD fail '%s after %s rows')$$,
  :'fault', :fault_rows) \gexec

-- @after Shard 3 fails
-- @knob statement_timeout (ms): 0, 100, 200, 500, 1000,
--   5000
SET statement_timeout = '500ms';
SELECT sum(amount) FROM orders;

-- @afterwards
RESET statement_timeout;
ALTER SERVER s3 OPTIONS (DROP fail);
SELECT sum(amount) FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step A healthy cluster
-- @show timeline, before
-- @say Four shards answer, and the shop’s revenue comes
--   to {before.value}.
-- @say But machines fail. One may report an error, lose
--   its connection, or go silent.

-- @step
-- @let timed_out = after.error has 'timeout'
-- @let fired = after.failures > 0
-- @let silent = fault = 'hang' and after.longest_trip >
--   rtt * 1.5 + 5ms
-- @question Shard 3 is set to fail once it has sent
--   {fault_rows row}. The other three are fine. What
--   does the client get?
-- @choice The sum of the three good shards
-- @choice [after.failed] An error, and no rows at all
-- @because [fired] Shard 3’s fault fails the whole
--   query.
-- @because [silent] Shard 3 goes silent, and silence is
--   not an error. Only `statement_timeout` or Cancel
--   ends the wait.
-- @because [timed_out] `statement_timeout` runs out
--   before shard 3’s fault shows: even the healthy
--   cluster needs {before.total}.
-- @because Cancel fails the whole query.
-- @choice [after.succeeded] The whole sum
-- @because [after.protocol = 'pipelined'] The fault
--   never fires. Under fanin’s own pipeline a shard
--   adds up its rows, and sends only the sum.
-- @because The fault never fires, since shard 3 has
--   only {rows} rows to send.

-- @explain [after.failed and after.shipped > 0] What
--   had arrived, {after.shipped row}, is thrown away.
-- @explain [after.failed and after.stopped > 0] The
--   error does not end the work:
--   {after.stopped connection} had to be aborted or cut
--   off, to leave {after.left_open request} in flight.
-- @explain [after.failed and next.succeeded and
--   next.value = before.value] With the shard mended,
--   the next query in the same session gives the right
--   sum, {next.value}.
-- @caption [after.succeeded] Shard 3 never fails
-- @caption [fired or silent] Shard 3 fails
-- @caption [timed_out] The timeout comes first
-- @caption Cancelled
-- @headline [after.succeeded] The query ends in
--   {after.total}: the fault never fires.
-- @try [after.succeeded] Fail before the first row
--   -> fault_rows=0
-- @try [after.failed and fault <> 'hang'] Let the shard
--   go silent -> fault=hang
-- @try [after.failed and statement_timeout > 0] Drop
--   the timeout, then press Cancel -> fault=hang,
--   statement_timeout=0
-- @noeffect [statement_timeout > 0 and (after.succeeded
--   or after.sqlstate <> '57014')] statement_timeout:
--   the query ends before it runs out.
-- @endfold
