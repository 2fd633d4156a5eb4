//! The text that a string or a quoted name stands for, once its quotes and escapes are read.

use crate::lexer::{Kind, Token, UNTERMINATED_STRING, dollar_tag, quoted_length, token_at};
use crate::{Error, Result};

pub const MAX_NAME_BYTES: usize = 63;

/// Cuts a name between characters.
pub fn truncate_name(name: &mut String, bytes: usize) {
    name.truncate((0..=bytes).rfind(|end| name.is_char_boundary(*end)).unwrap_or(0));
}

/// Where the next part of a string starts. SQL joins two strings if a line break is all that stands between them.
fn continuation(text: &str, mut at: usize) -> Option<usize> {
    let mut has_line_break = false;
    while !text[at..].starts_with('\'') {
        let blank = matches!(text.as_bytes()[at..], [b' ' | b'\t'..=b'\r', ..] | [b'-', b'-', ..]);
        let span = blank.then(|| token_at(text, at).span)?;
        has_line_break |= text[span.range()].contains(['\n', '\r']);
        at = span.end as usize;
    }
    has_line_break.then_some(at)
}

/// Makes a string's token cover the parts that continue it.
pub fn join_parts(sql: &str, token: &mut Token) {
    let written = &sql[token.span.range()];
    let has_escapes = written.starts_with(['e', 'E']);
    while let Some(start) = continuation(sql, token.span.end as usize).filter(|_| !written.starts_with('$')) {
        let length = quoted_length(&sql.as_bytes()[start..], has_escapes);
        token.span.end = length.map_or(sql.len(), |length| start + length) as u32;
        token.flaw = length.is_none().then_some(UNTERMINATED_STRING);
    }
}

/// The value of a sound token of the kind `String` or `QuotedName`. `escape` is the character that UESCAPE chose.
pub fn value(written: &str, kind: Kind, escape: u8) -> Result<String> {
    if let Some(tag) = dollar_tag(written) {
        return Ok(written[tag.len()..written.len() - tag.len()].into());
    }
    let (quote, doubled) = if kind == Kind::String { ("'", "''") } else { ("\"", "\"\"") };
    let has_escapes = written.starts_with(['e', 'E']);
    let (mut value, mut next) = (String::new(), written.find(quote));
    while let Some(start) = next {
        let end =
            quoted_length(&written.as_bytes()[start..], has_escapes).map_or(written.len(), |length| start + length);
        let inside = &written[start + 1..end - 1];
        if has_escapes || !inside.contains(quote) {
            value += inside
        } else {
            value += &inside.replace(doubled, quote)
        }
        next = continuation(written, end);
    }
    match written.as_bytes()[0] {
        b'e' | b'E' => with_backslash_escapes(value.as_bytes()),
        b'u' | b'U' => with_unicode_escapes(value.as_bytes(), escape),
        _ => Ok(value),
    }
}

/// Up to `most` digits at the start, as their value and their count.
fn digits(text: &[u8], most: usize, radix: u32) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    digits.fold((0, 0), |(code, count), digit| (code * radix + digit, count + 1))
}

/// For `E'…'`.
fn with_backslash_escapes(mut text: &[u8]) -> Result<String> {
    let mut out = Decoded::default();
    while !text.is_empty() {
        let length = match text {
            [b'\\', letter @ (b'u' | b'U'), rest @ ..] => {
                let wanted = if *letter == b'u' { 4 } else { 8 };
                let Some((code, _)) = Some(digits(rest, wanted, 16)).filter(|(_, count)| *count == wanted) else {
                    let error = Error::new(b"22025", "invalid Unicode escape");
                    return Err(error.with_hint("Unicode escapes must be \\uXXXX or \\UXXXXXXXX."));
                };
                out.code_point(code).map(|()| 2 + wanted)
            }
            [b'\\', b'0'..=b'7', ..] => {
                let (code, count) = digits(&text[1..], 3, 8);
                out.byte(code as u8).map(|()| 1 + count)
            }
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                let (code, count) = digits(&text[2..], 2, 16);
                out.byte(code as u8).map(|()| 2 + count)
            }
            [b'\\' | b'\'', letter, ..] => {
                let control = b"btnvfr".iter().position(|known| known == letter);
                out.byte(control.map_or(*letter, |place| 8 + place as u8)).map(|()| 2)
            }
            _ => out.byte(text[0]).map(|()| 1),
        };
        text = &text[length?..];
    }
    out.finish()
}

/// For `U&'…'` and `U&"…"`.
fn with_unicode_escapes(mut text: &[u8], escape: u8) -> Result<String> {
    let mut out = Decoded::default();
    while let [first, rest @ ..] = text {
        text = match rest {
            _ if *first != escape => out.byte(*first).map(|()| rest)?,
            [second, rest @ ..] if *second == escape => out.byte(escape).map(|()| rest)?,
            _ => {
                let (rest, wanted) = rest.strip_prefix(b"+").map_or((rest, 4), |rest| (rest, 6));
                let Some((code, _)) = Some(digits(rest, wanted, 16)).filter(|(_, count)| *count == wanted) else {
                    let error = Error::syntax("invalid Unicode escape");
                    return Err(error.with_hint("Unicode escapes must be \\XXXX or \\+XXXXXX."));
                };
                out.code_point(code).map(|()| &rest[wanted..])?
            }
        };
    }
    out.finish()
}

#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    /// The first half of a UTF-16 pair, which the very next escape must complete.
    surrogate: Option<u16>,
}

impl Decoded {
    fn check_no_surrogate(&self) -> Result<()> {
        self.surrogate.map_or(Ok(()), |_| Err(Error::syntax("invalid Unicode surrogate pair")))
    }

    fn byte(&mut self, byte: u8) -> Result<()> {
        self.bytes.push(byte);
        self.check_no_surrogate()
    }

    fn code_point(&mut self, code: u32) -> Result<()> {
        let character = match (self.surrogate.take(), code) {
            (_, 0 | 0x11_0000..) => return Err(Error::syntax("invalid Unicode escape value")),
            (None, 0xD800..0xDC00) => {
                self.surrogate = Some(code as u16);
                return Ok(());
            }
            (Some(first), 0xDC00..0xE000) => char::decode_utf16([first, code as u16]).flatten().next(),
            (first, _) => char::from_u32(code).filter(|_| first.is_none()),
        };
        let character = character.ok_or_else(|| Error::syntax("invalid Unicode surrogate pair"))?;
        self.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        Ok(())
    }

    fn finish(self) -> Result<String> {
        self.check_no_surrogate()?;
        match String::from_utf8(self.bytes) {
            Ok(text) if text.contains('\0') => Err(invalid_byte(0)),
            Ok(text) => Ok(text),
            Err(error) => Err(invalid_byte(error.as_bytes()[error.utf8_error().valid_up_to()])),
        }
    }
}

pub fn invalid_byte(byte: u8) -> Box<Error> {
    Error::new(b"22021", format!("invalid byte sequence for encoding \"UTF8\": {byte:#04x}"))
}
