-- Every join method gives the same rows, for every kind of join, on inputs of several batches.
-- Keys repeat, some are NULL, and each side has keys that the other lacks.
CREATE TABLE l AS SELECT g AS id, nullif(g * 7 % 9001, 14) AS k, g % 5 AS v FROM generate_series(1, 20000) g;
CREATE TABLE r AS SELECT g AS id, nullif(g * 3 % 6007 + 4000, 4003)::bigint AS k, g % 3 AS v FROM generate_series(1, 17000) g;
CREATE INDEX ON r (k);
ANALYZE;
CREATE VIEW joins AS
          SELECT 'inner' AS kind, count(*) AS n, sum(l.id + r.id) AS total FROM l JOIN r ON l.k = r.k AND l.v > r.v
UNION ALL SELECT 'left', count(*), sum(r.id) FROM l LEFT JOIN r ON l.k = r.k AND l.v > r.v
UNION ALL SELECT 'right', count(*), sum(l.id) FROM l RIGHT JOIN r ON l.k = r.k AND l.v > r.v
UNION ALL SELECT 'full', count(*), count(l.id) - count(r.id) FROM l FULL JOIN r ON l.k = r.k AND l.v > r.v
UNION ALL SELECT 'semi', count(*), sum(id) FROM l WHERE EXISTS (SELECT FROM r WHERE l.k = r.k)
UNION ALL SELECT 'semi, filtered', count(*), sum(id) FROM l WHERE EXISTS (SELECT FROM r WHERE l.k = r.k AND l.v < r.v)
UNION ALL SELECT 'anti', count(*), sum(id) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE l.k = r.k)
UNION ALL SELECT 'anti, filtered', count(*), sum(id) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE l.k = r.k AND l.v < r.v)
UNION ALL SELECT 'mark', count(*), sum(id) FROM l WHERE v = 0 OR EXISTS (SELECT FROM r WHERE l.k = r.k)
UNION ALL SELECT 'not in, with a NULL', count(*), sum(id) FROM l WHERE k NOT IN (SELECT k FROM r)
UNION ALL SELECT 'not in', count(*), sum(id) FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 0)
UNION ALL SELECT 'scalar', count(*), sum((SELECT r.v FROM r WHERE r.k = l.k AND r.id <= 6000)) FROM l;

SET enable_mergejoin = off;
SET enable_nestloop = off;
SELECT * FROM joins ORDER BY kind;

SET enable_mergejoin = on;
SET enable_hashjoin = off;
SELECT * FROM joins ORDER BY kind;

SET enable_mergejoin = off;
SET enable_nestloop = on;
SELECT count(*), sum(r.id) FROM l LEFT JOIN r ON l.k = r.k AND l.v > r.v WHERE l.id % 10 = 3;
RESET ALL;

-- One outer row's matches fill several batches.
SELECT a, count(b), sum(b) FROM generate_series(1, 4) a LEFT JOIN generate_series(1, 30000) b ON b % a = 1 GROUP BY a ORDER BY a;
SELECT a, a * 10000 > ALL (SELECT nullif(b, a * 6000) FROM generate_series(a * a, 20000) b) AS above FROM generate_series(1, 4) a ORDER BY a;

-- Keys that are equal, though written differently.
SELECT * FROM (VALUES (1.0), (2.50), (1e30), (0.001)) a (x) JOIN (VALUES (1), (2.5000), (1e30 + 0.0), (0.01)) b (y) ON x = y ORDER BY x;
SELECT * FROM (VALUES (interval '1 mon'), ('1 day')) a (x) JOIN (VALUES (interval '30 days'), ('25 hours')) b (y) ON x = y;
SELECT x, length(y) FROM (VALUES ('a'::char(3)), ('b')) a (x) JOIN (VALUES ('a'::char(12)), (' b')) b (y) ON x = y;
