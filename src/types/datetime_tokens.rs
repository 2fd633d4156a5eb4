//! Splits the text of a date, a time or an interval into fields, by their shape alone.

use super::{Error, SqlState, Type};

const MAX_TOKENS: usize = 25;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// `12`, `19990108` or `1.5`.
    Number,
    /// `04:05:06.7`.
    Time,
    /// Parts with punctuation between them: `1999-01-08`, `8/jan/99` or `europe/paris`.
    Compound,
    /// A sign and digits: `-08` or `+05:30`.
    Signed,
    /// Letters, perhaps after a sign.
    Word,
}

/// Why a text could not be read.
pub(super) enum Fault {
    Syntax,
    Field,
    Offset,
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Other(error)
    }
}

impl Fault {
    pub fn error(self, ty: Type, input: &str) -> Error {
        let (state, what) = match self {
            Fault::Syntax => return Error::invalid_input(ty, input),
            Fault::Other(error) => return error,
            Fault::Field if ty == Type::Interval => (SqlState::INTERVAL_FIELD_OVERFLOW, "interval field value"),
            Fault::Field => (SqlState::DATETIME_FIELD_OVERFLOW, "date/time field value"),
            Fault::Offset => (SqlState::INVALID_TIME_ZONE_DISPLACEMENT, "time zone displacement"),
        };
        Error::new(state, format!("{what} out of range: \"{input}\""))
    }
}

/// The text must be in lower case. A digit or `+` ends a word that `is_keyword`, and continues any other, as in `utc+3`.
pub(super) fn tokens(text: &str, is_keyword: fn(&str) -> bool) -> Result<Vec<(Shape, String)>, Fault> {
    let (bytes, mut tokens, mut start) = (text.as_bytes(), Vec::new(), 0);
    let at = |position: usize| bytes.get(position).copied().unwrap_or(0);
    let run = |from: usize, class: fn(&u8) -> bool, others: &[u8]| {
        from + bytes[from..].iter().take_while(|byte| class(byte) || others.contains(byte)).count()
    };
    let digits = |from, others: &[u8]| run(from, u8::is_ascii_digit, others);
    while start < bytes.len() {
        let (shape, end) = match at(start) {
            b'0'..=b'9' => {
                let end = digits(start, b"");
                match at(end) {
                    b':' => (Shape::Time, digits(end, b":.")),
                    mark @ (b'-' | b'/' | b'.') if at(end + 1).is_ascii_digit() => match digits(end + 1, b"") {
                        end if at(end) == mark => (Shape::Compound, digits(end, &[mark])),
                        end => (if mark == b'.' { Shape::Number } else { Shape::Compound }, end),
                    },
                    mark @ (b'-' | b'/' | b'.') => (Shape::Compound, run(end, u8::is_ascii_alphanumeric, &[mark])),
                    _ => (Shape::Number, end),
                }
            }
            b'.' => (Shape::Number, digits(start + 1, b"")),
            b'a'..=b'z' => {
                let end = run(start, u8::is_ascii_alphabetic, b"");
                match at(end) {
                    b'+' | b'0'..=b'9' if is_keyword(&text[start..end]) => (Shape::Word, end),
                    b'+' | b'-'..=b'9' => (Shape::Compound, run(end, u8::is_ascii_alphanumeric, b"+-/_.:")),
                    _ => (Shape::Word, end),
                }
            }
            b'+' | b'-' => match run(start + 1, u8::is_ascii_whitespace, b"") {
                next if at(next).is_ascii_digit() => (Shape::Signed, digits(next, b":.-")),
                next if at(next).is_ascii_alphabetic() => (Shape::Word, run(next, u8::is_ascii_alphabetic, b"")),
                _ => return Err(Fault::Syntax),
            },
            b'\t'..=b'\r' | b' '..=b'~' => {
                start += 1;
                continue;
            }
            _ => return Err(Fault::Syntax),
        };
        if tokens.len() == MAX_TOKENS {
            return Err(Fault::Syntax);
        }
        tokens.push((shape, text[start..end].split_ascii_whitespace().collect()));
        start = end;
    }
    Ok(tokens)
}

/// Digits that fit in 32 bits.
pub(super) fn whole(text: &str) -> Result<i64, Fault> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Fault::Syntax);
    }
    text.parse::<i32>().map(i64::from).map_err(|_| Fault::Field)
}

/// What stands before the point, and the value of what follows it.
pub(super) fn split_fraction(text: &str) -> Result<(&str, f64), Fault> {
    match text.split_once('.') {
        Some((before, after)) if after.bytes().all(|byte| byte.is_ascii_digit()) => {
            Ok((before, format!("0.{after}").parse().unwrap_or(0.0)))
        }
        Some(_) => Err(Fault::Syntax),
        None => Ok((text, 0.0)),
    }
}

/// The microseconds in `h:m`, `h:m:s` or `m:s.fraction`. `prefers_seconds` makes the first of those `m:s` too.
pub(super) fn clock_time(text: &str, prefers_seconds: bool) -> Result<i128, Fault> {
    let (parts, fraction) = split_fraction(text)?;
    let (hours, minutes, seconds) = match parts.split(':').collect::<Vec<_>>()[..] {
        [minutes, seconds] if prefers_seconds || text.contains('.') => ("0", minutes, seconds),
        [hours, minutes] => (hours, minutes, ""),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return Err(Fault::Syntax),
    };
    let [minutes, seconds] = [minutes, seconds].map(|part| if part.is_empty() { Ok(0) } else { whole(part) });
    match (hours.parse::<i64>(), minutes?, seconds?) {
        (Ok(hours), minutes @ ..60, seconds @ ..=60) => {
            Ok((i128::from(hours) * 3600 + i128::from(minutes * 60 + seconds)) * 1_000_000
                + (fraction * 1e6).round_ties_even() as i128)
        }
        _ => Err(Fault::Field),
    }
}

/// The seconds in `+5`, `-0330` or `+05:30:15`.
pub(super) fn offset(text: &str) -> Result<i64, Fault> {
    let unsigned = text.strip_prefix(['+', '-']).ok_or(Fault::Syntax)?;
    let read = |part: &str| whole(part).map_err(|fault| if let Fault::Field = fault { Fault::Offset } else { fault });
    let (hours, minutes, seconds) = match unsigned.split(':').map(read).collect::<Result<Vec<_>, _>>()?[..] {
        [both] if unsigned.len() > 2 => (both / 100, both % 100, 0),
        [hours] => (hours, 0, 0),
        [hours, minutes] => (hours, minutes, 0),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return Err(Fault::Syntax),
    };
    if hours > 15 || minutes > 59 || seconds > 59 {
        return Err(Fault::Offset);
    }
    Ok((hours * 3600 + minutes * 60 + seconds) * if text.starts_with('-') { -1 } else { 1 })
}
