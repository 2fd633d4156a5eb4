-- Times of day, precisions and fields.
SELECT time '4:05 PM', time '23:30' + interval '1 hour' AS wrapped, time '10:00' - time '12:30' AS span, date '2024-02-29' + time '24:00' AS next;
SELECT make_time(8, 15, 23.5), extract(epoch FROM time '01:00:00.5'), '12:00:00.555'::time(2), '2024-12-31 23:59:59.7'::timestamp(0);
SELECT interval '1 2' day to hour, interval '3:04' minute to second, interval '1.9 years' year, interval '1:02:03.456' hour to second(1), interval 'P0001-02-03T04:05:06';
SELECT overlaps(time '1:00', interval '1 hour', time '1:30', time '1:45'), overlaps(date '2020-01-01', NULL::date, date '2020-02-01', date '2020-03-01');
SELECT time '24:00:01';

SELECT date '2024-01-01'::time;

-- Infinite intervals.
SELECT timestamp 'infinity' - timestamp '2020-01-01' AS span, interval 'infinity' * -2 AS product, date '2020-01-01' - interval 'infinity' AS day, extract(day FROM interval '-infinity');
SELECT interval 'infinity' - interval 'infinity';

-- Zones.
SET TIME ZONE 'america/new_york';
SHOW timezone;
SELECT timestamptz '2024-03-10 02:30' AS skipped, timestamptz '2024-11-03 01:30' AS repeated, timestamptz '1880-01-01 12:00 UTC' AS early;
SELECT t + interval '1 day' AS day, t + interval '24 hours' AS hours, t::date, date_trunc('day', t, 'Asia/Kolkata'), t AT TIME ZONE 'MSK' AS moscow, to_char(t, 'HH24 TZ OF')
FROM (VALUES (timestamptz '2024-03-09 21:00')) v(t);
SELECT generate_series(timestamptz '2024-03-30 12:00+01', '2024-04-01', '1 day', 'Europe/Paris');
SELECT to_timestamp('2024-07-04 9 PM', 'YYYY-MM-DD HH AM'), to_timestamp('2024 10 3 CET', 'IYYY IW ID TZ'), make_timestamptz(2024, 7, 4, 0, 0, 0, '+2'), date 'J2451187', date '1999.008';
SET TIME ZONE 'Mars/Olympus';

SELECT now() AT TIME ZONE 'nowhere';

-- A literal is read once, in the zone of the session that wrote it.
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE events (at timestamptz DEFAULT '2024-06-01') PARTITION BY RANGE (at);
CREATE TABLE spring PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2024-06-01');
CREATE FOREIGN TABLE summer PARTITION OF events FOR VALUES FROM ('2024-06-01') TO ('2025-01-01') SERVER s;
CREATE VIEW june AS SELECT at FROM events WHERE at >= '2024-06-01';
INSERT INTO events VALUES ('2024-05-31 23:00'), ('2024-06-01 22:00');
EXPLAIN (COSTS OFF, VERBOSE) SELECT * FROM events WHERE at IN ('2024-06-01 22:00', '2024-07-01');
SELECT at::date, extract(hour FROM at), at::text FROM events WHERE at::date <= '2024-06-01' ORDER BY 1;
SET TIME ZONE 9;
SHOW timezone;
INSERT INTO events DEFAULT VALUES;
SELECT * FROM june ORDER BY 1;

-- Partitions and indexes of local times are searched by the session's clock.
CREATE TABLE local (at timestamp) PARTITION BY RANGE (at);
CREATE TABLE early PARTITION OF local FOR VALUES FROM (MINVALUE) TO ('2024-06-01');
CREATE TABLE late PARTITION OF local DEFAULT;
CREATE INDEX ON local (at);
INSERT INTO local SELECT timestamp '2024-05-01' + g * interval '1 hour' FROM generate_series(1, 2000) g;
SELECT * FROM local WHERE at = timestamptz '2024-05-31 20:00+00';

-- Workers have the zone too.
SET TIME ZONE 'Australia/Lord_Howe';
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT max(at::timestamptz::text), sum(extract(timezone FROM at::timestamptz)) FROM local;

CREATE TABLE hashed (t time, i interval, s timestamptz(1)) PARTITION BY HASH (t, i, s);
CREATE TABLE h0 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE h1 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE FOREIGN TABLE h2 PARTITION OF hashed FOR VALUES WITH (MODULUS 3, REMAINDER 2) SERVER s;
INSERT INTO hashed SELECT time '0:00' + g * interval '7 min', (ARRAY['infinity', '-infinity', '1 day'])[g % 3 + 1]::interval, '2024-01-01 00:00:00.26' FROM generate_series(1, 200) g;
SELECT tableoid::regclass, count(*), min(t), max(t), max(i), max(s) FROM hashed GROUP BY 1 ORDER BY 1;
SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN '10 min' PRECEDING AND '2 hours' FOLLOWING) FROM hashed ORDER BY t DESC LIMIT 2;
SELECT count(*) FROM hashed WHERE t > '12:00' AND i = 'infinity' AND s::timestamptz(0) < s AND overlaps(t, t + '1 hour', time '13:00', time '15:00');

-- The session's own abbreviations come first.
SET TIME ZONE 'Asia/Kolkata';
SELECT timestamp '2024-01-01' AT TIME ZONE 'IST' AS india, timestamptz '2024-01-01 00:00 IST';
SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE;
SELECT timestamp '2024-01-01' AT TIME ZONE 'IST' AS israel;
