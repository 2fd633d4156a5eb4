//! SQL's types and single values, with PostgreSQL's parsing, printing and errors.

mod error;
mod sql_type;
mod value;

pub use error::{Error, Result, SqlState};
pub use sql_type::Type;
pub use value::{Interval, Numeric, Value};
