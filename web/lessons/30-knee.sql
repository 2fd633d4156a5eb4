-- @title The knee

-- @knob Clients: 4, 8, 16, 32, 64
\set clients 64
-- @knob Coordinator’s cores: 1, 2, 4
SET fanin.cores = 1;

-- @fold The shop
CREATE TABLE customers
  (customer int PRIMARY KEY, credit int);
INSERT INTO customers
SELECT g, 100 FROM generate_series(1, 200) g;
SELECT create_servers(4, rtt => '0.5ms');
SELECT create_distributed_table('customers',
  'customer');
-- @endfold

\script look
\set customer random(1, 200)
SELECT credit FROM customers
WHERE customer = :customer;
\endscript

-- @before Four clients
\workload -f look -c 4 -t 20 --connected

-- @after More clients
\workload -f look -c :clients -t 10 --connected

-- @fold The lesson’s words, which give the answer away
-- @step Many clients at once
-- @show timeline, before
-- @say Four clients look up a customer’s credit, again
--   and again. Together they finish {before.tps}
--   transactions a second: the *throughput*.
-- @say Each takes {before.mean}, which is its
--   *latency*. The time within which 99 in 100 end is
--   the *p99*.

-- @step Do more clients get more done?
-- @show timeline, clients, fanin.cores
-- @question There are now {clients} clients, {clients /
--   4}× as many. Does the throughput keep up?
-- @choice [after.tps >= before.tps * clients / 4 * 0.8]
--   Yes: it grows with the clients
-- @because Nothing is full yet, so clients hardly get
--   in each other’s way.
-- @choice [otherwise] No: they wait for each other
-- @because The busiest machine works {after.busiest}%
--   of the time. More clients mostly make its queue
--   longer: latency goes from {before.mean} to
--   {after.mean}.
-- @try [fanin.cores < 4] Give the coordinator more
--   cores -> fanin.cores=4

-- @step Where the curve bends
-- @show sweep, fanin.cores
-- @say Throughput rises until something is full, and
--   then levels off while latency climbs. The bend is
--   called the *knee*.
-- @sweep clients
-- @endfold
