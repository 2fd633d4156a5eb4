SET fanin.engine = fanin;
CREATE TABLE customer (id int PRIMARY KEY, name text, city text);
CREATE TABLE orders (id int PRIMARY KEY, customer int, total int, status text);
INSERT INTO customer SELECT g, 'name ' || g, 'city ' || g % 20 FROM generate_series(1, 2000) g;
INSERT INTO orders SELECT g, g * 7 % 2000 + 1, g % 997, CASE WHEN g % 10 = 0 THEN 'open' ELSE 'done' END
FROM generate_series(1, 10000) g;
ANALYZE;
\pset format unaligned
\pset tuples_only on

-- A subquery in FROM dissolves, and the condition reaches the scan.
EXPLAIN (COSTS OFF) SELECT twice FROM (SELECT total * 2 AS twice FROM orders) s WHERE twice > 2 + 3;
-- But not through LIMIT or OFFSET, nor into a volatile column.
EXPLAIN (COSTS OFF) SELECT * FROM (SELECT total FROM orders OFFSET 0) s WHERE total > 5;
EXPLAIN (COSTS OFF, VERBOSE) SELECT r FROM (SELECT random() AS r FROM customer) s WHERE r < 0.5;
-- It passes a window only on the partition key, and an aggregate only on a grouping key.
EXPLAIN (COSTS OFF)
SELECT * FROM (SELECT city, id, rank() OVER (PARTITION BY city ORDER BY id) FROM customer) s WHERE city > 'c' AND id > 5;
EXPLAIN (COSTS OFF) SELECT status, count(*) FROM orders GROUP BY status HAVING status <> 'open' AND count(*) > 5;
EXPLAIN (COSTS OFF) SELECT * FROM orders WHERE 1 > 2;

-- A constant spreads over an equality.
EXPLAIN (COSTS OFF) SELECT name, total FROM customer c JOIN orders o ON o.customer = c.id WHERE c.id = 7;
-- What all branches of an OR share becomes the join's key, and each table gets what the rest implies.
EXPLAIN (COSTS OFF) SELECT name FROM customer c, orders o
WHERE (o.customer = c.id AND city = 'city 1' AND total < 9) OR (o.customer = c.id AND city = 'city 2' AND total > 990);

-- An outer join becomes an inner one, an anti join, or nothing.
EXPLAIN (COSTS OFF) SELECT name FROM customer c LEFT JOIN orders o ON o.customer = c.id WHERE total > 500;
EXPLAIN (COSTS OFF) SELECT name FROM customer c LEFT JOIN orders o ON o.customer = c.id WHERE o.customer IS NULL;
EXPLAIN (COSTS OFF) SELECT total FROM orders o LEFT JOIN customer c ON o.customer = c.id;
-- A constant on the nullable side is computed below the join.
EXPLAIN (COSTS OFF, VERBOSE) SELECT one FROM customer c LEFT JOIN (SELECT customer, 1 AS one FROM orders) o ON o.customer = c.id;

-- Uncorrelated subqueries run once.
EXPLAIN (COSTS OFF) SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders) AND EXISTS (SELECT FROM customer);
-- EXISTS and IN are semi joins; NOT IN needs a mark.
EXPLAIN (COSTS OFF) SELECT name FROM customer c WHERE EXISTS (SELECT FROM orders WHERE customer = c.id AND total > 990);
EXPLAIN (COSTS OFF) SELECT name FROM customer WHERE id NOT IN (SELECT customer FROM orders);
-- A correlated aggregate is computed for all rows at once, and a missing group counts 0.
EXPLAIN (COSTS OFF, VERBOSE) SELECT (SELECT count(*) FROM orders WHERE customer = c.id) FROM customer c;
-- If few groups are needed, the others are never made.
EXPLAIN (COSTS OFF) SELECT (SELECT sum(total) FROM orders WHERE customer = c.id) FROM customer c WHERE city = 'city 3';
EXPLAIN (COSTS OFF) SELECT (SELECT name FROM customer WHERE id = o.customer) FROM orders o;
-- One that could fail runs for each outer row, and only where it is needed.
EXPLAIN (COSTS OFF) SELECT CASE WHEN id < 3 THEN (SELECT sum(1000 / total) FROM orders WHERE customer = c.id) END FROM customer c;
