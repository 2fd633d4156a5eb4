-- @title A quick load

-- @fold The shop
SELECT create_servers(3, rtt => '10ms');
CREATE TABLE orders
  (id int, customer int, amount int);
SELECT create_distributed_table('orders', 'id');
-- Or a measured write would leave out the network.
SET fanin.wait_for_writes = on;
-- @endfold

-- @before The original
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 300) g;
TRUNCATE orders;

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 300) g;

-- @fold The task, its goals and its hints
-- @challenge Storing the day’s 300 orders takes
--   seconds. Get it under 400 ms.
-- @allow alter_servers(batch_size parallel_commit)
-- @goal [after.total < 400ms] Take under 400 ms: it
--   takes {after.total}
-- @par [after.total < 200ms] Take under 200 ms
-- @hint Each row makes a round trip of its own.
-- @hint `SELECT alter_servers(batch_size => …);` lets
--   one INSERT carry several.
-- @endfold

-- @solution SELECT alter_servers(batch_size => 300,
--   parallel_commit => true);
