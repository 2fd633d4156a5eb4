-- @title Writes, and a commit that fails
-- @group A cluster
-- @note postgres_fdw inserts one row for each round
--   trip, unless it has a batch_size. It then commits
--   the shards one by one. Make shard 2 fail, and count
--   the rows in the Cluster tab, with and without
--   two-phase commit.
-- @failure
-- @sweep batch_size

-- @knob batch_size (rows) [postgres, default 1]: 1, 5,
--   10, 50, 100
\set batch_size 50
-- @knob Fault of shard 2: off = none, error at commit,
--   disconnect after prepare
\set fault 'off'
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\set rtt 10ms

SELECT create_servers(3, rtt => :'rtt');
CREATE TABLE payments (id int, amount int);
SELECT create_distributed_table('payments', 'id');
-- Or a measured write would leave out the network.
SET fanin.wait_for_writes = on;

-- @before Row by row
INSERT INTO payments
SELECT g, 100 FROM generate_series(1, 150) g;

TRUNCATE payments;
SELECT alter_servers(batch_size => :batch_size);
ALTER SERVER s2 OPTIONS (ADD fail :'fault');

-- @after Batching
-- @knob Two-phase commit: off, on
SET fanin.two_phase_commit = off;
INSERT INTO payments
SELECT g, 100 FROM generate_series(1, 150) g;
