-- One shard of the demo, for psql. :shard counts from 1, and holds the next :rows ids.
CREATE DATABASE shard:shard;
\connect shard:shard

CREATE TABLE orders (id bigint, customer int, status text, amount numeric(8,2), placed date);
INSERT INTO orders
SELECT id, id * 7919 % 10000, (ARRAY['open', 'paid', 'sent', 'void'])[id % 7 % 4 + 1], id * 31 % 50000 / 100.0,
       date '2026-01-01' + (id % 365)::int
FROM generate_series((:shard - 1) * :rows::bigint, :shard * :rows::bigint - 1) id;
ALTER TABLE orders ADD PRIMARY KEY (id);
ANALYZE orders;
GRANT SELECT ON orders TO PUBLIC;
