//! What makes a type, and the list of all types.
//!
//! A type is one file with a [`Definition`], and one line in [`kinds!`]. `uuid.rs` is a short example.

use serde::{Deserialize, Serialize};

use super::{
    Error, Result, SqlState, Type, Value, Zone, boolean, bytea, datetime, enumeration, float, hash, integer,
    interval_text, json, numeric_text, record, text, time, uuid,
};

macro_rules! kinds {
    ($($kind:ident = $definition:expr,)*) => {
        /// A type without its parameters, as a row of `pg_type` is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kind { $($kind,)* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            pub fn definition(self) -> &'static Definition {
                match self { $(Kind::$kind => &$definition,)* }
            }
        }
    };
}

// Messages name a type by its place in this list, so a new one goes at the end.
kinds! {
    Unknown = text::UNKNOWN,
    Bool = boolean::BOOL,
    Int2 = integer::INT2,
    Int4 = integer::INT4,
    Int8 = integer::INT8,
    Float4 = float::FLOAT4,
    Float8 = float::FLOAT8,
    Numeric = numeric_text::NUMERIC,
    Text = text::TEXT,
    Varchar = text::VARCHAR,
    Char = text::CHAR,
    Date = datetime::DATE,
    Timestamp = datetime::TIMESTAMP,
    TimestampTz = datetime::TIMESTAMPTZ,
    Interval = interval_text::INTERVAL,
    Uuid = uuid::UUID,
    Time = time::TIME,
    Bytea = bytea::BYTEA,
    Json = json::JSON,
    Jsonb = super::jsonb::JSONB,
    Enum = enumeration::ENUM,
    Record = record::RECORD,
    Opaque = text::OPAQUE,
}

/// Each function gets the whole [`Type`], and so its parameters.
pub struct Definition {
    /// The name in `pg_type`.
    pub name: &'static str,
    /// The name in messages and in `\d`, where that is another.
    pub long_name: Option<&'static str>,
    pub category: Category,
    pub storage: Storage,
    /// The bytes that every value takes in PostgreSQL; `None` if they vary.
    pub width: Option<u32>,
    /// Checks the numbers in `varchar(10)` or `numeric(15, 2)`. It is not called without any.
    pub check_parameters: fn(Kind, &[i64]) -> Result<()>,
    /// PostgreSQL's input function. It applies the parameters as an assignment does.
    pub input: fn(&str, Type, &Formats) -> Result<Value>,
    /// PostgreSQL's output function, which appends a value that is not NULL.
    pub output: fn(&Value, Type, &Formats, &mut String),
    /// Whether each of those two reads the settings. A cast that calls it then waits until the query runs.
    pub input_reads_formats: bool,
    pub output_reads_formats: bool,
    /// PostgreSQL's hash, which chooses a hash partition. Equal values must have equal hashes.
    pub hash: fn(&Value, Type) -> u64,
    /// Its own functions and operators. Comparisons, and casts to and from text, need none.
    pub functions: &'static [Routine],
    /// Its casts to and from types other than text.
    pub casts: &'static [Cast],
    /// Applies the parameters, such as a precision, to a value that has none.
    pub fit: fn(Value, Type) -> Result<Value>,
    /// Whether its values can be compared, and so sorted and grouped.
    pub is_ordered: bool,
}

impl Definition {
    /// What a definition starts from: plain text without parameters.
    pub const PLAIN: Definition = Definition {
        name: "",
        long_name: None,
        category: Category::Other,
        storage: Storage::Text,
        width: None,
        check_parameters: |kind, _| {
            Err(Error::new(
                SqlState::SYNTAX_ERROR,
                format!("type modifier is not allowed for type \"{}\"", Type::of(kind)),
            ))
        },
        input: |text, _, _| Ok(Value::Text(text.into())),
        output: |value, _, _, out| out.push_str(value.text()),
        input_reads_formats: false,
        output_reads_formats: false,
        hash: hash::as_stored,
        functions: &[],
        casts: &[],
        fit: |value, ty| Value::parse(&value.to_text(ty).unwrap_or_default(), ty),
        is_ordered: true,
    };
}

/// A family of types that convert to one another without being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Unknown,
    Bool,
    Number,
    Text,
    DateTime,
    Interval,
    Array,
    /// Each of these converts to no other.
    Other,
}

/// How values lie in a column, which also gives their order and their equality. Sorts, joins, groups, indexes and
/// messages know only these forms, and so work for any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Bool,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Numeric,
    Interval,
    /// Ordered by its bytes.
    Text,
    /// The same, but without the spaces at its end.
    PaddedText,
    /// Text with a [sort key](super::key) in front, and ordered by that alone.
    KeyedText,
}

/// The session's settings that decide how values are read and printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formats {
    /// Above zero, a float gets as many digits as it takes to read back the same.
    pub extra_float_digits: i32,
    pub zone: Zone,
}

impl Default for Formats {
    fn default() -> Formats {
        Formats { extra_float_digits: 1, zone: Zone::default() }
    }
}

/// A function or an operator that works a row at a time. It is not called if an argument is NULL.
pub struct Routine {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    pub call: fn(&[Value]) -> Result<Value>,
}

/// How plainly a cast was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Coercion {
    Implicit,
    Assignment,
    Explicit,
}

/// A row of `pg_cast`. The function is given the value, which is not NULL, and the type to make.
pub struct Cast {
    pub from: Type,
    pub to: Type,
    pub needs: Coercion,
    pub call: fn(&Value, Type, &Formats) -> Result<Value>,
}

impl Cast {
    /// The cast that either of two types has for the pair.
    pub fn between(from: Type, to: Type) -> Option<&'static Cast> {
        let mut casts = from.definition().casts.iter().chain(to.definition().casts);
        casts.find(|cast| (cast.from, cast.to) == (from.base(), to.base()))
    }
}
