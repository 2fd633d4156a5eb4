-- The tables, and then a probe for each price. Each probe relies mostly on the prices before it.
-- Where a probe has two queries, it is the difference between them that is fitted.
-- A large OFFSET makes a query do all its work and send nothing.

SET temp_buffers = '1MB'; SET work_mem = '256MB'; SET max_parallel_workers_per_gather = 0;
CREATE UNLOGGED TABLE tiny (a int PRIMARY KEY, b int);
INSERT INTO tiny VALUES (1, 1);
CREATE UNLOGGED TABLE narrow AS SELECT i AS a FROM generate_series(1, 2 * :rows) AS i;
-- Rows and values differ in length, as real ones do. Otherwise the processor would foresee where each begins.
CREATE UNLOGGED TABLE padded AS
SELECT i AS a, (hashint4(i) & 2147483647) % :rows AS shuffled, repeat('x', 40 + (hashint4(-i) & 2147483647) % 100) AS padding
FROM generate_series(1, :rows) AS i;
CREATE TEMPORARY TABLE uncached AS SELECT * FROM narrow;
CREATE UNLOGGED TABLE integers AS
SELECT i AS c1, i AS c2, i AS c3, i AS c4, i AS c5, i AS c6, i AS c7, i AS c8, i AS c9, i AS c10,
    i AS c11, i AS c12, i AS c13, i AS c14, i AS c15, i AS c16
FROM generate_series(1, :rows / 2) AS i;
CREATE UNLOGGED TABLE texts AS
SELECT i AS a, t AS t1, t AS t2, t AS t3, t AS t4, t AS t5, t AS t6, t AS t7, t AS t8, t AS t9, t AS t10, t AS t11, i AS z
FROM generate_series(1, :rows / 2) AS i, repeat('x', 1 + (hashint4(i) & 7)) AS t;
CREATE UNLOGGED TABLE typed AS
SELECT i AS a, i % 1000 AS b, i * 1.37::float8 AS f, date '2020-01-01' + i % 2000 AS day,
    timestamp '2020-01-01' + i * interval '61 seconds' AS at, (i * 0.37)::numeric(12, 2) AS n,
    (i % 100 * 0.25)::numeric(12, 2) AS m, 'w' || i % 500 AS word, md5(i::text) AS line
FROM generate_series(1, :rows / 2) AS i;
CREATE UNLOGGED TABLE keyed AS
SELECT i AS id, i AS value, ((hashint4(i) & 2147483647) % :rows) AS shuffled, (hashint4(-i) & 2147483647) % 100 AS few
FROM generate_series(1, :rows) AS i;
CREATE UNLOGGED TABLE small AS SELECT id, value, shuffled, -id AS a FROM keyed WHERE id <= 2000;
CREATE UNIQUE INDEX ON keyed (id); CREATE INDEX ON keyed (shuffled); CREATE INDEX ON small (shuffled);
CREATE INDEX ON padded (shuffled);
VACUUM ANALYZE tiny, narrow, padded, uncached, integers, texts, typed, keyed, small;

-- price: relation
SELECT a FROM tiny WHERE b = 1;
SELECT a FROM tiny WHERE b = 1 UNION ALL SELECT a FROM tiny WHERE b = 2 UNION ALL SELECT a FROM tiny WHERE b = 3
UNION ALL SELECT a FROM tiny WHERE b = 4 UNION ALL SELECT a FROM tiny WHERE b = 5;

-- price: statement
SELECT a FROM tiny WHERE a = 1;

-- price: join
SELECT count(*) FROM tiny AS w JOIN tiny AS x ON w.a = x.b JOIN tiny AS y ON x.a = y.b JOIN tiny AS z ON y.a = z.b;

-- price: row
SELECT FROM narrow OFFSET 1000000000;
SELECT FROM (SELECT FROM (SELECT FROM (SELECT FROM narrow OFFSET 1) AS x OFFSET 1) AS y OFFSET 1) AS z OFFSET 1000000000;

-- price: tuple
SELECT FROM narrow OFFSET 1000000000;

-- price: column
SELECT count(*) FROM integers WHERE c1 < 0;
SELECT count(*) FROM integers WHERE c16 < 0;

-- price: variable_column
SELECT count(*) FROM texts WHERE a < 0;
SELECT count(*) FROM texts WHERE z < 0;

-- price: operator
SELECT count(*) FROM narrow WHERE a < 0;
SELECT count(*) FROM narrow WHERE a + 1 - 2 + 3 - 4 + 5 - 6 + 7 + 8 < 0;

-- price: evaluation
SELECT count(*) FROM narrow WHERE a < 0;

-- price: page
SELECT count(*) FROM padded WHERE a < 0;

-- price: page_read
SET LOCAL fanin.shared_buffers = '1MB';
SELECT count(*) FROM uncached WHERE a < 0;

-- price: transition
SELECT sum(a) FROM narrow;
SELECT sum(a), count(*), count(a), min(a), max(a), bit_and(a), bit_or(a) FROM narrow;

-- price: aggregate_row
SELECT sum(a) FROM narrow;

