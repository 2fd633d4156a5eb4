//! psql's `\i` and `\ir`, which run a file of the host's as a script inside the script.

use async_trait::async_trait;
use fanin_syntax::psql::include_line;
use futures::future::{Either, select};

use super::{MAX_SCRIPT_BYTES, Run, place};
use crate::bail;
use crate::batch::Batch;
use crate::model::{ErrorReport, Place, Progress, Record};
use crate::scenario::{Observer, PrintOptions};
use crate::types::{Error, Formats, Result, SqlState, Type};

const MAX_DEPTH: usize = 16;
/// A folded record keeps this many notices, and the file's last one.
const MOST_NOTICES: usize = 20;

/// The script that is running, and what it is inside of.
#[derive(Clone, Default)]
pub(super) struct Nesting {
    /// Empty if the script has no file.
    pub path: String,
    depth: usize,
    /// Of the included files that are open.
    bytes: usize,
}

impl Run<'_, '_> {
    pub(super) async fn include(
        &mut self,
        command: &str,
        arguments: &[String],
        offset: usize,
    ) -> Result<(), ErrorReport> {
        let (outer, position) = (self.runner.nesting.clone(), place(&self.script, offset));
        let opened = self.open(command, arguments, position.line).await;
        let (path, text) = opened.map_err(|error| self.fail(command, offset, &error))?;
        let (sql, clock) = (include_line(&path), self.runner.session.clock());
        let folded = self.observer.folds_includes().then(|| Record {
            command: "\\i".into(),
            sql,
            line: position.line,
            clock,
            engine: self.runner.session.settings().engine,
            file: Some(path.clone()),
            has_effects: true,
            ..Record::default()
        });
        let mut inner = Included { observer: &mut *self.observer, path: &path, position, folded, notices_left_out: 0 };

        self.runner.nesting = Nesting { path: path.clone(), depth: outer.depth + 1, bytes: outer.bytes + text.len() };
        let outcome = Box::pin(self.runner.run(&text, &mut inner, Box::pin(&mut self.cancel))).await;
        self.runner.nesting = outer;

        outcome.map_err(|report| inner.relocated(report))?;
        if let Some(record) = inner.finish() {
            self.observer.record(record, &self.runner.options);
        }
        Ok(())
    }

    /// The path and the text of the file that a command names.
    async fn open(&mut self, command: &str, arguments: &[String], line: u32) -> Result<(String, String)> {
        let nesting = &self.runner.nesting;
        let [name] = arguments else { bail!(SYNTAX_ERROR, "\\{command} takes the name of one file") };
        if nesting.depth >= MAX_DEPTH {
            bail!(PROGRAM_LIMIT_EXCEEDED, "files can be included at most {MAX_DEPTH} deep");
        }
        let is_relative = matches!(command, "ir" | "include_relative") && !name.starts_with('/');
        let directory = nesting.path.rfind(['/', '\\']).filter(|_| is_relative).map_or("", |end| &nesting.path[..=end]);
        let path = format!("{directory}{name}");
        self.runner.progress.statement.replace(Progress {
            line,
            statement: include_line(&path),
            file: nesting.file(),
            ..Progress::default()
        });
        let Either::Right((text, _)) = select(&mut self.cancel, self.runner.session.read_script(&path)).await else {
            return Err(Error::new(SqlState::QUERY_CANCELED, "canceling statement due to user request"));
        };
        let text = text?;
        if nesting.bytes + text.len() > MAX_SCRIPT_BYTES {
            return Err(fanin_syntax::Error::too_long("the text of the included files", MAX_SCRIPT_BYTES).into());
        }
        Ok((path, text))
    }
}

impl Nesting {
    /// The included file that is running, if one is.
    pub fn file(&self) -> Option<String> {
        (self.depth > 0).then(|| self.path.clone())
    }
}

/// Passes on what an included file produces, as if it all stood where the file is named.
struct Included<'a> {
    observer: &'a mut dyn Observer,
    path: &'a str,
    position: Place,
    /// The one record that stands for all the file's statements, if the observer wants that.
    folded: Option<Record>,
    notices_left_out: usize,
}

impl Included<'_> {
    /// The place in the file moves to the detail, after that of any file that this one included.
    fn relocated(&self, report: ErrorReport) -> ErrorReport {
        let (path, Place { line, column }) = (self.path, report.position);
        let earlier = report.detail.map_or(String::new(), |detail| detail + " ");
        let detail = Some(format!("{earlier}In {path}, line {line}, column {column}."));
        ErrorReport { detail, position: self.position, ..report }
    }

    fn finish(self) -> Option<Record> {
        let mut record = self.folded?;
        if self.notices_left_out > 0 {
            record.notices.insert(MOST_NOTICES, format!("{} more notices are left out", self.notices_left_out));
        }
        Some(record)
    }
}

#[async_trait(?Send)]
impl Observer for Included<'_> {
    fn begin(&mut self, sql: &str, options: &PrintOptions) {
        self.observer.begin(sql, options);
    }

    fn set_formats(&mut self, formats: &Formats) {
        self.observer.set_formats(formats);
    }

    fn row_limit(&self) -> Option<usize> {
        if self.folded.is_some() { Some(0) } else { self.observer.row_limit() }
    }

    fn byte_limit(&self) -> Option<u64> {
        self.observer.byte_limit()
    }

    fn wants_plans(&self) -> bool {
        self.folded.is_none() && self.observer.wants_plans()
    }

    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()> {
        if self.folded.is_some() { Ok(()) } else { self.observer.rows(fields, batch).await }
    }

    fn record(&mut self, mut record: Record, options: &PrintOptions) {
        let Some(folded) = self.folded.as_mut().filter(|_| record.error.is_none()) else {
            (record.line, record.error) = (self.position.line, record.error.map(|report| self.relocated(report)));
            return self.observer.record(record, options);
        };
        folded.elapsed_ms += record.elapsed_ms;
        // The tag of CREATE TABLE AS is SELECT.
        if record.has_effects
            && record.columns.is_empty()
            && matches!(record.command.as_str(), "COPY" | "INSERT" | "SELECT")
        {
            folded.row_count += record.row_count;
        }
        for notice in record.notices {
            if folded.notices.len() > MOST_NOTICES {
                folded.notices.pop();
                self.notices_left_out += 1;
            }
            folded.notices.push(notice);
        }
    }

    fn echo(&mut self, text: &str) {
        self.observer.echo(text);
    }
}
