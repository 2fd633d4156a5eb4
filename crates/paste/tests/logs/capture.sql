-- Writes the logs beside this file, on a server with logging_collector on and log_destination 'stderr,csvlog,jsonlog'.
CREATE TABLE notes AS SELECT g AS id, 'a "b", c' AS body FROM generate_series(1, 100) g;
ANALYZE notes;
LOAD 'auto_explain';
SET auto_explain.log_analyze = on;
SET auto_explain.log_min_duration = 0;
\set first 'SELECT body, count(*) FROM notes /*\n  ->  Seq Scan on fake\n*/ WHERE body <> ''it''''s "x", \\n''\nGROUP BY 1 ORDER BY 2;'
:first SELECT 1;
SET auto_explain.log_format = json;
:first SELECT 1;
SELECT missing;
SET auto_explain.log_format = yaml;
:first SELECT 1;
SET auto_explain.log_format = xml;
:first SELECT 1;
