//! The table's rows, a few hundred at a time, so that they stay in the cache while each column is read.

use super::layout::Layout;
use super::records::{Fields, Position, Records};
use crate::names;
use crate::refusal::{Result, ask, malformed};

const CELLS: usize = 8192;

/// Rows of one kind that were left out.
#[derive(Clone, Copy, Default)]
pub struct Skipped {
    pub count: u64,
    pub first_line: u32,
}

pub struct Body {
    layout: Layout,
    records: Records,
    fields: Fields,
    /// Where each of the rows in hand starts.
    pub lines: Vec<u32>,
    pub blanks: Skipped,
    pub comments: Skipped,
    pub headers: Skipped,
    /// Whether a row has been filled with NULLs.
    pub has_short_rows: bool,
}

impl Body {
    pub fn new(layout: &Layout) -> Body {
        Body {
            layout: layout.clone(),
            records: Records::new(layout.dialect, layout.start),
            fields: Fields::default(),
            lines: Vec::new(),
            blanks: Skipped::default(),
            comments: Skipped::default(),
            headers: Skipped::default(),
            has_short_rows: false,
        }
    }

    /// Where the next rows start.
    pub fn position(&self) -> Position {
        self.records.next
    }

    pub fn go_to(&mut self, position: Position) {
        self.records.next = position;
    }

    /// The cells of one of the rows in hand.
    pub fn row<'a>(&'a self, text: &'a [u8], row: usize) -> impl Iterator<Item = &'a [u8]> {
        let width = self.layout.headings.len();
        (row * width..(row + 1) * width).map(|field| self.fields.get(text, field))
    }

    /// A column of the rows in hand, each cell with its line.
    #[inline(always)]
    pub fn column<'a>(&'a self, text: &'a [u8], field: usize) -> impl Iterator<Item = (&'a [u8], u32)> {
        let width = self.layout.headings.len();
        self.lines.iter().enumerate().map(move |(row, line)| (self.fields.get(text, row * width + field), *line))
    }

    /// Takes the next rows in hand, and tells whether there were any.
    #[inline(never)]
    pub fn advance(&mut self, text: &[u8], most: usize) -> Result<bool> {
        let width = self.layout.headings.len();
        let header = self.layout.header.clone().map(|header| &text[header]).filter(|_| width > 1);
        self.fields.clear();
        self.lines.clear();
        while self.records.next.offset < self.layout.end && self.lines.len() < most && self.fields.len() < CELLS {
            let (start, before) = (self.records.next, self.fields.len());
            self.records.read(text, &mut self.fields)?;
            let (written, found) = (&text[start.offset..self.records.next.offset], self.fields.len() - before);
            let skipped = if self.fields.is_blank_from(before) {
                &mut self.blanks
            } else if header
                .is_some_and(|header| written.ends_with(header) && found == width && is_mark(written, header))
            {
                &mut self.headers
            } else if found != width && written.starts_with(b"# ") {
                &mut self.comments
            } else if self.layout.summaries.binary_search(&start.line).is_ok() {
                self.fields.resize(before);
                continue;
            } else {
                if found != width {
                    self.check_ragged(before, start.line)?;
                    self.fields.resize(before + width);
                }
                self.lines.push(start.line);
                continue;
            };
            if skipped.count == 0 {
                skipped.first_line = start.line;
            }
            skipped.count += 1;
            self.fields.resize(before);
        }
        Ok(!self.lines.is_empty())
    }

    /// A row may differ from the header only by a delimiter at the end of either.
    #[cold]
    fn check_ragged(&mut self, first: usize, line: u32) -> Result<()> {
        let Layout { headings, header, usual_fields, fill, .. } = &self.layout;
        let (found, width) = (self.fields.len() - first, headings.len());
        let counts = format!("the table has {width} columns, and this row {found}");
        if found > width && !(found == *usual_fields && self.fields.is_blank_from(first + width)) {
            let mut refusal = malformed(format!("line {line}, column {} is one too many: {counts}", width + 1));
            refusal.hint = Some("A field that holds the delimiter must be in quotes.".into());
            return Err(refusal);
        }
        let is_needed = |heading: &Option<String>| heading.is_some() || header.is_none();
        match headings.iter().skip(found).position(is_needed).map(|missing| found + missing) {
            Some(missing) if !fill => {
                let column = headings[missing].as_deref().map_or_else(|| (missing + 1).to_string(), names::plain);
                let refusal = malformed(format!("line {line}, column {column} is missing: {counts}"));
                Err(ask(refusal, [("fill", "true", "short rows end in NULLs")]))
            }
            missing => {
                self.has_short_rows |= missing.is_some();
                Ok(())
            }
        }
    }
}

/// Whether the row has nothing before the header's text but the byte-order mark of a file that was appended.
fn is_mark(written: &[u8], header: &[u8]) -> bool {
    matches!(&written[..written.len() - header.len()], b"" | b"\xEF\xBB\xBF")
}
