//! Random tables, saved in random ways, must come back the same.

use csv::{QuoteStyle, Terminator, WriterBuilder};

use fanin_model::Random;

use crate::{inspect, table};

const WORDS: [&str; 9] =
    ["Zoë", "plain", "a, b", "x; y", "say \"hi\"", "two\nlines", "=1+1", "Café Müller", "tab\there"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

#[derive(Clone, Copy)]
enum Value {
    Null,
    Integer(i64),
    Cents(i64),
    Code(usize),
    Date(usize, usize, usize),
    Flag(bool),
    Words(&'static str),
}

/// The first row has no gaps, and a day that cannot be a month, so that the table is not ambiguous.
fn random_table(random: &mut Random) -> Vec<Vec<Value>> {
    let mut kinds: Vec<_> = (0..1 + random.below(7)).map(|_| random.below(6)).collect();
    kinds.insert(random.below(kinds.len() + 1), 6);
    let value = |random: &mut Random, row: usize, kind: usize| match kind {
        6 => Value::Integer(row as i64 + 1),
        _ if row > 0 && random.below(8) == 0 => Value::Null,
        0 => Value::Integer(random.below(1999) as i64 - 999),
        1 => Value::Cents((random.below(2_000_000_000) as i64 - 500_000_000) / random.pick(&[1, 1000, 1_000_000])),
        2 => Value::Code(random.below(if row == 0 { 9999 } else { 99_999 })),
        3 => Value::Date(
            1950 + random.below(100),
            1 + random.below(12),
            if row == 0 { 25 } else { 1 + random.below(28) },
        ),
        4 => Value::Flag(random.percent(50)),
        _ => Value::Words(random.pick(&WORDS)),
    };
    (0..1 + random.below(40)).map(|row| kinds.iter().map(|kind| value(random, row, *kind)).collect()).collect()
}

#[derive(Debug)]
struct Style {
    decimal: &'static str,
    thousands: &'static str,
    dates: usize,
    shouts: bool,
}

const CLEAN: Style = Style { decimal: ".", thousands: "", dates: 0, shouts: false };

impl Style {
    fn write(&self, value: Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::Integer(number) => number.to_string(),
            Value::Cents(cents) => {
                let mut whole = (cents.abs() / 100).to_string();
                (1..whole.len()).rev().skip(2).step_by(3).for_each(|at| whole.insert_str(at, self.thousands));
                format!("{}{whole}{}{:02}", if cents < 0 { "-" } else { "" }, self.decimal, cents.abs() % 100)
            }
            Value::Code(code) => format!("{code:05}"),
            Value::Date(year, month, day) => match self.dates {
                0 => format!("{year}-{month:02}-{day:02}"),
                1 => format!("{day:02}/{month:02}/{year}"),
                2 => format!("{month}/{day}/{year}"),
                3 => format!("{day}.{month}.{year}"),
                4 => format!("{year}/{month}/{day}"),
                5 => format!("{day}-{}-{year}", MONTHS[month - 1]),
                _ => format!("{} {day}, {year}", MONTHS[month - 1]),
            },
            Value::Flag(flag) if self.shouts => flag.to_string().to_uppercase(),
            Value::Flag(flag) => flag.to_string(),
            Value::Words(words) => words.into(),
        }
    }
}

fn save(rows: &[Vec<Value>], random: &mut Random) -> Vec<u8> {
    let (decimal, thousands) =
        random.pick(&[(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u{a0}"), (".", "'")]);
    let style = Style { decimal, thousands, dates: random.below(7), shouts: random.percent(50) };
    let mut writer = WriterBuilder::new()
        .delimiter(random.pick(b",;\t|"))
        .terminator(random.pick(&[Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]))
        .quote_style(random.pick(&[QuoteStyle::Necessary, QuoteStyle::Always, QuoteStyle::NonNumeric]))
        .flexible(true)
        .from_writer(Vec::new());
    let (width, trailing) = (rows[0].len(), random.below(4) == 0);
    let mut lines = Vec::new();
    if random.percent(50) {
        let mut title = vec!["Sales report, spring".to_owned()];
        title.resize(random.pick(&[1, width]), String::new());
        lines.push(title);
        lines.extend(vec![vec![String::new(); width]; random.below(3)]);
    }
    lines
        .push((0..width).map(|at| if style.shouts { format!("Field {at} ") } else { format!("field_{at}") }).collect());
    for row in rows {
        lines.push(row.iter().map(|value| style.write(*value)).collect());
        lines.extend((random.below(12) == 0).then(|| vec![String::new(); random.pick(&[1, width])]));
    }
    for mut line in lines {
        line.extend(trailing.then(String::new));
        // A writer that ends lines with CR alone would not quote an LF.
        writer.write_record(line.iter().map(|cell| cell.replace('\n', "\r\n"))).unwrap();
    }
    let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    let text = if random.percent(50) { text.trim_end_matches(['\r', '\n']) } else { &text };
    let marked = format!("\u{feff}{text}");
    match random.below(5) {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding_rs::WINDOWS_1252.encode(text).0.into(),
    }
}

fn expected(rows: &[Vec<Value>]) -> String {
    let column = |(at, value): (usize, &Value)| match value {
        Value::Integer(_) => format!("field_{at} integer"),
        Value::Cents(_) => format!("field_{at} numeric(18,2)"),
        Value::Date(..) => format!("field_{at} date"),
        Value::Flag(_) => format!("field_{at} boolean"),
        _ => format!("field_{at} text"),
    };
    let cell = |value: &Value| match value {
        Value::Null => "NULL".into(),
        Value::Flag(flag) => flag.to_string()[..1].into(),
        _ => CLEAN.write(*value).replace('\n', "\\n"),
    };
    let header: Vec<_> = rows[0].iter().enumerate().map(column).collect();
    [header]
        .into_iter()
        .chain(rows.iter().map(|row| row.iter().map(cell).collect()))
        .map(|line| line.join(" | ") + "\n")
        .collect()
}

#[test]
fn a_table_survives_any_way_of_saving_it() {
    for seed in 0..2000 {
        let random = &mut Random(seed);
        let rows = random_table(random);
        let file = save(&rows, random);
        let (read, expected) =
            (inspect(&file[..], &[]).map_or_else(|refusal| refusal.message, |report| table(&report)), expected(&rows));
        let file = String::from_utf8_lossy(&file).replace('\0', "").replace('\r', "\n");
        assert!(read == expected, "seed {seed}:\n{file}\nwas read as:\n{read}\nand not as:\n{expected}");
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_without_a_panic() {
    let mut refused = 0;
    for seed in 0..3000 {
        let random = &mut Random(seed);
        let mut file = save(&random_table(random), random);
        for _ in 0..1 + random.below(6) {
            let at = random.below(file.len());
            match random.below(8) {
                0 => file.truncate(at + 1),
                1 => file[at] = random.below(256) as u8,
                _ => file.insert(at, random.pick(b"\"\"\n\n,;\t .-e9#\\\0")),
            }
        }
        let options = [
            ("skip", "2"),
            ("footer", "3"),
            ("fill", "true"),
            ("escape", "\\"),
            ("quote", "none"),
            ("header", "false"),
        ];
        match inspect(file, &[random.pick(&options)][..random.below(2)]) {
            Ok(report) => {
                assert!(report.row_count > 100 || report.rows.len() as u64 == report.row_count, "seed {seed}")
            }
            Err(_) => refused += 1,
        }
    }
    assert!((300..2700).contains(&refused), "{refused} were refused");
}

#[test]
fn a_version_in_the_last_row_stays_apart() {
    let rows: String = (0..5000).map(|n| format!("host,3.{}\n", 1 + n % 9)).collect();
    let report = inspect(format!("name,python\n{rows}host,3.10\n"), &[]).unwrap();
    assert_eq!([&report.rows[0][1], &report.last_rows[4][1]].map(Option::as_deref), [Some("3.1"), Some("3.10")]);
}

#[test]
fn the_last_row_counts_towards_a_type() {
    let rows: String = (1..=50_000).map(|n| format!("{n},{n},{n},1/2/2024\n")).collect();
    let report = inspect(format!("a,b,c,d\n{rows}007,3000000000,0.5,1/31/2024\n"), &[]).unwrap();
    let start = "a text | b bigint | c numeric(18,1) | d date\n1 | 1 | 1.0 | 2024-01-02\n";
    assert!(table(&report).starts_with(start) && report.row_count == 50_001, "{}", table(&report));
    let last: Vec<_> = report.last_rows.iter().map(|row| row[0].as_deref().unwrap()).collect();
    assert_eq!(last, ["49997", "49998", "49999", "50000", "007"]);
}
