//! The types that Parquet lacks. Arrow's writers store them as bare integers, and name them in a schema of their own.

use crate::protocol::Kind;
use ::parquet::file::metadata::FileMetaData;
use arrow_ipc::{Field, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::values::Meaning;

const SECOND: i64 = 1_000_000_000;

/// A column's name, the place of a leaf within it, and what that holds. One that cannot be read has no meaning.
pub type Named = (String, usize, Option<Meaning>);

/// The leaves that hold durations or periods.
pub fn meanings(file: &FileMetaData) -> Option<Vec<Named>> {
    let encoded = file.key_value_metadata()?.iter().find(|pair| pair.key == "ARROW:schema")?.value.as_ref()?;
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    // The message follows a marker and its length.
    let schema = arrow_ipc::root_as_message(bytes.get(8..)?).ok()?.header_as_schema()?;
    let mut named = Vec::new();
    for column in schema.fields()? {
        let (mut pending, mut leaf) = (vec![column], 0);
        while let Some(field) = pending.pop() {
            match field.children().filter(|children| !children.is_empty()) {
                Some(children) => pending.extend(children.iter().rev()),
                None => {
                    named.extend(column.name().zip(meaning(field)).map(|(name, meaning)| (name.into(), leaf, meaning)));
                    leaf += 1;
                }
            }
        }
    }
    Some(named)
}

fn meaning(field: Field) -> Option<Option<Meaning>> {
    if let Some(duration) = field.type_as_duration() {
        return Some(Some(Meaning::Duration(match duration.unit() {
            TimeUnit::SECOND => SECOND,
            TimeUnit::MILLISECOND => 1_000_000,
            TimeUnit::MICROSECOND => 1000,
            _ => 1,
        })));
    }
    let get = |key: &str| field.custom_metadata()?.iter().find(|pair| pair.key() == Some(key))?.value();
    get("ARROW:extension:name").filter(|name| *name == "pandas.period")?;
    let details: serde_json::Value = serde_json::from_str(get("ARROW:extension:metadata")?).ok()?;
    Some(details["freq"].as_str().and_then(period))
}

/// pandas counts periods from 1970. Their frequency, such as `Q-MAR`, may say when a year or a week ends.
fn period(frequency: &str) -> Option<Meaning> {
    let frequency = frequency.trim_start_matches(|c: char| c.is_ascii_digit());
    let (unit, end) = frequency.split_once('-').unwrap_or((frequency, ""));
    let end_among = |names: &str| names.split(' ').position(|name| name == end).map(|place| place as i64);
    let month_shift = || Some(end_among("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")? - 11);
    let time = |nanos| Meaning::Timestamp(Kind::Timestamp, nanos);
    Some(match unit {
        "Y" | "A" => Meaning::Months { each: 12, shift: month_shift()? },
        "Q" => Meaning::Months { each: 3, shift: month_shift()? },
        "M" => Meaning::Months { each: 1, shift: 0 },
        "W" => Meaning::Days { each: 7, shift: end_among("SUN MON TUE WED THU FRI SAT")? - 10 },
        "D" => Meaning::Days { each: 1, shift: 0 },
        "h" | "H" => time(3600 * SECOND),
        "min" | "T" => time(60 * SECOND),
        "s" | "S" => time(SECOND),
        "ms" | "L" => time(1_000_000),
        "us" | "U" => time(1000),
        "ns" | "N" => time(1),
        _ => return None,
    })
}
