//! Prints a script's results as they come.

use std::io::{self, Write};

use async_trait::async_trait;
use clap::ValueEnum;
use fanin::batch::{Batch, ipc};
use fanin::model::Record;
use fanin::scenario::{self, CsvStream, Observer, PrintFormat, PrintOptions};
use fanin::types::{self, Formats, Type};
use futures::channel::oneshot;

use super::{progress, report, timeline};
use crate::context;

/// A smaller result is printed only once its statement has succeeded, as psql prints any.
const HELD_BACK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// As psql prints
    Table,
    /// As psql --csv prints
    Csv,
    /// A line for each statement, with its plan and trace
    Json,
    /// An Arrow IPC stream for each result
    Arrow,
}

pub struct Printer {
    pub draws_timelines: bool,
    /// The records so far, if a trace is wanted.
    pub traced: Option<Vec<Record>>,
    format: Format,
    /// Present if the running statement's rows can be printed as they come.
    stream: Option<CsvStream>,
    /// Whether the running statement has begun an Arrow stream.
    has_schema: bool,
    formats: Formats,
    /// Dropped when the output fails.
    stop: Option<oneshot::Sender<()>>,
    failure: Option<io::Error>,
}

impl Printer {
    pub fn new(format: Format) -> Printer {
        let (traced, stream, formats, stop, failure) = Default::default();
        Printer { draws_timelines: false, traced, format, stream, has_schema: false, formats, stop, failure }
    }

    /// Ends when the output cannot be written.
    pub fn failed(&mut self) -> oneshot::Receiver<()> {
        let (stop, stopped) = oneshot::channel();
        self.stop = Some(stop);
        stopped
    }

    pub fn take_failure(&mut self) -> io::Result<()> {
        self.failure.take().map(context("cannot write the output".into())).map_or(Ok(()), Err)
    }

    fn print(&mut self, output: impl AsRef<[u8]>) {
        if self.failure.is_some() || output.as_ref().is_empty() {
            return;
        }
        progress::clear();
        if let Err(error) = io::stdout().write_all(output.as_ref()).and_then(|()| io::stdout().flush()) {
            self.failure = Some(error);
            drop(self.stop.take());
        }
    }
}

#[async_trait(?Send)]
impl Observer for Printer {
    fn set_formats(&mut self, formats: &Formats) {
        self.formats.clone_from(formats);
    }

    fn begin(&mut self, sql: &str, options: &PrintOptions) {
        self.stream = match self.format {
            Format::Table => CsvStream::new(sql, PrintFormat::Aligned, options, &self.formats),
            Format::Csv => CsvStream::new(sql, PrintFormat::Csv, options, &self.formats),
            Format::Json | Format::Arrow => None,
        };
    }

    fn row_limit(&self) -> Option<usize> {
        (self.stream.is_some() || self.format == Format::Arrow).then_some(0)
    }

    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> types::Result<()> {
        if self.format == Format::Arrow {
            let stream = ipc::export(fields, batch)?;
            let (schema, rows) = ipc::split_export(&stream);
            if !std::mem::replace(&mut self.has_schema, true) {
                self.print(schema);
            }
            self.print(rows);
        } else if let Some(stream) = &mut self.stream {
            stream.write(fields, batch);
            if stream.text.len() > HELD_BACK_BYTES {
                let text = std::mem::take(&mut stream.text);
                self.print(text);
            }
        }
        Ok(())
    }

    fn wants_plans(&self) -> bool {
        self.format == Format::Json || self.draws_timelines || self.traced.is_some()
    }

    fn record(&mut self, record: Record, options: &PrintOptions) {
        report::notices(&record);
        if std::mem::take(&mut self.has_schema) && record.error.is_none() {
            self.print(ipc::END_OF_STREAM);
        }
        let streamed = self.stream.take();
        self.print(match self.format {
            Format::Json => serde_json::to_string(&record).expect("records are plain data") + "\n",
            Format::Arrow => String::new(),
            _ if record.error.is_some() => String::new(),
            _ if streamed.is_some() && record.workload.is_none() => {
                // Without its columns, a record prints only its time.
                let Record { elapsed_ms, clock, engine, scaled, omits_network, .. } = record;
                let rest = Record { elapsed_ms, clock, engine, scaled, omits_network, ..Record::default() };
                streamed.map_or_else(String::new, |stream| stream.text)
                    + &scenario::print(&rest, PrintFormat::Csv, options)
            }
            Format::Table => scenario::print(&record, PrintFormat::Aligned, options),
            Format::Csv => scenario::print(&record, PrintFormat::Csv, options),
        });
        let is_for_script = record.columns.is_empty() && record.error.is_none();
        // A write has a trace too, but a script's set-up is not what its reader came to see.
        if self.draws_timelines && matches!(record.command.as_str(), "SELECT" | "EXPLAIN" | "EXECUTE") && !is_for_script
        {
            let drawing = record.trace.as_ref().map_or_else(String::new, |trace| timeline::draw(trace, &record));
            if self.format == Format::Table { self.print(drawing) } else { report::to_stderr(&drawing) }
        }
        if let Some(traced) = &mut self.traced {
            traced.push(Record { rows: Vec::new(), ..record });
        }
    }

    fn echo(&mut self, text: &str) {
        if matches!(self.format, Format::Table | Format::Csv) {
            self.print(format!("{text}\n"));
        }
    }
}
