//! What a variable holds.

use std::fmt;

use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    /// From `-D` or `\gset`. It is read as one of the others when an expression needs it.
    Text(String),
}

impl Value {
    /// `None` for a text that is neither a number, nor a truth value, nor NULL.
    pub fn typed(&self) -> Option<Value> {
        let Value::Text(text) = self else { return Some(self.clone()) };
        let word = text.trim().to_ascii_lowercase();
        let begins = |whole: &str| !word.is_empty() && whole.starts_with(&word);
        match word.as_str() {
            "null" => Some(Value::Null),
            _ if word == "on" || begins("true") || begins("yes") => Some(Value::Bool(true)),
            _ if word == "of" || word == "off" || begins("false") || begins("no") => Some(Value::Bool(false)),
            _ => word.parse().map(Value::Int).ok().or_else(|| word.parse().map(Value::Double).ok()),
        }
    }

    pub fn is_true(&self) -> bool {
        match *self {
            Value::Bool(truth) => truth,
            Value::Int(number) => number != 0,
            Value::Double(number) => number != 0.0,
            _ => false,
        }
    }

    pub fn bool(&self) -> Result<bool> {
        if let Value::Bool(truth) = self { Ok(*truth) } else { Err(self.not_a("boolean")) }
    }

    pub fn int(&self) -> Result<i64> {
        match *self {
            Value::Int(number) => Ok(number),
            Value::Double(number) if (i64::MIN as f64..i64::MAX as f64).contains(&number) => {
                Ok(libm::rint(number) as i64)
            }
            Value::Double(_) => Err(format!("double to int overflow for {self}")),
            _ => Err(self.not_a("int")),
        }
    }

    pub fn double(&self) -> Result<f64> {
        match *self {
            Value::Int(number) => Ok(number as f64),
            Value::Double(number) => Ok(number),
            _ => Err(self.not_a("double")),
        }
    }

    fn not_a(&self, wanted: &str) -> String {
        format!("cannot coerce {self} to {wanted}")
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => out.write_str("NULL"),
            Value::Bool(truth) => truth.fmt(out),
            Value::Int(number) => number.fmt(out),
            // pgbench keeps 15 significant digits.
            Value::Double(number) => format!("{number:.14e}").parse().unwrap_or(*number).fmt(out),
            Value::Text(text) => out.write_str(text),
        }
    }
}
