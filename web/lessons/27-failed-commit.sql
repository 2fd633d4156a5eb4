-- @title A commit that fails halfway
-- @failure

-- @knob The server that fails: s1, s2, s3
\set server s2

-- @fold The shop
SELECT create_servers(3, rtt => '10ms',
  batch_size => 50);
CREATE TABLE orders
  (id int, customer int, amount int);
SELECT create_distributed_table('orders', 'id');
-- Or a measured write would leave out the network.
SET fanin.wait_for_writes = on;
-- @endfold

-- @before The healthy cluster
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 30) g;

TRUNCATE orders;
ALTER SERVER :server
  OPTIONS (ADD fail 'error at commit');
-- @after One server fails
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 30) g;

-- @afterwards
ALTER SERVER :server OPTIONS (DROP fail);
SELECT id FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step All or nothing
-- @show timeline, before
-- @say The changes of a *transaction* must all last, or
--   else none of them. Its last step, the *commit*,
--   makes them last.
-- @say This one stores {before.rows} orders on three
--   shards. Look at the end of the lanes: the
--   coordinator commits on one shard after another.

-- @step What is left?
-- @show timeline, server
-- @question Server {server} fails just as it is told to
--   commit. How many of the {before.rows} orders are
--   stored?
-- @choice [next.rows = 0] None: the transaction failed
-- @because That server happened to be asked first, so
--   the others could still be told to give up.
-- @choice [otherwise] Some of them
-- @because A commit cannot be taken back. The client
--   gets an error, and yet {next.rows} orders stay, on
--   the shards that were asked earlier.
-- @choice [next.rows = before.rows] All of them
-- @headline The write fails, and leaves {next.rows} of
--   its {before.rows} orders.
-- @try [server <> 's3'] Let another server fail ->
--   server=s3
-- @endfold
