//! Runs a script on a session, one statement or backslash command at a time.

mod dump;
mod include;
mod workload;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use fanin_syntax::lexer::is_word_part;
use fanin_syntax::psql::{self, Buffer, Item, Script, Variables};
use fanin_syntax::{Span, hide_passwords};
use futures::future::LocalBoxFuture;
use litemap::LiteMap;

use self::include::Nesting;
use super::print::switch;
use super::{Observer, PrintFormat, PrintOptions};
use crate::bail;
use crate::batch::Batch;
use crate::model::{ErrorReport, Place, Progress, Record};
use crate::session::{Client, RowProgress, Session};
use crate::types::{Error, Result, SqlState, Type};
use crate::workload::Source;

/// The longest script, with the data of its COPYs.
pub const MAX_SCRIPT_BYTES: usize = 256 << 20;

/// A session, with the variables and print options that psql would keep beside it.
#[doc(hidden)]
pub struct Runner {
    session: Session,
    variables: Variables,
    options: PrintOptions,
    progress: ProgressHandle,
    nesting: Nesting,
    /// What `\script` has defined.
    scripts: LiteMap<String, Rc<Source>>,
}

/// Tells how far a run has come, while it runs.
#[derive(Clone)]
pub struct ProgressHandle {
    statement: Rc<RefCell<Progress>>,
    rows: RowProgress,
    /// The lines of data of the running COPY … FROM STDIN, and the share of the script that is done after them.
    copy_data: Rc<Cell<Option<(u64, f64)>>>,
}

impl ProgressHandle {
    /// The statement that is running, and the rows that it has read.
    pub fn get(&self) -> Progress {
        let (rows_done, rows_expected) = self.rows.get();
        let mut progress = Progress { rows_done, rows_expected, ..self.statement.borrow().clone() };
        if let Some((lines, end)) = self.copy_data.get() {
            progress.script_done += (end - progress.script_done) * (rows_done as f64 / lines.max(1) as f64).min(1.0);
        }
        progress
    }
}

impl Runner {
    pub fn new(session: Session) -> Runner {
        let progress =
            ProgressHandle { statement: Rc::default(), rows: session.row_progress(), copy_data: Rc::default() };
        Runner {
            session,
            variables: Variables::new(),
            options: PrintOptions::default(),
            progress,
            nesting: Nesting::default(),
            scripts: LiteMap::new(),
        }
    }

    /// A runner for another session, with this one's variables and print options.
    pub fn on(&self, session: Session) -> Runner {
        Runner {
            variables: self.variables.clone(),
            options: self.options.clone(),
            scripts: self.scripts.clone(),
            ..Runner::new(session)
        }
    }

    /// Says which file the following scripts come from, for `\ir`.
    pub fn set_path(&mut self, path: &str) {
        self.nesting.path = path.into();
    }

    pub fn set_variable(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn progress(&self) -> ProgressHandle {
        self.progress.clone()
    }

    /// Stops at the first error, after giving the observer its record. If `cancel` ends, that is error 57014.
    pub async fn run(
        &mut self,
        script: &str,
        observer: &mut dyn Observer,
        cancel: LocalBoxFuture<'_, ()>,
    ) -> Result<(), ErrorReport> {
        let is_too_long = script.len() > MAX_SCRIPT_BYTES;
        let restoring = dump::is_dump(script).then(|| self.session.begin_restore());
        let script = Script::new(if is_too_long { "" } else { script });
        let mut run = Run { runner: self, script, observer, cancel, previous: Buffer::default(), branches: Vec::new() };
        let too_long = || fanin_syntax::Error::too_long("the script", MAX_SCRIPT_BYTES).into();
        let outcome = if is_too_long { Err(run.refuse(String::new(), 0, &too_long())) } else { run.all().await };
        if let Some(restoring) = restoring {
            self.session.end_restore(restoring);
        }
        outcome?;
        self.progress.statement.borrow_mut().script_done = 1.0;
        Ok(())
    }
}

struct Run<'a, 'c> {
    runner: &'a mut Runner,
    script: Script<'a>,
    observer: &'a mut dyn Observer,
    cancel: LocalBoxFuture<'c, ()>,
    /// What `\g` and its relatives send when the buffer is empty.
    previous: Buffer,
    /// The open `\if`s, each with its offset.
    branches: Vec<(Branch, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Running,
    Waiting,
    Finished,
}

impl Run<'_, '_> {
    async fn all(&mut self) -> Result<(), ErrorReport> {
        loop {
            let running = self.branches.iter().all(|(branch, _)| *branch == Branch::Running);
            let item = self.script.next(&self.runner.variables);
            match item.map_err(|error| self.refuse(String::new(), self.script.offset(), &error.into()))? {
                Item::End => break self.make_up_samples().await?,
                Item::Statement => {
                    let buffer = self.script.take_buffer();
                    if running && !buffer.sql.is_empty() {
                        if dump::is_own_query(&buffer.sql) {
                            self.make_up_samples().await?;
                        }
                        self.show(&buffer).await?;
                        self.previous = buffer;
                    }
                }
                Item::Command { name, .. } if running && matches!(name.as_str(), "q" | "quit") => return Ok(()),
                Item::Command { name, offset } if matches!(name.as_str(), "if" | "elif" | "else" | "endif") => {
                    self.branch(&name, offset, running).map_err(|error| self.fail(&name, offset, &error))?;
                }
                Item::Command { name, offset } if name == "script" => {
                    self.define_script(running).await.map_err(|error| self.fail(&name, offset, &error))?;
                }
                Item::Command { name, offset } if running => self.command(&name, offset).await?,
                Item::Command { .. } => {
                    self.script.rest_of_line();
                    self.script.take_buffer();
                }
            }
        }
        let Some(&(_, offset)) = self.branches.last() else { return Ok(()) };
        Err(self.fail("if", offset, &Error::new(SqlState::SYNTAX_ERROR, "\\if has no matching \\endif")))
    }

