//! Each type gives PostgreSQL's answers wherever its values go: to partitions, workers, shards and real servers.

use crate::support::Database;
use crate::support::cases::outcome;
use crate::support::postgres::Postgres;
use crate::tpch::{FORCE_WORKERS, run_as_csv};

const DEFINITIONS: &str = "CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad'); CREATE TYPE pair AS (n int, s text);
    SET TimeZone = 'America/New_York';";

/// Each with a value made from a number `k`.
const TYPES: [(&str, &str); 11] = [
    ("uuid", "md5(k::text)::uuid"),
    ("jsonb", "jsonb_build_object('k', k % 5, 'list', ARRAY[k::text, NULL], 'deep', jsonb_build_array(k / 2.0))"),
    ("int[]", "ARRAY[20 - k, nullif(k % 3, 0)]"),
    ("text[]", "ARRAY[repeat('a \"', k % 4), k::text]"),
    ("bytea", "substr(sha256(k::text::bytea), 1, k % 5)"),
    ("time(1)", "time '23:00' + k * interval '7 min 0.26 s'"),
    (
        "numeric",
        "CASE k WHEN 1 THEN 'NaN' WHEN 2 THEN 'Infinity' WHEN 3 THEN '-Infinity' ELSE round((-7.5) ^ (k * 4), 3) END",
    ),
    ("timestamptz(0)", "timestamptz '2024-03-09 12:00:00.6' + k * interval '3 hours'"),
    ("interval(1)", "k * interval '1 day 1.26 s'"),
    ("pair", "(k % 4, nullif(k, 5)::text)::pair"),
    ("mood", "(enum_range(NULL::mood))[k % 3 + 1]"),
];

const QUERIES: &str = "SELECT id, v, v::text AS text, to_jsonb(v) FROM t ORDER BY v DESC, id LIMIT 30;
    SELECT v, count(*), array_agg(id ORDER BY id) FROM t GROUP BY v ORDER BY v;
    SELECT count(*), count(DISTINCT a.v) FROM t a JOIN t b USING (v);
    SELECT id FROM t WHERE v = (SELECT v FROM t WHERE id = 7) ORDER BY id;
    SELECT id, rank() OVER (ORDER BY v) FROM t WHERE id < 20 ORDER BY id;";

fn rows(value: &str) -> String {
    format!("INSERT INTO t SELECT id, {value} FROM generate_series(1, 60) id, nullif(id % 19, 0) k;")
}

fn partitions(ty: &str, is_foreign: bool) -> String {
    let partition = |n| {
        let bound = format!("p{n} PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER {n})");
        match is_foreign {
            true => format!(
                "CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE {bound} SERVER s{n};"
            ),
            false => format!("CREATE TABLE {bound};"),
        }
    };
    format!("CREATE TABLE t (id int, v {ty}) PARTITION BY HASH (v); {}", (0..3).map(partition).collect::<String>())
}

#[test]
fn every_type_works_everywhere() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", DEFINITIONS);
    let zone = DEFINITIONS.lines().last().unwrap();
    for (ty, value) in TYPES {
        let rows = rows(value);
        postgres.run("postgres", &format!("{zone} DROP TABLE IF EXISTS t; {} {rows}", partitions(ty, false)));
        // Queries on a value that is written out are pruned to its partition, and sent to its shard.
        let literal =
            postgres.run("postgres", "\\pset format unaligned\n\\t\nSELECT quote_literal(v) FROM t WHERE id = 8");
        let mut queries = format!("{QUERIES} SELECT id FROM t WHERE v = {literal}::{ty} ORDER BY id;");
        queries += &format!("SELECT count(*) FROM t WHERE v < {literal}::{ty};");
        let expected = postgres.run("postgres", &format!("{zone} {queries}"));

        let mut database = Database::new();
        database.last(&format!("{DEFINITIONS} CREATE TABLE t (id int, v {ty}) WITH (parallel_workers = 2); {rows}"));
        let in_parallel = format!("{FORCE_WORKERS} SET parallel_leader_participation = off; {queries}");
        assert_eq!(run_as_csv(&mut database, &in_parallel), (expected.clone(), true), "{ty} on workers");

        let mut database = Database::new();
        database.last(&format!("{DEFINITIONS} {} {rows}", partitions(ty, true)));
        for protocol in ["postgres", "pipelined"] {
            database.last(&format!("SET fanin.protocol = {protocol}"));
            assert_eq!(run_as_csv(&mut database, &queries).0, expected, "{ty} on shards, under {protocol}");
        }
        // PostgreSQL hashes an enum's id in its catalog, which no dump has.
        if ty != "mood" {
            let places = "SELECT id, tableoid::regclass FROM t ORDER BY id";
            assert_eq!(outcome(&database.run(places)), Ok(postgres.run("postgres", places)), "the hash of {ty}");
        }

        let mut database = crate::real_servers::on_the_real_clock();
        let server = crate::real_servers::direct(&postgres, "postgres");
        database.last(&format!("{DEFINITIONS} {server} CREATE FOREIGN TABLE t (id int, v {ty}) SERVER s"));
        assert_eq!(run_as_csv(&mut database, &queries).0, expected, "{ty} from a real server");
    }
}
