//! The SQL types.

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

impl std::fmt::Display for Type {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}
