//! The shapes of random expressions, separated by `;`.
//!
//! `$b $i $n $f $t $d $s $v` stand for a boolean, integer, numeric, float, text, date, timestamp and interval. `$x` is
//! of the result's kind; `$y` is of one kind throughout, chosen at random; `$k` is a literal of that kind; `$c` is a
//! comparison's operator.

use super::schema::Kind;

pub const OF_ANY_KIND: &str = "coalesce($x, $x);nullif($x, $x);greatest($x, $x);least($x, $x, $x);\
    CASE WHEN $b THEN $x ELSE $x END;CASE WHEN $b THEN $x WHEN $b THEN $x END;CASE $i WHEN $i THEN $x ELSE $x END";

/// On small values these never fail, and give small values. Their floats stay whole quarters.
pub fn safe(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => {
            "$y $c $y;$y $c $y;$y $c $k;$y $c $k;$i $c $i;$i $c $n;$n $c $f;$d $c $s;$b AND $b;$b OR $b;$b OR $b;NOT $b;\
             $y IS NULL;$y IS NOT NULL;$y IS DISTINCT FROM $y;$y IS NOT DISTINCT FROM $y;$b IS TRUE;$b IS NOT FALSE;\
             $y IN ($k, $k, $k);$y NOT IN ($k, $k);$y IN ($y, $k);$y BETWEEN $k AND $y;$y NOT BETWEEN $y AND $y;\
             $y IN ($k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k, $k);($y, $k) $c ($y, $k);\
             $t LIKE 'a%';$t LIKE '%b%';$t NOT LIKE '%a_c%';$t ILIKE '%B';$t LIKE $t;$t LIKE '%b%c%';$t LIKE '_'"
        }
        Kind::Int => {
            "$i + $i;$i - $i;-$i;($i % 50) * ($i % 7);$i / 2;$i % 3;$i / nullif($i, 0);$i % nullif($i, 0);abs($i);\
             length($t);strpos($t, $t);$n::integer;$f::bigint;$b::integer;($d - $d) % 100;$i & $i;$i::bigint"
        }
        Kind::Numeric => {
            "$n + $n;$n - $i;-$n;round($n * $n % 100, 3);round($n / nullif($n, 0) % 100, 2);abs($n);round($n, 1);\
             trunc($n);ceil($n);$i::numeric;$f::numeric;extract(month FROM $d);extract(hour FROM $s);$n::numeric(16,1)"
        }
        Kind::Float => "$f + $f;$f - $i;$f * 2;abs($f);floor($f) + 0;$i::double precision;round($f) + 0",
        Kind::Text => {
            "$t || $t;$t || $i;upper($t);lower($t);substr($t, 2, 2);left($t, $i::integer);trim($t);reverse($t);\
             replace($t, 'a', $t);concat($t, $i);$i::text;$d::text;$t::varchar(2);$t::char(3)"
        }
        Kind::Date => "$d + ($i % 400)::integer;$d - 1;$s::date",
        Kind::Timestamp => "$s + $v;$d + $v;$s - $v;$d::timestamp;date_trunc('month', $s);date_trunc('hour', $s)",
        Kind::Interval => "$v + $v;$v - $v;-$v;$s - $s;$v * 2;justify_hours($v)",
    }
}

