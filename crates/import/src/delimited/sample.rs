//! The first rows of a file, and the delimiter that explains them best.

use super::records::{Dialect, Fields, Position, Records};
use crate::cell::Cell;
use crate::options::NONE;
use crate::refusal::Result;

const ROWS: usize = 300;
/// More than a spreadsheet has columns.
const CELLS: usize = 20_000;
const BYTES: usize = 4 << 20;
/// A comma comes last, since it is also common inside the fields of the others.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// A record that is not blank.
pub struct Row {
    pub start: Position,
    pub end: Position,
    pub cells: Vec<String>,
    pub follows_blank: bool,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// Its width, without the empty cells at its end.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with("# ") || self.cells[0].starts_with("##") || self.cells == ["#"]
    }
}

pub struct Sample {
    pub rows: Vec<Row>,
    /// An error if the rows end at one that cannot be read.
    pub ending: Result<()>,
}

impl Sample {
    pub fn read(text: &[u8], dialect: Dialect, start: Position) -> Sample {
        let (mut records, mut fields) = (Records::new(dialect, start), Fields::default());
        let (mut rows, mut follows_blank) = (Vec::new(), false);
        while records.next.offset < text.len() && rows.len() < ROWS && (rows.len() < 20 || records.next.offset < BYTES)
        {
            let start = records.next;
            fields.clear();
            if let Err(refusal) = records.read(text, &mut fields) {
                return Sample { rows, ending: Err(refusal) };
            }
            let is_blank = fields.is_blank_from(0);
            if !is_blank {
                let cell = |field| String::from_utf8_lossy(fields.get(text, field)).trim().to_owned();
                rows.push(Row {
                    start,
                    end: records.next,
                    cells: (0..fields.len().min(CELLS)).map(cell).collect(),
                    follows_blank,
                });
            }
            follows_blank = is_blank;
        }
        Sample { rows, ending: Ok(()) }
    }
}

/// The most frequent of some widths; the greater, if there is a tie.
pub fn usual(widths: impl Iterator<Item = usize>) -> usize {
    let mut widths: Vec<_> = widths.collect();
    widths.sort_unstable();
    widths.chunk_by(usize::eq).max_by_key(|alike| alike.len()).map_or(0, |alike| alike[0])
}

/// The one that gives the most rows the same width. [`NONE`] means a single column.
pub fn delimiter(text: &[u8], dialect: Dialect, start: Position) -> u8 {
    let score = |delimiter: u8| {
        let sample = Sample::read(text, Dialect { delimiter, ..dialect }, start);
        let rows: Vec<_> = sample.rows.iter().filter(|row| !row.is_comment()).collect();
        let width = usual(rows.iter().map(|row| row.cells.len()).filter(|width| *width > 1));
        let regular: Vec<_> = rows.iter().filter(|row| row.cells.len() == width).collect();
        let splits_first = rows.first()?.cells.len() > 1;
        let is_value = |text: &[u8]| Cell::of(text.trim_ascii()).is_value();
        // "price", "1,5", "2,25" is one column.
        let are_numbers = || regular.iter().all(|row| is_value(&text[row.start.offset..row.end.offset]));
        let is_most = regular.len() > 1 && 2 * regular.len() >= rows.len();
        let cells = || regular.iter().flat_map(|row| &row.cells);
        let is_clean =
            |cell: &&String| !cell.bytes().any(|byte| DELIMITERS.contains(&byte)) || is_value(cell.as_bytes());
        let clean_percent = 100 * cells().filter(is_clean).count() / cells().count().max(1);
        (splits_first || is_most && !are_numbers()).then_some((regular.len(), clean_percent, width, delimiter))
    };
    let best =
        DELIMITERS.into_iter().rev().filter_map(score).max_by_key(|&(rows, clean, width, _)| (rows, clean, width));
    best.map_or(NONE, |(.., delimiter)| delimiter)
}
