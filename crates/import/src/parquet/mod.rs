//! Parquet files, read a column at a time without Arrow's arrays, which would double this module's size.

mod arrow;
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
use ::parquet::schema::types::ColumnDescriptor;
use bytes::Bytes;

use self::values::Meaning;
use crate::column::Batch;
use crate::options::Options;
use crate::refusal::{Result, bad_option, malformed, shown};
use crate::{Rows, Table, names};

const STEP_ROWS: usize = 4096;

struct Loader {
    file: Arc<Bytes>,
    metadata: Arc<ParquetMetaData>,
    /// The places of the columns that are read.
    leaves: Vec<(usize, Meaning)>,
    next_group: usize,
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
    let meaning_of = |column: &ColumnDescriptor| match named.iter().find(|(name, _)| name == column.name()) {
        Some((_, meaning)) if matches!(Meaning::of(column), Meaning::Plain(Kind::Bigint)) => *meaning,
        _ => Some(Meaning::of(column)),
    };
    let (mut fields, mut notices) = (Vec::new(), Vec::new());
    for (leaf, column) in schema.columns().iter().enumerate() {
        let name = shown(schema.get_column_root(leaf).name().as_bytes());
        if column.path().parts().len() > 1 || column.max_rep_level() > 0 {
            notices.push(format!("left out the column {name}: lists, maps and structures are not supported"));
        } else if meaning_of(column).is_none() {
            notices.push(format!("left out the column {name}: its kind of period is not supported"));
        } else {
            fields.push((leaf, Some(column.name())));
        }
    }
    notices.dedup();
    if fields.is_empty() || fields.len() > names::MAX_COLUMNS {
        return Err(malformed(format!("the file must have 1 to {} columns that are not nested", names::MAX_COLUMNS)));
    }
    let loader = |leaves| Loader {
        file: file.clone(),
        metadata: metadata.clone(),
        leaves,
        next_group: 0,
        readers: Vec::new(),
        rows_left: 0,
    };
    let (mut columns, mut leaves) = (Vec::new(), Vec::new());
    for pick in names::pick(fields, &[], target, &mut notices)? {
        let Some(mut meaning) = meaning_of(&schema.column(pick.field)) else { continue };
        if let Meaning::Wide(_, scale) = meaning {
            meaning = Meaning::Wide(narrowest(loader(vec![(pick.field, meaning)]))?, scale);
        }
        notices.extend(meaning.caveat().map(|caveat| format!("column {} {caveat}", pick.name)));
        columns.push((pick.name, meaning.kind()));
        leaves.push((pick.field, meaning));
    }
    let rows = metadata.file_metadata().num_rows().try_into().map_err(damaged)?;
    Ok(Table { heading: Heading { columns, rows, notices }, format: "Parquet".into(), rows: Box::new(loader(leaves)) })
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

impl Rows for Loader {
    fn next(&mut self, wanted: usize) -> Result<Batch> {
        guarded(|| self.read(wanted))
    }
}

impl Loader {
    fn read(&mut self, wanted: usize) -> Result<Batch> {
        let mut batch = Batch::new(self.leaves.iter().map(|(_, meaning)| meaning.kind()), wanted);
        while batch.room() > 0 && (self.rows_left > 0 || self.next_group < self.metadata.num_row_groups()) {
            if self.rows_left == 0 {
                self.open_group()?;
                continue;
            }
            let (rows, schema) =
                (batch.room().min(self.rows_left).min(STEP_ROWS), self.metadata.file_metadata().schema_descr());
            for ((reader, (leaf, meaning)), column) in self.readers.iter_mut().zip(&self.leaves).zip(&mut batch.columns)
            {
                values::read(reader, &schema.column(*leaf), *meaning, rows, column)?;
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
        self.readers = self.leaves.iter().map(reader).collect::<Result<_>>()?;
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
