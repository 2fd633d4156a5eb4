//! Scripts as psql reads them: statements, backslash commands and variables.

mod script;
mod variables;

pub use script::{Buffer, Item, Script, needs_more, split};
pub use variables::{Reference, Variables};
