//! Where the table lies in the text, and how its fields are written.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::footer;
use super::header::{self, opening};
use super::records::{Dialect, Position};
use super::sample::{self, Sample, usual};
use crate::names::MAX_COLUMNS;
use crate::options::Options;
use crate::refusal::{Result, lines, malformed, shown};

#[derive(Clone)]
pub struct Layout {
    pub dialect: Dialect,
    /// For each column, what the header calls it, if anything.
    pub headings: Vec<Option<String>>,
    /// The header's own text.
    pub header: Option<Range<usize>>,
    /// How many fields most rows have. It may differ from the header's by empty ones at the end.
    pub usual_fields: usize,
    pub fill: bool,
    pub start: Position,
    pub end: usize,
    /// The lines of the rows that sum up others, in order.
    pub summaries: Vec<u32>,
}

impl Layout {
    pub fn find(text: &[u8], options: &Options, notices: &mut Vec<String>) -> Result<Layout> {
        let (start, announced) = first_line(text, options);
        let mut dialect = Dialect { delimiter: b',', quote: options.quote.unwrap_or(b'"'), escape: options.escape };
        dialect.delimiter = options.delimiter.or(announced).unwrap_or_else(|| sample::delimiter(text, dialect, start));
        let stated_end = options.footer.map(|lines| footer::last_lines(text, start.offset, lines));
        let Sample { rows, ending } = Sample::read(&text[..stated_end.unwrap_or(text.len())], dialect, start);
        ending?;
        if rows.is_empty() {
            return Err(malformed(if text.trim_ascii().is_empty() {
                "the file is empty"
            } else {
                "the file has no rows"
            }));
        }
        if rows.iter().any(|row| row.extent() > MAX_COLUMNS) {
            return Err(malformed(format!("the file has more than the {MAX_COLUMNS} columns that a table can have")));
        }

        let top = header::find(&rows, options)?;
        let first = &rows[top.first];
        if top.first > 0 {
            let (skipped, words) = (lines(rows[0].start.line, first.start.line - 1), rows[0].cells.join(" "));
            notices.push(format!("skipped {skipped} above the table, starting {}", shown(words.trim().as_bytes())));
        }
        if top.has_units {
            notices.push(format!("skipped {}, the header's second row", opening(&rows[top.first + 1])));
        }
        if !top.has_header && options.header.is_none() {
            notices.push(format!("line {} holds values, so the file is taken to have no header", first.start.line));
        }
        if top.is_guess {
            notices.push(format!("{}, is taken for the header; HEADER 'false' makes it data", opening(first)));
        }
        let data = top.first + usize::from(top.has_header) + usize::from(top.has_units);
        let start = if top.has_header { rows[data - 1].end } else { first.start };
        let width = first.cells.len();
        let end = match stated_end {
            Some(end) => end,
            None => footer::find(text, dialect, start, width).map_or(text.len(), |row| {
                notices.push(format!("the table ends above {}", opening(&row)));
                row.start.offset
            }),
        };
        let heading = |cell: &String| (top.has_header && !cell.is_empty()).then(|| cell.clone());
        Ok(Layout {
            dialect,
            headings: first.cells.iter().map(heading).collect(),
            header: top.has_header.then_some(first.start.offset..first.end.offset),
            usual_fields: usual(rows[data..].iter().map(|row| row.cells.len())),
            fill: options.fill,
            start,
            end,
            summaries: Vec::new(),
        })
    }
}

/// Passes the lines that SKIP names, or else a code fence and Excel's `sep=;`, whose delimiter it gives.
fn first_line(text: &[u8], options: &Options) -> (Position, Option<u8>) {
    let line_end = |start: usize| memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length + 1);
    let first = &text[..line_end(0)];
    let announced = match first.strip_prefix(b"\"").unwrap_or(first) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, b'\n' | b'"', ..] => Some(*delimiter),
        _ => None,
    };
    let skipped = options.skip.unwrap_or(0).max(u32::from(announced.is_some() || first.starts_with(b"```")));
    let offset = memchr_iter(b'\n', text).take(skipped as usize).last().map_or(0, |end| end + 1);
    (Position { offset, line: skipped.saturating_add(1) }, announced.filter(|delimiter| *delimiter != b'"'))
}
