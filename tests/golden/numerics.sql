-- Numbers beyond 38 digits, NaN and the infinities, at PostgreSQL's scales.
SELECT 2::numeric ^ 200 AS power, factorial(35), 1e40 / 7 AS quotient;
SELECT sqrt(2.000000000000000000000000000000000000000000000), ln(1e-50), exp(70.0), log(3, 1e60), 1.0001 ^ 12345.5 AS power;
SELECT 'inf'::numeric - 'inf' AS nan, 5 / '-inf'::numeric AS zero, 5 % 'inf'::numeric AS five, 'nan'::numeric > 'inf' AS last;
SELECT 12345::numeric(3, -2), 0.001234::numeric(2, 4), 1.5::numeric(60, 45), gcd(1e40, 7.5), lcm(0.4, 6), 0x1_0000_0000_0000_0000_0000_0000_0000_0000 AS hex;
SELECT 1e131071 * 10;

SELECT '1e-16384'::numeric;

SELECT 'inf'::numeric(5, 2);

SELECT 'nan'::numeric::int;

SELECT generate_series(1, 'inf'::numeric);

-- Every form of column meets in one table, across shards.
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE n (x numeric) PARTITION BY HASH (x);
CREATE TABLE n0 PARTITION OF n FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE n1 PARTITION OF n FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE FOREIGN TABLE n2 PARTITION OF n FOR VALUES WITH (MODULUS 3, REMAINDER 2) SERVER s;
INSERT INTO n VALUES (1), (2.5), (NULL), (1e30);
INSERT INTO n VALUES ('nan'), ('inf'), ('-inf'), (round(1, 50)), (1e45 + 1), (-1e45 - 1), (7e-45), ('nan'), (round(1e30, 20));
SELECT trim_scale(x) AS x, count(*), min(tableoid::regclass::text) AS place FROM n GROUP BY 1 ORDER BY 1;
SELECT count(DISTINCT x), sum(x), max(x), min(x) FROM n;
SELECT count(*) FROM n a JOIN n b USING (x);
SELECT sum(x), variance(x) FROM n WHERE abs(x) BETWEEN 2 AND 1e50 AND scale(x) < 5;
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'inf' PRECEDING AND 1 FOLLOWING) FROM n WHERE x <= 2.5 AND scale(x) IS DISTINCT FROM 50 OR x >= 'inf' ORDER BY x DESC;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE TABLE wide AS SELECT g * 1e39 + g % 7 AS x FROM generate_series(1, 20000) g;
SELECT sum(x), stddev(x), count(*) FILTER (WHERE x > 1e43) FROM wide;
