-- Precedence is PostgreSQL's.
SELECT -2^2 AS a, 2^-1 AS b, ~1 + 2 AS c, @ -3 + 1 AS d, |/ 9 + 7 AS e, 1 + 2 || 'x' AS f, 1<-1 AS g, 2*-3 AS h, 6 & 3 | 8 AS i;

SELECT 'ab' ~ 'a' || 'b' AS matched_then_joined;
SELECT 1 ISNULL, NULL NOTNULL, 1 = 1 IS TRUE, NOT 1 = 2, NOT EXISTS (SELECT) IS NULL, -2147483648, pg_typeof(-2147483648);
SELECT 5 BETWEEN SYMMETRIC 9 AND 1 AS a, 5 NOT BETWEEN SYMMETRIC 9 AND 1 AS b, 5 BETWEEN ASYMMETRIC 9 AND 1 AS c;
SELECT 1_000 AS a, 0x1F AS b, .5 AS c, 1e2 AS d, 'one '
  'string' AS e, U&'\0041' AS f;

SELECT 1 = ANY ((SELECT 1) UNION (SELECT 2)) AS a, ((SELECT 2) UNION (SELECT 1) ORDER BY 1 LIMIT 1) AS b, (VALUES (3)) AS c,
  2 > ALL (VALUES (1)) AS d, 1 IN ((SELECT 2), 1) AS e, ((SELECT 1) + 1) AS f, 'abc' SIMILAR TO '%(b|d)_' AS g;

-- Words that other databases reserve are names here.
CREATE TABLE top (qualify int, sample int, minus int, "select" int, interval int, position int, value int, timestamp int);
INSERT INTO top VALUES (1, 2, 3, 4, 5, 6, 7, 8);
SELECT qualify xor, sample, minus, pivot.select, interval + 1 AS i, position, value, timestamp FROM top pivot;
TABLE top UNION ALL (TABLE public.top) LIMIT ALL;

-- Headings.
SELECT 1::int, 1::int::text, date '2020-01-01', interval '1.5' day, true, (SELECT 1 AS inner_name), EXISTS (SELECT 1),
  CASE WHEN true THEN 1 END, CASE WHEN true THEN 1 ELSE abs(2) END, trim(leading from ' a'), substring('abc' for 2),
  position('b' in 'abc'), extract(year from date '2020-01-01'), 1::double precision, 'a'::character varying(3);
SELECT timestamp with time zone '2020-01-01 10:00+02', CAST('2020-01-01' AS timestamp without time zone), 'b' COLLATE "C";

-- What PostgreSQL rejects is rejected.
SELECT 1 < 2 < 3;

SELECT 1 == 1;

SELECT TOP 1 * FROM top;

SELECT * FROM top a JOIN top b;

SELECT 1 FROM top QUALIFY row_number() OVER () = 1;

SELECT * FROM (SELECT 1 + FROM top) s;

SELECT (SELECT max(1 2));

SELECT value, FROM top;

SELECT * FROM top WHERE;

SELECT * FROM top LIMIT 1, 2;

SELECT 1a;

SELECT "";

SELECT CASE WHEN true THEN 1;

SELECT * FROM select;

SELECT `value` FROM top;

SELEC 1;

CREATE TABLE t (a int,);

CREATE TABLE t (a integr);

SELECT $1;

-- What fanin lacks is refused by name.
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET again USING path SELECT * FROM r;

SELECT '{}'::jsonb @? '$.a';

SELECT '1.2.3.4'::inet;

SELECT X'1F';

SELECT * FROM pg_locks;

DO $$ BEGIN END $$;

ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';

DECLARE c CURSOR FOR SELECT 1;

SELECT 'never closed;
