//! What the engine and the file importer say to each other. In a browser they are separate modules.
//!
//! The engine sends a [`Request`]. The importer answers with [`Piece`]s: a heading and then rows, or a refusal.

use std::fmt;
use std::mem::discriminant;

use arrow_schema::{DataType, TimeUnit};
use serde::{Deserialize, Serialize};

/// The types in which a file's columns arrive. The engine casts them to any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Boolean,
    Integer,
    Bigint,
    /// With its precision and scale.
    Numeric(u8, u8),
    Real,
    Double,
    Date,
    Timestamp,
    TimestampTz,
    Text,
    /// This and those below travel as text. Only Parquet files have them.
    Time,
    Uuid,
    Bytea,
    Jsonb,
    /// With the place of its elements' kind in `ELEMENTS`.
    Array(u8),
}

const ELEMENTS: [Kind; 14] = {
    use Kind::*;
    [
        Boolean,
        Integer,
        Bigint,
        Numeric(0, 0),
        Real,
        Double,
        Date,
        Timestamp,
        TimestampTz,
        Text,
        Time,
        Uuid,
        Bytea,
        Jsonb,
    ]
};

impl Kind {
    /// An array of this kind, without any precision or scale.
    pub(crate) fn array(self) -> Kind {
        let place = ELEMENTS.iter().position(|kind| discriminant(kind) == discriminant(&self));
        place.map_or(self, |place| Kind::Array(place as u8))
    }

    pub fn element(self) -> Option<Kind> {
        if let Kind::Array(place) = self { ELEMENTS.get(usize::from(place)).copied() } else { None }
    }

    /// The kind that its values have on their way to the engine.
    pub fn carrier(self) -> Kind {
        if matches!(self, Kind::Time | Kind::Uuid | Kind::Bytea | Kind::Jsonb | Kind::Array(_)) {
            Kind::Text
        } else {
            self
        }
    }

    /// The most digits of a numeric that travels in eight bytes.
    pub const NARROW_DIGITS: u8 = 18;

    pub(crate) fn in_arrow(self) -> DataType {
        match self {
            Kind::Boolean => DataType::Boolean,
            Kind::Integer => DataType::Int32,
            Kind::Bigint => DataType::Int64,
            Kind::Numeric(..=Kind::NARROW_DIGITS, scale) => DataType::Decimal64(Kind::NARROW_DIGITS, scale as i8),
            Kind::Numeric(precision, scale) => DataType::Decimal128(precision, scale as i8),
            Kind::Real => DataType::Float32,
            Kind::Double => DataType::Float64,
            Kind::Date => DataType::Date32,
            Kind::Timestamp | Kind::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, None),
            Kind::Text | Kind::Time | Kind::Uuid | Kind::Bytea | Kind::Jsonb | Kind::Array(_) => DataType::Utf8,
        }
    }
}

/// The type's name in SQL.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Array(_) => return write!(f, "{}[]", self.element().unwrap_or(Kind::Text)),
            Kind::Numeric(0, _) => "numeric",
            Kind::Numeric(precision, scale) => return write!(f, "numeric({precision},{scale})"),
            Kind::Boolean => "boolean",
            Kind::Integer => "integer",
            Kind::Bigint => "bigint",
            Kind::Real => "real",
            Kind::Double => "double precision",
            Kind::Date => "date",
            Kind::Timestamp => "timestamp",
            Kind::TimestampTz => "timestamptz",
            Kind::Text => "text",
            Kind::Time => "time",
            Kind::Uuid => "uuid",
            Kind::Bytea => "bytea",
            Kind::Jsonb => "jsonb",
        })
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// COPY's options, but for FORMAT.
    pub options: Vec<(String, String)>,
    /// The columns to fill, if the table exists.
    pub target: Option<Vec<(String, Kind)>>,
}

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Heading(Heading),
    /// An Arrow record batch message follows. It has the heading's columns and then each row's line, if it has one.
    Rows,
    Refusal(Refusal),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    /// With a target, those of its columns that the file fills.
    pub columns: Vec<(String, Kind)>,
    pub rows: u64,
    /// All that was skipped, assumed or converted.
    pub notices: Vec<String>,
}

/// Why a file was not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub sqlstate: String,
    pub message: String,
    pub hint: Option<String>,
    /// The ways to read a file that is ambiguous.
    pub choices: Vec<Choice>,
}

/// An option that settles a question, and what the file then means.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub option: String,
    pub value: String,
    pub meaning: String,
}
