-- Every statement names a shop, but one shop has four fifths of the orders.
CREATE TABLE shops (id int PRIMARY KEY, name text);
CREATE TABLE customers (id int PRIMARY KEY, shop_id int REFERENCES shops, name text);
CREATE TABLE orders (shop_id int REFERENCES shops, customer_id int REFERENCES customers, total numeric);
INSERT INTO shops SELECT g, 'shop ' || g FROM generate_series(1, 50) g;
INSERT INTO customers SELECT g, CASE WHEN g % 5 > 0 THEN 1 ELSE 2 + g / 5 % 49 END, 'customer ' || g FROM generate_series(1, 2000) g;
INSERT INTO orders SELECT shop_id, id, n FROM customers, generate_series(1, 6) n;
ALTER TABLE orders SET (fanin.rows = 600000);

\script history
SELECT count(*), sum(total) FROM orders WHERE shop_id = $1 AND customer_id = $2;
\endscript

\script takings
SELECT sum(total) FROM orders WHERE shop_id = $1;
\endscript
