-- A chain of shops: sales and refunds, with ten dimensions around them. Every value is a fixed function of its row's number.
CREATE TABLE days AS SELECT g::int AS day_id, (date '2019-01-01' + g::int)::date AS day, (2019 + floor(g / 366.0))::int AS year,
  (1 + floor(g % 366 / 30.5))::int AS month, (g % 7)::int AS weekday FROM generate_series(0, 1829) AS q(g);
CREATE TABLE products AS SELECT g::int AS product_id, 'PRODUCT-' || (1000000 + g * 37 % 20011)::text AS code,
  'department ' || (g % 10)::text AS department, 'shelf number ' || (g % 100)::text AS shelf,
  'the brand that is called ' || (g % 700)::text AS brand, (g % 400)::int AS maker_id,
  ((100 + g * 7919 % 9000) * 0.01)::numeric(7,2) AS list_price FROM generate_series(1, 20000) AS q(g);
CREATE TABLE makers AS SELECT g::int AS maker_id, 'maker ' || g::text AS maker, (g % 30)::int AS country_id FROM generate_series(0, 399) AS q(g);
CREATE TABLE countries AS SELECT g::int AS country_id, 'country ' || g::text AS country, (g % 5)::int AS continent FROM generate_series(0, 29) AS q(g);
CREATE TABLE customers AS SELECT g::int AS customer_id, 'first' || (g * 31 % 3001)::text AS first_name,
  'the family of ' || (g * 17 % 4999)::text AS last_name, md5(g::text) || '@mail.example.org' AS email,
  (g * 13 % 50000)::int AS address_id, (g % 7200)::int AS household_id, (1930 + g % 70)::int AS born FROM generate_series(1, 200000) AS q(g);
CREATE TABLE addresses AS SELECT g::int AS address_id, 'city ' || (g % 900)::text AS city, 'S' || (g % 50)::text AS state,
  (g % 30)::int AS country_id FROM generate_series(0, 49999) AS q(g);
CREATE TABLE households AS SELECT g::int AS household_id, (g % 6)::int AS children, (g % 20)::int AS band_id FROM generate_series(0, 7199) AS q(g);
CREATE TABLE bands AS SELECT g::int AS band_id, (g * 10000)::int AS income FROM generate_series(0, 19) AS q(g);
CREATE TABLE shops AS SELECT g::int AS shop_id, 'the shop on street ' || g::text AS shop, (g * 997 % 50000)::int AS address_id FROM generate_series(0, 59) AS q(g);
CREATE TABLE offers AS SELECT g::int AS offer_id, CASE WHEN g % 3 = 0 THEN 'mail' ELSE 'web' END AS channel FROM generate_series(0, 299) AS q(g);
CREATE TABLE sales AS SELECT g * 1000003 AS sale_id, (g * 1830 / 3000001.0 - 0.5)::int AS day_id,
  (1 + g * 104729 % 1000003 % 20000)::int AS product_id, CASE WHEN g % 41 > 0 THEN (1 + g * 15485863 % 2000003 % 200000)::int END AS customer_id,
  (g * 7919 % 10007 % 60)::int AS shop_id, (g * 613 % 9973 % 300)::int AS offer_id, (1 + g * 31 % 101)::int AS quantity,
  ((g * 7717 % 20011) * 0.01)::numeric(7,2) AS price, CASE WHEN g % 23 > 0 THEN ((g * 131 % 1009) * 0.01)::numeric(7,2) END AS discount,
  ((g * 977 % 15013) * 0.01)::numeric(7,2) AS cost, CASE WHEN g % 4 > 0 THEN 7 ELSE (g * 48611 % 999983)::int END AS skewed
  FROM (SELECT n::bigint AS g FROM generate_series(1, 3000000) AS q(n)) AS numbers;
CREATE TABLE refunds AS SELECT (1 + g * 1299709 % 2999999) * 1000003 AS sale_id, ((g * 271 % 5003) * 0.01)::numeric(7,2) AS amount, (g % 35)::int AS reason
  FROM (SELECT n::bigint AS g FROM generate_series(1, 2000000) AS q(n)) AS numbers;
CREATE TABLE visits AS SELECT g::int AS visit_id, (1 + g * 7919 % 200000)::int AS customer_id,
  'https://shop.example.org/catalogue/' || (g % 97)::text || '/' || md5((g * 31 % 400009)::text) AS url,
  (timestamp '2023-01-01' + (g * 29 % 31536000)::int * interval '1 second')::timestamp AS seen, (g * 37 % 10007)::double precision / 13 AS seconds
  FROM (SELECT n::bigint AS g FROM generate_series(1, 1000000) AS q(n)) AS numbers;
CREATE TABLE events AS SELECT g::int AS event_id, ARRAY[(g % 10)::int, (g % 101)::int, (g % 1009)::int] AS tags,
  ('{"kind": "k' || (g % 12)::text || '", "user": {"id": ' || (g % 5000)::text || ', "paid": true}, "n": ' || (g % 77)::text || '}')::json AS body
  FROM generate_series(1, 300000) AS q(g);
