//! A real shard gives the answers that PostgreSQL gives.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use super::*;

const IMPORT: &str = "IMPORT FOREIGN SCHEMA public FROM SERVER s INTO public;\n";

/// Runs queries on every route and under every protocol, over the tables of a database.
#[track_caller]
fn assert_answers(postgres: &Postgres, database: &str, definitions: &str, queries: &str, expected: &str) {
    let served = Served::one(postgres, database);
    let over_http = server(&format!("shard 'one', url '{}', fetch_size '2'", served.base()));
    for route in [direct(postgres, database), server("shard 'one'"), over_http] {
        for protocol in PROTOCOLS {
            let script = format!("{route}{definitions}SET fanin.protocol = {protocol};\n{queries}");
            assert_eq!(
                served.run(&script).unwrap_or_else(|printed| panic!("{printed}")),
                expected,
                "{route}{protocol}"
            );
        }
    }
}

#[test]
fn the_demo_gives_postgresqls_answer() {
    let Some(postgres) = Postgres::start() else { return };
    let shard = include_str!("../../../tools/demo/shard.sql");
    (1..=4)
        .for_each(|number| drop(postgres.run("postgres", &format!("\\set rows 6000\n\\set shard {number}\n{shard}"))));
    postgres.run("postgres", &format!("\\set rows 24000\n\\set shard 1\n{}", shard.replace("shard:shard", "whole")));
    let expected = postgres.run("whole", "SELECT status, sum(amount) FROM orders GROUP BY 1 ORDER BY 1");

    let shards = (1..=4).map(|number| format!("shard{number}={}", url(&postgres, &format!("shard{number}"))));
    let served = Served::start(&shards.collect::<Vec<_>>(), &[], &[]);
    let script = include_str!("../../../tools/demo/orders.sql").replace("250000", "6000");
    assert_eq!(served.run(&script), Ok(expected.repeat(2)));

    let queries = "SELECT * FROM orders ORDER BY amount DESC, id LIMIT 5;
        SELECT status, count(*), avg(amount), avg(customer), min(placed), max(status) FROM orders GROUP BY 1 ORDER BY 1;
        SELECT count(*) FROM orders a JOIN orders b ON a.id = b.customer WHERE a.status = 'paid';
        SELECT g, (SELECT status FROM orders WHERE id = g * 5000) FROM generate_series(1, 5) g;
        SELECT count(*) FROM (SELECT FROM orders LIMIT 7000) few;";
    for protocol in PROTOCOLS {
        let output = served.run(&format!("{script} ANALYZE orders; SET fanin.protocol = {protocol}; {queries}"));
        assert_eq!(output, Ok(expected.repeat(2) + &postgres.run("whole", queries)), "{protocol}");
    }
}

#[test]
fn values_of_every_type_arrive_unchanged() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run(
        "postgres",
        r#"CREATE DOMAIN price AS numeric(6,2);
        CREATE TABLE t (id int NOT NULL, b bool, s int2, l int8, r real, d float8, n numeric, p price, x text, v varchar(5),
            c char(3), day date, at timestamp, zoned timestamptz, span interval);
        INSERT INTO t VALUES
            (1, true, -32768, 9223372036854775807, 0.1, 1e-300, 1.500, 9999.99, E'it''s \\ "é"\n,', 'ab ', 'a',
                '2024-02-29', '2024-02-29 01:02:03.000004', '2024-06-01 12:00+05:30', '1 year -2 days 03:04:05.6'),
            (2, false, 0, -1, 'NaN', '-Infinity', -12345678901234567890.123456789, 0, '', '', '', 'infinity',
                '0044-03-15 BC', '-infinity', '-1 mon');
        INSERT INTO t (id) VALUES (3);"#,
    );
    let columns = ["b", "s", "l", "r", "d", "n", "p", "x", "v", "c", "day", "at", "zoned", "span"];
    let as_parameter = |name| format!("SELECT id FROM t WHERE {name} = (SELECT {name} FROM t WHERE id = 1);\n");
    let queries = format!(
        r#"\pset null NULL
        SELECT * FROM t ORDER BY id;
        SELECT id FROM t WHERE x = E'it''s \\ "é"\n,' AND c = 'a  ' AND day < '2025-01-01' AND d IN (1e-300, 2);
        SELECT min(x), max(c), sum(n), sum(l), bool_or(b), count(*) FILTER (WHERE v LIKE 'a%') FROM t;
        SELECT id FROM t WHERE extract(year FROM day) = 2024 AND substring(x, 1, 2) = 'it' AND coalesce(s, 0) < abs(l);
        {}"#,
        columns.map(as_parameter).concat()
    );
    let expected = postgres.run("postgres", &queries);
    postgres.run(
        "postgres",
        "ALTER DATABASE postgres SET datestyle = 'SQL, DMY'; ALTER DATABASE postgres SET timezone = 'Asia/Tokyo';
        ALTER DATABASE postgres SET intervalstyle = iso_8601; ALTER DATABASE postgres SET extra_float_digits = -9;",
    );
    assert_answers(&postgres, "postgres", IMPORT, &queries, &expected);
}

