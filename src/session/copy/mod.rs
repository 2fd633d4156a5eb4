//! COPY: loads a file or the lines that follow in the script, or prints a table or a query.

mod auto;
mod format;

use std::rc::Rc;

use fanin_syntax::ast::{Copy, CopySubject, Name, Statement};
use futures::{StreamExt, stream};

use self::format::{Field, Format, invalid_byte};
use super::query::Source;
use super::task::Task;
use super::write::{Sending, Writer};
use crate::bail;
use crate::batch::{BATCH_ROWS, Batch, Column, ColumnBuilder};
use crate::catalog::{Catalog, Foreign, Generation, Protocol, Table};
use crate::expr::{Evaluator, quote_ident};
use crate::runtime::Work;
use crate::sql::{BoundQuery, Context, default_of};
use crate::types::{Error, Formats, Result, Type, Value};

/// The rows and the bytes after which PostgreSQL sends what COPY has read, however full the batches are.
const COPY_BUFFER: (usize, usize) = (1000, 65_535);

/// Whether its format is one that fanin adds, which the importer reads.
pub fn is_import(copy: &Copy) -> bool {
    copy.options
        .iter()
        .any(|(name, value)| name.text == "format" && matches!(value.as_deref(), Some("auto" | "parquet")))
}

/// Generated columns are neither read nor written.
fn copied_columns(table: &Table, listed: &[Name]) -> Result<Vec<usize>> {
    let (generated, others): (Vec<_>, Vec<_>) = Context::column_list(table, listed)?
        .into_iter()
        .partition(|at| table.columns[*at].generation == Some(Generation::Computed));
    match generated.first().filter(|_| !listed.is_empty()) {
        Some(at) => bail!(INVALID_COLUMN_REFERENCE, "column \"{}\" is a generated column", table.columns[*at].name),
        None => Ok(others),
    }
}

