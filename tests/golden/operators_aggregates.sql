-- Hashed and sorted aggregation agree, on groups that span batches.
CREATE TABLE t AS
SELECT g, nullif(g / 7000, 1) AS k, 'a rather long key ' || g % 3 AS s, (g % 100 / 4.0)::numeric(6, 2) AS n, g % 8 / 4::float8 AS x
FROM generate_series(1, 30000) g;
CREATE VIEW totals AS
SELECT k, count(*), count(DISTINCT s) AS kinds, sum(n) FILTER (WHERE g % 2 = 0) AS even, avg(g) AS mean, max(s), min(n), sum(x),
       variance(g), stddev_pop(n), string_agg(g::text, '<' ORDER BY g DESC) FILTER (WHERE g % 3000 = 0) AS marks
FROM t GROUP BY k;
SET enable_sort = off;
SELECT * FROM totals ORDER BY k;
SET enable_sort = on;
SET enable_hashagg = off;
SELECT * FROM totals ORDER BY k;
RESET ALL;

-- A sum widens when 64 bits no longer hold it, and keeps the largest scale that its own group has seen.
SELECT g % 2 AS parity, sum(9223372036854775807 - g), avg(-9223372036854775807 + g) FROM generate_series(1, 20000) g GROUP BY 1 ORDER BY 1;
SELECT g % 2 AS parity, sum(CASE WHEN g = 15000 THEN 0.125 ELSE 1.5 END) FROM generate_series(1, 20000) g GROUP BY 1 ORDER BY 1;
SELECT sum(i), avg(i), min(i) FROM (VALUES (interval '1 mon'), ('29 days'), ('3 hours'), (NULL)) v (i);

-- Top-N, with input that keeps beating the rows held so far, and a full sort.
SELECT g, s FROM t ORDER BY k DESC NULLS LAST, s, g DESC LIMIT 3;
SELECT g, n FROM t ORDER BY s DESC, x, n DESC, g OFFSET 29997;
SELECT DISTINCT ON (k) k, g FROM t ORDER BY k, n DESC, g;

SELECT count(*), sum(n) FROM (SELECT n FROM t EXCEPT ALL SELECT n FROM t WHERE g % 7 = 0) s;
SELECT count(*), count(k) FROM (SELECT k, s FROM t INTERSECT SELECT k, s FROM t WHERE g > 10000) s;

-- The step is joined with a table, and must see each round's rows afresh.
WITH RECURSIVE walk (g) AS (SELECT 1 UNION SELECT t.g FROM walk JOIN t ON t.g IN (walk.g * 2) OR t.g = 3 AND walk.g = 1)
SELECT count(*), max(g) FROM walk;
WITH RECURSIVE walk (g) AS (SELECT 1 UNION ALL SELECT t.g FROM t JOIN walk ON t.g = walk.g * 3) SELECT count(*), max(g) FROM walk;

SELECT a, generate_series(1, a), generate_series(2.5, 1, -a) FROM generate_series(1, 3) a;
SELECT * FROM generate_series(9223372036854775800, 9223372036854775807, 4);
SELECT * FROM generate_series(timestamp '2024-01-31', '2024-04-30', '1 month');
