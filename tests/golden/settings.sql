-- PostgreSQL's names, defaults and units.
SHOW min_parallel_table_scan_size;
SET min_parallel_table_scan_size = 16;
SET work_mem TO '1.5GB';
SET SESSION statement_timeout = '90s';
SELECT current_setting('min_parallel_table_scan_size') AS a, current_setting('work_mem') AS b,
  current_setting('statement_timeout') AS c, current_setting('nothing.here', true) AS d;
RESET ALL;
SHOW work_mem;
SET TIME ZONE 'UTC';
SHOW timezone;
SET enable_seqscan = maybe;

SET max_parallel_workers_per_gather = -1;

SET work_mem = '4 furlongs';

SET enable_seqscans = off;

SET fanin.protocols = 'postgres';

SET fanin.protocol = 'fast';

-- A setting that would change answers is refused; any other that fanin does not model gives a notice.
SET IntervalStyle = 'iso_8601';

SET jit = off;
SHOW jit;
SET client_min_messages = warning;
SET jit = on;
RESET client_min_messages;

-- Servers.
CREATE EXTENSION postgres_fdw;
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'localhost', rtt '10ms', bandwidth '100Mbit', fail 'off');
CREATE USER MAPPING FOR CURRENT_USER SERVER s;
ALTER SERVER s OPTIONS (rtt '1ms');

ALTER SERVER s OPTIONS (SET rtt 'soon');

ALTER SERVER s OPTIONS (SET fail 'error after 5');

ALTER SERVER s OPTIONS (ADD fetch_size '0');

ALTER SERVER s OPTIONS (ADD url 'nowhere');

ALTER SERVER s OPTIONS (ADD latency '1ms');

-- A foreign table that names a local one serves it, in both directions.
CREATE TABLE near (a int, b text);
CREATE FOREIGN TABLE far (b text, a int) SERVER s OPTIONS (table_name 'near');
INSERT INTO near VALUES (1, 'local');
INSERT INTO far VALUES ('remote', 2);
TABLE far;
TABLE near;
UPDATE far SET a = a * 10;

CREATE FOREIGN TABLE mistyped (a date) SERVER s OPTIONS (table_name 'near');
TABLE mistyped;

CREATE FOREIGN TABLE own (a int) SERVER s;
INSERT INTO own VALUES (1), (2);
UPDATE own SET a = a * 10 WHERE a = 2;
TABLE own;
CREATE FOREIGN TABLE clash (a int) SERVER s OPTIONS (table_name 'own');

CREATE INDEX ON far (a);

-- The timeout is on the statement's own clock.
SET statement_timeout = '25ms';
TABLE far;

RESET statement_timeout;
DROP SERVER s;

DROP SERVER s CASCADE;

-- Statistics arrive with ANALYZE.
CREATE TABLE t AS SELECT g AS a, g % 10 AS b FROM generate_series(1, 10000) g;
VACUUM ANALYZE;
EXPLAIN SELECT b FROM t WHERE a <= 2500 AND b = 3;
EXPLAIN (COSTS off) INSERT INTO near SELECT a FROM t;
EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off, BUFFERS off) DELETE FROM t WHERE b > 0;
EXPLAIN (FORMAT yaml) SELECT 1;

-- Past the memory limit a statement fails, and the next one runs.
SET fanin.memory_limit = '1MB';
CREATE TABLE huge AS SELECT g FROM generate_series(1, 1000000) g;

SELECT g FROM generate_series(1, 100000) g;

SELECT count(*) FROM t;
