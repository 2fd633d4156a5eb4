//! After a dump is loaded, every table and view has the rows that it has in PostgreSQL.

use crate::support::cases::outcome;
use crate::support::postgres::Postgres;
use crate::support::{Database, shared_file};

const RELATIONS: &str = r"\pset format unaligned
    \t
    SELECT format('%I.%I', nspname, relname) FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm') AND relispopulated AND nspname !~ '^(pg_|information_schema)'";

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// Gives the relations that fanin refuses to read.
#[track_caller]
fn compare_rows(postgres: &Postgres, name: &str, database: &mut Database) -> Vec<String> {
    let relations = postgres.run(name, RELATIONS);
    assert!(relations.lines().count() > 10);
    let mut refused = Vec::new();
    for relation in relations.lines() {
        let query = format!("SELECT 1 AS one, * FROM {relation}");
        match outcome(&database.run(&query)) {
            Err(state) if state == "0A000" => refused.push(relation.to_owned()),
            ours => assert_eq!(sorted_lines(&ours.unwrap()), sorted_lines(&postgres.run(name, &query)), "{relation}"),
        }
    }
    refused.sort();
    refused
}

#[test]
fn the_sample_databases_load() {
    let [Some(chinook), Some(pagila)] = ["chinook", "pagila"].map(|name| shared_file(&format!("dumps/{name}.sql")))
    else {
        return;
    };
    let Some(postgres) = Postgres::start() else { return };
    let with_an_aggregate = ["public.film_list", "public.nicer_but_slower_film_list"];
    for (name, dump, refused) in [("chinook", chinook, &[][..]), ("pagila", pagila, &with_an_aggregate)] {
        postgres.run("postgres", &format!("CREATE DATABASE {name}"));
        postgres.run(name, &dump);
        let mut database = Database::new();
        database.last(&dump);
        assert_eq!(compare_rows(&postgres, name, &mut database), refused);
    }
}

#[test]
fn every_form_of_dump_loads() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", r#"CREATE DATABASE "my-shop""#);
    postgres.run("my-shop", include_str!("everything.sql"));
    let forms = [
        "--no-owner",
        "--inserts --clean --on-conflict-do-nothing",
        "--create --clean --if-exists --column-inserts --rows-per-insert=10 --quote-all-identifiers",
        "--statistics --use-set-session-authorization --load-via-partition-root --disable-dollar-quoting",
    ];
    for form in forms {
        let mut database = Database::new();
        let records = database.run(&postgres.dump("my-shop", form));
        assert_eq!(records.last().unwrap().error, None, "{form}");
        assert_eq!(records.iter().flat_map(|record| &record.notices).count(), 1, "{form} has one summary");
        assert_eq!(compare_rows(&postgres, "my-shop", &mut database), [""; 0], "{form}");

        let next = "INSERT INTO app.orders (user_id, day) VALUES (1, '2021-05-05') RETURNING *";
        assert_eq!(outcome(&database.run(next)), Ok("id,user_id,day,quantity,ticket\n31,1,2021-05-05,1,250\n".into()));
        let needs = [
            ("UPDATE app.users SET name = 'x'", "touch"),
            ("DELETE FROM ONLY city", "keep"),
            ("SELECT app.slug('A')", "slug"),
            ("SELECT app.total(1)", "total"),
            ("INSERT INTO booking VALUES (1, NULL)", "booking_room_during_excl"),
            ("INSERT INTO branches (id) VALUES (3)", "size"),
            ("SELECT FROM unknown_types ORDER BY nick", "citext"),
            ("TABLE imported", "imported"),
        ];
        for (statement, object) in needs {
            let error = database.failure(statement).error.unwrap();
            assert!(error.sqlstate == "0A000" && error.message.contains(object), "{statement}: {error:?}");
        }
    }

    let mut database = Database::new();
    for part in ["--schema-only", "--data-only --disable-triggers"] {
        database.last(&postgres.dump("my-shop", part).replace("CHECK ((id <> 2))", "CHECK (true)"));
    }
    database.last("REFRESH MATERIALIZED VIEW app.totals");
    assert_eq!(compare_rows(&postgres, "my-shop", &mut database), [""; 0]);
}
