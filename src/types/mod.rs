//! SQL's types and single values, with PostgreSQL's parsing, printing and errors.

pub mod calendar;
pub mod datetime;
mod datetime_input;
mod error;
pub mod float;
mod hash;
pub mod integer;
mod interval;
mod interval_text;
mod numeric;
mod numeric_math;
mod numeric_text;
mod sql_type;
pub mod text;
mod unit;
mod value;

pub use calendar::MICROS_PER_DAY;
pub use datetime::{date_to_timestamp, timestamp_add};
pub use error::{Error, Result, SqlState};
pub use float::compare_floats;
pub use hash::partition_hash;
pub use interval::Interval;
pub use numeric::{Numeric, POWERS_OF_TEN};
pub use sql_type::{Category, Type};
pub use unit::Unit;
pub use value::Value;
