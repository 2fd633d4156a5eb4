CREATE TABLE dept (id int PRIMARY KEY, name text, region text);
CREATE TABLE staff (id int, dept int, pay numeric(6,2), name text);
INSERT INTO dept VALUES (1, 'ops', 'eu'), (2, 'lab', 'eu'), (3, 'new', 'us');
INSERT INTO staff VALUES (1, 1, 10, 'ann'), (2, 1, 20, 'bob'), (3, 2, 20, 'cy'), (4, NULL, 5, 'di');

-- A grouped primary key determines its table's other columns.
SELECT d.name, count(s.id), (SELECT d.region) FROM dept d LEFT JOIN staff s ON s.dept = d.id GROUP BY d.id ORDER BY d.name;
SELECT pay * 2 + 1 AS twice, count(*) FROM staff GROUP BY pay * 2 ORDER BY 1;
SELECT (SELECT region FROM dept WHERE id = dept) AS region, sum(pay) FROM staff GROUP BY 1 HAVING sum(pay) > (SELECT 1) ORDER BY 1;

SELECT name, (SELECT pay) FROM staff GROUP BY name;

SELECT sum(pay) FROM staff GROUP BY 1;

SELECT sum(max(pay)) FROM staff;

SELECT id FROM staff ORDER BY 2;

SELECT id AS x, dept AS x FROM staff ORDER BY x;

-- An aggregate of outer columns belongs to the outer query.
SELECT (SELECT max(s.pay) + count(*) FROM dept) AS a, (SELECT min(s.pay)) AS b FROM staff s;
SELECT dept FROM staff s GROUP BY dept HAVING EXISTS (SELECT 1 FROM dept WHERE id < count(s.id)) ORDER BY 1;

-- Grouping sets.
SELECT dept, pay, count(*), grouping(dept, pay) FROM staff GROUP BY ROLLUP (dept, pay) ORDER BY 4, 1, 2;
SELECT dept, sum(pay) FROM staff WHERE false GROUP BY CUBE (dept);
SELECT region, name, count(*) FROM dept GROUP BY GROUPING SETS ((region), (name)) HAVING count(*) > 0 ORDER BY 1, 2;

-- Joins.
SELECT * FROM dept FULL JOIN staff USING (id) ORDER BY id;
SELECT j.* FROM (dept NATURAL RIGHT JOIN (VALUES (1::bigint, 'x'), (9, 'y')) v(id, tag)) j(key) ORDER BY 1;
SELECT d.name, s.name FROM dept d LEFT JOIN staff s ON s.dept = d.id AND s.pay = (SELECT max(pay) FROM staff WHERE dept = d.id) ORDER BY 1;
SELECT d.id, s.id FROM dept d FULL JOIN staff s ON s.dept = d.id AND s.pay IN (SELECT 10) ORDER BY 1, 2;
SELECT d.id, g, n FROM dept d, generate_series(2, d.id) WITH ORDINALITY s(g, n) ORDER BY 1, 2;
SELECT d.name, top.name FROM dept d LEFT JOIN LATERAL (SELECT * FROM staff WHERE dept = d.id ORDER BY pay DESC LIMIT 1) top ON true ORDER BY 1;

SELECT * FROM dept d, (SELECT d.id) s;

SELECT * FROM dept, dept;

SELECT * FROM dept JOIN staff USING (pay);

SELECT nme FROM dept;

SELECT id + name FROM dept;

SELECT * FROM dept WHERE id = 'one';

-- Rows and arrays.
SELECT (1, 2) < (1, 3) AS a, (1, NULL) = (2, 2) AS b, ROW(1, NULL) IS NOT NULL AS c, (1, 2) IN ((0, 0), (1, 2)) AS d,
  (1, 10) IN (SELECT dept, pay FROM staff) AS e, (2, 1) >= ALL (SELECT id, 1 FROM dept) AS f;
SELECT 2 = ANY (ARRAY[1, 2]) AS a, 2 <> ALL ('{1,NULL}') AS b, 2 > ALL ('{}'::int[]) AS c, 'ab' LIKE ANY (ARRAY['x%', 'a%']) AS d,
  (ARRAY['a', 'b'])[2] AS e, (ARRAY[1])[5] AS f;
SELECT unnest(ARRAY['a', 'b']), generate_series(1, 3), u FROM unnest('{"x y"}'::text[]) u;

-- A volatile value is drawn once, however many branches test it.
SELECT count(CASE (random() < 0.5) WHEN true THEN 1 WHEN false THEN 2 END), count((ARRAY[1, 2, 3])[1 + floor(random() * 3)])
FROM generate_series(1, 1000);

-- A subquery that is not needed does not fail.
SELECT id, CASE WHEN id > 1 THEN (SELECT name FROM staff WHERE dept = d.id) END, coalesce(id, (SELECT id FROM staff)) FROM dept d ORDER BY 1;

-- Limits.
SELECT pay FROM staff ORDER BY pay DESC FETCH FIRST ROW WITH TIES;
SELECT id FROM staff ORDER BY id DESC LIMIT (SELECT count(*) - 1 FROM dept) OFFSET '1';
(SELECT name FROM staff) ORDER BY pay, id LIMIT 1;
VALUES (2, 'b'), ((SELECT 1), NULL) ORDER BY -column1;
SELECT DISTINCT ON (pay) pay, name FROM staff ORDER BY pay, name DESC;

SELECT DISTINCT ON (pay) pay FROM staff ORDER BY name;

SELECT id FROM staff LIMIT id;

-- Set operations.
SELECT NULL AS n UNION ALL SELECT 1 UNION SELECT 1.0 UNION ALL SELECT '1' EXCEPT ALL SELECT 2 ORDER BY n NULLS FIRST LIMIT 1;

SELECT 1 AS a UNION SELECT 2 ORDER BY a + 1;

-- WITH.
WITH a AS (SELECT random() AS r), b(x) AS (SELECT r FROM a), unused AS (SELECT 1 / 0) SELECT r = x AS same FROM a, b;
WITH RECURSIVE up(n, path) AS (SELECT 1, 'x' UNION ALL SELECT n + 1, path || n FROM up WHERE n < 3), plain AS (SELECT 1 UNION SELECT 1)
SELECT * FROM up, plain;
WITH RECURSIVE forever(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM forever) SELECT n FROM forever LIMIT 2;

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r) SELECT * FROM r;

WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT a.n FROM r a, r b) SELECT * FROM r;

-- Windows.
SELECT id, sum(pay) OVER (w ROWS 1 PRECEDING), rank() OVER w, row_number() OVER (ORDER BY id) IN (SELECT id FROM dept) AS listed
FROM staff WINDOW w AS (ORDER BY id) ORDER BY id;

SELECT rank() FROM staff;

SELECT sum(rank() OVER ()) FROM staff;

SELECT sum(pay) OVER (ORDER BY name RANGE 1 PRECEDING) FROM staff;

-- Prepared statements.
PREPARE paid(numeric) AS SELECT name FROM staff WHERE pay >= $1 AND id <> $2 ORDER BY id;
EXECUTE paid(10, 2);
SET plan_cache_mode = force_generic_plan;
EXECUTE paid('20', 1 + 1);
EXECUTE paid(1);

DEALLOCATE paid;
EXECUTE paid(1, 2);