/// These may fail, so they are only used where it is certain for which rows they are evaluated.
pub fn fallible(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => {
            "$i $c $f;starts_with($t, $t);$t ~ '^a.*[bc]$';$t !~* 'B+';$t SIMILAR TO '(a|b)%';$i::integer::boolean;\
             $t LIKE $t ESCAPE 'b';$y BETWEEN SYMMETRIC $y AND $y;$b IS UNKNOWN;isfinite($d)"
        }
        Kind::Int => {
            "$i * $i;$i / $i;$i % $i;$i / 7;$i % 10;$i / -1;$i::smallint;$i::integer;$n::bigint;$f::integer;$i | $i;\
             $i # $i;~$i;$i << 3;$i >> 1;gcd($i::bigint, $i);lcm($i::integer, 6);ascii($t);octet_length($t);\
             position($t IN $t);$d - $d;width_bucket($n, 0, 10, 4);scale($n);$i::text::bigint;regexp_count($t, 'a|b')"
        }
        Kind::Numeric => {
            "$n * $i::smallint;$n % $n;round($n / $n, 4);div($n, $n);round($n, ($i % 5)::integer);trunc($n, -1);\
             floor($n);sign($n);$n::numeric(6,2);extract(epoch FROM $v);extract(epoch FROM $s);extract(year FROM $d);\
             extract(week FROM $d);extract(doy FROM $s);extract(isodow FROM $d);extract(century FROM $d);\
             extract(second FROM $s);extract(day FROM $v);extract(month FROM $v);extract(isoyear FROM $s);\
             extract(decade FROM $d);extract(milliseconds FROM $v);trim_scale($n);$n::text::numeric"
        }
        Kind::Float => {
            "$f * $f;$f / $f;$f - $f;$f + $n;-$f;$f::real;$n::real;$i::real;$n::double precision;sqrt($f);ceil($f);\
             trunc($f);sign($f);date_part('epoch', $s);date_part('quarter', $d);$f::text::double precision;round($i)"
        }
        Kind::Text => {
            "$y::text;concat($y, $y);concat_ws($t, $y, $t);substr($t, ($i % 5)::integer, ($i % 4)::integer);\
             right($t, ($i % 4)::integer);lpad($t, ($i % 9)::integer, $t);rpad($t, 5);repeat($t, ($i % 3)::integer);\
             ltrim($t, $t);rtrim($t);btrim($t, 'ab');initcap($t);translate($t, 'abé', $t);md5($t);to_hex($i::bigint);\
             split_part($t, 'b', ($i % 3)::integer);overlay($t PLACING $t FROM 2 FOR 1);quote_literal($y);\
             quote_ident($t);quote_nullable($t);format('%s|%5s|%-3L|%1$s', $y, $t, $i);substring($t FROM '[ab]+');\
             regexp_replace($t, '(a)(b?)', '\\2-\\1', 'g');regexp_replace($t, 'b*', $t, 'g');$t::bpchar;\
             to_char($s, 'YYYY-MM-DD HH24:MI:SS.MS');to_char($d, 'FMDay, FMDDth Mon YY BC');to_char($n, '9,990.99');\
             to_char($s, 'IYYY-IW-ID HH12 am Q DDD MONTH J');to_char($n, 'FM999.09');to_char($i, 'S0999');\
             to_char($n, '99.9MI');to_char($n, 'FM9G999D99');to_char($i, '999PR');to_char($v, 'DD HH24:MI:SS')"
        }
        Kind::Date => {
            "$d + $i::integer;make_date(2024, ($i % 13)::integer, 30);$d::text::date;\
             to_date(to_char($d, 'DD Mon YYYY BC'), 'DD Mon YYYY BC')"
        }
        Kind::Timestamp => {
            "date_trunc('week', $s);date_trunc('quarter', $d);date_trunc('century', $s);date_trunc('decade', $s);\
             date_trunc('milliseconds', $s);$s::timestamptz;$s::text::timestamp;$s AT TIME ZONE 'UTC';\
             date_bin('7 hours', $s, timestamp '2001-01-01');to_timestamp($i::smallint * 1000.5)"
        }
        Kind::Interval => {
            "$v * ($n % 100);$v / $i::smallint;age($s, $s);justify_days($v);justify_interval($v);$v::text::interval;\
             date_trunc('hour', $v);date_trunc('year', $v);make_interval(1, $i::smallint, 0, $i::smallint)"
        }
    }
}

/// These give so many digits that further arithmetic would pass fanin's 38, or round as a platform's `libm` does.
pub const OUTERMOST: &str = "$n / $n;$n * $n;$i / $n;sqrt($n);ln($n);log($n);exp($n % 30);power($n % 100, $i % 5);\
    power(abs($n) % 100, $n % 3);exp($f)::real;ln($f)::real;sin($f)::real;atan2($f, $f)::real;power($f, $i % 4)::real;\
    cbrt($f)::real;pg_typeof($y)::text";
