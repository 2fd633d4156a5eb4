//! Parquet files, read a column at a time without Arrow's arrays, which would double this module's size.

mod arrow;
mod nested;
mod values;
mod zstd;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::protocol::{Heading, Kind};
use ::parquet::basic::Compression;
use ::parquet::column::page::PageReader;
use ::parquet::column::reader::{ColumnReader, get_column_reader};
use ::parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use ::parquet::file::serialized_reader::SerializedPageReader;
use ::parquet::schema::types::SchemaDescriptor;
use bytes::Bytes;

use self::nested::{Cursor, Node};
use self::values::Meaning;
use crate::column::{Batch, Column};
use crate::options::Options;
use crate::refusal::{Result, bad_option, bad_value, malformed, shown};
use crate::{Rows, Table, names};

const STEP_ROWS: usize = 4096;

/// The most names on the way to a leaf. A list takes two.
const MAX_DEPTH: usize = 100;

/// A column of the table, and where in the file it comes from.
struct Source {
    kind: Kind,
    /// The places of its leaves. A flat column has one.
    leaves: Vec<(usize, Meaning)>,
    nesting: Option<Node>,
}

struct Loader {
    file: Arc<Bytes>,
    metadata: Arc<ParquetMetaData>,
    sources: Vec<Source>,
    next_group: usize,
    /// One for each leaf of each source.
    readers: Vec<ColumnReader>,
    rows_left: usize,
}

fn damaged(cause: impl ToString) -> Box<crate::Refusal> {
    malformed(format!(
        "the Parquet file is damaged or cut short: {}",
        cause.to_string().trim_start_matches("Parquet error: ")
    ))
}

/// The library's decoders panic on some damaged pages.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
}

pub fn open(file: Vec<u8>, options: &Options, target: Option<&[(String, Kind)]>) -> Result<Table> {
    if !options.types.is_empty() {
        return Err(bad_option("a Parquet file has types of its own; to change them, create the table first".into()));
    }
    let file = Arc::new(Bytes::from(file));
    let metadata = Arc::new(guarded(|| ParquetMetaDataReader::new().parse_and_finish(&*file).map_err(damaged))?);
    let schema = metadata.file_metadata().schema_descr();
    let named = arrow::meanings(metadata.file_metadata()).unwrap_or_default();
    let roots = schema.root_schema().get_fields();
    let mut leaves: Vec<Vec<(usize, Option<Meaning>)>> = vec![Vec::new(); roots.len()];
    for (leaf, column) in schema.columns().iter().enumerate() {
        let root = schema.get_column_root_idx(leaf);
        if column.path().parts().len() > MAX_DEPTH {
            return Err(malformed(format!("a column is nested more than {MAX_DEPTH} levels deep")));
        }
        let meaning =
            match named.iter().find(|(name, place, _)| name == roots[root].name() && *place == leaves[root].len()) {
                Some((.., meaning)) if matches!(Meaning::of(column), Meaning::Plain(Kind::Bigint)) => *meaning,
                _ => Some(Meaning::of(column)),
            };
        leaves[root].push((leaf, meaning));
    }
    let (mut fields, mut notices) = (Vec::new(), Vec::new());
    for (root, field) in roots.iter().enumerate().filter(|(root, _)| !leaves[*root].is_empty()) {
        if leaves[root].iter().any(|(_, meaning)| meaning.is_none()) {
            notices.push(format!(
                "left out the column {}: its kind of period is not supported",
                shown(field.name().as_bytes())
            ));
        } else {
            fields.push((root, Some(field.name())));
        }
    }
    if fields.is_empty() || fields.len() > names::MAX_COLUMNS {
        return Err(malformed(format!("the file must have 1 to {} columns", names::MAX_COLUMNS)));
    }
    let loader = |sources| Loader {
        file: file.clone(),
        metadata: metadata.clone(),
        sources,
        next_group: 0,
        readers: Vec::new(),
        rows_left: 0,
    };
    let (mut columns, mut sources) = (Vec::new(), Vec::new());
    for pick in names::pick(fields, &[], target, &mut notices)? {
        let mut leaves: Vec<_> =
            leaves[pick.field].iter().filter_map(|(leaf, meaning)| Some((*leaf, (*meaning)?))).collect();
        let node = Node::new(&roots[pick.field], 0, 0, 0);
        let kind = match &mut leaves[0] {
            (leaf, meaning) if node.is_leaf() => {
                let flat = Source { kind: meaning.kind(), leaves: vec![(*leaf, *meaning)], nesting: None };
                *meaning = match *meaning {
                    Meaning::Wide(_, scale) => Meaning::Wide(narrowest(loader(vec![flat]))?, scale),
                    Meaning::Bytes if pick.declared.is_some_and(|kind| kind != Kind::Bytea) => Meaning::Unmarked,
                    other => other,
                };
                meaning.kind()
            }
            _ if !node.is_plain_list() || pick.declared == Some(Kind::Jsonb) => Kind::Jsonb,
            (_, Meaning::Wide(..)) => Kind::Numeric(0, 0).array(),
            (_, meaning) => meaning.kind().array(),
        };
        let noted = leaves.iter().filter(|(_, meaning)| node.is_leaf() || !matches!(meaning, Meaning::Wide(..)));
        notices.extend(noted.filter_map(|(_, meaning)| Some(format!("column {} {}", pick.name, meaning.caveat()?))));
        columns.push((pick.name, kind));
        sources.push(Source { kind, leaves, nesting: (!node.is_leaf()).then_some(node) });
    }
    notices.dedup();
    let rows = metadata.file_metadata().num_rows().try_into().map_err(damaged)?;
    Ok(Table { heading: Heading { columns, rows, notices }, format: "Parquet".into(), rows: Box::new(loader(sources)) })
}

