//! The loops that take a whole column at once run only on many rows. They must give what PostgreSQL gives for each.

use fanin::model::Random;

use crate::support::Database;
use crate::support::postgres::Postgres;

const TABLE: &str = "
    CREATE TABLE t AS SELECT g AS id, nullif(g * 7919 % 2003 - 1000, 5) AS i, (g % 50 - 9)::smallint AS small, g % 3 = 0 AS flag,
      date '1999-01-01' + nullif(g * 31 % 1500, 9) AS day, timestamp '1968-12-25' + nullif(g * 7 % 9973, 3) * interval '2:17:01.25' AS moment,
      (nullif(g * 613 % 20011 - 10000, 1) * 0.005)::numeric(9,3) AS price, nullif(g * 17 % 10007 - 5000, 2)::float8 / 56 AS x,
      nullif(repeat('é', g % 3) || 'ab ' || g % 977 || repeat(' xa,y', g % 29), 'ab 0') AS note,
      CASE WHEN g % 17 > 0 THEN (ARRAY[g, -g % 7, nullif(g % 4001, 0), g * 100003::bigint])[1:g % 5] END AS list
    FROM generate_series(1, 20000) g;";

const VALUES: &str = r"
    day + interval '1 month 3 days'; date_trunc('quarter', day)::date; to_char(day, 'Mon YYYY'); day - date '2000-02-29'
    coalesce(day::text, 'none'); CASE WHEN i <> 0 THEN 1000 % i END::text; CASE WHEN flag AND i <> 0 THEN (1e3 / i)::text END
    i IN (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610); repeat('x', i); sqrt(abs(i)) + x; (id / 1000)::text
    CASE WHEN id % 2 = 0 THEN (1 / (id / 10000 * 2 - 1))::text END; CASE WHEN i % 2 = 0 THEN (100 / (i - 1))::text END
    date_trunc('week', moment); date_trunc('month', moment); date_trunc('century', moment); extract(epoch FROM moment)
    extract(dow FROM moment); date_part('year', moment); date_part('minute', moment); date_part('doy', day); moment
    round(price); round(price, 2); round(price, 5); trunc(price, 1); floor(price); ceil(price); abs(price); -price; price::int
    round(price / 7, 3); floor(price / 7); (price / 7)::bigint; price::numeric(5,1); i::numeric(6,2); small::numeric
    x::numeric; x::numeric(6,2); x::real::numeric; floor(x); round(x); abs(x); -x::real; flag::int; i::text::bigint
    price > x::numeric / 3; price / 3 = round(price / 3, 16); price / 3 * 1.234567 - price
    small + small; small * small / 7::smallint; small::bigint; small::float8; upper(note); lower(upper(note)); length(i::text); note < 'ab 5'
    concat(note, i, price, flag, moment); length(note); replace(note, 'a,', 'é'); strpos(note, 'xa,y xa,y'); split_part(note, ' ', 3)
    list; list[2]; cardinality(list); -3 = ANY (list); list @> ARRAY[-1::bigint]; string_to_array(note, ' ')
    json_build_object('a', list, 'b\', note, 'c', json_build_object('b\', i)) ->> 'b\'; json_build_object('a', list, 'a', note) -> 'a'
    sum(price) OVER (PARTITION BY small); avg(x::numeric) OVER (); string_agg(note, '') OVER (PARTITION BY id / 2 ORDER BY id / 4, id)
    max(note) OVER (PARTITION BY i); stddev(price) OVER (PARTITION BY i ORDER BY id ROWS 2 PRECEDING); count(i) OVER (ORDER BY small)
    sum(i) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 9 FOLLOWING EXCLUDE CURRENT ROW); sum(i) OVER (ORDER BY id ROWS BETWEEN 9000 PRECEDING AND 9000 FOLLOWING)";

