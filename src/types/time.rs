//! `time`, as microseconds since midnight.

use super::Definition;

pub const TIME: Definition =
    Definition { name: "time", long_name: Some("time without time zone"), ..Definition::PLAIN };
