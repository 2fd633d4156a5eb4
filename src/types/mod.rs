//! SQL's types and single values, with PostgreSQL's parsing, printing and errors.

mod array;
mod boolean;
pub mod calendar;
pub mod datetime;
mod datetime_input;
mod definition;
mod error;
pub mod float;
mod hash;
pub mod integer;
mod interval;
mod interval_text;
pub mod key;
mod numeric;
mod numeric_long;
mod numeric_math;
mod numeric_text;
mod sort;
mod sql_type;
pub mod text;
mod unit;
mod uuid;
mod value;

pub use array::Array;
pub use calendar::MICROS_PER_DAY;
pub use datetime::{date_to_timestamp, timestamp_add};
pub use definition::{Category, Definition, Formats, Kind, Routine, Storage};
pub use error::{Error, Result, SqlState};
pub use float::compare_floats;
pub use hash::partition_hash;
pub use interval::Interval;
pub use numeric::{Numeric, POWERS_OF_TEN};
pub use sort::sort_by;
pub use sql_type::{Parameters, Type};
pub use unit::Unit;
pub use value::{Value, wrong_type};
