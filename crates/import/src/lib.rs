//! Reads CSV, TSV and Parquet files as people save them, into typed columns.
//!
//! It never guesses silently: what it skips, assumes or converts becomes a notice, and a file that can be read in two
//! ways is refused, with the options that settle it. It knows nothing of the engine, and is a wasm module of its own.

mod cell;
mod column;
mod delimited;
mod names;
mod options;
mod parquet;
mod protocol;
mod refusal;
mod report;
mod script;
mod script_file;
mod text;

use std::io::Read;

pub use protocol::{Choice, Heading, Kind, Piece, Refusal, Request};
pub use refusal::too_large;
pub use report::{Report, inspect};
pub use script::{Plan, copy_statement, script};
pub use script_file::read_script;
pub use text::decode_text;

use column::Batch;
use options::Options;
use refusal::{Result, malformed};

/// The file, its text and the table must all fit in the 4 GB of WebAssembly.
pub const MAX_FILE_BYTES: usize = 1 << 30;
/// The rows of one piece, which make one of the engine's row groups.
const PIECE_ROWS: usize = 32_768;

/// Told how many rows have been checked, and about how many there are.
pub type OnProgress<'a> = &'a mut dyn FnMut(u64, u64);

/// A file whose columns are known.
struct Table {
    heading: Heading,
    /// In words, such as "UTF-8 text with semicolons".
    format: String,
    rows: Box<dyn Rows>,
}

trait Rows {
    /// About `wanted` more rows, or none at the end.
    fn next(&mut self, wanted: usize) -> Result<Batch>;

    /// Passes over all but the last few rows, where that is quicker than reading them.
    fn approach_end(&mut self) {}
}

fn open(file: Vec<u8>, request: &Request, on_progress: OnProgress) -> Result<Table> {
    const OTHER_FORMATS: [(&[u8], &str); 6] = [
        (b"PK\x03\x04", "a workbook or a ZIP archive"),
        (b"\xD0\xCF\x11\xE0", "an Excel workbook"),
        (b"%PDF-", "a PDF document"),
        (b"SQLite format 3\0", "an SQLite database"),
        (b"ARROW1\0", "in Arrow's format"),
        (b"PGCOPY\n\xFF", "in COPY's binary format"),
    ];
    let options = Options::new(&request.options)?;
    let file = if file.starts_with(b"\x1F\x8B") { gunzip(&file)? } else { file };
    if file.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| file.starts_with(magic)) {
        return Err(malformed(format!("the file is {format}; save the table as CSV or Parquet")));
    }
    match file.strip_prefix(b"PAR1") {
        // A CSV's first column may be called PAR1.
        Some([next, ..]) if next.is_ascii_control() && !next.is_ascii_whitespace() || file.ends_with(b"PAR1") => {
            parquet::open(file, &options, request.target.as_deref())
        }
        _ => {
            let carried = |(name, kind): &(String, Kind)| (name.clone(), kind.carrier());
            let target: Option<Vec<_>> = request.target.as_ref().map(|target| target.iter().map(carried).collect());
            delimited::open(file, &options, target.as_deref(), on_progress)
        }
    }
}

fn gunzip(file: &[u8]) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let read = flate2::bufread::MultiGzDecoder::new(file).take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut plain);
    read.map(|_| plain).map_err(|cause| malformed(format!("the gzip file is damaged: {cause}")))
}

/// The encoded [`Piece`]s that answer an encoded [`Request`].
pub struct Pieces {
    first: Option<Vec<u8>>,
    rows: Option<Box<dyn Rows>>,
}

impl Pieces {
    /// Checks the whole file, so that a column's type suits its last row too.
    pub fn new(file: Vec<u8>, request: &[u8], on_progress: OnProgress) -> Pieces {
        let request = postcard::from_bytes(request).map_err(|_| malformed("the importer does not match the engine"));
        match request.and_then(|request| open(file, &request, on_progress)) {
            Ok(table) => Pieces { first: Some(encode(&Piece::Heading(table.heading))), rows: Some(table.rows) },
            Err(refusal) => Pieces { first: Some(encode(&Piece::Refusal(*refusal))), rows: None },
        }
    }
}

impl Iterator for Pieces {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        self.first.take().or_else(|| {
            let mut rows = self.rows.take()?;
            match rows.next(PIECE_ROWS) {
                Ok(batch) if batch.rows() == 0 => None,
                Ok(batch) => {
                    self.rows = Some(rows);
                    let mut piece = encode(&Piece::Rows);
                    batch.write(&mut piece).expect("the columns are whole");
                    Some(piece)
                }
                Err(refusal) => Some(encode(&Piece::Refusal(*refusal))),
            }
        })
    }
}

fn encode(piece: &Piece) -> Vec<u8> {
    postcard::to_stdvec(piece).expect("pieces are plain data")
}
