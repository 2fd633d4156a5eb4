CREATE TABLE item (
  id serial PRIMARY KEY,
  code varchar(4) UNIQUE,
  qty int NOT NULL DEFAULT 1 CHECK (qty >= 0),
  ticket bigint GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5)
);
INSERT INTO item (code) VALUES ('a'), (NULL), (NULL) RETURNING *;
INSERT INTO item VALUES (DEFAULT, 'b', DEFAULT), (20, 'c', 3) RETURNING id, qty * 2 AS twice;
INSERT INTO item DEFAULT VALUES;

-- A statement that fails changes nothing.
INSERT INTO item (id, code) VALUES (30, 'x'), (31, 'a');

INSERT INTO item (id) VALUES (32), (32);

UPDATE item SET qty = qty - 2;

UPDATE item SET code = 'z' WHERE code IS NULL;

INSERT INTO item (ticket) VALUES (1);

INSERT INTO item (qty) VALUES (true);

INSERT INTO item (code, qty) VALUES ('q');

UPDATE item SET missing = 1;

SELECT * FROM item ORDER BY id;

-- UPDATE and DELETE with other tables. A row that matches twice changes once.
UPDATE item i SET (qty, code) = (qty + d.more, upper(code)) FROM (VALUES (1, 5), (1, 5), (20, 1)) d(id, more) WHERE d.id = i.id;
DELETE FROM item USING (VALUES (2, 'two')) v(n, word) WHERE id = n RETURNING item.id, word;
WITH doomed AS (SELECT 3 AS id) DELETE FROM item WHERE id IN (TABLE doomed);

-- ON CONFLICT.
INSERT INTO item (id, code) VALUES (1, 'n'), (40, 'A'), (41, 'n'), (42, 'n') ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO item AS i (id, qty) VALUES (50, 1), (1, 10), (20, 10) ON CONFLICT (id) DO UPDATE SET qty = i.qty + excluded.qty
WHERE i.qty > 5 RETURNING id, qty;
INSERT INTO item (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET qty = 0;

INSERT INTO item (id) VALUES (1) ON CONFLICT (qty) DO NOTHING;

SELECT id, code, qty FROM item ORDER BY id;

-- Uniqueness holds across row groups.
CREATE TABLE big (a int, b text, PRIMARY KEY (b, a));
INSERT INTO big SELECT g, 'k' || g % 7 FROM generate_series(1, 70000) g;
INSERT INTO big SELECT g, 'k' || g % 7 FROM generate_series(70000, 110000) g;

-- Transactions.
BEGIN;
DELETE FROM big;
SET LOCAL work_mem = '1MB';
ROLLBACK;
BEGIN;
DELETE FROM big WHERE a > 2;
SET LOCAL work_mem = '1MB';
SET enable_sort = off;
COMMIT;
SELECT count(*), current_setting('work_mem'), current_setting('enable_sort') FROM big;

-- COPY.
CREATE TABLE note (id serial, words text, n numeric DEFAULT 7);
COPY note (words, n) FROM stdin (FORMAT csv, HEADER);
words,n
"a, ""b""
c",1.50
"",
,2
\.
COPY note (words) FROM stdin;
tab\there\\
\N
\.
COPY note TO stdout;
COPY (SELECT words, n FROM note ORDER BY id) TO stdout WITH CSV HEADER DELIMITER ';';
COPY note (words, n) FROM stdin CSV;
good,1
bad,x
\.

COPY note (words, n) FROM stdin CSV;
short
\.

SELECT count(*) FROM note;