#[test]
fn text_is_compared_by_the_servers_collation() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
    postgres.run(
        "english",
        "CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
        CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE t (id int, name text COLLATE caseless, mood mood);
        INSERT INTO t VALUES (1, 'a', 'sad'), (2, 'B', 'glad'), (3, 'é', 'sad'), (4, 'A', 'ok'), (10, '_z', NULL)",
    );
    let queries = "SELECT id FROM t ORDER BY name, id LIMIT 4;
        SELECT id FROM t WHERE name = 'a' OR name IN ('b', 'é') ORDER BY id;
        SELECT id FROM t WHERE name > 'a' AND upper(name) <> 'É' ORDER BY id;
        SELECT min(name), max(name), count(DISTINCT name), min(mood) FROM t;
        SELECT mood, count(*) FROM t WHERE mood <> 'glad' GROUP BY 1 HAVING mood = 'ok' OR count(*) > 1 ORDER BY 1;
        SELECT a.id, b.id FROM t a JOIN t b ON a.name = b.name ORDER BY 1, 2;";
    assert_answers(&postgres, "english", IMPORT, queries, &postgres.run("english", queries));
}

#[test]
fn odd_names_are_quoted() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run(
        "postgres",
        r#"CREATE SCHEMA "O'dd ""one""";
        CREATE TABLE "O'dd ""one"""."t; --" ("select" int, "A\b(" text);
        INSERT INTO "O'dd ""one"""."t; --" VALUES (1, 'x'), (2, 'y');"#,
    );
    let definitions = r#"IMPORT FOREIGN SCHEMA "O'dd ""one""" FROM SERVER s INTO public;
        CREATE FOREIGN TABLE plain (a int OPTIONS (column_name 'select'), b text) SERVER s
            OPTIONS (schema_name 'O''dd "one"', table_name 't; --');
        ALTER FOREIGN TABLE plain ALTER COLUMN b OPTIONS (ADD column_name 'A\b(');
        ANALYZE plain;"#;
    let queries = r#"SELECT * FROM "t; --" JOIN plain ON a = "select" WHERE b = 'y';"#;
    assert_answers(&postgres, "postgres", definitions, queries, "select,A\\b(,a,b\n2,y,2,y\n");
}

#[test]
fn import_takes_the_tables_that_are_asked_for() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run(
        "postgres",
        "CREATE TABLE a (gone int, tags int[], id uuid, n numeric(50,2)); ALTER TABLE a DROP gone;
        INSERT INTO a VALUES ('{1,2}', '00000000-0000-0000-0000-00000000000a', 1);
        CREATE VIEW b AS SELECT 1 AS one; CREATE TABLE empty ();
        CREATE TABLE c (k int) PARTITION BY LIST (k); CREATE TABLE c1 PARTITION OF c DEFAULT;",
    );
    let import = |which: &str, then: &str| {
        let import = format!("IMPORT FOREIGN SCHEMA {which} FROM SERVER s INTO public;");
        run(&[], &format!("{}{import}\n{then}", direct(&postgres, "postgres")))
    };
    let tables =
        |which| ["a", "b", "c", "c1", "empty"].map(|name| import(which, &format!("SELECT FROM {name}")).is_ok());
    assert_eq!(tables("public"), [true, true, true, false, true]);
    assert_eq!(tables("public LIMIT TO (b, c1)"), [false, true, false, true, false]);
    assert_eq!(tables("public EXCEPT (a, empty)"), [false, true, true, false, false]);

    let rows = "tags,id,n\n\"{1,2}\",00000000-0000-0000-0000-00000000000a,1.00\n";
    assert_eq!(import("public", "SELECT * FROM a WHERE id::text LIKE '%a' AND n::numeric + 1 = 2"), Ok(rows.into()));
    assert_eq!(import("public", "SELECT tags[2] + 1 AS third FROM a"), Ok("third\n3\n".into()));
    assert_fails(import("nowhere", ""), &["schema \"nowhere\" is not present on foreign server \"s\""]);
    assert_fails(import("public", IMPORT), &["relation \"a\" already exists"]);
}

