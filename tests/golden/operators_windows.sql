-- Frames of every unit, with ties, NULL keys and descending order.
CREATE TABLE t (id integer, k integer, d date, x numeric);
INSERT INTO t VALUES (1, 1, '2024-01-01', 1.5), (2, 2, '2024-01-02', 2), (3, 2, '2024-01-05', NULL), (4, 5, '2024-01-06', 4.25),
    (5, 6, '2024-02-01', 5), (6, NULL, NULL, 6), (7, NULL, '2024-02-01', 7), (8, 2147483647, '2024-03-01', 8);

SELECT id, sum(x) OVER (ORDER BY k RANGE BETWEEN 1 PRECEDING AND 3 FOLLOWING) AS up,
       sum(x) OVER (ORDER BY k DESC RANGE BETWEEN 1 FOLLOWING AND 4 FOLLOWING) AS down,
       count(*) OVER (ORDER BY d RANGE interval '3 days' PRECEDING) AS recent,
       max(x) OVER (ORDER BY k GROUPS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS groups,
       string_agg(id::text, '-') OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) AS around,
       avg(x) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS rest
FROM t ORDER BY id;

SELECT id, ntile(3) OVER w, first_value(x) OVER w, last_value(x) OVER w, nth_value(x, 3) OVER w, lag(x, id % 3 - 1, 0.0) OVER w,
       percent_rank() OVER (ORDER BY k), cume_dist() OVER (ORDER BY k)
FROM t WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) ORDER BY id;

-- Wide frames over partitions of several batches.
SELECT sum(low) AS lows, sum(total) AS totals, sum(rest) AS rests
FROM (SELECT min(g * 7919 % 1009) OVER (w ROWS BETWEEN 30 PRECEDING AND 20 FOLLOWING) AS low,
             sum(g) OVER (w RANGE BETWEEN 9000 PRECEDING AND 100 PRECEDING) AS total,
             count(*) FILTER (WHERE g % 3 = 0) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS rest
      FROM generate_series(1, 40000) g WINDOW w AS (PARTITION BY g / 15000 ORDER BY g)) s;

SELECT sum(x) OVER (ORDER BY id ROWS -1 PRECEDING) FROM t;
