-- Like TPC-C: all but the items belongs to a warehouse. No two tables call that column by one name, and no foreign key is declared.
CREATE TABLE warehouse (w_id int PRIMARY KEY, w_tax numeric, w_ytd numeric);
CREATE TABLE district (d_w int, d_id int, d_next int, d_ytd numeric, PRIMARY KEY (d_w, d_id));
CREATE TABLE customer (c_w int, c_d int, c_id int, c_last text, c_balance numeric, PRIMARY KEY (c_w, c_d, c_id));
CREATE TABLE history (h_w int, h_d int, h_c int, h_amount numeric);
CREATE TABLE orders (o_w int, o_d int, o_id int, o_c int, PRIMARY KEY (o_w, o_d, o_id));
CREATE TABLE order_line (l_w int, l_d int, l_o int, l_number int, l_item int, l_quantity int, PRIMARY KEY (l_w, l_d, l_o, l_number));
CREATE TABLE item (i_id int PRIMARY KEY, i_name text, i_price numeric);
CREATE TABLE stock (s_w int, s_item int, s_quantity int, PRIMARY KEY (s_w, s_item));
INSERT INTO warehouse SELECT w, 0.1, 0 FROM generate_series(1, 100) w;
INSERT INTO district SELECT w_id, d, 11, 0 FROM warehouse, generate_series(1, 4) d;
INSERT INTO customer SELECT d_w, d_id, c, 'name ' || c, 0 FROM district, generate_series(1, 10) c;
INSERT INTO history SELECT c_w, c_d, c_id, 10 FROM customer;
INSERT INTO orders SELECT c_w, c_d, c_id, c_id FROM customer;
INSERT INTO order_line SELECT o_w, o_d, o_id, n, 1 + (o_id * 7 + n * 13 + o_w) % 100, 5 FROM orders, generate_series(1, 3) n;
INSERT INTO item SELECT i, 'item ' || i, i FROM generate_series(1, 100) i;
INSERT INTO stock SELECT w_id, i_id, 10 + (w_id * i_id) % 90 FROM warehouse, item;

\script new_order
\set w random(1, 100)
\set d random(1, 4)
\set c random(1, 10)
\set i random(1, 100)
BEGIN;
SELECT w_tax, c_last FROM warehouse, customer WHERE w_id = :w AND c_w = w_id AND c_d = :d AND c_id = :c;
UPDATE district SET d_next = d_next + 1 WHERE d_w = :w AND d_id = :d RETURNING d_next AS o \gset
INSERT INTO orders VALUES (:w, :d, :o, :c);
SELECT i_price FROM item WHERE i_id = :i;
UPDATE stock SET s_quantity = s_quantity - 1 WHERE s_w = :w AND s_item = :i;
INSERT INTO order_line VALUES (:w, :d, :o, 1, :i, 1);
COMMIT;
\endscript

\script payment
\set w random(1, 100)
\set d random(1, 4)
\set c random(1, 10)
BEGIN;
UPDATE warehouse SET w_ytd = w_ytd + 5 WHERE w_id = :w;
UPDATE district SET d_ytd = d_ytd + 5 WHERE d_w = :w AND d_id = :d;
UPDATE customer SET c_balance = c_balance - 5 WHERE c_w = :w AND c_d = :d AND c_id = :c;
INSERT INTO history VALUES (:w, :d, :c, 5);
COMMIT;
\endscript

\script stock_level
\set w random(1, 100)
\set d random(1, 4)
SELECT count(DISTINCT s_item) FROM order_line JOIN stock ON s_w = l_w AND s_item = l_item
WHERE l_w = :w AND l_d = :d AND s_quantity < 20;
\endscript

\script best_sellers
\set w random(1, 100)
SELECT i_name, sum(l_quantity * i_price) FROM order_line JOIN item ON i_id = l_item WHERE l_w = :w GROUP BY 1 ORDER BY 2 DESC LIMIT 5;
\endscript

\script takings
\set w random(1, 100)
SELECT h_d, sum(h_amount) FROM history WHERE h_w = :w GROUP BY 1;
\endscript
