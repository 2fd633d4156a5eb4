//! Users' files, through COPY and the command. The importer's own tests cover how they are read.

use std::path::PathBuf;
use std::process::{Command, Output};

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_ipc::reader::StreamReader;

/// A folder of files, in which the command runs.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str, files: &[(&str, &[u8])]) -> Folder {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-import-{name}", std::process::id()));
        std::fs::create_dir_all(&path).unwrap();
        files.iter().for_each(|(name, contents)| std::fs::write(path.join(name), contents).unwrap());
        Folder(path)
    }

    fn fanin(&self, arguments: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_fanin")).current_dir(&self.0).args(arguments).output().unwrap()
    }

    /// What a script prints as CSV, and on standard error.
    fn run(&self, arguments: &[&str], script: impl AsRef<[u8]>) -> (String, String) {
        std::fs::write(self.0.join("script.sql"), script).unwrap();
        let output = self.fanin(&[&["run", "--format", "csv", "--clock", "virtual", "script.sql"], arguments].concat());
        let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert_eq!(output.status.success(), !stderr.contains("ERROR") && !stderr.contains("fanin:"), "{stderr}");
        (stdout, stderr)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

const SALES: &[u8] = b"Sales\r\n\r\nZip;Day;Total;Who\r\n02134;31.01.2024;1.234,50;Zo\xEB\r\n10001;01.02.2024;7;\r\n";

#[test]
fn table_and_copy_infer_the_same_table() {
    let folder = Folder::new("same", &[("it's.csv", SALES)]);
    let query = "SELECT zip, day + 1 AS next, total * 2 AS twice, who FROM sales;";
    let flag = folder.run(&["--table", "Sales=it's.csv"], query);
    assert_eq!(flag.0, "zip,next,twice,who\n02134,2024-02-01,2469.00,Zoë\n10001,2024-02-02,14.00,\n");
    assert!(flag.1.contains("NOTICE:  it's.csv: skipped lines 1 to 2 above the table"), "{}", flag.1);
    assert_eq!(folder.run(&[], format!("COPY sales FROM 'it''s.csv' (FORMAT auto); {query}")), flag);
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    let folder = Folder::new("ambiguous", &[("a.csv", b"id,day\n1,01/02/2024\n")]);
    let (tables, query) = (["--table", "a=a.csv", "--table", "b=a.csv"], "SELECT a.day, b.day FROM a, b");
    let (_, error) = folder.run(&tables, query);
    assert!(error.contains("line 2, column day") && error.contains("DATE_ORDER 'dmy' (1 February 2024)"), "{error}");
    let options = ["--table-option", "date_order=dmy", "--table-option", "b.date_order=mdy"];
    assert_eq!(folder.run(&[tables, options].concat(), query).0, "day,day\n2024-02-01,2024-01-02\n");
    assert!(folder.run(&["--table", "a=a.csv", "--table-option", "c.skip=1"], "").1.contains("no --table does"));
}

#[test]
fn an_existing_table_keeps_its_types_and_defaults() {
    let folder = Folder::new("existing", &[("sales.csv", SALES)]);
    let script = "CREATE TABLE t (id serial, who char(4), total numeric(6,1), zip smallint, \"Day\" timestamp);
                  COPY t FROM 'sales.csv' (FORMAT auto); TABLE t;";
    let rows = "id,who,total,zip,Day\n1,Zoë ,1234.5,2134,2024-01-31 00:00:00\n2,,7.0,10001,2024-02-01 00:00:00\n";
    assert_eq!(folder.run(&[], script).0, rows);
    for (columns, fault) in [
        ("zip text, day date, total int, who text", "line 4, column total: \"1.234,50\" is not a valid integer"),
        ("zip text, day date, total real, who varchar(2)", "line 4, column who: value too long"),
        ("zip text, day date, total numeric(3,2), who text", "line 4, column total: numeric field overflow"),
        ("a int, b int", "the file has zip, day, total, who, but the table has a, b"),
    ] {
        let (_, error) = folder.run(&[], format!("CREATE TABLE t ({columns}); COPY t FROM 'sales.csv' (FORMAT auto);"));
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn the_printed_script_spreads_every_row_over_the_shards() {
    let rows: String = (1..=70_000).map(|n| format!("{n},{}.25,\"row {n}\"\n", n % 10)).collect();
    let folder = Folder::new("shards", &[("Order.csv", format!("user,price,note\n{rows}").as_bytes())]);
    let script = String::from_utf8(folder.fanin(&["import", "Order.csv", "--shards", "3"]).stdout).unwrap();
    let check =
        "SELECT count(*) BETWEEN 22000 AND 25000 AS even, bool_and(note = 'row ' || \"user\") AS whole FROM order_3";
    let totals = "count,sum\n70000,332500.00\n";
    assert_eq!(folder.run(&[], script + check), (format!("{totals}{totals}even,whole\nt,t\n"), String::new()));
}

#[test]
fn parquet_arrives_with_its_types() {
    let folder =
        Folder::new("parquet", &[("t.parquet", include_bytes!("../../crates/import/tests/files/types.parquet"))]);
    let script = "COPY t FROM 't.parquet' (FORMAT parquet);
                  SELECT sum(unsigned), sum(price), sum(wide), max(nanos), min(day), count(zip), bool_or(flag) FROM t";
    let row = "18446744073709551615,12.25,12345678901234567889.1234,2023-11-14 22:13:20.123457+00,1969-12-31,2,t";
    assert_eq!(folder.run(&[], script).0.lines().nth(1), Some(row));
}

#[test]
fn nested_columns_become_arrays_and_jsonb_unless_the_table_says_otherwise() {
    let files: [(&str, &[u8]); 2] = [
        ("n.parquet", include_bytes!("../../crates/import/tests/files/nested.parquet")),
        ("t.parquet", include_bytes!("../../crates/import/tests/files/types.parquet")),
    ];
    let script = "COPY n FROM 'n.parquet' (FORMAT auto);
                  CREATE TABLE lists (words jsonb); COPY lists FROM 'n.parquet' (FORMAT auto);
                  CREATE TABLE strings (bytes text); COPY strings FROM 't.parquet' (FORMAT auto);
                  SELECT sums[1] * 2, person #>> '{pets,0,tame}', (SELECT max(words ->> 2) FROM lists),
                         (SELECT max(bytes) FROM strings) FROM n WHERE grid @> '[[3]]'";
    assert_eq!(Folder::new("nested", &files).run(&[], script).0.lines().nth(1), Some("3.00,true,NULL,plain"));
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let folder = Folder::new("scripts", &[]);
    let script = "-- A comment\n\\set who 'Zoë'\nSELECT :'who' AS who, length('a\nb') AS n;\n";
    let windows = script.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    for saved in [
        marked.clone().into_bytes(),
        script.replace('\n', "\r").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.chars().map(|c| c as u8).collect(),
    ] {
        assert_eq!(folder.run(&[], saved).0, "who,n\nZoë,3\n");
    }
}

#[test]
fn what_only_looks_like_a_space_or_a_quote_is_pointed_out() {
    let folder = Folder::new("lookalikes", &[]);
    assert!(folder.run(&[], "SELECT 'x'\u{a0}AS\u{a0}b").1.contains("holds a no-break or other unusual space"));
    assert!(folder.run(&[], "SELECT ‘x’").1.contains("\"‘x’\" holds a curly quote"));
    assert_eq!(folder.run(&[], "SELECT 'a\u{a0}’', E'’' AS \"’\", 1 AS größe -- it’s").1, "");
}

#[test]
fn a_result_prints_as_one_arrow_stream() {
    let folder = Folder::new("arrow", &[("q.sql", b"\\echo hello\nSELECT g FROM generate_series(1, 20000) g")]);
    let output = folder.fanin(&["run", "--format", "arrow", "q.sql"]).stdout;
    let batches: Vec<_> = StreamReader::try_new(&output[..], None).unwrap().map(Result::unwrap).collect();
    let values = batches.iter().flat_map(|batch| batch.column(0).as_primitive::<Int32Type>().values().to_vec());
    assert!(batches.len() > 1 && values.eq(1..=20_000));
}
