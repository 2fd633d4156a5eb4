-- A shard that fails at COMMIT.
SELECT create_servers(3, rtt => '10ms');
CREATE TABLE accounts AS SELECT g AS id, 100 AS balance FROM generate_series(1, 3) g;
CREATE TABLE log (entry text);
SELECT create_distributed_table('accounts', 'id', split_points => '{2,3}');
ALTER SERVER s2 OPTIONS (fail 'error at commit');

-- In one phase, the first shard keeps its part.
BEGIN;
INSERT INTO log VALUES ('transfer');
UPDATE accounts SET balance = balance - 10 WHERE id = 1;
UPDATE accounts SET balance = balance + 10 WHERE id = 2;
COMMIT;

SELECT *, (SELECT count(*) FROM log) AS logged FROM accounts ORDER BY id;

-- In two, none does.
SET fanin.two_phase_commit = on;
UPDATE accounts SET balance = 0;

SELECT * FROM accounts ORDER BY id;

-- A shard that is lost between the phases keeps its part out of sight, and locked.
ALTER SERVER s2 OPTIONS (SET fail 'disconnect after prepare');
UPDATE accounts SET balance = 50;
SELECT * FROM accounts ORDER BY id;
ALTER SERVER s2 OPTIONS (DROP fail);
UPDATE accounts SET balance = 51 WHERE id = 2;

DROP TABLE accounts;

UPDATE accounts SET balance = 49 WHERE id = 1;
SELECT recover_prepared_transactions();
SELECT * FROM accounts ORDER BY id;
ALTER SERVER s2 OPTIONS (fail 'hang after prepare');
