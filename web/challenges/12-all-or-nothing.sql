-- @title All or nothing
-- @failure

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
FROM generate_series(1, 30) g;
TRUNCATE orders;
ALTER SERVER s2 OPTIONS (ADD fail 'error at commit');

-- @edit
-- Your statements go here.

-- @endedit

-- @after Your version
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 30) g;

-- @afterwards
SELECT id FROM orders;

-- @fold The task, its goals and its hints
-- @challenge Server 2 is about to fail at commit, and
--   you cannot mend it. See to it that the failed write
--   leaves nothing behind.
-- @allow SET fanin.two_phase_commit,
--   alter_servers(batch_size parallel_commit)
-- @goal [after.failed and next.rows = 0] Leave no
--   orders behind: it leaves {next.rows}
-- @par [after.total < before.total * 0.7] Find out in
--   seven tenths of the healthy write’s time
-- @hint No shard should commit until all have promised
--   that they can.
-- @hint `SET fanin.two_phase_commit = on;`
-- @endfold

-- @solution SET fanin.two_phase_commit = on; SELECT
--   alter_servers(batch_size => 30);
