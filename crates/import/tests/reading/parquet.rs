use fanin_import::Report;
use fanin_model::Random;

use crate::{inspect, table};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each column's name, type, and first and third value. The second is NULL.
fn columns(report: &Report) -> Vec<String> {
    let column = |at: usize| {
        assert_eq!(report.rows[1][at], None);
        let (field, cell) = (&report.columns[at], |row: usize| report.rows[row][at].clone().unwrap());
        format!("{} {}: {}, {}", field.name, field.type_name, cell(0), cell(2))
    };
    (0..report.columns.len()).map(column).collect()
}

#[test]
fn every_type_keeps_its_values() {
    let report = inspect(file("types"), &[]).unwrap();
    let expected = [
        "id integer: 1, -3",
        "big bigint: 1099511627776, -1",
        "unsigned numeric(20,0): 18446744073709551615, 0",
        "u32 bigint: 4294967295, 0",
        "flag boolean: t, f",
        "single real: 1.5, -0.25",
        "double double precision: 0.1, inf",
        "half real: 1.5, -0.25",
        "price numeric(9,2): 12.30, -0.05",
        "wide numeric(30,4): 12345678901234567890.1234, -1.0000",
        "zip text: 02134, ",
        "label text: é, é",
        "bytes bytea: \\x00ff, \\x706c61696e",
        "uuid uuid: 01234567-89ab-cdef-0123-456789abcdef, 00000000-0000-0000-0000-000000000000",
        "day date: 2024-02-29, 1969-12-31",
        "clock time: 10:30:01.000500, 00:00:00",
        "millis timestamp: 2023-11-14 22:13:20.123, 1969-12-31 23:59:59.999",
        "nanos timestamptz: 2023-11-14 22:13:20.123457+00, 1969-12-31 23:59:59.999999+00",
        "tags bigint[]: {1}, {2,3}",
        r#"point jsonb: {"x":1,"y":2}, {"x":3,"y":4}"#,
    ];
    assert_eq!(columns(&report), expected);
}

#[test]
fn nested_columns_keep_their_nulls_and_their_empty_lists() {
    let expected = [
        r#"words text[]: {"a \"b\"",null,"NULL","c\\,"}, {}"#,
        "sums numeric[]: {1.50}, {-0.05,null}",
        r#"floats double precision[]: {0.5,"Infinity"}, {"NaN"}"#,
        r#"waits text[]: {"00:01:30"}, {null}"#,
        "grid jsonb: [[1,2],[],null,[3]], [[null]]",
        concat!(
            r#"person jsonb: {"name":"Zoë","seen":"2024-02-29T10:00:00.5+00:00","#,
            r#""pets":[{"id":1,"tame":true},null,{"id":null,"tame":false}]}, {"name":null,"seen":null,"pets":[]}"#
        ),
        r#"scores jsonb: {"1":["x"],"2":null}, {}"#,
        r#"document jsonb: {"b":1, "a":[]}, null"#,
    ];
    assert_eq!(columns(&inspect(file("nested"), &[]).unwrap()), expected);
}

#[test]
fn every_compression_gives_the_same_rows() {
    let plain = table(&inspect(file("none"), &[]).unwrap());
    assert_eq!(plain.lines().nth(90), Some("89 | w4 | 1970-01-02 00:43:20"));
    for name in ["gzip", "lz4", "zstd", "zstd-v2-int96"] {
        assert_eq!(table(&inspect(file(name), &[]).unwrap()), plain, "{name}");
    }
    assert!(inspect(file("brotli"), &[]).err().unwrap().message.contains("Brotli"));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let (whole, mut random) = (file("types"), Random(1));
    for _ in 0..50 {
        let refusal = inspect(&whole[..5 + random.below(whole.len() - 5)], &[]).err().unwrap();
        assert!(refusal.message.contains("damaged or cut short"), "{}", refusal.message);
    }
}

/// The periods' first days are those that pandas gives.
#[test]
fn types_that_parquet_lacks_keep_their_meaning() {
    let report = inspect(file("arrow-types"), &[]).unwrap();
    let expected = [
        "month date: 2024-01-01, 1969-11-01",
        "quarter date: 2024-01-01, 1969-10-01",
        "fiscal date: 2024-01-01, 1969-10-01",
        "year date: 2023-07-01, 1969-07-01",
        "week date: 2024-01-15, 1969-11-03",
        "midweek date: 2024-01-11, 1969-10-30",
        "day date: 2024-01-17, 1969-11-05",
        "hour timestamp: 2024-01-17 10:00:00, 1969-11-05 00:00:00",
        "wait text: 00:01:30, -72:00:00",
        "lap text: 00:00:01.500001, 00:00:00",
        "amount numeric(38,3): 12.500, -0.025",
        "vast text: 10000000000000000000000000000000000000000, -0.5",
        "at timestamp: 2023-11-14 22:13:20.123457, 1970-01-01 00:00:00",
    ];
    assert_eq!(columns(&report), expected);
    for start in ["left out the column \"workday\"", "column lap is stored in nano", "column at is stored in nano"] {
        assert!(report.notices.iter().any(|notice| notice.starts_with(start)), "{start}");
    }
    let expected = [
        "span text: 14 mons 3 days 00:00:01.500, 0 mons 0 days 00:00:00",
        "day date: infinity, -infinity",
        "moment timestamp: infinity, -infinity",
    ];
    assert_eq!(columns(&inspect(file("duckdb"), &[]).unwrap()), expected);
}
