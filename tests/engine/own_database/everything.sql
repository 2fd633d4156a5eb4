-- A database with one of nearly everything that pg_dump writes. PostgreSQL runs this, and fanin gets only the dumps.
CREATE EXTENSION citext;
CREATE EXTENSION hstore;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION btree_gist;
CREATE EXTENSION "uuid-ossp";
CREATE ROLE reader;
CREATE SCHEMA app;
CREATE SCHEMA "Odd Schema" AUTHORIZATION reader;
COMMENT ON SCHEMA app IS 'it''s; here';

CREATE TYPE app.mood AS ENUM ('sad', 'ok', 'happy');
CREATE TYPE app.address AS (street text, zip int, tags text[]);
CREATE TYPE app.span AS RANGE (subtype = float8);
CREATE DOMAIN app.email AS text CHECK (VALUE ~ '^[^@]+@[^@]+$') NOT NULL;
CREATE DOMAIN app.positive AS int DEFAULT 1 CONSTRAINT above_zero CHECK (VALUE > 0);
CREATE DOMAIN app."Name" AS varchar(50) COLLATE "C";
CREATE COLLATION app.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE SEQUENCE app.ticket AS int START 100 INCREMENT 5 CYCLE MAXVALUE 100000;

CREATE FUNCTION app.add(a int, b int DEFAULT 2) RETURNS int LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN a + b;
CREATE FUNCTION app.up_to(n int) RETURNS SETOF int LANGUAGE sql BEGIN ATOMIC SELECT generate_series(1, n); END;
CREATE FUNCTION app.pairs(n int) RETURNS TABLE (i int, s text) LANGUAGE sql STABLE SECURITY DEFINER SET search_path = app
  COST 10 ROWS 5 AS $body$ SELECT g, g::text FROM up_to(n) g $body$;
CREATE FUNCTION app.touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.updated := now(); RETURN new; END $$;
CREATE FUNCTION app.slug(t text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN lower(t); END $$;
CREATE PROCEDURE app.one(INOUT x int) LANGUAGE sql AS 'SELECT 1';
CREATE AGGREGATE app.total(int) (sfunc = int4pl, stype = int, initcond = '0');
CREATE OPERATOR app.=== (leftarg = int, rightarg = int, function = int4eq);
CREATE CAST (app.mood AS int) WITH INOUT;

CREATE TABLE app.users (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, uid uuid DEFAULT uuid_generate_v4() UNIQUE, email app.email,
  name app."Name" CONSTRAINT named CHECK (name <> '') NO INHERIT, mood app.mood DEFAULT 'ok', moods app.mood[],
  home app.address, homes app.address[], lunch time(2), joined timestamp(0), updated timestamptz(3) DEFAULT now(),
  away interval day to second(1), wealth numeric(50, 20), photo bytea, raw json, profile jsonb DEFAULT '{}', grid int[][],
  letters int GENERATED ALWAYS AS (length(name)) STORED, twice bigint GENERATED ALWAYS AS (id * 2) VIRTUAL
) WITH (fillfactor = 80, autovacuum_enabled = false);
INSERT INTO app.users (email, name, mood, moods, home, homes, lunch, joined, away, wealth, photo, raw, profile, grid) VALUES
  ('a@b', E'Ål\ttab', 'sad', '{sad,ok}', ('a "b"', 1, '{x,"y z"}'), ARRAY[('q', 2, NULL)::app.address], '12:00:01.256',
   '2020-01-01 10:00:00.7', '1 day 2:03:04.56', 12345678901234567890123.45, '\x00ff', '{"a": 1,  "a":2}',
   '{"k":[1,2,{"z":null}]}', '{{1,2},{3,4}}'),
  ('c@d', E'line\nbreak\\', NULL, NULL, NULL, NULL, NULL, '0044-03-15 BC', '-1 year', 'NaN', '', 'null', '"s"', '[0:1]={1,2}');
CREATE TRIGGER touch BEFORE UPDATE ON app.users FOR EACH ROW WHEN (old.email <> new.email) EXECUTE FUNCTION app.touch();
CREATE UNIQUE INDEX one_address ON app.users (lower(email) text_pattern_ops DESC NULLS LAST) INCLUDE (name) WHERE mood <> 'sad';
CREATE INDEX ON app.users USING gin (profile jsonb_path_ops);
CREATE INDEX ON app.users USING gin (name gin_trgm_ops);
CREATE INDEX ON app.users USING brin (id) WITH (pages_per_range = 4);
CREATE INDEX ON app.users (app.slug(name));
ALTER TABLE app.users ALTER name SET STATISTICS 500, ALTER raw SET STORAGE EXTERNAL, ALTER name SET (n_distinct = -1),
  ALTER profile SET COMPRESSION pglz, REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, CLUSTER ON users_pkey;
CREATE POLICY own ON app.users USING (id > 0);

CREATE TABLE unknown_types (
  nick citext UNIQUE, word text COLLATE app.caseless, pairs hstore, ip inet, place point, bits bit(4), more_bits varbit,
  price money, page xml, alarm timetz, years int4range, span app.span, words tsvector, object oid, letter "char"
);
INSERT INTO unknown_types VALUES
  ('Al', 'x', 'a=>1', '1.2.3.4', '(1,2)', B'1010', B'1', '12.5', '<a>x</a>', '10:00+02', '[1,5)', '[1.5,2)', 'a b', 12, 'c');

CREATE TABLE app.orders (
  id serial, user_id bigint REFERENCES app.users ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED, day date NOT NULL,
  quantity app.positive, ticket int DEFAULT nextval('app.ticket'), PRIMARY KEY (id, day)
) PARTITION BY RANGE (day);
CREATE TABLE app.old PARTITION OF app.orders FOR VALUES FROM (MINVALUE) TO ('2021-01-01');
CREATE TABLE app.recent PARTITION OF app.orders FOR VALUES FROM ('2021-01-01') TO ('2022-01-01') PARTITION BY HASH (id);
CREATE TABLE app.recent_0 PARTITION OF app.recent FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE app.recent_1 PARTITION OF app.recent FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE app.later PARTITION OF app.orders DEFAULT;
CREATE INDEX ON app.orders (user_id);
INSERT INTO app.orders (user_id, day) SELECT 1 + g % 2, date '2020-06-01' + g * 30 FROM generate_series(1, 30) g;
CREATE TABLE app.lines (
  order_id int, day date, n int, UNIQUE NULLS NOT DISTINCT (order_id, n),
  FOREIGN KEY (order_id, day) REFERENCES app.orders MATCH FULL ON UPDATE CASCADE ON DELETE SET NULL
);
INSERT INTO app.lines SELECT id, day, id FROM app.orders;

CREATE UNLOGGED TABLE "Odd Schema"."My ""T""" ("select" int, "a b" text);
INSERT INTO "Odd Schema"."My ""T""" VALUES (1, '\.'), (2, ''), (3, NULL);
CREATE TABLE no_columns ();
INSERT INTO no_columns DEFAULT VALUES;
CREATE TABLE city (name text, people int NOT NULL CHECK (people >= 0));
CREATE TABLE capital (state char(2)) INHERITS (city);
INSERT INTO city VALUES ('a', 1);
INSERT INTO capital VALUES ('b', 2, 'NY');
CREATE RULE keep AS ON DELETE TO city DO INSTEAD NOTHING;
CREATE TABLE typed OF app.address (zip WITH OPTIONS NOT NULL);
INSERT INTO typed VALUES ('s', 1, NULL);
CREATE TABLE booking (room int, during tsrange, EXCLUDE USING gist (room WITH =, during WITH &&));
INSERT INTO booking VALUES (1, '[2020-01-01,2020-01-02)');
CREATE TABLE lease (room int, during daterange, PRIMARY KEY (room, during WITHOUT OVERLAPS));
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree, size int CONSTRAINT sized NOT NULL);
INSERT INTO tree VALUES (1, NULL, 1), (2, 1, 1);
ALTER TABLE tree ADD CHECK (id <> 2) NOT VALID, ADD CONSTRAINT hopeful CHECK (id > 5) NOT ENFORCED;

