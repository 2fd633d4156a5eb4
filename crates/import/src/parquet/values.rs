//! Parquet's types, as SQL's.

use crate::protocol::Kind;
use ::parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use ::parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use ::parquet::data_type::DataType;
use ::parquet::schema::types::ColumnDescriptor;
use chrono::{NaiveDate, NaiveTime};
use num_bigint::BigInt;

use super::damaged;
use crate::column::{Column, signed};
use crate::refusal::{Result, bad_value, shown};

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// They are values of this kind already.
    Plain(Kind),
    Unsigned(Kind),
    /// With the nanoseconds of its unit.
    Timestamp(Kind, i64),
    TimeOfDay(i64),
    Duration(i64),
    /// Months, days and milliseconds.
    Interval,
    /// Periods of so many months or days each, of which number 0 starts so many after the start of 1970.
    Months {
        each: i64,
        shift: i64,
    },
    Days {
        each: i64,
        shift: i64,
    },
    /// A decimal that may have more than 38 digits, with its scale.
    Wide(Kind, usize),
    Half,
    Uuid,
    Bytes,
    /// Bytes for a column that is not `bytea`. They are text if they are UTF-8: some writers do not mark their strings.
    Unmarked,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Meaning {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let (precision, scale) = (column.type_precision(), column.type_scale());
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(stamp)), ..) => {
                let kind = if stamp.is_adjusted_to_u_t_c { Kind::TimestampTz } else { Kind::Timestamp };
                Meaning::Timestamp(kind, nanos(&stamp.unit))
            }
            (Some(LogicalType::Time(time)), ..) => Meaning::TimeOfDay(nanos(&time.unit)),
            (Some(LogicalType::Uuid), ..) => Meaning::Uuid,
            (Some(LogicalType::Float16), ..) => Meaning::Half,
            (_, ConvertedType::TIMESTAMP_MILLIS, _) => Meaning::Timestamp(Kind::TimestampTz, 1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS, _) => Meaning::Timestamp(Kind::TimestampTz, 1000),
            (_, ConvertedType::TIME_MILLIS, _) => Meaning::TimeOfDay(1_000_000),
            (_, ConvertedType::TIME_MICROS, _) => Meaning::TimeOfDay(1000),
            (_, ConvertedType::DATE, _) => Meaning::Plain(Kind::Date),
            (_, ConvertedType::INTERVAL, _) => Meaning::Interval,
            (_, ConvertedType::DECIMAL, _) if precision > 38 => {
                Meaning::Wide(Kind::Text, scale.clamp(0, 1000) as usize)
            }
            (_, ConvertedType::DECIMAL, _) => {
                Meaning::Plain(Kind::Numeric(precision.clamp(1, 38) as u8, scale.clamp(0, 255) as u8))
            }
            (_, ConvertedType::UINT_32, _) => Meaning::Unsigned(Kind::Bigint),
            (_, ConvertedType::UINT_64, _) => Meaning::Unsigned(Kind::Numeric(20, 0)),
            (_, ConvertedType::UTF8 | ConvertedType::ENUM, _) => Meaning::Plain(Kind::Text),
            (_, ConvertedType::JSON, _) => Meaning::Plain(Kind::Jsonb),
            (.., Type::BOOLEAN) => Meaning::Plain(Kind::Boolean),
            (.., Type::INT32) => Meaning::Plain(Kind::Integer),
            (.., Type::INT64) => Meaning::Plain(Kind::Bigint),
            (.., Type::INT96) => Meaning::Timestamp(Kind::Timestamp, 1),
            (.., Type::FLOAT) => Meaning::Plain(Kind::Real),
            (.., Type::DOUBLE) => Meaning::Plain(Kind::Double),
            (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Meaning::Bytes,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Meaning::Plain(kind) | Meaning::Unsigned(kind) | Meaning::Timestamp(kind, _) | Meaning::Wide(kind, _) => {
                kind
            }
            Meaning::Months { .. } | Meaning::Days { .. } => Kind::Date,
            Meaning::Duration(_) | Meaning::Interval | Meaning::Unmarked => Kind::Text,
            Meaning::Half => Kind::Real,
            Meaning::TimeOfDay(_) => Kind::Time,
            Meaning::Uuid => Kind::Uuid,
            Meaning::Bytes => Kind::Bytea,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Meaning::Wide(..))
            || matches!(self.kind(), Kind::Integer | Kind::Bigint | Kind::Numeric(..) | Kind::Real | Kind::Double)
    }

    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Meaning::Timestamp(_, 1) | Meaning::Duration(1) | Meaning::TimeOfDay(1) => {
                Some("is stored in nanoseconds, and rounded to microseconds")
            }
            Meaning::Months { .. } | Meaning::Days { each: 2.., .. } => Some("holds periods, each as its first day"),
            Meaning::Wide(Kind::Text, _) => Some("is text: its decimals need more than 38 digits"),
            Meaning::Unmarked => Some("holds bytes, which become text: in hexadecimal, where they are not UTF-8"),
            _ => None,
        }
    }

    /// `unsigned` is the same bits without a sign.
    fn push_integer(self, value: i64, unsigned: u64, column: &mut Column) -> Option<()> {
        match self {
            Meaning::Unsigned(_) => column.push_integer(unsigned.into()),
            // DuckDB's infinities are the greatest integer and its negative. The engine's are the greatest and least.
            Meaning::Plain(Kind::Date) if value == i64::from(-i32::MAX) => column.push_integer(i32::MIN.into()),
            Meaning::Timestamp(..) if value.unsigned_abs() == i64::MAX as u64 => {
                column.push_integer(if value < 0 { i64::MIN } else { i64::MAX }.into())
            }
            Meaning::Timestamp(_, 1) => column.push_integer(nanos_as_micros(value).into()),
            Meaning::Timestamp(_, nanos) => column.push_integer(value.checked_mul(nanos / 1000)?.into()),
            Meaning::Duration(1) | Meaning::TimeOfDay(1) => {
                push_text(&clock(1000 * i128::from(nanos_as_micros(value)))?, column)
            }
            Meaning::TimeOfDay(nanos) | Meaning::Duration(nanos) => {
                push_text(&clock(i128::from(value) * i128::from(nanos))?, column)
            }
            Meaning::Days { each, shift } => column.push_integer(value.checked_mul(each)?.checked_add(shift)?.into()),
            Meaning::Months { each, shift } => {
                let months = i32::try_from(value.checked_mul(each)?.checked_add(shift)?).ok()?;
                let first = NaiveDate::from_ymd_opt(1970 + months.div_euclid(12), 1 + months.rem_euclid(12) as u32, 1)?;
                column.push_integer(first.to_epoch_days().into())
            }
            _ => column.push_integer(value.into()),
        }
    }

    fn push_bytes(self, bytes: &[u8], column: &mut Column) -> Option<()> {
        let digits =
            |byte: &u8| [byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]));
        let hex = |bytes: &[u8]| bytes.iter().flat_map(digits).collect::<String>();
        let is_text = || str::from_utf8(bytes).is_ok() && !bytes.contains(&0);
        match self {
            Meaning::Plain(Kind::Numeric(..)) => {
                let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
                let value = signed(digits.iter());
                let fits =
                    padding.iter().all(|byte| *byte == (value >> 127) as u8) && value.unsigned_abs() < 10u128.pow(38);
                column.push_integer(fits.then_some(value)?)?
            }
            Meaning::Wide(kind, scale) => {
                let mut digits = format!("{:+0width$}", BigInt::from_signed_bytes_be(bytes), width = scale + 2);
                if let Kind::Numeric(_, kept) = kind {
                    return column.push_integer(digits[..digits.len() - scale + usize::from(kept)].parse().ok()?);
                }
                digits.insert(digits.len() - scale, '.');
                column.push_text(digits.trim_start_matches('+').trim_end_matches('0').trim_end_matches('.').as_bytes())
            }
            Meaning::Interval => {
                let &[months, days, millis] = bytes.as_chunks().0 else { return None };
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                column.push_text(
                    format!("{months} mons {days} days {}", clock(i128::from(millis) * 1_000_000)?).as_bytes(),
                )
            }
            Meaning::Half => column.push(half(u16::from_le_bytes(bytes.try_into().ok()?)).to_le_bytes()),
            Meaning::Uuid if bytes.len() == 16 => {
                column.push_text([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-").as_bytes())
            }
            Meaning::Plain(Kind::Text | Kind::Jsonb) | Meaning::Unmarked if is_text() => column.push_text(bytes),
            Meaning::Bytes | Meaning::Unmarked => column.push_text(format!("\\x{}", hex(bytes)).as_bytes()),
            _ => return None,
        }
        Some(())
    }
}

