-- Index and bitmap scans over a table of three row groups.
CREATE TABLE t AS SELECT g, nullif(g * 7919 % 1000, 500) AS a, 'v' || g % 50 AS s FROM generate_series(1, 70000) g;
CREATE INDEX ON t (a, s);
CREATE INDEX ON t (g);
ANALYZE t;
CREATE VIEW lookups AS
          SELECT 'equal' AS test, count(*), sum(g) FROM t WHERE a = 7
UNION ALL SELECT 'range', count(*), sum(g) FROM t WHERE a > 990 AND a <= 995
UNION ALL SELECT 'open range', count(*), sum(g) FROM t WHERE a >= 998
UNION ALL SELECT 'list', count(*), sum(g) FROM t WHERE a IN (9, 3, 9, NULL, 2000)
UNION ALL SELECT 'null', count(*), sum(g) FROM t WHERE a IS NULL
UNION ALL SELECT 'two columns', count(*), sum(g) FROM t WHERE a IN (1, 2, 3) AND s < 'v3'
UNION ALL SELECT 'across groups', count(*), sum(a) FROM t WHERE g BETWEEN 32000 AND 33000;

SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT * FROM lookups ORDER BY test;

SET enable_sort = off;
SELECT a, s FROM t ORDER BY a DESC, s DESC LIMIT 3 OFFSET 139;
SELECT count(*) FILTER (WHERE a < before) AS out_of_order, count(*) FROM (SELECT a, lag(a) OVER (ORDER BY a) AS before FROM t) s;
SET enable_sort = on;

SET enable_bitmapscan = on;
SET enable_indexscan = off;
SELECT * FROM lookups ORDER BY test;
