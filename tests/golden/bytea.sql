SELECT '\xDE ad'::bytea, 'a\\\000é'::bytea, '\x01'::bytea || 'b', (-2)::int2::bytea, '\xfffe'::bytea::int2, '\xfffe'::bytea::int4;
SELECT '\xabc'::bytea;
SELECT 'a\b'::bytea;
SELECT b, length(b), substr(b, 2, 1), position('\xff' IN b), btrim(b, '\x00'), b LIKE '\000_%'
FROM (VALUES ('\x00ff00'::bytea), (''), (NULL), ('\x00')) AS t(b) ORDER BY b;
SELECT overlay('abc'::bytea PLACING '\xff' FROM 2), get_byte('abc', 1), set_bit('\x0000'::bytea, 9, 1), get_bit('\x80'::bytea, 7);
SELECT get_byte('abc', 3);
SELECT encode('\x00ff5c41', 'escape'), encode(repeat('a', 58)::bytea, 'base64'), decode('YW Jj', 'base64');
SELECT md5('abc'::bytea), sha256('abc'), crc32('abc'), crc32c('abc');
SELECT convert_from(convert_to('é', 'UTF8'), 'utf-8'), float4send(1);
SELECT convert_from('\xff', 'UTF8');
