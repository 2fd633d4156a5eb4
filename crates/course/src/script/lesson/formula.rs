//! The arithmetic and conditions that a lesson may write: `before.total / after.total`, `faster and shards > 1`.

use std::fmt;

use fanin_model::format::{bytes, count, decimals, duration};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64, Unit),
    Text(String),
    Truth(bool),
    /// A figure that this run does not have, such as the first row of a query that failed. It spreads as NULL does.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    None,
    Milliseconds,
    Bytes,
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["or"], &["and"], &["<=", ">=", "<>", "<", ">", "=", "has", "lacks"], &["+", "-"], &["*", "/"]];
/// A lesson can come from a stranger's link, and must not exhaust the stack.
const MOST_NESTING: usize = 16;

type LookUp<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

pub fn evaluate(formula: &str, look_up: LookUp) -> Result<Value, String> {
    let mut reader = Reader { rest: formula.trim_start(), look_up, nesting: 0 };
    let value = reader.operation(0)?;
    if reader.rest.is_empty() { Ok(value) } else { Err(format!("“{}” was not expected", reader.rest)) }
}

impl Value {
    /// `10`, `2.5ms` and `1s` are numbers. Anything else is text.
    pub fn of(text: &str) -> Value {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        match (digits.parse::<f64>(), unit.trim()) {
            (Ok(number), "") => Value::Number(number, Unit::None),
            (Ok(number), "ms") => Value::Number(number, Unit::Milliseconds),
            (Ok(number), "s") => Value::Number(number * 1000.0, Unit::Milliseconds),
            _ => Value::Text(text.to_owned()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Value::Number(number, unit) if number < 0.0 => write!(out, "−{}", Value::Number(-number, unit)),
            Value::Number(ms, Unit::Milliseconds) => out.write_str(&duration(ms)),
            Value::Number(size, Unit::Bytes) => out.write_str(&bytes(size as u64)),
            Value::Number(number @ 10.0.., Unit::None) => out.write_str(&count(number.round() as u64)),
            Value::Number(number, Unit::None) => out.write_str(&decimals(number, if number < 1.0 { 3 } else { 1 })),
            Value::Text(ref text) => out.write_str(text),
            Value::Truth(truth) => out.write_str(if truth { "yes" } else { "no" }),
            Value::Missing => out.write_str("–"),
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    look_up: LookUp<'a>,
    nesting: usize,
}

impl<'a> Reader<'a> {
    fn operation(&mut self, level: usize) -> Result<Value, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.operation(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.skip(operator)) {
            left = apply(left, operator, self.operation(level + 1)?)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value, String> {
        if self.skip("(") {
            self.nesting += 1;
            if self.nesting > MOST_NESTING {
                return Err("the brackets are nested too deeply".to_owned());
            }
            let value = self.operation(0)?;
            self.nesting -= 1;
            return if self.skip(")") { Ok(value) } else { Err("a “)” is missing".to_owned()) };
        }
        if let Some((text, _)) = self.rest.strip_prefix('\'').and_then(|rest| rest.split_once('\'')) {
            self.take(text.len() + 2);
            return Ok(Value::Text(text.to_owned()));
        }
        match self.take(self.word().len()) {
            "" => Err("a number or a name is missing".to_owned()),
            word if word.starts_with(|c: char| c.is_ascii_digit()) => Ok(Value::of(word)),
            name => (self.look_up)(name),
        }
    }

    fn word(&self) -> &'a str {
        self.rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default()
    }

    fn skip(&mut self, token: &str) -> bool {
        let is_word = token.starts_with(char::is_alphabetic);
        let found = if is_word { self.word() == token } else { self.rest.starts_with(token) };
        if found {
            self.take(token.len());
        }
        found
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }
}

fn apply(left: Value, operator: &str, right: Value) -> Result<Value, String> {
    use Value::{Missing, Number, Text, Truth};
    Ok(match (left, operator, right) {
        (Truth(true), "or", _) | (_, "or", Truth(true)) => Truth(true),
        (Missing, ..) | (.., Missing) => Missing,
        (Truth(_), "or", Truth(_)) => Truth(false),
        (Truth(a), "and", Truth(b)) => Truth(a && b),
        (Text(whole), "has" | "lacks", Text(part)) => Truth(whole.contains(&part) == (operator == "has")),
        (_, "has" | "lacks", _) => return Err(format!("“{operator}” needs a text on each side")),
        (Number(a, a_unit), _, Number(b, b_unit)) if !matches!(operator, "and" | "or") => {
            let unit = if a_unit == Unit::None { b_unit } else { a_unit };
            match operator {
                "+" => Number(a + b, unit),
                "-" => Number(a - b, unit),
                "*" => Number(a * b, unit),
                "/" if b == 0.0 => Missing,
                "/" => Number(a / b, if b_unit == Unit::None { a_unit } else { Unit::None }),
                _ => Truth(
                    a < b && operator.contains('<')
                        || a > b && operator.contains('>')
                        || a == b && operator.contains('='),
                ),
            }
        }
        (a, "=", b) => Truth(a == b),
        (a, "<>", b) => Truth(a != b),
        (_, "and" | "or", _) => return Err(format!("“{operator}” needs a condition on each side")),
        _ => return Err(format!("“{operator}” needs a number on each side")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(formula: &str) -> Result<Value, String> {
        evaluate(formula, &|name| match name {
            "rtt" => Ok(Value::of("10ms")),
            "order" => Ok(Value::of("a b")),
            "none" => Ok(Value::Missing),
            _ => Err(name.to_owned()),
        })
    }

    #[test]
    fn units_follow_the_arithmetic() {
        assert_eq!(value(" rtt * (2 + 3 * 4) - 1s / 100"), Ok(Value::Number(130.0, Unit::Milliseconds)));
        assert_eq!(value("rtt / 4ms"), Ok(Value::Number(2.5, Unit::None)));
        assert_eq!(value("rtt / 0"), Ok(Value::Missing));
    }

    #[test]
    fn conditions_combine() {
        for (formula, truth) in [
            ("rtt >= 10 and rtt <= 10 and rtt <> 9 and order = 'a b'", true),
            ("rtt < 10 or rtt > 10 or order <> 'a b'", false),
            ("order has ' b' and order lacks 'c'", true),
            ("order has 'c' or order lacks 'a'", false),
            ("none > 1 or rtt = 10", true),
        ] {
            assert_eq!(value(formula), Ok(Value::Truth(truth)), "{formula}");
        }
    }

    #[test]
    fn nonsense_is_an_error() {
        for formula in ["", "1 +", "(1", "1 2", "é", "'open", "order + 1", "1 and 2", "1 has 1", &"(".repeat(100_000)]
        {
            assert!(value(formula).is_err(), "{formula}");
        }
    }
}
