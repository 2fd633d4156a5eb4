-- @title Writing in batches

-- @knob batch_size (rows) [postgres, default 1]: 1, 5,
--   10, 50
\set batch_size 10
-- @knob Round trip (ms): 1, 10, 40
\set rtt 10ms

-- @fold The shop
SELECT create_servers(3, rtt => :'rtt');
CREATE TABLE orders
  (id int, customer int, amount int);
SELECT create_distributed_table('orders', 'id');
-- Or a measured write would leave out the network.
SET fanin.wait_for_writes = on;
-- @endfold

-- @before Row by row
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 150) g;

TRUNCATE orders;
SELECT alter_servers(batch_size => :batch_size);
-- @after Batching
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 150) g;

-- @fold The lesson’s words, which give the answer away
-- @step One round trip for each row
-- @show timeline, before, rtt
-- @say The shop stores the day’s {before.rows} orders.
--   By default, postgres_fdw sends each by itself, and
--   waits for the answer. That makes {before.trips}
--   round trips.
-- @say The option `batch_size` lets one INSERT carry
--   several rows.

-- @step How many round trips are left?
-- @show timeline, batch_size, rtt
-- @question Each INSERT now carries up to {batch_size
--   row}. How many round trips does the write make?
-- @answer after.trips within 50%
-- @explain The rows need at least {after.rows /
--   batch_size} of the {after.trips}. The rest begin,
--   prepare and finish the work on each shard, and no
--   batch removes those.
-- @try [batch_size < 50] Use larger batches ->
--   batch_size=50
-- @endfold
