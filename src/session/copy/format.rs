//! COPY's two formats, text and CSV.
//!
//! PostgreSQL's CSV is not quite the usual one: a quoted empty field differs from a bare one, a blank line is a row,
//! and a quote may open in the middle of a field. General readers lose all three.

use std::borrow::Cow;

use fanin_syntax::ast::Options;

use crate::bail;
use crate::catalog::units;
use crate::sql::At;
use crate::types::{Error, Result, SqlState};

pub struct Format {
    csv: bool,
    delimiter: u8,
    quote: u8,
    escape: u8,
    null: String,
    pub header: bool,
    /// HEADER MATCH.
    pub check_header: bool,
}

pub type Field<'a> = Option<Cow<'a, str>>;

impl Format {
    pub fn new(options: &Options) -> Result<Format> {
        let csv = options.iter().any(|(name, value)| name.text == "format" && value.as_deref() == Some("csv"));
        let (delimiter, null) = if csv { (b',', "") } else { (b'\t', "\\N") };
        let mut format =
            Format { csv, delimiter, quote: b'"', escape: 0, null: null.into(), header: false, check_header: false };
        for (name, value) in options {
            format.set(&name.text, value.as_deref()).at(name.span)?;
        }
        if format.escape == 0 {
            format.escape = format.quote;
        }
        if format.delimiter == if csv { format.quote } else { b'\\' }
            || format.null.as_bytes().contains(&format.delimiter)
        {
            bail!(
                INVALID_PARAMETER_VALUE,
                "COPY delimiter must differ from the quote, and not appear in the NULL text"
            );
        }
        Ok(format)
    }

    fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let character = || match value.map(str::as_bytes) {
            Some(&[byte]) if !matches!(byte, b'\n' | b'\r') => Ok(byte),
            _ => bail!(FEATURE_NOT_SUPPORTED, "COPY {name} must be a single one-byte character"),
        };
        match (name, value) {
            ("format", Some("csv" | "text")) | ("freeze", _) => {}
            ("format", Some("binary")) => return Err(Error::unsupported("COPY in the binary format")),
            ("format", other) => {
                bail!(INVALID_PARAMETER_VALUE, "COPY format \"{}\" not recognized", other.unwrap_or(""))
            }
            ("delimiter", _) => self.delimiter = character()?,
            ("quote" | "escape", _) if !self.csv => bail!(FEATURE_NOT_SUPPORTED, "COPY {name} requires CSV mode"),
            ("quote", _) => self.quote = character()?,
            ("escape", _) => self.escape = character()?,
            ("null", Some(text)) => self.null = text.into(),
            ("header", Some("match")) => (self.header, self.check_header) = (true, true),
            ("header", value) => match value.map_or(Some(true), units::boolean) {
                Some(header) => self.header = header,
                None => bail!(SYNTAX_ERROR, "header requires a Boolean value or \"match\""),
            },
            ("encoding", Some(name)) if matches!(name.to_ascii_lowercase().as_str(), "utf8" | "utf-8") => {}
            ("encoding", _) => return Err(Error::unsupported("an encoding other than UTF8")),
            ("default" | "on_error" | "reject_limit" | "log_verbosity", _) => {
                return Err(Error::unsupported(format!("the COPY option {name}")));
            }
            _ => bail!(SYNTAX_ERROR, "option \"{name}\" not recognized"),
        }
        Ok(())
    }

    /// Turns bare CRs that end lines, as some spreadsheets write them, into LFs. It stops at any other line end.
    pub fn mend_line_ends(&self, data: &mut [u8]) {
        let (mut quoted, mut escaped) = (false, false);
        for at in 0..data.len() {
            if std::mem::take(&mut escaped) {
                continue;
            }
            match data[at] {
                b'\r' if !quoted && data.get(at + 1) != Some(&b'\n') => data[at] = b'\n',
                b'\r' | b'\n' if !quoted => return,
                quote if self.csv && quote == self.quote => quoted = !quoted,
                escape => escaped = quoted && escape == self.escape,
            }
        }
    }

    /// Reads one record into `fields`, and gives the text that follows it.
    pub fn read<'a>(&self, mut text: &'a str, fields: &mut Vec<Field<'a>>) -> Result<&'a str> {
        fields.clear();
        let special = if self.csv { self.quote } else { b'\\' };
        loop {
            let bytes = text.as_bytes();
            let plain = bytes.iter().position(|byte| *byte == self.delimiter || *byte == special || *byte == b'\n');
            let (value, length) = match plain {
                Some(at) if bytes[at] == special && self.csv => self.unquote(text)?,
                Some(at) if bytes[at] == special => self.unescape(text)?,
                _ => {
                    let length = plain.unwrap_or(text.len());
                    let ends_line = bytes.get(length) != Some(&self.delimiter);
                    (
                        Cow::Borrowed(
                            text[..length].strip_suffix('\r').filter(|_| ends_line).unwrap_or(&text[..length]),
                        ),
                        length,
                    )
                }
            };
            // NULL is recognised as it was written, so quotes or a backslash can make the same text a value.
            let written = &text[..length];
            let is_null = written.strip_suffix('\r').unwrap_or(written) == self.null;
            fields.push((!is_null).then_some(value));
            text = text.get(length + 1..).unwrap_or("");
            if bytes.get(length) != Some(&self.delimiter) {
                return Ok(text);
            }
        }
    }

    /// Whether a field ends here, outside quotes. A carriage return before a newline is dropped.
    fn ends_field(&self, rest: &[u8]) -> Option<usize> {
        match rest {
            [] | [b'\n', ..] => Some(0),
            [b'\r', b'\n', ..] | [b'\r'] => Some(1),
            [first, ..] => (*first == self.delimiter).then_some(0),
        }
    }

    fn unquote<'a>(&self, text: &'a str) -> Result<(Cow<'a, str>, usize)> {
        let (bytes, mut value, mut at, mut quoted) = (text.as_bytes(), Vec::new(), 0, false);
        loop {
            if let Some(skipped) = self.ends_field(&bytes[at..]).filter(|_| !quoted) {
                return Ok((utf8(value)?, at + skipped));
            }
            match bytes[at..] {
                [] => bail!(BAD_COPY_FILE_FORMAT, "unterminated CSV quoted field"),
                [first, next, ..] if quoted && first == self.escape && (next == self.quote || next == self.escape) => {
                    value.push(next);
                    at += 1;
                }
                [first, ..] if first == self.quote => quoted = !quoted,
                [first, ..] => value.push(first),
            }
            at += 1;
        }
    }

    fn unescape<'a>(&self, text: &'a str) -> Result<(Cow<'a, str>, usize)> {
        let (bytes, mut value, mut at) = (text.as_bytes(), Vec::new(), 0);
        let number = |start: usize, most: usize, radix: u32| {
            let digits = bytes[start..].iter().take(most).map_while(|byte| (*byte as char).to_digit(radix));
            digits.fold((0, 0), |(code, length), digit| (code * radix + digit, length + 1))
        };
        loop {
            if let Some(skipped) = self.ends_field(&bytes[at..]) {
                return Ok((utf8(value)?, at + skipped));
            }
            let (byte, length) = match bytes[at..] {
                [b'\\', b'0'..=b'7', ..] => (number(at + 1, 3, 8).0 as u8, 1 + number(at + 1, 3, 8).1),
                [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                    (number(at + 2, 2, 16).0 as u8, 2 + number(at + 2, 2, 16).1)
                }
                [b'\\', letter, ..] => {
                    (ESCAPES.iter().find(|(_, known)| *known == letter).map_or(letter, |(byte, _)| *byte), 2)
                }
                _ => (bytes[at], 1),
            };
            value.push(byte);
            at += length;
        }
    }

    /// One record, without its newline.
    pub fn write(&self, fields: &[Option<String>]) -> String {
        let (delimiter, quote, escape) = (self.delimiter as char, self.quote as char, self.escape as char);
        let mut line = String::new();
        for (number, field) in fields.iter().enumerate() {
            line.extend((number > 0).then_some(delimiter));
            let Some(text) = field else {
                line += &self.null;
                continue;
            };
            let ambiguous = *text == self.null || (fields.len() == 1 && text == "\\.");
            let quoted = self.csv && (ambiguous || text.contains([delimiter, quote, '\n', '\r']));
            line.extend(quoted.then_some(quote));
            for c in text.chars() {
                match ESCAPES.iter().find(|(byte, _)| *byte as char == c) {
                    _ if quoted && (c == quote || c == escape) => line.extend([escape, c]),
                    _ if self.csv => line.push(c),
                    Some((_, letter)) => line.extend(['\\', *letter as char]),
                    None if c == '\\' || c == delimiter => line.extend(['\\', c]),
                    None => line.push(c),
                }
            }
            line.extend(quoted.then_some(quote));
        }
        line
    }
}

/// Control characters, and the letters that stand for them after a backslash.
const ESCAPES: [(u8, u8); 6] = [(8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (11, b'v')];

pub fn invalid_byte(byte: u8) -> Error {
    Error::new(
        SqlState::CHARACTER_NOT_IN_REPERTOIRE,
        format!("invalid byte sequence for encoding \"UTF8\": {byte:#04x}"),
    )
}

fn utf8<'a>(bytes: Vec<u8>) -> Result<Cow<'a, str>> {
    if bytes.contains(&0) {
        return Err(invalid_byte(0));
    }
    String::from_utf8(bytes)
        .map(Cow::Owned)
        .map_err(|error| invalid_byte(error.as_bytes()[error.utf8_error().valid_up_to()]))
}