impl Task<'_> {
    pub(super) async fn copy(&mut self, copy: &Copy) -> Result<()> {
        if !copy.from && copy.file.is_some() {
            return Err(Error::unsupported("COPY to a file").with_hint("Use COPY … TO STDOUT."));
        }
        self.record.file.clone_from(&copy.file);
        if is_import(copy) {
            return self.import(copy).await;
        }
        let format = Format::new(&copy.options)?;
        let (name, columns) = match &copy.subject {
            CopySubject::Query(query) => {
                let bound = self.bind(Source::default(), query)?;
                return self.copy_to(bound, &format, false).await;
            }
            CopySubject::Table(name, columns) => (name, columns),
        };
        let table = self.session.context(&[]).table(name)?.clone();
        let positions = copied_columns(&table, columns)?;
        if copy.from {
            return self.copy_from(Loader::new(table, positions, format), copy.file.as_deref()).await;
        }
        let names: Vec<_> = positions.iter().map(|position| quote_ident(&table.columns[*position].name)).collect();
        let sql = format!(
            "SELECT {} FROM {}{}",
            names.join(", "),
            if table.partitioning.is_none() { "ONLY " } else { "" },
            table.reference()
        );
        let Statement::Query(query) = fanin_syntax::parse(&sql)? else {
            return Err(Error::internal("COPY made no query"));
        };
        let bound = self.bind(Source::default(), &query)?;
        self.copy_to(bound, &format, true).await
    }

    /// The result has one column, with a row for each line.
    async fn copy_to(&mut self, bound: BoundQuery, format: &Format, is_prepared: bool) -> Result<()> {
        let result = [("COPY".to_string(), Type::Text)];
        let as_batch = |lines: Vec<Value>| Batch::new(vec![Column::from_values(&lines, Type::Text)], lines.len());
        self.open(Source { is_prepared, ..Source::default() }, bound.query, None).await?;
        let formats = self.environment.formats.clone();
        if format.header {
            let names: Vec<_> = bound.fields.iter().map(|(name, _)| Some(name.clone())).collect();
            self.deliver(&result, &as_batch(vec![Value::Text(format.write(&names))])).await?;
        }
        while let Some(batch) = self.next().await? {
            let cells = |row| {
                batch
                    .columns
                    .iter()
                    .zip(&bound.fields)
                    .map(|(column, field)| column.to_text(row, field.1, &formats))
                    .collect::<Vec<_>>()
            };
            self.deliver(
                &result,
                &as_batch((0..batch.rows).map(|row| Value::Text(format.write(&cells(row)))).collect()),
            )
            .await?;
        }
        self.end_result(&result).await
    }

    async fn copy_from(&mut self, mut loader: Loader, file: Option<&str>) -> Result<()> {
        let mut writer = self.begin_copy(self.session.catalog().clone(), &loader.table)?;
        let (catalog, pipelines) = (writer.catalog(), self.session.settings().protocol == Protocol::Pipelined);
        let is_batched =
            |it: &Foreign| it.batch_size.or(catalog.server(&it.server).ok().map(|it| it.batch_size)) > Some(1);
        let is_buffered = self.outgoing.is_some()
            && !pipelines
            && catalog.family(&loader.table).iter().flat_map(|member| &member.foreign).any(is_batched);
        let mut pieces = match file {
            Some(name) => self.session.host.read_file(name),
            None => stream::iter([Ok(self.client.copy_data())]).boxed_local(),
        };
        let mut buffered = (0, 0);
        while let Some(piece) = pieces.next().await {
            let mut piece = piece?;
            loader.format.mend_line_ends(&mut piece);
            let mut text = loader.text(&piece)?;
            while !text.is_empty() {
                let most = if is_buffered { COPY_BUFFER } else { (BATCH_ROWS, usize::MAX) };
                let (unread, room) = (text.len(), (most.0 - buffered.0, most.1 - buffered.1));
                let batch = loader.read_batch(&mut text, room, &self.environment.formats)?;
                buffered = (buffered.0 + batch.rows, buffered.1 + unread - text.len());
                self.store(&loader.table, &loader.positions, batch, 0, &mut writer).await?;
                if !is_buffered || buffered.0 >= most.0 || buffered.1 >= most.1 {
                    buffered = (0, 0);
                    if is_buffered {
                        self.note_routed(&mut writer)?;
                        self.send(Sending::Rows).await?;
                    }
                }
            }
        }
        self.end_copy(writer).await
    }

    fn begin_copy(&mut self, catalog: Catalog, table: &Rc<Table>) -> Result<Writer> {
        let mut writer = self.new_writer(catalog);
        writer.aim(table.id, &["insert"])?;
        if self.sends_to(table, false) {
            self.begin_sending(table, false, &mut writer);
        }
        Ok(writer)
    }

    async fn end_copy(&mut self, mut writer: Writer) -> Result<()> {
        self.end_sending(&mut writer).await?;
        self.load_shards_and_keep(writer.finish().await?).await
    }

    /// Adds rows that hold the columns at `positions`, with defaults for the rest. `expected` is 0 if it is unknown.
    async fn store(
        &mut self,
        table: &Table,
        positions: &[usize],
        read: Batch,
        expected: u64,
        writer: &mut Writer,
    ) -> Result<()> {
        let mut columns = Vec::new();
        for (position, column) in table.columns.iter().enumerate() {
            columns.push(match positions.iter().position(|given| *given == position) {
                Some(given) => read.columns[given].clone(),
                None => Evaluator::new(&default_of(writer.catalog(), column), &[])?
                    .evaluate(&Batch::new(Vec::new(), read.rows), &self.environment)?,
            });
        }
        writer.insert(&writer.complete(Batch::new(columns, read.rows))?)?;
        self.record.row_count += read.rows as u64;
        self.session.progress.own.set(Some((self.record.row_count, expected)));
        let pacer = self.session.executor.pacer();
        pacer.charge(Work::Expression, (read.rows * positions.len()) as u64);
        pacer.pause().await;
        Ok(())
    }
}

