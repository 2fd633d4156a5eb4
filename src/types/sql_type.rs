//! The SQL types.

use std::fmt;

use serde::{Deserialize, Serialize};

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
}

impl Type {
    /// The type without its declared length or scale.
    pub fn base(self) -> Type {
        match self {
            Type::Numeric(_) => Type::Numeric(None),
            Type::Varchar(_) => Type::Varchar(None),
            Type::Char(_) => Type::Char(None),
            other => other,
        }
    }

    pub fn category(self) -> Category {
        match self {
            Type::Unknown => Category::Unknown,
            Type::Bool => Category::Bool,
            Type::Int2 | Type::Int4 | Type::Int8 | Type::Float4 | Type::Float8 | Type::Numeric(_) => Category::Number,
            Type::Text | Type::Varchar(_) | Type::Char(_) => Category::Text,
            Type::Date | Type::Timestamp | Type::TimestampTz => Category::DateTime,
            Type::Interval => Category::Interval,
        }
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

    /// The name in `pg_type`, which also heads the column of a cast.
    pub fn internal_name(self) -> &'static str {
        match self {
            Type::Unknown => "unknown",
            Type::Bool => "bool",
            Type::Int2 => "int2",
            Type::Int4 => "int4",
            Type::Int8 => "int8",
            Type::Float4 => "float4",
            Type::Float8 => "float8",
            Type::Numeric(_) => "numeric",
            Type::Text => "text",
            Type::Varchar(_) => "varchar",
            Type::Char(_) => "bpchar",
            Type::Date => "date",
            Type::Timestamp => "timestamp",
            Type::TimestampTz => "timestamptz",
            Type::Interval => "interval",
        }
    }

    /// The bytes that every value takes in PostgreSQL; `None` if they vary.
    pub fn fixed_width(self) -> Option<u32> {
        match self {
            Type::Bool => Some(1),
            Type::Int2 => Some(2),
            Type::Int4 | Type::Float4 | Type::Date => Some(4),
            Type::Int8 | Type::Float8 | Type::Timestamp | Type::TimestampTz => Some(8),
            Type::Interval => Some(16),
            Type::Unknown | Type::Numeric(_) | Type::Text | Type::Varchar(_) | Type::Char(_) => None,
        }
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
        f.write_str(match self {
            Type::Numeric(Some((precision, scale))) => return write!(f, "numeric({precision},{scale})"),
            Type::Varchar(Some(length)) => return write!(f, "character varying({length})"),
            Type::Char(Some(length)) => return write!(f, "character({length})"),
            Type::Bool => "boolean",
            Type::Int2 => "smallint",
            Type::Int4 => "integer",
            Type::Int8 => "bigint",
            Type::Float4 => "real",
            Type::Float8 => "double precision",
            Type::Varchar(None) => "character varying",
            Type::Char(None) => "character",
            Type::Timestamp => "timestamp without time zone",
            Type::TimestampTz => "timestamp with time zone",
            other => other.internal_name(),
        })
    }
}