-- price: math_function
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE sqrt(f) < 0 OR ln(f) < -1 OR exp(-1 / f) < 0 OR floor(f) < 0;

-- price: date_function
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE date_trunc('month', at) IS NULL OR extract(year FROM day) IS NULL OR at + interval '1 day' IS NULL;

-- price: numeric_compare
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n < -1.5 OR n < -2.5 OR n < -3.5 OR n < -4.5;

-- price: numeric_add
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n + 1.5 - 2.25 + n + 0.75 < 0;

-- price: numeric_multiply
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n * 0.95 < 0 OR n * 1.07 * 0.9 < 0 OR n * 12 < 0;

-- price: numeric_divide
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n / 7.5 < 0 OR n / 12 < 0;

-- price: numeric_cast
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE a::numeric IS NULL OR n::int < 0 OR b::numeric IS NULL;

-- price: numeric_transition
SELECT count(*) FROM typed WHERE a < 0;
SELECT sum(n), avg(m) FROM typed;

-- price: text_equal
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE word = 'w1x' OR word = 'w22x' OR word = 'w333x' OR word = 'x444' OR line = 'none';

-- price: text_compare
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE word < 'a1' OR word < 'a2' OR word < 'a3' OR word < 'a4';

-- price: text_function
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE upper(word) IS NULL OR substr(line, 3, 5) IS NULL OR word || 'x' IS NULL OR length(line) < 0;

-- price: digest
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE md5(word) IS NULL;

-- price: like_byte
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE line LIKE '%xyz%' OR line LIKE '%ab%xy%';

-- price: regex_byte
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE line ~ '[0-9]+xy';

-- price: output
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE a::text IS NULL OR b::text IS NULL;

-- price: input
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE a::text::int < 0 OR b::text::int < 0;

-- price: numeric_output
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n::text IS NULL OR f::text IS NULL;

-- price: numeric_input
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE n::text::numeric IS NULL OR f::text::float8 IS NULL;

-- price: time_output
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE day::text IS NULL OR at::text IS NULL;

-- price: time_input
SELECT count(*) FROM typed WHERE a < 0;
SELECT count(*) FROM typed WHERE day::text::date IS NULL OR at::text::timestamp IS NULL;

-- price: send_row
SELECT a FROM narrow;

-- price: store_tuple
SELECT count(*) FROM generate_series(1, :rows);

-- price: group_lookup
SET LOCAL enable_sort = off;
SELECT few, count(*) FROM keyed GROUP BY few OFFSET 1000000000;

-- price: text_hash
SET LOCAL enable_sort = off;
SELECT count(*) FROM typed WHERE a < 0;
SELECT word, count(*) FROM typed GROUP BY word OFFSET 1000000000;

-- price: numeric_hash
SET LOCAL enable_sort = off;
SELECT count(*) FROM typed WHERE a < 0;
SELECT m, count(*) FROM typed GROUP BY m OFFSET 1000000000;

-- price: join_pair
SET LOCAL enable_mergejoin = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_memoize = off;
SELECT count(*) FROM small AS x JOIN (SELECT id FROM small WHERE id <= 100) AS y ON x.id + y.id < 0;

-- price: join_probe
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SELECT count(*) FROM narrow JOIN small USING (a);

-- price: join_match
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SELECT sum(small.value) FROM keyed JOIN small ON keyed.few + 1 = small.id;

-- price: cache_miss
-- Both build the large table. Only the second looks up different keys in it.
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SELECT count(keyed.value) FROM narrow LEFT JOIN keyed ON keyed.value = narrow.a / 1000000000 + 1;
SELECT count(keyed.value) FROM narrow LEFT JOIN keyed ON keyed.value = narrow.a / 2 + 1;

-- price: join_insert
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SELECT count(keyed.value) FROM narrow LEFT JOIN keyed ON keyed.value = narrow.a / 1000000000 + 1;

-- price: group_insert
SET LOCAL enable_sort = off;
SELECT value, count(*) FROM keyed GROUP BY value OFFSET 1000000000;

-- price: sort_value
SELECT value FROM keyed ORDER BY value OFFSET 1000000000;

-- price: sorted_group
SET LOCAL enable_hashagg = off;
SELECT value / 1000, count(*) FROM keyed GROUP BY 1 OFFSET 1000000000;
SELECT value / 1, count(*) FROM keyed GROUP BY 1 OFFSET 1000000000;

-- price: numeric_state
SET LOCAL enable_hashagg = off;
SELECT a, count(n) FROM typed GROUP BY a OFFSET 1000000000;
SELECT a, sum(n) FROM typed GROUP BY a OFFSET 1000000000;

-- price: sort_compare
SELECT shuffled + 0 FROM keyed ORDER BY shuffled + 0 OFFSET 1000000000;

-- price: sort_tuple
SELECT shuffled, value FROM keyed ORDER BY shuffled + 0 OFFSET 1000000000;

-- price: sort_variable
SELECT line, a FROM typed ORDER BY line OFFSET 1000000000;