/// Turns text into batches of the columns that COPY names.
struct Loader {
    table: Rc<Table>,
    positions: Vec<usize>,
    format: Format,
    /// The lines read so far.
    lines: u64,
}

impl Loader {
    fn new(table: Rc<Table>, positions: Vec<usize>, format: Format) -> Loader {
        Loader { table, positions, format, lines: 0 }
    }

    /// Says where in the data an error is.
    fn locate(&self, error: Error, line: u64, column: Option<&str>) -> Error {
        let column = column.map_or(String::new(), |name| format!(", column {name}"));
        let earlier = error.detail.as_ref().map_or(String::new(), |detail| format!(" {detail}"));
        error.with_detail(format!("COPY {}, line {line}{column}.{earlier}", self.table.name))
    }

    fn text<'a>(&self, piece: &'a [u8]) -> Result<&'a str> {
        let valid = std::str::from_utf8(piece).map_err(|error| error.valid_up_to());
        match memchr::memchr(0, piece).map_or(valid, Err) {
            Ok(text) => Ok(text.strip_prefix('\u{feff}').filter(|_| self.lines == 0).unwrap_or(text)),
            Err(at) => Err(self.locate(invalid_byte(piece[at]), self.lines + line_breaks(&piece[..at]) + 1, None)),
        }
    }

    /// `room` is in rows and in bytes. The row that passes the latter is the last.
    fn read_batch(&mut self, text: &mut &str, room: (usize, usize), formats: &Formats) -> Result<Batch> {
        let columns: Vec<_> = self.positions.iter().map(|position| &self.table.columns[*position]).collect();
        let mut builders: Vec<_> = columns.iter().map(|column| ColumnBuilder::new(column.declared)).collect();
        let (mut fields, mut rows, mut lines) = (Vec::new(), 0, self.lines);
        let unread = text.len();
        while rows < room.0 && unread - text.len() < room.1 && !text.is_empty() {
            let line = lines + 1;
            let rest = self.format.read(text, &mut fields).map_err(|error| self.locate(error, line, None))?;
            lines += line_breaks(&text.as_bytes()[..text.len() - rest.len()]).max(1);
            *text = rest;
            // A row of no columns is an empty line.
            fields.pop_if(|field| columns.is_empty() && field.as_deref().is_none_or(str::is_empty));
            let is_header = line == 1 && self.format.header;
            if !is_header || self.format.check_header {
                self.check_fields(&fields, is_header).map_err(|error| self.locate(error, line, None))?;
            }
            if is_header {
                continue;
            }
            for ((builder, field), column) in builders.iter_mut().zip(&fields).zip(&columns) {
                match field {
                    Some(text) => builder
                        .push_text(text, formats)
                        .map_err(|error| self.locate(error, line, Some(&column.name)))?,
                    None => builder.push(&Value::Null),
                }
            }
            rows += 1;
        }
        self.lines = lines;
        Ok(Batch::new(builders.into_iter().map(ColumnBuilder::finish).collect::<Result<_>>()?, rows))
    }

    fn check_fields(&self, fields: &[Field], is_header: bool) -> Result<()> {
        let name = |number: usize| self.table.columns[self.positions[number]].name.as_str();
        if fields.len() > self.positions.len() {
            bail!(BAD_COPY_FILE_FORMAT, "extra data after last expected column");
        } else if fields.len() < self.positions.len() {
            bail!(BAD_COPY_FILE_FORMAT, "missing data for column \"{}\"", name(fields.len()));
        } else if is_header
            && let Some(number) = (0..fields.len()).find(|number| fields[*number].as_deref() != Some(name(*number)))
        {
            let (found, expected) = (fields[number].as_deref().unwrap_or(""), name(number));
            let field = number + 1;
            bail!(
                BAD_COPY_FILE_FORMAT,
                "column name mismatch in header line field {field}: got \"{found}\", expected \"{expected}\""
            );
        }
        Ok(())
    }
}

fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