fn nanos_as_micros(nanos: i64) -> i64 {
    nanos.saturating_add(500).div_euclid(1000)
}

/// Such as `-72:01:30.500`.
fn clock(nanos: i128) -> Option<String> {
    let (seconds, fraction) = (nanos.abs() / 1_000_000_000, nanos.abs() % 1_000_000_000);
    let within_hour = NaiveTime::from_num_seconds_from_midnight_opt((seconds % 3600) as u32, fraction as u32)?;
    Some(format!("{}{:02}{}", if nanos < 0 { "-" } else { "" }, seconds / 3600, &within_hour.to_string()[2..]))
}

fn push_text(text: &str, column: &mut Column) -> Option<()> {
    column.push_text(text.as_bytes());
    Some(())
}

/// Widens a 16-bit float, by moving its fields and then correcting the exponent's bias.
fn half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7FFF) << 13);
    if bits & 0x7C00 == 0x7C00 {
        f32::from_bits(sign | rest | 0x7F80_0000)
    } else {
        f32::from_bits(sign | rest) * f32::from_bits(239 << 23)
    }
}

/// Those of each entry. A leaf that is never missing, or never repeats, has none of that kind.
#[derive(Default)]
pub struct Levels {
    pub definition: Vec<i16>,
    pub repetition: Vec<i16>,
}

