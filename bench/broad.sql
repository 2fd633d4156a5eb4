-- star_6
SELECT department, state, sum(quantity * price) FROM sales JOIN days USING (day_id) JOIN products USING (product_id) JOIN customers USING (customer_id)
JOIN addresses USING (address_id) JOIN offers USING (offer_id) WHERE year = 2021 AND channel = 'mail' GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 20;
-- star_10
SELECT country, income, count(*), avg(price) FROM sales JOIN days USING (day_id) JOIN products USING (product_id) JOIN makers USING (maker_id)
JOIN countries USING (country_id) JOIN customers USING (customer_id) JOIN households USING (household_id) JOIN bands USING (band_id)
JOIN shops USING (shop_id) JOIN offers USING (offer_id) WHERE continent < 2 AND children > 1 AND weekday < 5 GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 20;
-- star_15
SELECT made.country, home.country, count(*), sum(amount) FROM sales s, refunds r, days d, products p, makers m, countries made, customers c, households h, bands b,
  addresses a, countries home, shops o, addresses oa, countries oc, offers f
WHERE s.sale_id = r.sale_id AND s.day_id = d.day_id AND s.product_id = p.product_id AND p.maker_id = m.maker_id AND m.country_id = made.country_id
  AND s.customer_id = c.customer_id AND c.household_id = h.household_id AND h.band_id = b.band_id AND c.address_id = a.address_id
  AND a.country_id = home.country_id AND s.shop_id = o.shop_id AND o.address_id = oa.address_id AND oa.country_id = oc.country_id AND s.offer_id = f.offer_id
  AND d.month = 3 AND b.income > 50000 AND oc.continent <> home.continent AND f.channel = 'web' GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 20;
-- large_join
SELECT reason, count(*), sum(price - amount) FROM sales JOIN refunds USING (sale_id) GROUP BY 1 ORDER BY 1;
-- dense_join
SELECT a.shop_id, count(*), sum(b.price) FROM sales a JOIN sales b ON a.sale_id / 1000003 = b.sale_id * 7919 % 3000017 GROUP BY 1 ORDER BY 1;
-- large_left_join
SELECT shop_id, count(amount), sum(coalesce(amount, 0)) FROM sales LEFT JOIN refunds USING (sale_id) GROUP BY 1 ORDER BY 1;
-- two_key_join
SELECT count(*), sum(a.quantity - b.quantity) FROM sales a JOIN sales b ON a.customer_id = b.customer_id AND a.product_id = b.product_id WHERE a.sale_id < b.sale_id;
-- anti_join
SELECT count(*) FROM sales s WHERE NOT EXISTS (SELECT 1 FROM refunds r WHERE r.sale_id = s.sale_id AND r.reason < 30);
-- text_join
SELECT count(*), max(b.seconds) FROM visits a JOIN visits b ON a.url = b.url WHERE a.visit_id % 3 = 0;
-- skewed_join
SELECT born, count(*) FROM sales JOIN customers c ON skewed = c.customer_id GROUP BY 1 ORDER BY 1;
-- skewed_groups
SELECT skewed, count(*) AS n, sum(price) FROM sales GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- cte_self_join
WITH spent AS (SELECT email, first_name, last_name, born, year, sum((price - cost - coalesce(discount, 0)) * quantity / 2) AS total
  FROM sales JOIN customers USING (customer_id) JOIN days USING (day_id) GROUP BY 1, 2, 3, 4, 5)
SELECT a.email, a.last_name FROM spent a JOIN spent b ON a.email = b.email WHERE a.year = 2020 AND b.year = 2021 AND a.total > 0 AND b.total / a.total > 1.7321
ORDER BY 1 LIMIT 20;
-- cte_three_times
WITH monthly AS (SELECT brand, shop_id, year * 12 + month AS n, sum(price) AS total FROM sales JOIN products USING (product_id) JOIN days USING (day_id)
  WHERE year < 2021 GROUP BY 1, 2, 3)
SELECT count(*), sum(b.total - a.total), sum(c.total) FROM monthly a, monthly b, monthly c
WHERE a.brand = b.brand AND a.shop_id = b.shop_id AND a.n + 1 = b.n AND c.brand = b.brand AND c.shop_id = b.shop_id AND c.n - 1 = b.n;
-- rollup_text
SELECT department, shelf, brand, code, avg(quantity), sum(price) FROM sales JOIN products USING (product_id)
GROUP BY ROLLUP (department, shelf, brand, code) ORDER BY 6 DESC, 1, 2, 3, 4 LIMIT 20;
-- cube
SELECT shop_id, offer_id, weekday, count(*), max(price) FROM sales JOIN days USING (day_id) GROUP BY CUBE (shop_id, offer_id, weekday) ORDER BY 4 DESC, 1, 2, 3 LIMIT 20;
-- stddev
SELECT count(*), avg(spread / mean) FROM (SELECT stddev_samp(quantity) AS spread, avg(quantity) AS mean FROM sales GROUP BY product_id, shop_id % 12) AS groups WHERE spread > 1.05;
-- float_statistics
SELECT customer_id % 1000, stddev(seconds), var_pop(seconds), corr(seconds, visit_id) FROM visits GROUP BY 1 ORDER BY 1 LIMIT 5;
-- median
SELECT shop_id, percentile_cont(0.5) WITHIN GROUP (ORDER BY quantity::double precision) FROM sales GROUP BY 1 ORDER BY 1;
-- conditional_sums
SELECT shop_id, sum(CASE WHEN weekday = 0 THEN price END), sum(CASE WHEN weekday = 1 THEN price END), sum(CASE WHEN weekday = 2 THEN price ELSE 0 END),
  count(*) FILTER (WHERE discount > 5) FROM sales JOIN days USING (day_id) GROUP BY 1 ORDER BY 1;
