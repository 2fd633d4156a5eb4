//! Prints a result as CSV a batch at a time, so that one of any size takes little memory.

use super::{PrintFormat, PrintOptions};
use crate::batch::Batch;
use crate::types::{Formats, Type};

/// Gives the same bytes as [`super::print`].
#[doc(hidden)]
pub struct CsvStream {
    /// COPY's rows are lines already.
    is_copy: bool,
    separator: char,
    null: String,
    wants_header: bool,
    formats: Formats,
    /// What has been written and not yet taken.
    pub text: String,
}

impl CsvStream {
    /// `None` unless the statement is COPY, or the options call for CSV with a line for each row.
    pub fn new(sql: &str, default: PrintFormat, options: &PrintOptions, formats: &Formats) -> Option<CsvStream> {
        let is_copy = sql.get(..4).is_some_and(|word| word.eq_ignore_ascii_case("copy"));
        (is_copy || options.format.unwrap_or(default) == PrintFormat::Csv && !options.expanded).then(|| CsvStream {
            is_copy,
            separator: options.csv_separator,
            null: options.null.clone(),
            wants_header: !options.tuples_only,
            formats: formats.clone(),
            text: String::new(),
        })
    }

    pub fn write(&mut self, fields: &[(String, Type)], batch: &Batch) {
        if fields.is_empty() {
            return;
        }
        let CsvStream { is_copy, separator, null, wants_header, formats, text } = self;
        if *is_copy {
            return (0..batch.rows).for_each(|row| {
                batch.columns[0].write_text(row, Type::Text, formats, text);
                text.push('\n');
            });
        }
        if std::mem::take(wants_header) {
            line(text, *separator, fields.len(), |at, out| out.push_str(&fields[at].0));
        }
        for row in 0..batch.rows {
            line(text, *separator, fields.len(), |at, out| match &batch.columns[at] {
                column if column.is_null(row) => out.push_str(null),
                column => column.write_text(row, fields[at].1, formats, out),
            });
        }
    }
}

fn line(out: &mut String, separator: char, cells: usize, write_cell: impl Fn(usize, &mut String)) {
    for at in 0..cells {
        let start = out.len();
        write_cell(at, out);
        if let Some(quoted) = quoted(&out[start..], separator) {
            out.replace_range(start.., &quoted);
        }
        out.push(if at + 1 < cells { separator } else { '\n' });
    }
}

/// A cell in quotes, if it needs them. The separator is one byte.
pub(super) fn quoted(cell: &str, separator: char) -> Option<String> {
    let is_special = |byte| byte == separator as u8 || matches!(byte, b'"' | b'\n' | b'\r');
    (cell.bytes().any(is_special) || cell == "\\.").then(|| format!("\"{}\"", cell.replace('"', "\"\"")))
}
