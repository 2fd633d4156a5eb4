//! From text to meaning: the parser, and the binder that resolves names and types.

mod lexeme;

pub use lexeme::{lexeme, split};