-- window_over_groups
SELECT count(*), sum(total), max(place) FROM (SELECT sum(price) AS total, avg(sum(price)) OVER (PARTITION BY brand, shop, year) AS usual,
  rank() OVER (PARTITION BY brand, shop ORDER BY year, month) AS place FROM sales JOIN products USING (product_id) JOIN shops USING (shop_id) JOIN days USING (day_id)
  WHERE year < 2021 GROUP BY brand, shop, year, month) AS months WHERE abs(total - usual) / (usual + 1) > 0.12345;
-- running_sum
SELECT max(running), sum(previous) FROM (SELECT sum(price) OVER w AS running, lag(quantity) OVER w AS previous FROM sales
  WINDOW w AS (PARTITION BY product_id ORDER BY sale_id)) AS rows_so_far;
-- moving_average
SELECT sum(recent) FROM (SELECT avg(seconds) OVER (ORDER BY visit_id ROWS BETWEEN 20 PRECEDING AND CURRENT ROW) AS recent FROM visits) AS moving;
-- top_of_each
SELECT count(*), sum(price) FROM (SELECT price, row_number() OVER (PARTITION BY customer_id ORDER BY price DESC) AS place FROM sales) AS ranked WHERE place <= 3;
-- intersect
SELECT count(*) FROM (SELECT last_name, first_name, day_id FROM sales JOIN customers USING (customer_id) WHERE shop_id < 20
  INTERSECT SELECT last_name, first_name, day_id FROM sales JOIN customers USING (customer_id) WHERE quantity < 30) AS common;
-- except
SELECT count(*) FROM (SELECT sale_id FROM sales EXCEPT SELECT sale_id FROM refunds) AS kept;
-- union
SELECT count(*) FROM (SELECT url FROM visits UNION SELECT email FROM customers) AS texts;
-- count_distinct
SELECT shop_id, count(DISTINCT customer_id), count(DISTINCT product_id), sum(quantity) FROM sales GROUP BY 1 ORDER BY 1;
-- distinct_text
SELECT count(DISTINCT url) FROM visits;
-- long_keys
SELECT url, count(*), max(seconds) FROM visits GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 10;
-- unique_groups
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM sales GROUP BY customer_id, product_id, day_id) AS groups;
-- full_sort
SELECT sale_id FROM sales ORDER BY price, customer_id, sale_id OFFSET 2999995;
-- text_sort
SELECT visit_id FROM visits ORDER BY url, visit_id OFFSET 999995;
-- correlated
SELECT count(*) FROM sales s WHERE price > (SELECT 1.51234 * avg(price) FROM sales o WHERE o.product_id = s.product_id);
-- text_functions
SELECT upper(substring(url, 26, 12)), count(*), sum(length(replace(url, 'a', ''))) FROM visits GROUP BY 1 ORDER BY 1 LIMIT 5;
-- split_and_match
SELECT split_part(url, '/', 5), count(*) FROM visits WHERE url ~ '^.*/[0-9]+/[a-c].*7$' GROUP BY 1 ORDER BY 1 LIMIT 5;
-- timestamps
SELECT extract(hour FROM seen)::int, count(DISTINCT date_trunc('day', seen)), avg(seconds) FROM visits GROUP BY 1 ORDER BY 1;
-- casts
SELECT sum(length(sale_id::text || price::text)), sum(round(price * 1.07, 1)), sum(cost::double precision) FROM sales WHERE shop_id < 20;
-- string_agg
SELECT sum(length(names)) FROM (SELECT string_agg(last_name, ',' ORDER BY customer_id) AS names FROM customers GROUP BY address_id) AS homes;
-- json
SELECT body ->> 'kind', sum((body -> 'user' ->> 'id')::int) FROM events GROUP BY 1 ORDER BY 1;
-- unnest
SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM events) AS tagged GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;
-- array_tests
SELECT count(*), sum(tags[3]) FROM events WHERE 7 = ANY (tags) OR tags @> ARRAY[1, 2];
-- array_agg
SELECT sum(array_length(bought, 1)) FROM (SELECT array_agg(product_id) AS bought FROM sales WHERE shop_id < 20 GROUP BY customer_id) AS baskets;
