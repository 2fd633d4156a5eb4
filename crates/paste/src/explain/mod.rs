//! A plan as EXPLAIN's JSON format holds it, whichever format it came in, and what PostgreSQL calls its parts.

pub mod details;
pub mod heading;
pub mod tree;
mod value;
mod write;

pub use value::{Object, Value};
pub use write::{json, text};
