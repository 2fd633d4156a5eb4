//! Runs scripts as psql does, with its backslash commands and its ways of printing.

mod csv;
mod export;
mod print;
mod runner;

use async_trait::async_trait;
#[doc(hidden)]
pub use csv::CsvStream;
pub use export::{Export, export};
pub use fanin_syntax::psql::needs_more;
pub use print::{PrintFormat, PrintOptions, print};
pub use runner::{MAX_SCRIPT_BYTES, ProgressHandle};
#[doc(hidden)]
pub use runner::{Runner, error_report};

use crate::batch::Batch;
use crate::model::Record;
use crate::types::{Formats, Result, Type};

/// Receives what a script produces, as it is produced.
#[async_trait(?Send)]
pub trait Observer {
    /// A statement is about to run, with what `\pset` has set.
    fn begin(&mut self, _sql: &str, _options: &PrintOptions) {}

    /// The settings with which the session prints values, told before each statement.
    #[doc(hidden)]
    fn set_formats(&mut self, _formats: &Formats) {}

    /// How many rows of each result to turn into text for [`Record::rows`].
    fn row_limit(&self) -> Option<usize> {
        None
    }

    /// How much memory those rows may take, if it is less than `fanin.memory_limit`.
    fn byte_limit(&self) -> Option<u64> {
        None
    }

    /// Whether records need their `plan` and `trace`.
    fn wants_plans(&self) -> bool {
        true
    }

    /// Whether a file that `\i` runs gives one record for all its statements, with their notices but not their rows.
    fn folds_includes(&self) -> bool {
        false
    }

    /// Each batch of a result, or an empty one if it has none. The query waits until this returns.
    async fn rows(&mut self, _fields: &[(String, Type)], _batch: &Batch) -> Result<()> {
        Ok(())
    }

    /// The outcome of a statement, with what `\pset` has set.
    fn record(&mut self, record: Record, options: &PrintOptions);

    /// A line from `\echo`, without its newline.
    fn echo(&mut self, _text: &str) {}
}

/// Keeps every record.
impl Observer for Vec<Record> {
    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.push(record);
    }
}
