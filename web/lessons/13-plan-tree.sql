-- @title A plan is a tree that pulls rows

-- @knob Amount above: 0, 25, 50, 75
\set least 50
-- @knob LIMIT (rows): 1, 2, 3, 5, 20
\set limit 2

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

-- @before The sum of the large orders
SELECT sum(amount) FROM orders WHERE amount > :least;

-- @after A few large orders
SELECT id, amount FROM orders WHERE amount > :least
LIMIT :limit;

-- @fold The lesson’s words, which give the answer away
-- @step A query becomes a plan
-- @show plan, before
-- @say A small shop keeps its orders in a table. It
--   asks what the orders above {least} come to.
-- @say The database turns that question into a *plan*:
--   a tree of operators, each called a *node*. A *scan*
--   reads the table, and an *aggregate* adds up what it
--   gets. The command *EXPLAIN* prints a plan.

-- @step Each node asks the one below for a row
-- @show rows, before, least
-- @say Press Step. The aggregate asks the scan for a
--   row. The scan reads on until a row passes its
--   *filter*, and hands that one up.
-- @say Nothing happens unless the node above asks for
--   it.

-- @step When does the scan stop?
-- @show rows, least, limit
-- @question Now the shop wants any {limit order} above
--   {least}, so a Limit is on top. How many of the
--   {before.read} rows does the scan read?
-- @answer after.read
-- @headline The scan reads {after.read} of the
--   {before.read} rows: it is asked for no more.
-- @explain [after.rows = limit] Once the Limit has its
--   {limit row}, it stops asking. Nobody has to tell
--   the scan to stop.
-- @explain [after.rows < limit] Only {after.rows} rows
--   pass the filter, so the Limit keeps asking until
--   the table ends.
-- @try [limit < 20] Ask for more than there are ->
--   limit=20
-- @endfold
