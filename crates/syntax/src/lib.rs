//! PostgreSQL's lexer and grammar, and psql's scripts.
//!
//! [`psql`] cuts a script into statements, [`lexer`] cuts a statement into tokens, and [`parse`] makes a [tree](ast) of
//! them. Every part of the tree knows its [`Span`] in the text. Nothing here knows which tables or types exist.
//!
//! ```
//! use fanin_syntax::{ast::Statement, parse};
//!
//! assert!(matches!(parse("SELECT a FROM t"), Ok(Statement::Query(_))));
//! assert_eq!(parse("SELECT a FROM FROM t").unwrap_err().message, "syntax error at or near \"FROM\"");
//! ```

pub mod ast;
mod error;
mod keywords;
pub mod lexer;
mod literal;
mod parser;
pub mod psql;
mod quote;
mod secret;
mod span;

pub use error::{Error, Result};
pub use literal::{MAX_NAME_BYTES, truncate_name};
pub use parser::{MAX_STATEMENT_BYTES, parse, parse_name, parse_type};
pub use quote::{quote_ident, quote_literal};
pub use secret::{has_password, hide_passwords};
pub use span::{Span, Spanned};