    fn branch(&mut self, name: &str, offset: usize, running: bool) -> Result<()> {
        let condition = self.script.arguments(&self.runner.variables)?.join(" ");
        let test = || {
            let holds = name == "else" || switch(&format!("\\{name} expression"), Some(&condition), false)?;
            Ok::<_, Error>(if holds { Branch::Running } else { Branch::Waiting })
        };
        if !running {
            self.script.take_buffer();
        }
        match (name, self.branches.last_mut()) {
            ("if", _) => self.branches.push((if running { test()? } else { Branch::Finished }, offset)),
            (_, None) => bail!(SYNTAX_ERROR, "\\{name}: no matching \\if"),
            ("endif", _) => drop(self.branches.pop()),
            (_, Some((branch, _))) => *branch = if *branch == Branch::Waiting { test()? } else { Branch::Finished },
        }
        Ok(())
    }

    async fn command(&mut self, name: &str, offset: usize) -> Result<(), ErrorReport> {
        if name == "copy" {
            let sql = format!("COPY{}", self.script.rest_of_line().trim_end());
            return self.show(&Buffer::generated(sql, offset)).await;
        }
        let arguments = self.script.arguments(&self.runner.variables);
        let arguments = arguments.map_err(|error| self.fail(name, offset, &error.into()))?;
        if psql::is_include(name) {
            return self.include(name, &arguments, offset).await;
        } else if name == "workload" {
            return Box::pin(self.workload(&arguments, offset)).await;
        }
        if !matches!((name, &arguments[..]), ("g" | "gexec", []) | ("gset", [] | [_])) {
            return self.local_command(name, &arguments).map_err(|error| self.fail(name, offset, &error));
        }
        let buffer = self.script.take_buffer();
        if !buffer.sql.is_empty() {
            self.previous = buffer;
        }
        let buffer = self.previous.clone();
        if name == "g" {
            return self.show(&buffer).await;
        }
        // The rows are for the script, so the observer sees a statement without a result.
        let mut record = self.execute(&buffer, true).await?;
        let (columns, rows) = (std::mem::take(&mut record.columns), std::mem::take(&mut record.rows));
        self.observer.record(record, &self.runner.options);
        if name == "gexec" {
            for generated in rows.into_iter().flatten().flatten() {
                for sql in psql::split(&generated) {
                    self.show(&Buffer::generated(sql.into(), buffer.locate(0))).await?;
                }
            }
            return Ok(());
        }
        let [row] = &rows[..] else {
            let problem = if rows.is_empty() { "no rows" } else { "more than one row" };
            let error = Error::new(SqlState::CARDINALITY_VIOLATION, format!("{problem} returned for \\gset"));
            return Err(self.fail(name, offset, &error));
        };
        for (column, value) in columns.iter().zip(row) {
            let variable = arguments.concat() + &column.name;
            self.assign(&variable, value.clone()).map_err(|error| self.fail(name, offset, &error))?;
        }
        Ok(())
    }

