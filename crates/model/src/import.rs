//! What the engine and the file importer say to each other. In a browser they are separate modules.
//!
//! The engine sends a [`Request`]. The importer answers with [`Piece`]s: a heading and then rows, or a refusal.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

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
}

impl Kind {
    /// The most digits of a numeric that travels in eight bytes.
    pub const NARROW_DIGITS: u8 = 18;

    /// The bytes of one slot.
    pub fn width(self) -> usize {
        match self {
            Kind::Boolean => 1,
            Kind::Integer | Kind::Real | Kind::Date | Kind::Text => 4,
            Kind::Numeric(precision, _) if precision > Kind::NARROW_DIGITS => 16,
            _ => 8,
        }
    }
}

/// The type's name in SQL.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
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
pub enum Piece<'a> {
    Heading(Heading),
    Rows {
        count: usize,
        /// The line on which each row starts, in four bytes. A Parquet file has none.
        #[serde(serialize_with = "at_once")]
        lines: &'a [u8],
        #[serde(borrow)]
        columns: Vec<Values<'a>>,
    },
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

/// One column of some rows. Numbers are little-endian; dates count days, and timestamps microseconds, from 1970.
#[derive(Serialize, Deserialize)]
pub struct Values<'a> {
    /// A byte for each row, 0 for NULL.
    #[serde(serialize_with = "at_once")]
    pub present: &'a [u8],
    /// A slot for each row. For text, it holds where the row ends in `text`.
    #[serde(serialize_with = "at_once")]
    pub slots: &'a [u8],
    #[serde(serialize_with = "at_once")]
    pub text: &'a [u8],
}

/// Serde would take a slice byte by byte.
fn at_once<S: Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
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
