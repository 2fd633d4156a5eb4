-- @title Many clients at once
-- @group A cluster
-- @note Nine in ten transactions read one account, and
--   the others move money between two. Add clients
--   until something is full. Then send the transfers to
--   a few accounts, and open a slow one.
-- @sweep clients

-- @knob Clients: 1, 2, 4, 8, 16, 32, 64
\set clients 16
-- @knob Accounts that transfer: 5, 20, 100, 1000
\set busy 1000
-- @knob Coordinator’s cores: 1, 2, 4, 8
SET fanin.cores = 1;
-- @knob Slowest 1% of trips (ms): 1, 2, 5, 10, 50
\set tail 2ms

CREATE TABLE accounts
  (id int PRIMARY KEY, balance int);
INSERT INTO accounts
SELECT g, 100 FROM generate_series(1, 1000) g;
SELECT create_servers(4, rtt => '1ms',
  rtt_p99 => :'tail');
SELECT create_distributed_table('accounts', 'id');
-- No shard can see a deadlock that spans two of them.
SET lock_timeout = '50ms';

\script read
\set id random(1, 1000)
SELECT balance FROM accounts WHERE id = :id;
\endscript

\script transfer
\set payer random(1, :busy)
\set payee random(1, :busy)
BEGIN;
UPDATE accounts SET balance = balance - 5
WHERE id = :payer;
UPDATE accounts SET balance = balance + 5
WHERE id = :payee;
COMMIT;
\endscript

\workload -f read@9 -f transfer -c :clients -T 0.3 --connected
