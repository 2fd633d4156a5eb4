-- @title Operators that stream or block

-- @knob Operator: ORDER BY amount = Sort, LIMIT 5 =
--   Limit, JOIN customers USING (customer) = Join
\set rest 'ORDER BY amount'

-- @fold The shop
CREATE TABLE customers (customer int, name text);
INSERT INTO customers VALUES (1, 'Hotel'),
  (2, 'Bakery'), (3, 'School'), (4, 'Florist');
CREATE TABLE orders
  (id int, customer int, amount int);
INSERT INTO orders VALUES (1, 1, 30), (2, 3, 80),
  (3, 2, 15), (4, 1, 60), (5, 4, 25), (6, 1, 90),
  (7, 3, 10), (8, 2, 70), (9, 1, 45), (10, 4, 55),
  (11, 1, 20), (12, 3, 35);
ANALYZE;
SET fanin.trace_rows = on;
-- @endfold

-- @before A scan alone
SELECT * FROM orders;

-- @after With an operator above it
SELECT * FROM orders :rest;

-- @fold The lesson’s words, which give the answer away
-- @step A scan streams
-- @show rows, before
-- @say A scan hands up each row as soon as it has read
--   it. Such a node is *streaming*: the first row is
--   out before the second is read.
-- @say A node that must read all its input first is
--   *blocking*.

-- @step A join does both
-- @show rows, before
-- @say A *join* pairs each order with its customer. A
--   *hash join* first files away all the customers.
--   Then it looks up each order as it comes.
-- @say You can watch one in the next step.

-- @step When does the first row come out?
-- @show rows, rest
-- @question The query now ends in {rest}. How many rows
--   are read before the first comes out?
-- @choice [after.read_for_first = 1] Just one
-- @because A Limit streams. It hands each row on at
--   once, and only counts them.
-- @choice [otherwise] Some of them
-- @because The hash join blocks on the customers, and
--   then streams the orders: {after.read_for_first}
--   rows are read first.
-- @choice [after.read_for_first = before.read] All the
--   orders
-- @because A Sort blocks. The last order that it reads
--   might be the cheapest, so it must hold them all.
-- @headline The first row comes out after
--   {after.read_for_first row}: a scan alone needs
--   {before.read_for_first}.
-- @try [rest lacks 'JOIN'] Watch rows meet in a join ->
--   rest=JOIN customers USING (customer)
-- @try [rest lacks 'LIMIT'] Put a Limit there ->
--   rest=LIMIT 5
-- @endfold
