-- A time series. Ranges of time would send every write, and every read of recent rows, to the last shard.
CREATE TABLE devices (id int PRIMARY KEY, site text);
CREATE TABLE readings (device_id int REFERENCES devices, at timestamptz, value float8);
INSERT INTO devices SELECT g, 'site ' || g % 10 FROM generate_series(1, 200) g;
INSERT INTO readings SELECT id, now() - h * interval '1 hour', (id * h) % 97
FROM generate_series(1, 60) h, devices;
ALTER TABLE readings SET (fanin.rows = 1200000);

\script record
INSERT INTO readings VALUES ($1, $2, $3);
\endscript

\script chart
SELECT date_trunc($1, at), avg(value) FROM readings WHERE device_id = $2 AND at >= $3 GROUP BY 1 ORDER BY 1;
\endscript

\script sites
SELECT site, max(value) FROM readings JOIN devices ON id = device_id WHERE at >= now() - interval '2 hours' GROUP BY 1;
\endscript
