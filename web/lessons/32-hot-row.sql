-- @title A hot row

-- @knob Rows that are changed: 1, 4, 16, 200
\set busy 1
-- @knob Clients: 4, 8, 16
\set clients 8

-- @fold The shop
CREATE TABLE customers
  (customer int PRIMARY KEY, credit int);
INSERT INTO customers
SELECT g, 100 FROM generate_series(1, 200) g;
-- @endfold

\script pay
\set customer random(1, :among)
BEGIN;
UPDATE customers SET credit = credit - 1
WHERE customer = :customer;
-- The card is charged meanwhile.
\sleep 2 ms
COMMIT;
\endscript

-- @before Any customer
\workload -f pay -c :clients -t 15 -D among=200

-- @after A few customers
\workload -f pay -c :clients -t 15 -D among=:busy

-- @fold The lesson’s words, which give the answer away
-- @step Payments side by side
-- @show timeline, before, clients
-- @say Each payment locks one customer’s row while the
--   card is charged. The {clients} clients seldom want
--   the same row, and finish {before.tps} payments a
--   second.
-- @say A row that many want to change at once is a *hot
--   row*.

-- @step Everyone wants the same rows
-- @show timeline, busy, clients
-- @question Now all the payments go to {busy row}. What
--   happens to the throughput?
-- @choice [otherwise] It stays above half
-- @because There are enough rows for most clients to
--   find theirs free.
-- @choice [after.tps < before.tps / 2] It falls by more
--   than half
-- @because Only one transaction at a time can hold a
--   row, so {after.locked}% of the clients’ time goes
--   on waiting for locks. More cores or shards would
--   change nothing.
-- @try [busy < 16] Spread the payments over more rows
--   -> busy=16
-- @endfold
