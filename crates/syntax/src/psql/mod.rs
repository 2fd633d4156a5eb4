//! Scripts as psql reads them: statements, backslash commands and variables.

mod include;
mod script;
mod variables;

pub use include::{include_line, is_include, is_include_line};
pub use script::{Buffer, Item, Script, needs_more, reads_stdin, split};
pub use variables::{Reference, Variables};
