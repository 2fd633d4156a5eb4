-- @title Bear the load

-- @fold The shop
CREATE TABLE orders AS SELECT g AS id,
  1 + floor(random() * 200)::int AS customer,
  5 + floor(random() * 90)::int AS amount
FROM generate_series(0, 3999) g;
SELECT create_servers(4, rtt => '0.5ms');
SELECT create_distributed_table('orders',
  'id');
SET fanin.cores = 1;
-- @endfold

\script look
\set n random(1, 200)
SELECT sum(amount) FROM orders WHERE customer = :n;
\endscript

-- @before The original
\workload -f look -c 16 -t 8 --connected

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
\workload -f look -c 16 -t 8 --connected

-- @fold The task, its goals and its hints
-- @challenge Sixteen clients look up their orders, and
--   the coordinator is past its knee. Double the
--   throughput, on the same machines.
-- @allow alter_distributed_table(distribution_column),
--   CREATE INDEX
-- @goal [after.tps > before.tps * 2] Bear 2× the load:
--   it bears {after.tps / before.tps}×
-- @goal [after.lost = 0] Let no transaction fail
-- @par [after.tps > before.tps * 2.5] Bear 2.5× the
--   load
-- @hint What is each lookup’s fan-out?
-- @hint Every request costs the coordinator work. A
--   lookup by the shard key makes the fewest.
-- @endfold

-- @solution SELECT alter_distributed_table('orders',
--   distribution_column => 'customer'); CREATE INDEX ON
--   orders (customer);