/// Each gives an `id` and a `value`.
const QUERIES: &str = "
    SELECT id, unnest(list) AS value FROM t
    SELECT id, note || unnest(string_to_array(note, ',')) AS value FROM t
    SELECT 0 AS id, unnest(list) AS value FROM (SELECT array_agg(i) AS list FROM t GROUP BY flag) AS lists
    SELECT k AS id, cardinality(array_agg(i)) || string_agg('x', '-') AS value FROM t, generate_series(0, 2) n, LATERAL (SELECT id * 2 + n / 2) AS keys(k) GROUP BY k
    SELECT small AS id, concat(stddev(i), var_pop(price), var_samp(id::bigint * 1000003), stddev(price / 7)) AS value FROM t GROUP BY 1
    SELECT small AS id, concat(sum(coalesce(price, 0)), sum(CASE WHEN small > 0 THEN price ELSE 0 END)) AS value FROM t GROUP BY 1
    SELECT i AS id, percentile_cont(0.3) WITHIN GROUP (ORDER BY x DESC) AS value FROM t GROUP BY 1
    SELECT small AS id, percentile_cont(ARRAY[0, 0.5, NULL, 1]) WITHIN GROUP (ORDER BY x) AS value FROM t GROUP BY 1
    SELECT small AS id, concat(min(price * 1e20), max(price / 7), max(moment - '1970-01-01'), min(note)) AS value FROM t GROUP BY 1
    SELECT min(id) AS id, count(*) AS value FROM t GROUP BY CASE WHEN flag THEN i * 1e20 ELSE i * 1e20 + 0.000 END, round(small / 7.0, id % 3)
    SELECT a.id, b.id AS value FROM t a LEFT JOIN t b ON a.id = b.i * 3 AND b.flag";

fn compare(table: &str, queries: impl Iterator<Item = String>) {
    let Some(postgres) = Postgres::start() else { return };
    let digest = |rows| {
        format!("SELECT md5(string_agg(coalesce(value::text, '?'), '|' ORDER BY id, value::text)) FROM ({rows}) AS r")
    };
    let queries: Vec<String> = queries.map(digest).collect();
    let mut database = Database::new();
    database.last(&format!("SET fanin.engine = fanin; {table}"));
    postgres.run("postgres", table);
    let expected = postgres.outcomes("postgres", &Vec::from_iter(queries.iter().map(String::as_str)));
    let mut answer = |query: &str| Ok(format!("md5\n{}\n", database.last(query).rows[0][0].as_ref().unwrap()));
    let differing: Vec<_> =
        queries.iter().zip(expected).filter(|(query, expected)| answer(query) != *expected).collect();
    assert!(differing.is_empty(), "{differing:#?}");
}

#[test]
fn functions_and_aggregates_of_many_rows_give_what_postgresql_gives() {
    let values = VALUES.split([';', '\n']).skip(1).map(|value| format!("SELECT id, {value} AS value FROM t"));
    compare(TABLE, values.chain(QUERIES.lines().skip(1).map(String::from)));
}

#[test]
fn random_patterns_match_where_they_do_in_postgresql() {
    const PIECES: [&str; 16] =
        ["a", "b", "é", ".", "[ab]", "[^a]", " ", r"\w", "(a|ab)", "(b|é*)", "(a b)", "^", "$", r"\m", r"\M", r"\n"];
    let mut random = Random(1);
    let mut piece = || match PIECES[random.below(16)] {
        anchor @ ("^" | "$" | r"\m" | r"\M") => anchor.to_owned(),
        atom => atom.to_owned() + ["", "", "*", "+", "?", "+?", "{2}"][random.below(7)],
    };
    let table = r"CREATE TABLE t AS SELECT g AS id, repeat('a', g % 7 / 6 * 300) || translate(left(md5(g::text), g % 20), '0123456789abcdef', E'aaaaabbbbb  éé\n-') AS s FROM generate_series(1, 200) g";
    let queries = (0..300).map(|number| {
        let (pattern, flags) = ((0..1 + number % 4).map(|_| piece()).collect::<String>(), ["g", "gn"][number / 4 % 2]);
        format!(
            "SELECT id, concat(s ~ '{pattern}', regexp_replace(s, '{pattern}', '<\\&>', '{flags}')) AS value FROM t"
        )
    });
    compare(table, queries);
}
