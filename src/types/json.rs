//! `json` and `jsonb`.

use super::Definition;

pub const JSON: Definition = Definition { name: "json", is_ordered: false, ..Definition::PLAIN };
pub const JSONB: Definition = Definition { name: "jsonb", ..Definition::PLAIN };
