//! A type as a column or an expression has it: with its parameters, and perhaps as an array.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Category, Definition, Error, Kind, Result, Storage, array};
use crate::bail;

/// PostgreSQL's types that fanin lacks, among those that people are likely to try.
const OTHER_TYPES: &str = "bit box bytea char cidr circle daterange inet int4range int8range json jsonb jsonpath line lseg \
    macaddr money numrange oid path point polygon record regclass regproc regtype time timetz tsquery tsrange tstzrange \
    tsvector varbit xml";

/// The common types have variants of their own, so that kernels can match on them. Any other needs none.
///
/// Displays as PostgreSQL's `format_type` does: `integer`, `character varying(3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// A string literal or NULL whose type its context has yet to decide.
    Unknown,
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    /// With a declared precision and scale, or without.
    Numeric(Option<(u8, u8)>),
    Text,
    Varchar(Option<u32>),
    Char(Option<u32>),
    Date,
    Timestamp,
    TimestampTz,
    Interval,
    Other(Kind, Parameters),
    /// An array of elements of this kind. Its dimensions are no part of its type.
    Array(Kind, Parameters),
}

/// The numbers in brackets after a type's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameters {
    count: u8,
    values: [i32; 2],
}

impl Parameters {
    pub const NONE: Parameters = Parameters { count: 0, values: [0; 2] };

    fn of(values: &[i64]) -> Parameters {
        Parameters {
            count: values.len() as u8,
            values: [0, 1].map(|at| values.get(at).map_or(0, |value| *value as i32)),
        }
    }

    pub fn get(&self) -> &[i32] {
        &self.values[..usize::from(self.count).min(2)]
    }
}

impl Type {
    /// The type of this kind that has no parameters.
    pub const fn of(kind: Kind) -> Type {
        Type::new(kind, Parameters::NONE)
    }

    const fn new(kind: Kind, parameters: Parameters) -> Type {
        let Parameters { count, values: [first, second] } = parameters;
        let length = if count > 0 { Some(first as u32) } else { None };
        match kind {
            Kind::Unknown => Type::Unknown,
            Kind::Bool => Type::Bool,
            Kind::Int2 => Type::Int2,
            Kind::Int4 => Type::Int4,
            Kind::Int8 => Type::Int8,
            Kind::Float4 => Type::Float4,
            Kind::Float8 => Type::Float8,
            Kind::Numeric => Type::Numeric(if count > 0 { Some((first as u8, second as u8)) } else { None }),
            Kind::Text => Type::Text,
            Kind::Varchar => Type::Varchar(length),
            Kind::Char => Type::Char(length),
            Kind::Date => Type::Date,
            Kind::Timestamp => Type::Timestamp,
            Kind::TimestampTz => Type::TimestampTz,
            Kind::Interval => Type::Interval,
            _ => Type::Other(kind, parameters),
        }
    }

    /// The type with this name in `pg_type`, and these parameters.
    pub fn named(name: &str, parameters: &[i64]) -> Result<Type> {
        let name = if name == "name" { "text" } else { name };
        let Some(&kind) = Kind::ALL[1..].iter().find(|kind| kind.definition().name == name) else {
            if OTHER_TYPES.split(' ').any(|other| other == name) {
                return Err(Error::unsupported(if name == "char" {
                    "type \"char\"".into()
                } else {
                    format!("type {name}")
                }));
            }
            bail!(UNDEFINED_OBJECT, "type \"{name}\" does not exist")
        };
        if !parameters.is_empty() {
            (kind.definition().check_parameters)(kind, parameters)?;
        }
        Ok(Type::new(kind, Parameters::of(parameters)))
    }

    /// For an array, that of its elements.
    pub fn kind(self) -> Kind {
        match self {
            Type::Unknown => Kind::Unknown,
            Type::Bool => Kind::Bool,
            Type::Int2 => Kind::Int2,
            Type::Int4 => Kind::Int4,
            Type::Int8 => Kind::Int8,
            Type::Float4 => Kind::Float4,
            Type::Float8 => Kind::Float8,
            Type::Numeric(_) => Kind::Numeric,
            Type::Text => Kind::Text,
            Type::Varchar(_) => Kind::Varchar,
            Type::Char(_) => Kind::Char,
            Type::Date => Kind::Date,
            Type::Timestamp => Kind::Timestamp,
            Type::TimestampTz => Kind::TimestampTz,
            Type::Interval => Kind::Interval,
            Type::Other(kind, _) | Type::Array(kind, _) => kind,
        }
    }

    pub fn parameters(self) -> Parameters {
        match self {
            Type::Numeric(Some((precision, scale))) => Parameters::of(&[precision.into(), scale.into()]),
            Type::Varchar(Some(length)) | Type::Char(Some(length)) => Parameters::of(&[length.into()]),
            Type::Other(_, parameters) | Type::Array(_, parameters) => parameters,
            _ => Parameters::NONE,
        }
    }

    pub fn definition(self) -> &'static Definition {
        if let Type::Array(..) = self { &array::ARRAY } else { self.kind().definition() }
    }

    /// An array of this type, unless it is one.
    pub fn array(self) -> Type {
        Type::Array(self.kind(), self.parameters())
    }

    /// `None` unless it is an array.
    pub fn element(self) -> Option<Type> {
        if let Type::Array(kind, parameters) = self { Some(Type::new(kind, parameters)) } else { None }
    }

    /// The type without its parameters.
    pub fn base(self) -> Type {
        if let Type::Array(kind, _) = self { Type::Array(kind, Parameters::NONE) } else { Type::of(self.kind()) }
    }

    pub fn category(self) -> Category {
        self.definition().category
    }

    pub fn storage(self) -> Storage {
        self.definition().storage
    }

    /// Whether this is the type of its category that wins a tie between overloads.
    pub fn is_preferred(self) -> bool {
        matches!(self, Type::Bool | Type::Float8 | Type::Text | Type::TimestampTz | Type::Interval)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Int2 | Type::Int4 | Type::Int8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float4 | Type::Float8)
    }

    pub fn is_number(self) -> bool {
        self.category() == Category::Number
    }

    pub fn is_text(self) -> bool {
        self.category() == Category::Text
    }

    pub fn is_datetime(self) -> bool {
        self.category() == Category::DateTime
    }

    /// The bytes that every value takes in PostgreSQL; `None` if they vary.
    pub fn fixed_width(self) -> Option<u32> {
        self.definition().width
    }

    /// PostgreSQL's guess at a value's bytes when there are no statistics, in a UTF-8 database.
    pub fn average_width(self) -> u32 {
        let most = match self {
            Type::Char(Some(length)) => return length.saturating_mul(4).saturating_add(4),
            Type::Varchar(Some(length)) => length.saturating_mul(4).saturating_add(4),
            Type::Numeric(Some((precision, _))) => 8 + (u32::from(precision) + 6) / 4 * 2,
            _ => return self.fixed_width().unwrap_or(32),
        };
        if most <= 32 { most } else { 32 + (most.min(1000) - 32) / 2 }
    }

    /// The boundary on which PostgreSQL stores a value. Values of varying width under 127 bytes ignore it.
    pub fn alignment(self) -> u32 {
        self.fixed_width().map_or(4, |width| width.min(8))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Definition { name, long_name, .. } = self.kind().definition();
        f.write_str(long_name.unwrap_or(name))?;
        match self.parameters().get() {
            [] => {}
            [first, rest @ ..] => {
                write!(f, "({first}{})", rest.iter().map(|next| format!(",{next}")).collect::<String>())?
            }
        }
        f.write_str(if self.element().is_some() { "[]" } else { "" })
    }
}
