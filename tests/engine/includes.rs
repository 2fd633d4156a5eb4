//! `\i` and gzipped scripts, in the command.

use std::fs;
use std::path::PathBuf;

use crate::command::{fanin, scratch};

/// `SELECT 42 AS n;`, gzipped.
const GZIPPED: &[u8] = include_bytes!("fixtures/select.sql.gz");

fn directory(name: &str, files: &[(&str, &[u8])]) -> PathBuf {
    let directory = scratch(name);
    fs::create_dir_all(directory.join("parts")).unwrap();
    files.iter().for_each(|(name, contents)| fs::write(directory.join(name), contents).unwrap());
    directory
}

#[test]
fn an_included_file_shares_the_session_and_finds_its_neighbours() {
    let directory = directory("include", &[
        ("main.sql", b"\\set n 2\n\\ir parts/load.sql\nSELECT sum(a) * :m AS total FROM t;"),
        ("parts/load.sql", b"CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\n\\.\nINSERT INTO t VALUES (:n);\n\\set m 10\n\\include_relative 'it''s.gz'\n\\q\nSELECT 1 / 0;"),
        ("parts/it's.gz", GZIPPED),
    ]);
    let main = directory.join("main.sql");
    let outcome = fanin(&["run", "--format", "csv", main.to_str().unwrap()], "");
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("n\n42\ntotal\n30\n", ""));
    let exported = fanin(&["export", main.to_str().unwrap()], "").stdout;
    assert!(
        exported.contains("parts/load.sql\nSELECT sum(a) * 10") && !exported.contains("CREATE TABLE"),
        "{exported}"
    );
}

#[test]
fn an_error_names_each_file_and_its_line() {
    let directory = directory(
        "failing",
        &[
            ("outer.sql", b"\n\n\\ir inner.sql"),
            ("inner.sql", b"SELECT 1;\nSELECT nothing;"),
            ("loop.sql", b"\\ir loop.sql\n\\ir loop.sql"),
            ("archive", b"PGDMP\x01\x10\0"),
        ],
    );
    let failure = |file: &str| {
        let outcome = fanin(&["run", "-"], format!("SELECT 1;\n\\i '{}'", directory.join(file).display()));
        assert_eq!(outcome.code, 1);
        outcome.stderr.replace(&format!("{}/", directory.display()), "")
    };
    let expected =
        "DETAIL:  In inner.sql, line 2, column 8. In outer.sql, line 3, column 1.\nSQLSTATE 42703 at <stdin>:2:1\n";
    for (file, words) in [
        ("outer.sql", expected),
        ("loop.sql", "at most 16 deep"),
        ("absent.sql", "SQLSTATE 58P01"),
        ("archive", "pg_restore -f -"),
    ] {
        assert!(failure(file).contains(words), "{}", failure(file));
    }
}

#[test]
fn standard_input_may_be_gzipped() {
    assert_eq!(fanin(&["run", "--format", "csv", "-"], GZIPPED).stdout, "n\n42\n");
    let cut = fanin(&["run", "-"], &GZIPPED[..GZIPPED.len() - 6]);
    assert!(cut.code == 1 && cut.stdout.is_empty() && cut.stderr.contains("the gzip file is damaged"), "{cut:?}");
}
