//! The abstract syntax tree: a statement as it was written, before any name is looked up.

mod definition;
mod expr;
mod object;
mod query;
mod statement;

use std::fmt;

pub use definition::*;
pub use expr::*;
pub use object::*;
pub use query::*;
pub use statement::*;

use crate::Span;

/// In lower case, unless it was quoted.
#[derive(Clone, Debug, Default)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// The name of a table, a function or a type, perhaps after that of its schema.
#[derive(Clone, Debug, Default)]
pub struct QualifiedName {
    pub schema: Option<String>,
    pub text: String,
    pub span: Span,
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(f, "{schema}."))?;
        f.write_str(&self.text)
    }
}

#[derive(Debug, Default)]
pub struct TypeName {
    /// The standard's spellings have become PostgreSQL's own: `double precision` is `float8`.
    pub name: QualifiedName,
    /// The numbers in `numeric(15, 2)`.
    pub modifiers: Vec<i64>,
    /// The words in `interval day to second`.
    pub fields: Vec<&'static str>,
    pub is_array: bool,
}
