-- @title Fan-out and the tail

-- @knob Shards: 2, 4, 16, 32
\set shards 16
-- @knob Slowest 1% of trips (ms): 10, 50, 200
\set tail 200ms

-- @fold The shop
CREATE TABLE customers
  (customer int PRIMARY KEY, credit int);
INSERT INTO customers
SELECT g, 100 FROM generate_series(1, 200) g;
SELECT create_servers(:shards, rtt => '10ms',
  rtt_p99 => :'tail');
SELECT create_distributed_table('customers',
  'customer');
SET fanin.protocol = pipelined;
-- @endfold

\script look
\set customer random(1, 200)
SELECT credit FROM customers
WHERE customer = :customer;
\endscript

\script total
SELECT sum(credit) FROM customers;
\endscript

-- @before Asking one shard
\workload -f look -c 1 -t 100 --connected

-- @after Asking every shard
\workload -f total -c 1 -t 30 --connected

-- @fold The lesson’s words, which give the answer away
-- @step Most answers are quick
-- @show timeline, before, tail
-- @say Round trips vary. Half of these lookups end
--   within {before.p50}, but their p99 is {before.p99}.
-- @say The number of shards that a query asks is its
--   *fan-out*. A lookup has a fan-out of one.

-- @step Ask them all at once
-- @show timeline, shards, tail
-- @question A report asks all {shards} shards at once.
--   Is a typical report as quick as a typical lookup?
-- @choice [otherwise] Nearly: the waits overlap
-- @because Few of the shards are slow in any one
--   report, so it typically takes {after.p50}, against
--   {before.p50}.
-- @choice [after.p50 > before.p50 * 2] No: it takes
--   over twice as long
-- @because A report waits for the slowest of its
--   {shards} answers. What is rare for one shard is
--   usual among many: {after.p50}, against
--   {before.p50}.
-- @headline A typical report takes {after.p50}, and a
--   typical lookup {before.p50}.
-- @try [tail > 10] Make round trips steady -> tail=10
-- @endfold
