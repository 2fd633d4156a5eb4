-- Prints writes.txt: psql -XqAt -v port=PORT -f writes.sql, where PORT leads back to the same server through a delay of 5 ms.
CREATE EXTENSION postgres_fdw;
CREATE TABLE ev (id int, amt int, note text) PARTITION BY HASH (id);
CREATE TABLE kept AS SELECT g AS id FROM generate_series(1, 120) g;
SELECT format('CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host ''127.0.0.1'', port %L, dbname %L)',
    n, :port, current_database()),
  format('CREATE USER MAPPING FOR PUBLIC SERVER s%s OPTIONS (user %L)', n, current_user),
  format('CREATE TABLE r%s (LIKE ev)', n),
  format('CREATE FOREIGN TABLE ev%s PARTITION OF ev FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)
    SERVER s%1$s OPTIONS (table_name ''r%1$s'')', n)
FROM generate_series(0, 3) n \gexec
CREATE TABLE r (LIKE ev);
CREATE FOREIGN TABLE sink (id int, amt int, note text) SERVER s0 OPTIONS (table_name 'r');
-- This opens the connections.
SELECT FROM ev \g /dev/null
ANALYZE kept;

EXPLAIN (ANALYZE, VERBOSE) INSERT INTO sink VALUES (0, 0, 'x');
EXPLAIN (ANALYZE, VERBOSE) INSERT INTO sink SELECT g, g, 'x' FROM generate_series(1, 300) g;
EXPLAIN ANALYZE INSERT INTO sink SELECT g, g, 'x' FROM generate_series(301, 500) g RETURNING id;
EXPLAIN (ANALYZE, VERBOSE) INSERT INTO ev SELECT g, g, 'x' FROM generate_series(1, 400) g;
EXPLAIN (ANALYZE, VERBOSE) UPDATE sink SET amt = amt + 1 WHERE id <= 200;
EXPLAIN (ANALYZE, VERBOSE) UPDATE sink SET amt = amt + random() WHERE id <= 250;
EXPLAIN (ANALYZE, VERBOSE) UPDATE ev SET amt = 0 WHERE amt <= 100 RETURNING id;
EXPLAIN ANALYZE UPDATE ev SET amt = amt + random() WHERE id <= 200;
EXPLAIN (ANALYZE, VERBOSE) UPDATE sink SET amt = 1 FROM kept WHERE kept.id = sink.id;
EXPLAIN ANALYZE DELETE FROM ev WHERE id > 350;
EXPLAIN (ANALYZE, VERBOSE) DELETE FROM ev WHERE id % 5 + random() < 1;
ALTER FOREIGN TABLE sink OPTIONS (batch_size '100');
EXPLAIN (ANALYZE, VERBOSE) INSERT INTO sink SELECT g, g, 'x' FROM generate_series(1, 2050) g;
EXPLAIN (ANALYZE, VERBOSE) INSERT INTO sink SELECT * FROM ev;
EXPLAIN ANALYZE INSERT INTO kept SELECT id FROM ev;
SELECT format('ALTER SERVER s%s OPTIONS (batch_size ''50'')', n) FROM generate_series(0, 3) n \gexec
SELECT count(*) FROM ev \g /dev/null
EXPLAIN (ANALYZE, VERBOSE) INSERT INTO ev SELECT g, g, 'x' FROM generate_series(1, 3000) g;
