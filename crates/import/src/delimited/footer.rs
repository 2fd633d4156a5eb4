//! Finds where the table ends, above any notes.

use memchr::{memchr_iter, memrchr};

use super::records::{Dialect, Position};
use super::sample::{Row, Sample};
use crate::cell::Cell;
use crate::text::line_of;

/// How far up a footer is looked for, in lines.
const HIGHEST: u32 = 20;

/// The start of the last so many lines, not counting blank ones at the very end.
pub fn last_lines(text: &[u8], floor: usize, lines: u32) -> usize {
    let end = (text.trim_ascii_end().len()..text.len()).find(|at| text[*at] == b'\n').map_or(text.len(), |at| at + 1);
    let above = |start: usize| memrchr(b'\n', &text[..start.saturating_sub(1)]).map_or(0, |at| at + 1);
    (0..lines).try_fold(end, |start, _| (start > floor).then(|| above(start))).map_or(floor, |start| start.max(floor))
}

/// The first row that is no longer data, if there is one.
pub fn find(text: &[u8], dialect: Dialect, data: Position, width: usize) -> Option<Row> {
    // A line with an odd number of quotes may be in the middle of a field, so the search stays below any.
    let is_whole = |line: &&[u8]| memchr_iter(dialect.quote, line).count().is_multiple_of(2);
    let tail = text[last_lines(text, data.offset, HIGHEST)..].split_inclusive(|byte| *byte == b'\n');
    let offset = text.len() - tail.rev().take_while(is_whole).map(<[u8]>::len).sum::<usize>();
    let mut rows = Sample::read(text, dialect, Position { offset, line: line_of(text, offset) }).rows;

    let mut end = rows.len();
    while end > 0 && is_closing(&rows[end - 1], width) {
        end -= 1;
    }
    while let Some(block) = rows[..end].iter().rposition(|row| row.follows_blank)
        && block > 0
        && width > 1
        && rows[block..end].iter().all(|row| is_note(row) && !is_note(&rows[0]))
    {
        end = block;
    }
    (end < rows.len()).then(|| rows.swap_remove(end))
}

/// A comment, a code fence, or psql's "(4 rows)".
fn is_closing(row: &Row, width: usize) -> bool {
    let counts_rows = |text: &str| text.starts_with('(') && (text.ends_with(" rows)") || text == "(1 row)");
    row.cells.len() == 1 && (row.cell(0) == "```" || counts_rows(row.cell(0)) || width > 1 && row.is_comment())
}

fn is_note(row: &Row) -> bool {
    row.extent() == 1 && matches!(Cell::of(row.cell(0).as_bytes()), Cell::Word) && row.cell(0).contains(' ')
}
