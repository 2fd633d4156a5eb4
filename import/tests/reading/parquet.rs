use fanin_model::Random;

use crate::{inspect, table};

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn every_flat_type_keeps_its_values() {
    let report = inspect(file("types"), &[]).unwrap();
    let column = |at: usize| {
        assert_eq!(report.rows[1][at], None);
        let (field, cell) = (&report.columns[at], |row: usize| report.rows[row][at].clone().unwrap());
        format!("{} {}: {}, {}", field.name, field.type_name, cell(0), cell(2))
    };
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
        "bytes text: \\x00ff, plain",
        "uuid text: 01234567-89ab-cdef-0123-456789abcdef, 00000000-0000-0000-0000-000000000000",
        "day date: 2024-02-29, 1969-12-31",
        "clock text: 10:30:01.000500, 00:00:00",
        "millis timestamp: 2023-11-14 22:13:20.123, 1969-12-31 23:59:59.999",
        "nanos timestamptz: 2023-11-14 22:13:20.123457+00, 1969-12-31 23:59:59.999999+00",
    ];
    assert_eq!((0..report.columns.len()).map(column).collect::<Vec<_>>(), expected);
    let left_out: Vec<_> =
        report.notices.iter().filter_map(|notice| notice.strip_prefix("left out the column ")).collect();
    assert!(matches!(left_out[..], [tags, point] if tags.starts_with("\"tags\"") && point.starts_with("\"point\"")));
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
