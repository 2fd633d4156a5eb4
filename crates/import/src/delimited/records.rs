//! Cuts text into records and fields.
//!
//! A plain field is only marked off. `csv_core` reads those with escapes or line breaks, one at a time: a reader of
//! whole records accepts a quote that is never closed, and so turns many rows into one cell without a word.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr_iter, memmem};

use super::marks::Marks;
use crate::options::NONE;
use crate::refusal::{Result, ask, malformed};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: u8,
    pub escape: Option<u8>,
}

/// The start of a line.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: usize,
    pub line: u32,
}

/// The fields of some records.
#[derive(Default)]
pub struct Fields {
    /// Where each is in the text, or past its end, in `unescaped`.
    spans: Vec<(u32, u32)>,
    unescaped: Vec<u8>,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn clear(&mut self) {
        self.spans.clear();
        self.unescaped.clear();
    }

    /// Drops fields, or adds empty ones.
    pub fn resize(&mut self, length: usize) {
        self.spans.resize(length, (0, 0));
    }

    pub fn is_blank_from(&self, first: usize) -> bool {
        self.spans.iter().skip(first).all(|(start, end)| start == end)
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, text: &'a [u8], field: usize) -> &'a [u8] {
        let (start, end) = (self.spans[field].0 as usize, self.spans[field].1 as usize);
        text.get(start..end).unwrap_or_else(|| &self.unescaped[start - text.len()..end - text.len()])
    }

    /// Adds a field without the spaces around it.
    #[inline(always)]
    fn push_bare(&mut self, text: &[u8], mut start: usize, mut end: usize) {
        if start < end && !(text[start].is_ascii_graphic() && text[end - 1].is_ascii_graphic()) {
            (start, end) = trim(text, start, end);
        }
        self.spans.push((start as u32, end as u32));
    }
}

#[inline(never)]
fn trim(text: &[u8], start: usize, end: usize) -> (usize, usize) {
    const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
    let mut field = text[start..end].trim_ascii_end();
    while let Some(rest) = field.strip_suffix(NO_BREAK_SPACE) {
        field = rest.trim_ascii_end();
    }
    let end = start + field.len();
    while let Some(rest) = field.trim_ascii_start().strip_prefix(NO_BREAK_SPACE) {
        field = rest;
    }
    (end - field.trim_ascii_start().len(), end)
}

pub struct Records {
    pub next: Position,
    dialect: Dialect,
    quoted: Reader,
    buffer: Vec<u8>,
}

impl Records {
    pub fn new(dialect: Dialect, next: Position) -> Records {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(dialect.delimiter).quote(dialect.quote).terminator(Terminator::Any(b'\n'));
        builder.escape(dialect.escape.filter(|escape| ![NONE, dialect.quote].contains(escape)));
        Records { next, dialect, quoted: builder.build(), buffer: vec![0; 1024] }
    }

    /// Adds the next record's fields. There must be one, and the text must end in a line feed.
    pub fn read(&mut self, text: &[u8], fields: &mut Fields) -> Result<()> {
        let Dialect { delimiter, quote, escape } = self.dialect;
        let (mut start, wanted) = (self.next.offset, [delimiter, quote, b'\n']);
        let mut marks = Marks::new(text, start, wanted);
        loop {
            let (mut end, mut mark) = marks.take();
            // Spreadsheets keep leading zeros by writing ="0123".
            if mark == quote && (start == end || matches!(text[start..end].trim_ascii(), b"" | b"=")) {
                let opening = end;
                (end, mark) = marks.take();
                while mark == delimiter {
                    (end, mark) = marks.take();
                }
                if mark == quote && escape.is_none() && (text[end + 1] == delimiter || text[end + 1] == b'\n') {
                    fields.spans.push((opening as u32 + 1, end as u32));
                } else {
                    marks = Marks::new(text, self.read_quoted(text, start, opening, fields)?, wanted);
                }
                (end, mark) = marks.take();
            } else {
                while mark == quote {
                    (end, mark) = marks.take();
                }
                fields.push_bare(text, start, end);
            }
            start = end + 1;
            if mark == b'\n' {
                self.next = Position { offset: start, line: self.next.line + 1 };
                return Ok(());
            }
        }
    }

    /// Gives the place of the delimiter or line feed that ends the field.
    #[inline(never)]
    fn read_quoted(&mut self, text: &[u8], start: usize, opening: usize, fields: &mut Fields) -> Result<usize> {
        let (mut after, mut length, lines_before) = (opening, 0, self.quoted.line());
        loop {
            let (result, read, written) = self.quoted.read_field(&text[after..], &mut self.buffer[length..]);
            (after, length) = (after + read, length + written);
            match result {
                ReadFieldResult::Field { .. } => break,
                ReadFieldResult::OutputFull => self.buffer.resize(2 * length, 0),
                _ => return Err(self.unclosed(&text[opening..after])),
            }
        }
        let (end, quote) = (after - 1, self.dialect.quote);
        let line_breaks = (self.quoted.line() - lines_before) as u32 - u32::from(text[end] == b'\n');
        let written = text[opening..end].trim_ascii_end();
        let value = &self.buffer[..length.saturating_sub(end - opening - written.len())];
        let quotes = |text: &[u8]| memchr_iter(quote, text).count();
        let is_closed = written.last() == Some(&quote);
        if is_closed && value.len() + 2 == written.len() && value.last() != Some(&quote) {
            fields.spans.push((opening as u32 + 1, (opening + 1 + value.len()) as u32));
        } else if is_closed && (self.dialect.escape.is_some() || quotes(written) == 2 + 2 * quotes(value)) {
            let place = text.len() + fields.unescaped.len();
            fields.spans.push((place as u32, (place + value.len()) as u32));
            fields.unescaped.extend_from_slice(value);
        } else if line_breaks == 0 && !self.may_be_escaped(written) {
            // Such as `"Big" Joe`, whose quotes are part of the text.
            fields.push_bare(text, start, end);
        } else {
            return Err(self.unclosed(written));
        }
        self.next.line += line_breaks;
        Ok(end)
    }

    fn may_be_escaped(&self, written: &[u8]) -> bool {
        self.dialect.escape.is_none() && memmem::find(written, &[b'\\', self.dialect.quote]).is_some()
    }

    #[cold]
    fn unclosed(&self, written: &[u8]) -> Box<crate::Refusal> {
        let message = format!("line {}: a field opens with a quote, and does not close with one", self.next.line);
        let escape =
            self.may_be_escaped(written).then_some(("escape", "\\", "a backslash makes a quote part of the text"));
        ask(malformed(message), escape.into_iter().chain([("quote", "none", "quotes are ordinary characters")]))
    }
}
