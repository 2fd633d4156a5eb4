-- json keeps its text, and jsonb makes it canonical.
SELECT j::json, j::jsonb FROM (VALUES ('{"bb":1, "a":1e2,"c":-0.0, "a":[1.50,"\u00e9\n\/"]}'), (' null ')) AS t(j);
SELECT '{"a":1,}'::json;
SELECT '"\u0000"'::jsonb;
SELECT '"\ud800"'::jsonb;
SELECT (repeat('[', 201) || repeat(']', 201))::jsonb;

-- Order, equality and hash partitions are PostgreSQL's.
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE documents (j jsonb) PARTITION BY HASH (j);
CREATE TABLE here PARTITION OF documents FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE FOREIGN TABLE there PARTITION OF documents FOR VALUES WITH (MODULUS 2, REMAINDER 1) SERVER s;
INSERT INTO documents VALUES ('{"aa":1,"c":1}'), ('{"b":1,"d":1}'), ('{}'), ('[9]'), ('[[],1]'), ('[null,2]'), ('[]'),
  ('true'), ('false'), ('10'), ('9.5'), ('"b"'), ('"ab"'), ('null');
SELECT j, j IN (SELECT j FROM here) AS is_here FROM documents ORDER BY j;
SELECT count(*) FROM documents WHERE j @> '{"c":1.0}' OR j = '10.00';

-- Taking apart.
SELECT j -> 'a' AS a, j -> 'a' ->> -1 AS last, j #> '{a,1}' AS path, j #>> '{n}' AS n, json_typeof(j -> 'n')
FROM (VALUES ('{"a":0, "n":null, "a":[1, {"k" : 2}, "x\ty"]}'::json)) AS t(j);
SELECT '[1,[2,3]]'::jsonb @> '[[3]]', '[1]'::jsonb @> '1', '{"a":[1]}'::jsonb @> '{"a":1}', '["a"]'::jsonb ? 'a',
  '{"a":1}'::jsonb ?| '{a,b}', '{"a":1}'::jsonb ?& '{a,b}';
SELECT '2.5'::jsonb::int, 'true'::jsonb::bool, 'null'::jsonb::numeric;
SELECT '"1"'::jsonb::int;
SELECT jsonb_array_length('{}');
SELECT '{}'::jsonb @? '$.a';

-- Building and changing.
SELECT json_build_object('at', timestamptz '2024-02-29 10:00', 1, array[[1.0, NULL]], 'f', 'NaN'::float8),
  jsonb_build_array(true, NULL, date '2024-02-29'), json_object('{a,1,b,NULL}');
SELECT '{"a":1,"b":2}'::jsonb || '{"a":3}', '{"a":1}'::jsonb || '2', '{"a":1,"b":2}'::jsonb - 'a', '[1,2,3]'::jsonb - -1,
  '{"a":[1,2]}'::jsonb #- '{a,0}';
SELECT jsonb_set('{"a":[1]}', '{a,9}', '2'), jsonb_set('{"a":1}', '{b}', '2', false), jsonb_insert('[1,2]', '{0}', '9', true),
  jsonb_set_lax('{"a":1}', '{a}', NULL, true, 'delete_key');
SELECT json_strip_nulls('{"a":null, "b":[null,{"c":null}], "d":null}'), jsonb_strip_nulls('[null,1,null]', true);
SELECT jsonb_pretty('{"a":[1,{}],"b":"x"}');

-- Sets, rows, subscripts and aggregates.
SELECT key, value, jsonb_array_elements_text(value) FROM jsonb_each('{"b":[1,null],"a":["x"]}');
SELECT * FROM json_to_recordset('[{"a":"1","b":[[1],[2]]},{"c":{"d" : 1}}]') AS t(a int, b int[], c jsonb);
CREATE TABLE notes (id int, j jsonb);
INSERT INTO notes VALUES (1, NULL), (2, '{"a":[0]}');
UPDATE notes SET j[1]['k'] = '7' WHERE id = 1;
UPDATE notes SET j['a'][2] = '7' WHERE id = 2;
SELECT json_agg(notes ORDER BY id), json_agg(j['a'][-1] ORDER BY id), json_object_agg(id, j ORDER BY id) FROM notes;
