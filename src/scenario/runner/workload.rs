//! `\script`, which defines a pgbench script inside a psql one, and `\workload`, which runs such scripts.

use std::rc::Rc;

use fanin_pgbench::Options;
use futures::future::LocalBoxFuture;

use super::Run;
use crate::bail;
use crate::model::workload::Workload;
use crate::model::{ErrorReport, Progress, Record};
use crate::runtime::on_demand;
use crate::types::{Error, Result, SqlState};
use crate::workload::{self, Source};

/// The ways into workloads.
struct Workloads {
    read: fn(&str, &str, u32) -> Result<Source>,
    run: for<'a> fn(&'a mut Run, &'a [String], usize) -> LocalBoxFuture<'a, Result<Workload>>,
}

const WORKLOADS: Workloads =
    Workloads { read: Source::read, run: |run, arguments, offset| Box::pin(run.run_workload(arguments, offset)) };

on_demand!(fn workloads() -> Workloads = WORKLOADS, "workloads");

impl Run<'_, '_> {
    /// Its text is passed over even in a branch that does not run.
    pub(super) async fn define_script(&mut self, is_running: bool) -> Result<()> {
        let arguments = self.script.arguments(&self.runner.variables)?;
        let lines_before = self.script.line(self.script.offset());
        let Some(text) = self.script.block_until("\\endscript") else {
            bail!(SYNTAX_ERROR, "\\script has no matching \\endscript")
        };
        let [name] = &arguments[..] else { bail!(SYNTAX_ERROR, "\\script takes one name") };
        if is_running {
            let source = (workloads().await?.read)(name, text, lines_before)?;
            self.runner.scripts.insert(name.clone(), Rc::new(source));
        }
        Ok(())
    }

    pub(super) async fn workload(&mut self, arguments: &[String], offset: usize) -> Result<(), ErrorReport> {
        let (sql, line) = (format!("\\workload {}", arguments.join(" ")), self.script.line(offset));
        let (clock, engine) = (self.runner.session.clock(), self.runner.session.settings().engine);
        self.observer.begin(&sql, &self.runner.options);
        let outcome = async { (workloads().await?.run)(self, arguments, offset).await }.await;
        let workload = outcome.map_err(|error| self.fail("workload", offset, &error))?;
        let (row_count, elapsed_ms) = (workload.all.transactions, 1000.0 * workload.duration_s);
        let (command, workload) = ("WORKLOAD".into(), Some(Box::new(workload)));
        let record = Record {
            command,
            sql,
            line,
            clock,
            engine,
            row_count,
            elapsed_ms,
            has_effects: true,
            workload,
            ..Record::default()
        };
        self.observer.record(record, &self.runner.options);
        Ok(())
    }

    async fn run_workload(&mut self, arguments: &[String], offset: usize) -> Result<Workload> {
        let mut options =
            Options::read(arguments).map_err(|message| Error::new(SqlState::INVALID_PARAMETER_VALUE, message))?;
        options.variables.splice(..0, self.runner.variables.clone());
        let mut sources = Vec::new();
        for (name, _) in &options.scripts {
            sources.push(match self.runner.scripts.get(name) {
                Some(source) => source.clone(),
                None => Rc::new(Source::read(name, &self.runner.session.read_script(name).await?, 0)?),
            });
        }
        let shown = self.runner.progress.statement.clone();
        let (line, statement) = (self.script.line(offset), format!("\\workload -c {}", options.clients));
        shown.replace(Progress { line, statement, file: self.runner.nesting.file(), ..Progress::default() });
        // Most of the script's time is this, wherever it stands.
        let progress = Box::new(move |share: f64| shown.borrow_mut().script_done = share.min(1.0));
        workload::run(&mut self.runner.session, (options, sources), progress, &mut self.cancel).await
    }
}
