-- Prints the plans beside this file, a blank line between them. As a superuser, in an empty database:
--   psql -XqAt -v format=json -f capture.sql > 18.json
CREATE EXTENSION postgres_fdw;
SELECT format('CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw
                 OPTIONS (host %L, port %L, dbname %L, async_capable %L)',
              i, '127.0.0.1', current_setting('port'), current_database(), 'true'),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER s%s OPTIONS (user %L)', i, current_user)
FROM generate_series(1, 2) i \gexec
CREATE TABLE clients AS
SELECT g AS id, 'client ' || g AS surname, g % 7 AS region, '{"vip": true}'::jsonb AS tags FROM generate_series(1, 2000) g;
ALTER TABLE clients ADD PRIMARY KEY (id);
CREATE TABLE invoices AS SELECT g AS id, g % 2000 + 1 AS client, g % 97 AS amount FROM generate_series(1, 30000) g;
ALTER TABLE invoices ADD PRIMARY KEY (id), ADD CONSTRAINT billed_to FOREIGN KEY (client) REFERENCES clients;
CREATE INDEX ON invoices (client);
CREATE INDEX ON invoices (amount);
CREATE TABLE "Odd on (cost=1) ""x""" AS SELECT g AS "Größe", 'a' AS "time" FROM generate_series(1, 10) g;
CREATE TABLE visits (id int, seconds int) PARTITION BY RANGE (id);
CREATE TABLE far1 AS SELECT g AS id, g % 9 AS seconds FROM generate_series(0, 49) g;
CREATE TABLE far2 AS SELECT g AS id, g % 9 AS seconds FROM generate_series(50, 99) g;
CREATE FOREIGN TABLE visits1 PARTITION OF visits FOR VALUES FROM (0) TO (50) SERVER s1 OPTIONS (table_name 'far1');
CREATE FOREIGN TABLE visits2 PARTITION OF visits FOR VALUES FROM (50) TO (100) SERVER s2 OPTIONS (table_name 'far2');
CREATE TABLE visits3 PARTITION OF visits DEFAULT;
VACUUM ANALYZE;
ANALYZE visits;
SET jit = off;

\set run 'EXPLAIN (ANALYZE, BUFFERS off, FORMAT ' :format ')'
\set verbose 'EXPLAIN (ANALYZE, VERBOSE, BUFFERS off, FORMAT ' :format ')'
\set gap '\\echo'

:run SELECT region, sum(amount) FROM invoices i JOIN clients c ON c.id = i.client GROUP BY 1 ORDER BY 2; :gap
:verbose SELECT * FROM "Odd on (cost=1) ""x""" "a b" WHERE "time" <> 'it''s ->  Sort  (cost=1..2 rows=3 width=4) | <&>'; :gap
:run SELECT * FROM invoices WHERE (client < 40 AND amount = 5) OR id = 7; :gap
:verbose WITH RECURSIVE chain(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM chain WHERE n < 30) SELECT max(n) FROM chain; :gap
:run SELECT id, (SELECT max(amount) FROM invoices WHERE client = c.id) FROM clients c
WHERE id < (SELECT min(id) + 3 FROM clients) AND region NOT IN (SELECT seconds FROM far1 WHERE id = 5); :gap
:run SELECT region, id % 2, count(*) FROM clients GROUP BY GROUPING SETS ((1), (2), ()); :gap
:run SELECT rank() OVER (ORDER BY amount, client) FROM invoices LIMIT 400; :gap
:run SELECT id FROM far1 INTERSECT SELECT seconds FROM far2; :gap
:run SELECT generate_series(1, 2), v FROM (VALUES (1), (2)) list(v), unnest(ARRAY[1]); :gap
:run SELECT * FROM clients c FULL JOIN (SELECT * FROM invoices WHERE ctid = '(0,1)' FOR UPDATE) f USING (id); :gap
:verbose SELECT DISTINCT tags -> 'vip' FROM clients TABLESAMPLE system (100) ORDER BY 1; :gap
:verbose SELECT * FROM visits WHERE seconds = 3 ORDER BY id % 5 LIMIT 2; :gap
:verbose UPDATE visits SET seconds = 1 WHERE id % 60 = 1; :gap
:verbose INSERT INTO invoices VALUES (1, 1, 1), (40000, 2, 2) ON CONFLICT (id) DO UPDATE SET amount = 1; :gap
:run MERGE INTO far2 USING far1 ON far2.id = far1.id + 50 WHEN MATCHED THEN UPDATE SET seconds = 0; :gap
:run SELECT * FROM clients WHERE id = 3 AND (SELECT false); :gap
EXPLAIN (COSTS off, FORMAT :format) SELECT * FROM visits v JOIN clients USING (id) ORDER BY surname; :gap
EXPLAIN (FORMAT :format) SELECT * FROM clients ORDER BY id DESC LIMIT 1; :gap
EXPLAIN (ANALYZE, TIMING off, BUFFERS off, FORMAT :format) SELECT count(*) FROM visits; :gap
SET enable_hashjoin = off;
:run SELECT count(*) FROM invoices i LEFT JOIN clients c ON c.id = i.amount WHERE c.region IS DISTINCT FROM 1; :gap
:run SELECT count(*) FROM invoices i JOIN clients c ON c.id = i.id % 5; :gap
RESET enable_hashjoin;
SET work_mem = '64kB';
SET track_io_timing = on;
EXPLAIN (ANALYZE, BUFFERS, WAL, SETTINGS, FORMAT :format)
SELECT a.id + b.id, count(*) FROM invoices a JOIN invoices b ON a.id + 1 = b.id + 1 GROUP BY 1; :gap
RESET work_mem;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
:verbose SELECT region, avg(amount) FROM invoices i JOIN clients c ON c.id = i.client GROUP BY 1 ORDER BY 1; :gap
