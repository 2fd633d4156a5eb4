//! Single values: literals, parameters, partition bounds and statistics. Rows in flight live in columns instead.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Formats, Interval, Numeric, Result, Storage, Type, float};

/// A value without its type. `==` is structural; SQL's ordering is [`Value::compare`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    Null,
    Bool(bool),
    /// Any integer; a date, in days since 1970; or a timestamp, in microseconds since 1970.
    Int(i64),
    Float(f64),
    Numeric(Numeric),
    /// Text, or any other type that is stored as text.
    Text(String),
    Interval(Interval),
}

/// Floats are told apart by their bits, so that an expression that holds a NaN equals itself.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Value::Numeric(a), Value::Numeric(b)) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::Interval(a), Value::Interval(b)) => a == b,
            _ => false,
        }
    }
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Reads text as a session with these settings does.
    pub fn read(input: &str, ty: Type, formats: &Formats) -> Result<Value> {
        (ty.definition().input)(input, ty, formats)
    }

    /// Appends the value as a session with these settings prints it, or nothing for NULL.
    pub fn write(&self, ty: Type, formats: &Formats, out: &mut String) {
        if !self.is_null() {
            (ty.definition().output)(self, ty, formats, out);
        }
    }

    /// Reads the text in which values travel between servers, whatever the settings are.
    pub fn parse(input: &str, ty: Type) -> Result<Value> {
        Value::read(input, ty, &Formats::default())
    }

    /// The text that [`Value::parse`] reads; `None` for NULL.
    pub fn to_text(&self, ty: Type) -> Option<String> {
        let mut out = String::new();
        self.write(ty, &Formats::default(), &mut out);
        (!self.is_null()).then_some(out)
    }

    /// PostgreSQL's hash; `None` for NULL.
    pub fn hash(&self, ty: Type) -> Option<u64> {
        (!self.is_null()).then(|| (ty.definition().hash)(self, ty))
    }

    /// Whether a column of the type can hold it.
    pub fn is_of(&self, ty: Type) -> bool {
        match self {
            Value::Null => true,
            Value::Bool(_) => ty.storage() == Storage::Bool,
            Value::Int(_) => matches!(ty.storage(), Storage::Int16 | Storage::Int32 | Storage::Int64),
            Value::Float(_) => matches!(ty.storage(), Storage::Float32 | Storage::Float64),
            Value::Numeric(_) => ty.storage() == Storage::Numeric,
            Value::Text(_) => matches!(ty.storage(), Storage::Text | Storage::PaddedText | Storage::KeyedText),
            Value::Interval(_) => ty.storage() == Storage::Interval,
        }
    }

    /// Orders two values of the type, with NULL last.
    pub fn compare(&self, other: &Value, ty: Type) -> Ordering {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => float::compare_floats(*a, *b),
            (Value::Numeric(a), Value::Numeric(b)) => a.compare(b),
            (Value::Text(a), Value::Text(b)) => ty.storage().compared(a).cmp(ty.storage().compared(b)),
            (Value::Interval(a), Value::Interval(b)) => a.key().cmp(&b.key()),
            (Value::Null, _) | (_, Value::Null) => self.is_null().cmp(&other.is_null()),
            _ => wrong_type("a value of the same type"),
        }
    }
}

/// To read a value or a column as a type that it does not have is a fault in fanin, and must never pass for a 0.
#[cold]
#[track_caller]
pub fn wrong_type(wanted: &str) -> ! {
    panic!("a value of another type was read as {wanted}")
}

macro_rules! readers {
    ($($name:ident: $variant:ident as $ty:ty,)*) => {
        impl Value {
            $(pub fn $name(&self) -> $ty {
                if let Value::$variant(value) = self { *value } else { wrong_type(stringify!($name)) }
            })*

            pub fn numeric(&self) -> Numeric {
                if let Value::Numeric(value) = self { value.clone() } else { wrong_type("numeric") }
            }

            pub fn text(&self) -> &str {
                if let Value::Text(text) = self { text } else { wrong_type("text") }
            }
        }
    };
}

readers! {
    bool: Bool as bool,
    int: Int as i64,
    float: Float as f64,
    interval: Interval as Interval,
}