CREATE VIEW app.summary WITH (security_barrier) AS
  SELECT u.id, u.email, count(o.*), array_agg(o.day ORDER BY o.day) FILTER (WHERE o.quantity > 0), (u.home).zip,
    u.profile -> 'k' ->> 0 AS first
  FROM app.users u LEFT JOIN app.orders o ON o.user_id = u.id GROUP BY u.id;
CREATE VIEW branches AS SELECT * FROM tree WHERE id > 0 WITH CASCADED CHECK OPTION;
ALTER VIEW branches ALTER size SET DEFAULT 4;
CREATE RECURSIVE VIEW counting (n) AS VALUES (1) UNION ALL SELECT n + 1 FROM counting WHERE n < 5;
CREATE VIEW spellings AS
  SELECT app.add(id), p.*, extract(year FROM now()) > 0 AS a, substring('abc' FROM 2 FOR 1), trim(BOTH 'x' FROM 'xax'),
    'a' SIMILAR TO 'a%' AS b, id = ANY (ARRAY[1, 2]) AS c, now() AT TIME ZONE 'utc' IS NULL AS d, row_number() OVER w,
    position('a' IN 'ba'), overlay('abc' PLACING 'x' FROM 1), 'a' LIKE 'a' ESCAPE '!' AS e, id NOT IN (SELECT 1) AS f
  FROM tree, LATERAL app.pairs(id) p WINDOW w AS (ORDER BY id, i);
CREATE MATERIALIZED VIEW app.totals AS SELECT user_id, sum(quantity) FROM app.orders GROUP BY 1;
CREATE UNIQUE INDEX ON app.totals (user_id);

CREATE STATISTICS ON id, parent FROM tree;
CREATE TEXT SEARCH CONFIGURATION app.words (COPY = english);
CREATE FUNCTION noticed() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER notice ON ddl_command_end EXECUTE FUNCTION noticed();
GRANT SELECT (id) ON app.users TO reader;
ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT SELECT ON TABLES TO reader;
SELECT lo_from_bytea(0, 'abc');
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE imported (a int) SERVER files OPTIONS (filename 'none.csv');
ANALYZE;
