-- @title Two-phase commit
-- @failure

-- @knob Fault of server 2: error at commit = it
--   refuses, disconnect after prepare = it is cut off,
--   off = none
\set fault 'error at commit'

-- @fold The shop
SELECT create_servers(3, rtt => '10ms',
  batch_size => 50);
CREATE TABLE orders
  (id int, customer int, amount int);
SELECT create_distributed_table('orders', 'id');
-- Or a measured write would leave out the network.
SET fanin.wait_for_writes = on;
-- @endfold

-- @before A plain commit
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 30) g;

TRUNCATE orders;
ALTER SERVER s2 OPTIONS (ADD fail :'fault');
-- @after Two-phase commit
SET fanin.two_phase_commit = on;
INSERT INTO orders SELECT g, 1 + g % 4, 20
FROM generate_series(1, 30) g;

-- @afterwards
ALTER SERVER s2 OPTIONS (DROP fail);
SELECT id FROM orders;

-- @fold The lesson’s words, which give the answer away
-- @step First ask, then tell
-- @show timeline, before
-- @say A plain commit can fail halfway. In *two-phase
--   commit*, each shard is first asked to prepare: to
--   store its changes safely, and promise that it can
--   commit. Only when all have promised are they told
--   to.
-- @say postgres_fdw does not do this. fanin simulates
--   it.

-- @step What is left now?
-- @show timeline, fault
-- @question [fault = 'off'] No server fails. How many
--   of the {before.rows} orders can be read afterwards?
-- @question [fault has 'disconnect'] Server 2 promises,
--   and is then cut off. How many of the {before.rows}
--   orders can be read afterwards?
-- @question Server 2 refuses to prepare. How many of
--   the {before.rows} orders can be read afterwards?
-- @choice [next.rows = 0] None
-- @because No shard had committed yet, so all of them
--   can give up.
-- @choice [otherwise] Some of them
-- @because The transaction has committed, but server 2
--   has not heard. It may neither show its part nor
--   drop it, until it is told.
-- @choice [next.rows = before.rows] All of them
-- @because The price is a second round: {after.trips}
--   round trips, against {before.trips}.
-- @headline Afterwards, {next.rows} of the
--   {before.rows} orders can be read.
-- @try [fault lacks 'disconnect'] Cut it off between
--   the phases -> fault=disconnect after prepare
-- @endfold