-- price: sort_tie
SELECT few, shuffled FROM keyed ORDER BY few, shuffled OFFSET 1000000000;

-- price: sort_bounded
SELECT shuffled, value FROM keyed ORDER BY shuffled + 0 LIMIT 100;

-- price: spill_tuple
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SET LOCAL work_mem = '1MB';
SELECT count(keyed.value) FROM narrow LEFT JOIN keyed ON keyed.value = narrow.a / 2 + 1;

-- price: spill_byte
SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off; SET LOCAL work_mem = '1MB';
SELECT count(x.padding), count(y.padding) FROM padded AS x LEFT JOIN padded AS y ON y.a = x.a + 1;

-- price: sort_spill
SET LOCAL work_mem = '1MB';
SELECT shuffled, value FROM keyed ORDER BY shuffled + 0 OFFSET 1000000000;

-- price: window_call
SELECT row_number() OVER w FROM keyed WINDOW w AS (ORDER BY value) OFFSET 1000000000;
SELECT row_number() OVER w, rank() OVER w, lag(few) OVER w, sum(few) OVER w FROM keyed WINDOW w AS (ORDER BY value)
OFFSET 1000000000;

-- price: window_row
SELECT row_number() OVER w, sum(few) OVER w FROM keyed WINDOW w AS (ORDER BY value) OFFSET 1000000000;

-- price: merge_row
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
SELECT count(*) FROM keyed AS x JOIN keyed AS y USING (value);

-- price: index_tuple
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
SELECT sum(id) FROM keyed WHERE id > 0;

-- price: merge_compare
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
SELECT id FROM keyed UNION ALL SELECT id FROM keyed UNION ALL SELECT id FROM keyed OFFSET 1000000000;
SELECT id FROM keyed UNION ALL SELECT id FROM keyed UNION ALL SELECT id FROM keyed ORDER BY id OFFSET 1000000000;

-- price: heap_fetch
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
SELECT sum(value) FROM keyed WHERE id > 0;

-- price: random_page
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
SELECT sum(value) FROM small WHERE shuffled >= 0;

-- price: page_miss
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
SELECT sum(a) FROM padded WHERE shuffled < :rows / 10;

-- price: bitmap_tuple
SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off;
SELECT sum(value) FROM keyed WHERE shuffled < :rows / 2;

-- price: bitmap_page
SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off;
SELECT sum(a) FROM padded WHERE shuffled < :rows / 50;

-- price: index_search
SET LOCAL enable_mergejoin = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_memoize = off;
SELECT sum(y.value) FROM keyed AS x LEFT JOIN keyed AS y ON y.id = x.value WHERE x.value < :rows / 5;

-- price: index_miss
SET LOCAL enable_mergejoin = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_memoize = off;
SELECT sum(y.value) FROM keyed AS x LEFT JOIN keyed AS y ON y.id = x.shuffled + 1 WHERE x.value < :rows / 5;

-- price: memoize_lookup
SET LOCAL enable_mergejoin = off; SET LOCAL enable_hashjoin = off;
SELECT sum(y.value) FROM keyed AS x LEFT JOIN keyed AS y ON y.id = x.few;

-- price: insert_tuple
CREATE TABLE written (a int, b int);
INSERT INTO written SELECT id, few FROM keyed WHERE value < :rows / 10;

-- price: index_insert
CREATE TABLE written (a int, b int); CREATE INDEX ON written (a);
INSERT INTO written SELECT shuffled, few FROM keyed WHERE value < :rows / 10;

-- price: worker_start
SET LOCAL max_parallel_workers_per_gather = 1; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT count(*) FROM small WHERE value < 0;

-- price: worker_page
SET LOCAL max_parallel_workers_per_gather = 1; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT count(*) FROM padded WHERE a < 0;

-- price: shared_insert
SET LOCAL max_parallel_workers_per_gather = 1; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0; SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
SELECT count(keyed.value) FROM narrow LEFT JOIN keyed ON keyed.value = narrow.a / 1000000000 + 1;

-- price: queue_tuple
SET LOCAL max_parallel_workers_per_gather = 1; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT a FROM narrow OFFSET 1000000000;

-- price: queue_byte
SET LOCAL max_parallel_workers_per_gather = 1; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT a, padding FROM padded OFFSET 1000000000;

-- price: queue_flush for :rows
-- PostgreSQL no longer flushes a queue for each row, so another lock in shared memory stands in.
SELECT count(*) FROM keyed WHERE few < 0 OR few < -1;
SELECT count(*) FROM keyed WHERE few < 0 OR NOT pg_try_advisory_xact_lock_shared(pg_backend_pid(), 0);

-- price: receive_row
CREATE FOREIGN TABLE remote (a int) SERVER loopback OPTIONS (table_name 'narrow', fetch_size '10000');
SELECT sum(a) FROM (SELECT a FROM remote OFFSET 0) AS shipped;

-- price: trip
CREATE FOREIGN TABLE remote (a int) SERVER loopback OPTIONS (table_name 'small', fetch_size '2');
SELECT sum(a) FROM (SELECT a FROM remote OFFSET 0) AS shipped;
