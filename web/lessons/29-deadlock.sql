-- @title A deadlock that nobody sees

-- @knob lock_timeout (ms) [postgres, default 0]: 100,
--   2000, 5000
\set patience 5000ms

-- @fold The shop
CREATE TABLE customers
  (customer int PRIMARY KEY, credit int);
INSERT INTO customers
SELECT g, 100 FROM generate_series(1, 2) g;
SELECT create_servers(2, rtt => '10ms');
-- @endfold

\script gift
\set giver 1 + :client_id
\set taker 2 - :client_id
BEGIN;
UPDATE customers SET credit = credit - 5
WHERE customer = :giver;
\sleep 20 ms
UPDATE customers SET credit = credit + 5
WHERE customer = :taker;
COMMIT;
\endscript

-- @before On one machine
\workload -f gift -c 2 -t 1 --connected

SELECT create_distributed_table('customers',
  'customer', 'range');
SET lock_timeout = :'patience';
-- @after On two shards
\workload -f gift -c 2 -t 1 --connected

-- @fold The lesson’s words, which give the answer away
-- @step Each waits for the other
-- @show timeline, before
-- @say A transaction takes a *lock* on each row that it
--   changes, and keeps it to the end. Two customers
--   send each other credit at the same moment. Each
--   locks its own row, and then waits for the other’s.
-- @say That is a *deadlock*. One machine sees the whole
--   circle, and ends it by failing {before.lost
--   transaction}.

-- @step The same, on two shards
-- @show timeline, patience
-- @question Now the two customers are on different
--   shards. What ends the wait?
-- @choice [after.errors has 'deadlock'] A shard finds
--   the deadlock
-- @choice [otherwise] Only a timeout
-- @because Each shard sees one transaction wait for
--   another, which is nothing unusual. Nobody sees the
--   circle, so they wait out the `lock_timeout` of
--   {patience}. By default there is none.
-- @headline Nobody finds the deadlock: only the timeout
--   ends it.
-- @explain The cure is to lock rows in the same order
--   in every transaction.
-- @try [patience > 100] Give up sooner -> patience=100
-- @endfold
