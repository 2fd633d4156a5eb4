//! Single values: literals, parameters, partition bounds and statistics. Rows in flight live in columns instead.
#![allow(unused_variables)]

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Result, Type};

/// `digits / 10^scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Numeric {
    pub digits: i128,
    pub scale: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// A value without its type. `==` is structural; SQL's ordering is [`Value::compare`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Bool(bool),
    /// Any integer; a date, in days since 1970; or a timestamp, in microseconds since 1970.
    Int(i64),
    Float(f64),
    Numeric(Numeric),
    Text(String),
    Interval(Interval),
}

impl Value {
    /// PostgreSQL's input function, with the type's length or scale applied as in an assignment.
    pub fn parse(text: &str, ty: Type) -> Result<Value> {
        todo!()
    }

    /// PostgreSQL's output function; `None` for NULL.
    pub fn to_text(&self, ty: Type) -> Option<String> {
        todo!()
    }

    /// Orders two values of the type, with NULL last.
    pub fn compare(&self, other: &Value, ty: Type) -> Ordering {
        todo!()
    }
}
