\set n 3
\set s 'it''s\t' :n
SELECT :n AS "a;b", :'s' AS s, $x$;$x$ || E'\';' /* ; /* ; */ */ AS t \gset v_
\if :{?v_s}
SELECT format('SELECT %s', g) FROM generate_series(1, :n) g \gexec
\elif off
\else
\endif
CREATE TABLE t (a int, b text); -- ;
COPY t FROM STDIN (FORMAT csv);
1,"x"
\.
\pset format csv
TABLE t \g
