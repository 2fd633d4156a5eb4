//! `bytea`.

use super::Definition;

pub const BYTEA: Definition = Definition { name: "bytea", ..Definition::PLAIN };