/// Adds the entries of so many rows to a column. Outside a list, a row has one.
pub fn read(
    reader: &mut ColumnReader,
    source: &ColumnDescriptor,
    meaning: Meaning,
    rows: usize,
    column: &mut Column,
) -> Result<Levels> {
    let mut copy = Copier { source, rows, column };
    match reader {
        ColumnReader::BoolColumnReader(reader) => copy.each(reader, |value, column| put([u8::from(*value)], column)),
        ColumnReader::FloatColumnReader(reader) => copy.each(reader, |value, column| put(value.to_le_bytes(), column)),
        ColumnReader::DoubleColumnReader(reader) => copy.each(reader, |value, column| put(value.to_le_bytes(), column)),
        ColumnReader::Int96ColumnReader(reader) => {
            // Its first word holds the low bits of the nanoseconds, and its second the high ones.
            let rounds_up = |words: &[u32]| (u64::from(words[1]) << 32 | u64::from(words[0])) % 1000 >= 500;
            copy.each(reader, |value, column| {
                put(value.to_micros().saturating_add(rounds_up(value.data()).into()).to_le_bytes(), column)
            })
        }
        ColumnReader::Int32ColumnReader(reader) => {
            copy.each(reader, |value, column| meaning.push_integer((*value).into(), (*value as u32).into(), column))
        }
        ColumnReader::Int64ColumnReader(reader) => {
            copy.each(reader, |value, column| meaning.push_integer(*value, *value as u64, column))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            copy.each(reader, |value, column| meaning.push_bytes(value.data(), column))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            copy.each(reader, |value, column| meaning.push_bytes(value.data(), column))
        }
    }
}

fn put<const WIDTH: usize>(slot: [u8; WIDTH], column: &mut Column) -> Option<()> {
    (column.width == WIDTH).then(|| column.push(slot))
}

struct Copier<'a> {
    source: &'a ColumnDescriptor,
    rows: usize,
    column: &'a mut Column,
}

impl Copier<'_> {
    fn each<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        push: impl Fn(&T::T, &mut Column) -> Option<()>,
    ) -> Result<Levels> {
        let (mut levels, mut values) = (Levels::default(), Vec::new());
        let read =
            reader.read_records(self.rows, Some(&mut levels.definition), Some(&mut levels.repetition), &mut values);
        let (rows, _, entries) = read.map_err(damaged)?;
        let name = || shown(self.source.name().as_bytes());
        if rows < self.rows {
            return Err(damaged(format!("the column {} lacks rows", name())));
        }
        let (mut values, present) = (values.iter(), self.source.max_def_level());
        for entry in 0..entries {
            if levels.definition.get(entry).is_some_and(|level| *level < present) {
                self.column.push_null();
            } else if values.next().and_then(|value| push(value, self.column)).is_none() {
                return Err(bad_value(format!(
                    "the column {} holds a value that is not a valid {}",
                    name(),
                    self.column.kind
                )));
            }
        }
        Ok(levels)
    }
}