/// The numeric that holds every value of a column of wide decimals, which is read as text to find out. Or else text.
fn narrowest(mut loader: Loader) -> Result<Kind> {
    let (mut whole, mut scale) = (0, 0);
    while let Some(batch) = Some(loader.next(STEP_ROWS)?).filter(|batch| batch.rows() > 0) {
        for text in (0..batch.rows()).filter_map(|row| batch.columns[0].show(row)) {
            let (before, after) = text.split_once('.').unwrap_or((&text, ""));
            (whole, scale) = (whole.max(before.trim_start_matches(['-', '0']).len()), scale.max(after.len()));
        }
    }
    Ok(if whole + scale <= 38 { Kind::Numeric(38, scale as u8) } else { Kind::Text })
}

impl Source {
    fn read(
        &self,
        readers: &mut [ColumnReader],
        schema: &SchemaDescriptor,
        rows: usize,
        column: &mut Column,
    ) -> Result<()> {
        let (first, meaning) = self.leaves[0];
        let Some(node) = &self.nesting else {
            return values::read(&mut readers[0], &schema.column(first), meaning, rows, column).map(drop);
        };
        let (mut cursors, mut text) = (Vec::new(), String::new());
        for (reader, &(leaf, meaning)) in readers.iter_mut().zip(&self.leaves) {
            let mut values = Column::new(meaning.kind(), rows);
            let levels = values::read(reader, &schema.column(leaf), meaning, rows, &mut values)?;
            cursors.push(Cursor { values, levels, is_number: meaning.is_number(), at: 0 });
        }
        for _ in 0..rows {
            text.clear();
            node.write(&mut cursors, self.kind == Kind::Jsonb, &mut text).ok_or_else(|| {
                let name = shown(schema.get_column_root(first).name().as_bytes());
                bad_value(format!("the column {name} holds a value that is not a valid {}", self.kind))
            })?;
            if text == "null" { column.push_null() } else { column.push_text(text.as_bytes()) }
        }
        Ok(())
    }
}

impl Rows for Loader {
    fn next(&mut self, wanted: usize) -> Result<Batch> {
        guarded(|| self.read(wanted))
    }
}

impl Loader {
    fn read(&mut self, wanted: usize) -> Result<Batch> {
        let mut batch = Batch::new(self.sources.iter().map(|source| source.kind), wanted);
        while batch.room() > 0 && (self.rows_left > 0 || self.next_group < self.metadata.num_row_groups()) {
            if self.rows_left == 0 {
                self.open_group()?;
                continue;
            }
            let (rows, schema) =
                (batch.room().min(self.rows_left).min(STEP_ROWS), self.metadata.file_metadata().schema_descr());
            let mut first = 0;
            for (source, column) in self.sources.iter().zip(&mut batch.columns) {
                source.read(&mut self.readers[first..], schema, rows, column)?;
                first += source.leaves.len();
            }
            self.rows_left -= rows;
        }
        Ok(batch)
    }

    fn open_group(&mut self) -> Result<()> {
        let group = self.metadata.row_group(self.next_group);
        let rows = group.num_rows().try_into().map_err(damaged)?;
        let reader = |(leaf, _): &(usize, Meaning)| {
            let chunk = group.column(*leaf);
            Ok(get_column_reader(chunk.column_descr_ptr(), self.pages(chunk, rows)?))
        };
        self.readers = self.sources.iter().flat_map(|source| &source.leaves).map(reader).collect::<Result<_>>()?;
        (self.next_group, self.rows_left) = (self.next_group + 1, rows);
        Ok(())
    }

    fn pages(&self, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Box<dyn PageReader>> {
        let pages = |chunk| SerializedPageReader::new(self.file.clone(), chunk, rows, None).map_err(damaged);
        Ok(match chunk.compression() {
            Compression::ZSTD(_) => {
                let raw =
                    chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build().map_err(damaged)?;
                Box::new(zstd::Pages(pages(&raw)?))
            }
            Compression::BROTLI(_) | Compression::LZO => {
                return Err(malformed("the file is compressed with Brotli or LZO; use Snappy, Zstandard, gzip or LZ4"));
            }
            _ => Box::new(pages(chunk)?),
        })
    }
}