#[test]
fn analyze_samples_the_servers_rows() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE TABLE t AS SELECT g AS id, g % 4 AS k FROM generate_series(1, 200000) g");
    let script = "ANALYZE t; EXPLAIN SELECT * FROM t; EXPLAIN SELECT * FROM t WHERE k = 1";
    let plans = run(&[], &format!("{}{IMPORT}{script}", direct(&postgres, "postgres"))).unwrap();
    let rows: Vec<u32> =
        plans.split("rows=").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect();
    assert!(rows[0] == 200_000 && (45_000..55_000).contains(&rows[1]), "{plans}");
}

#[test]
fn each_request_is_one_of_postgres_fdws_commands() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run(
        "postgres",
        "CREATE TABLE t AS SELECT generate_series(1, 150) AS a; ALTER ROLE postgres SET log_statement = 'all'",
    );
    let script = "CREATE FOREIGN TABLE t (a int) SERVER s; SELECT a FROM t WHERE a > 0";
    run(&[], &(direct(&postgres, "postgres") + script)).unwrap();
    let log = postgres.log().replace("\n\t", " ");
    let commands = log.lines().filter_map(|line| line.split_once("statement: ").or(line.split_once("<unnamed>: ")));
    assert_eq!(
        commands.map(|(_, command)| command).filter(|command| !command.starts_with("SET ")).collect::<Vec<_>>(),
        [
            "START TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
            "DECLARE c1 CURSOR FOR SELECT a FROM public.t WHERE ((a > 0))",
            "FETCH 100 FROM c1",
            "FETCH 100 FROM c1",
            "CLOSE c1",
            "COMMIT TRANSACTION",
        ]
    );
}

#[test]
fn pipelined_requests_do_not_wait_for_replies() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE TABLE t AS SELECT 7 AS a");
    // A proxy that keeps START from the server until a FETCH has followed it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (proxy, port) = (listener.local_addr().unwrap(), postgres.port);
    std::thread::spawn(move || {
        let (mut client, mut server) = (listener.accept().unwrap().0, TcpStream::connect(("127.0.0.1", port)).unwrap());
        let (mut replies, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut replies, &mut back));
        let (mut held, mut piece) = (Vec::new(), [0; 4096]);
        while let Ok(length @ 1..) = client.read(&mut piece) {
            held.extend(&piece[..length]);
            let text = String::from_utf8_lossy(&held);
            if !text.contains("START") || text.contains("FETCH") {
                server.write_all(&std::mem::take(&mut held)).unwrap();
            }
        }
        server.shutdown(Shutdown::Both)
    });
    let script =
        "CREATE FOREIGN TABLE t (a int) SERVER s; SET fanin.protocol = pipelined; SET statement_timeout = '20s';";
    let route = server(&format!("url 'postgres://postgres@{proxy}/postgres'"));
    assert_eq!(run(&[], &format!("{route}{script} SELECT a FROM t")), Ok("a\n7\n".into()));
}

#[test]
fn a_pipelined_scan_asks_for_fewer_rows_when_they_are_wide() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE VIEW wide AS SELECT repeat('x', 20000) AS x FROM generate_series(1, 5000)");
    let script = "SET fanin.protocol = pipelined; SET fanin.memory_limit = '24MB';
        SELECT sum(length(x)) FROM wide WHERE random() < 2";
    assert_eq!(run(&[], &format!("{}{IMPORT}{script}", direct(&postgres, "postgres"))), Ok("sum\n100000000\n".into()));
}

#[test]
fn a_large_result_is_printed_before_it_ends() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE VIEW endless AS SELECT generate_series(1, 1e15::bigint) AS a");
    let script = format!("{}{IMPORT}SELECT a, 'x,y' AS b FROM endless", direct(&postgres, "postgres"));
    let mut child = start(&["run", "--format", "csv", "-"], &[], &script);
    let first: Vec<_> = BufReader::new(child.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    assert_eq!(first, ["a,b", "1,\"x,y\""]);
    assert!(child.wait().unwrap().success());
}
