-- Variables are replaced as text, as a literal or as a name, but not inside quotes or after a cast's colons.
\set n 3
\set word 'it''s'
\set column 'Mixed Case'
\set twice :n '*2'
SELECT :n AS n, :'word' AS :"column", ':n' AS quoted, '7'::int AS "cast", :twice AS twice, :{?n} AS is_set;
\unset n
\echo :n is unset, :word is not

-- An error's place is in the script, whatever the variables' lengths.
SELECT :'word' || :'word',
       :twice + missing;

-- Semicolons in quotes and comments end nothing.
SELECT 'a;b' AS ";", $x$c;'d$x$ AS dollars, E'e\';f' AS escaped /* ; /* ; */ ; */ -- ;
;;

-- \gexec runs each cell, row by row, and skips NULL.
SELECT format('CREATE TABLE t%s (a int)', i), CASE WHEN i = 2 THEN 'INSERT INTO t1 VALUES (1); TABLE t1' END
FROM generate_series(1, 2) i \gexec
SELECT count(*) AS rows, NULL AS nothing FROM t1 \gset t1_
\echo :t1_rows :t1_nothing
SELECT * FROM t2 \gset

\set fast off
\if :fast
  SELECT 'skipped';
\elif :{?fast}
  \echo elif
\else
  \echo else
\endif

-- Numbers align right, and wide characters count double.
CREATE VIEW sample AS SELECT * FROM (VALUES (1, '日本', E'two\nlines'), (200, NULL, 'a,"b"')) v(number, wide, text);
TABLE sample;
\pset null (null)
\x
TABLE sample;
\x off
\pset format unaligned
TABLE sample;
\pset format csv
TABLE sample;
\pset tuples_only on
TABLE sample \g
\t off
\pset format aligned
SELECT * FROM sample WHERE false;

\dt

\set shell `date`

\pset format latex

\if true