    /// A command that sends nothing to the session.
    fn local_command(&mut self, name: &str, arguments: &[String]) -> Result<()> {
        let options = &mut self.runner.options;
        let argument = |number: usize| arguments.get(number).map(String::as_str);
        match (name, argument(0)) {
            ("set", Some(variable)) => self.assign(variable, Some(arguments[1..].concat()))?,
            ("set", None) => {
                for (variable, value) in &self.runner.variables {
                    self.observer.echo(&format!("{variable} = '{value}'"));
                }
            }
            ("unset", Some(variable)) => self.assign(variable, None)?,
            ("echo" | "qecho", Some("-n")) => return Err(Error::unsupported(format!("\\{name} -n"))),
            ("echo" | "qecho", _) => self.observer.echo(&arguments.join(" ")),
            ("pset", Some(option)) => options.set(option, argument(1))?,
            ("t" | "x", value) => options.set(name, value)?,
            ("f", value) => options.set("fieldsep", value)?,
            ("a", _) if options.format == Some(PrintFormat::Unaligned) => options.format = Some(PrintFormat::Aligned),
            ("a", _) => options.format = Some(PrintFormat::Unaligned),
            ("timing", value) => options.timing = switch("\\timing", value, options.timing)?,
            ("r" | "reset", _) => drop(self.script.take_buffer()),
            ("c" | "connect", _) => self.connect(arguments)?,
            // A script is text by the time it is run, and it has no shell to be kept from.
            ("encoding" | "restrict" | "unrestrict", _) => {}
            _ if name.starts_with('d') || matches!(name, "l" | "l+" | "list" | "conninfo") => {
                self.runner.session.summary().pass_over("psql's listings")
            }
            ("unset" | "pset", None) => bail!(SYNTAX_ERROR, "\\{name}: missing required argument"),
            ("g" | "gexec" | "gset", _) => return Err(Error::unsupported(format!("\\{name} with these arguments"))),
            _ => return Err(Error::unsupported(format!("the psql command \\{name}"))),
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, value: Option<String>) -> Result<()> {
        if name.is_empty() || !name.chars().all(is_word_part) {
            bail!(SYNTAX_ERROR, "invalid variable name: \"{name}\"");
        }
        match value {
            Some(value) => self.runner.variables.insert(name.into(), value),
            None => self.runner.variables.remove(name),
        };
        Ok(())
    }

    async fn show(&mut self, buffer: &Buffer) -> Result<(), ErrorReport> {
        let record = self.execute(buffer, false).await?;
        self.observer.record(record, &self.runner.options);
        Ok(())
    }

    /// Runs a statement. If it fails, the observer is given its record.
    async fn execute(&mut self, buffer: &Buffer, private: bool) -> Result<Record, ErrorReport> {
        let start = buffer.locate(0);
        let line = self.script.line(start);
        let shown = hide_passwords(&buffer.sql);
        let statement = shown.split_whitespace().take(8).collect::<Vec<_>>().join(" ").chars().take(80).collect();
        let script_done = self.script.share_before(start);
        let (progress, file) = (&self.runner.progress, self.runner.nesting.file());
        progress.statement.replace(Progress { line, statement, file, script_done, ..Progress::default() });

        self.observer.set_formats(self.runner.session.formats());
        self.observer.begin(&shown, &self.runner.options);
        let mut client =
            ScriptClient { observer: &mut *self.observer, script: &mut self.script, buffer, private, progress };
        let (mut record, outcome) = self.runner.session.execute(&buffer.sql, &mut client, &mut self.cancel).await;
        progress.copy_data.take();
        (record.line, record.sql) = (line, shown);
        self.summarize(&mut record, outcome.is_err());
        match outcome {
            Ok(()) => Ok(record),
            Err(mut error) => {
                if buffer.terminated && error.message == "syntax error at end of input" {
                    error.message = "syntax error at or near \";\"".into();
                }
                let place = place(&self.script, buffer.locate(error.position.map_or(0, |span| span.start as usize)));
                Err(self.report(record, &error, place))
            }
        }
    }

    /// Reports a backslash command that failed.
    fn fail(&mut self, name: &str, offset: usize, error: &Error) -> ErrorReport {
        self.refuse(format!("\\{name}"), offset, error)
    }

    /// Reports an error that belongs to no statement.
    fn refuse(&mut self, command: String, offset: usize, error: &Error) -> ErrorReport {
        let (place, clock) = (place(&self.script, offset), self.runner.session.clock());
        let record = Record { sql: command.clone(), command, line: place.line, clock, ..Record::default() };
        self.report(record, error, place)
    }

    fn report(&mut self, record: Record, error: &Error, position: Place) -> ErrorReport {
        let report = error_report(error, position);
        self.observer.record(Record { error: Some(report.clone()), ..record }, &self.runner.options);
        report
    }
}

/// An error as a record shows it.
pub fn error_report(error: &Error, position: Place) -> ErrorReport {
    let (sqlstate, message) = (error.state.to_string(), hide_passwords(&error.message));
    ErrorReport { sqlstate, message, detail: error.detail.clone(), hint: error.hint.clone(), position }
}

fn place(script: &Script, offset: usize) -> Place {
    let (line, column) = script.place(offset);
    Place { line, column }
}

struct ScriptClient<'a, 's> {
    observer: &'a mut dyn Observer,
    script: &'a mut Script<'s>,
    buffer: &'a Buffer,
    /// The rows are for `\gexec` or `\gset`, not for the observer.
    private: bool,
    progress: &'a ProgressHandle,
}

#[async_trait(?Send)]
impl Client for ScriptClient<'_, '_> {
    fn row_limit(&self) -> Option<usize> {
        self.observer.row_limit().filter(|_| !self.private)
    }

    fn byte_limit(&self) -> Option<u64> {
        self.observer.byte_limit()
    }

    fn wants_plans(&self) -> bool {
        self.observer.wants_plans()
    }

    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()> {
        if self.private { Ok(()) } else { self.observer.rows(fields, batch).await }
    }

    fn locate(&self, span: Span) -> [Place; 2] {
        [span.start, span.end].map(|offset| place(self.script, self.buffer.locate(offset as usize)))
    }

    fn copy_data(&mut self) -> Vec<u8> {
        let (start, data) = (self.script.offset(), self.script.copy_data());
        let end = self.script.offset();
        self.progress
            .copy_data
            .set(Some(((self.script.line(end) - self.script.line(start)).into(), self.script.share_before(end))));
        data.into()
    }
}
