-- @title Your own script
-- @group Yours
-- @note Write PostgreSQL’s SQL below. The page shows
--   the last query, and keeps your text in this
--   browser.

-- @knob Rows: 100, 1000, 10000, 100000, 1000000
\set rows 10000

CREATE TABLE readings AS
SELECT g AS id, g % 7 AS sensor, g * 37 % 101 AS value
FROM generate_series(1, :rows) g;
ANALYZE readings;

SELECT sensor, count(*), round(avg(value), 2) AS mean
FROM readings
GROUP BY sensor
ORDER BY sensor;
