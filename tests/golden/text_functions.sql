SELECT string_to_array('a,,b', ',', ''), string_to_array('aé', NULL), string_to_array('', ',');
SELECT regexp_match('é12', '(\d)(x)?'), regexp_split_to_array('a, b,c', ',?\s*'), regexp_instr('é1é2', '\d', 1, 2, 1);
SELECT unistr('d\0061t\+000061 \\ \ud83d\ude00'), to_oct(-1), casefold('ABC');
SELECT unistr('\ud83d');
SELECT to_char(-0.00123, '9.9EEEE'), to_char(1994, 'FMRN'), to_char(12.345, '99V99'), to_number(' xiv', 'RN');
SELECT to_number('IIII', 'RN');
SELECT sind(30), cosd(-120), tand(90), cotd(135), asind(-0.5), acosd(-0.5), atan2d(1, -1), gamma(5), erf(0);
SELECT gamma(-1);
SELECT regexp_matches('a1b22', '([a-z])(\d+)', 'g'), regexp_split_to_table('x y z', ' '), string_to_table('p,q', ',', 'q');
