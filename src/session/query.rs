//! Plans and runs a query, and hands its rows to the client.

use std::time::Duration;

use fanin_syntax::ast::{self, Statement};
use litemap::LiteMap;

use super::explain::ExplainOptions;
use super::row_trace::row_trace;
use super::task::Task;
use super::write::Sending;
use super::{locking, planning};
use crate::batch::{Batch, Column};
use crate::exec::{Execution, Measurements};
use crate::model::{self, Actual, Field, Trace};
use crate::plan::logical::Query;
use crate::plan::{Operation, Plan};
use crate::planner::Planned;
use crate::runtime::milliseconds;
use crate::sql::{BoundQuery, Parameter, writes_within};
use crate::types::{Error, Result, SqlState, Type, Value};

/// What a cell of a record takes beside its text.
const CELL_BYTES: u64 = 40;

/// The parameters of a prepared statement. Any other has none.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    /// Whether the statement's places are those of an earlier PREPARE, and so not in the text that is being run.
    pub is_prepared: bool,
    pub parameters: &'a [Parameter],
    /// What a generic plan reads when it runs.
    pub values: &'a [Value],
}

pub struct Running {
    pub execution: Execution,
    pub shown: Shown,
}

impl Running {
    pub fn plan(&self) -> &Plan {
        &self.shown.planned.root
    }
}

/// A plan, and how the record shows it.
pub struct Shown {
    planned: Planned,
    planning_ms: f64,
    /// The round trips that planning took.
    inquiries: Vec<Trace>,
    explain: Option<ExplainOptions>,
    is_prepared: bool,
}

impl Task<'_> {
    /// The plan for the record, with the places of its nodes and the conditions under which it was made.
    fn display(&self, shown: &Shown, actuals: Option<&[Actual]>) -> model::Plan {
        let mut plan = shown.planned.display(actuals, shown.explain.is_some_and(|options| options.verbose));
        let (places, mut pending) = (shown.planned.places(), vec![&mut plan.root]);
        while let Some(node) = pending.pop().filter(|_| !shown.is_prepared) {
            node.places = places[node.id as usize].iter().map(|span| self.client.locate(*span)).collect();
            pending.extend(&mut node.children);
        }
        if self.locks_rows {
            locking::show_lock_rows(&mut plan.root, self.session.settings());
        }
        let (catalog, mut tables) = (self.catalog(), LiteMap::<_, Vec<_>>::new());
        for node in shown.planned.root.nodes() {
            let Operation::ForeignScan(scan) = &node.operation else { continue };
            let foreign = scan.tables.iter().filter_map(|(table, _)| catalog.table(table.id).ok()?.foreign.as_ref());
            tables.entry(&scan.server).or_default().extend(foreign);
        }
        let servers = tables
            .into_iter()
            .filter_map(|(name, tables)| Some(catalog.server(name).ok()?.summary(tables.into_iter())));
        let (servers, settings) = (servers.collect(), self.session.configuration.changed());
        model::Plan { planning_ms: Some(shown.planning_ms), servers, settings, ..plan }
    }

    /// Runs a query, a write or EXECUTE. Under EXPLAIN its rows are dropped, and without ANALYZE it is only planned.
    pub(super) async fn run_plannable(&mut self, statement: &Statement, explain: Option<ExplainOptions>) -> Result<()> {
        match statement {
            Statement::Execute { name, arguments } => self.execute_prepared(name, arguments, explain).await,
            _ => self.run_from(Source::default(), statement, explain).await,
        }
    }

    pub(super) async fn run_from(
        &mut self,
        source: Source<'_>,
        statement: &Statement,
        explain: Option<ExplainOptions>,
    ) -> Result<()> {
        if explain.is_some() && !writes_within(statement).is_empty() {
            return Err(Error::unsupported("EXPLAIN of a statement that writes in its WITH clause"));
        }
        self.run_writes_within(source, statement, true).await?;
        let syntax = match statement {
            Statement::Query(query) => query,
            Statement::Write(write) => return self.write(source, write, explain).await,
            _ => return Err(Error::internal("this statement has no plan")),
        };
        if let Some(steps) = self.concurrent_steps()
            && syntax.locking.is_some()
            && explain.is_none()
            && self.writer.is_none()
        {
            return (steps.run_locking)(self, source, syntax).await;
        }
        let BoundQuery { mut query, fields, .. } = self.bind(source, syntax)?;
        self.locks_rows = self.session.settings().is_postgres() && locking::mark_scans(&mut query.root, &syntax.locks);
        let written = match self.writer.take() {
            Some(writer) => Some(self.finish_writing(writer, true).await?),
            None => None,
        };
        if !self.open(source, query, explain).await? {
            return Ok(());
        }
        while let Some(batch) = self.next().await? {
            if explain.is_none() {
                self.deliver(&fields, &batch).await?;
            }
        }
        self.uncounted_since.take_if(|_| !self.has_own_block);
        if explain.is_none() {
            self.end_result(&fields).await?;
        }
        match written {
            Some(catalog) => self.load_shards_and_keep(catalog).await,
            None => Ok(()),
        }
    }

    pub(super) fn bind(&mut self, source: Source, query: &ast::Query) -> Result<BoundQuery> {
        let mut bound = self.context(source.parameters).bind(query)?;
        self.record.notices.append(&mut bound.notices);
        Ok(bound)
    }

    /// Plans a query and, unless it is only to be explained, starts it. Tells which.
    pub(super) async fn open(
        &mut self,
        source: Source<'_>,
        query: Query,
        explain: Option<ExplainOptions>,
    ) -> Result<bool> {
        for (id, value) in query.parameters.iter().zip(source.values) {
            self.environment.set(*id, Ok(value.clone()));
        }
        let (mut planned, inquiries) = self.plan(query, explain.is_none_or(|options| options.analyze)).await?;
        let (session, executor) = (&*self.session, &self.session.executor);
        executor.charge_planning(&planned);
        planned.apply_parameters(&self.environment)?;
        if session.clock == model::Clock::Real {
            // Only a simulation can show the time of a larger table.
            planned.scales.clear();
        }
        self.record.scaled = !planned.scales.is_empty();
        let planning =
            self.uncounted_since.map(|since| executor.pacer().now().saturating_sub(since)).unwrap_or_default();
        let shown =
            Shown { planned, planning_ms: milliseconds(planning), inquiries, explain, is_prepared: source.is_prepared };
        if explain.is_some_and(|options| !options.analyze) {
            if executor.shards().is_in_implicit_block() || std::mem::take(&mut self.has_own_block) {
                executor.errand(session.settings(), Duration::ZERO).transaction.end(true, false, None).await?;
            }
            self.record.plan = Some(self.display(&shown, None));
            return Ok(false);
        }
        let mut execution =
            executor.open(&shown.planned, self.catalog(), session.settings(), self.environment.clone())?;
        execution.trace_offset(planning);
        if explain.is_none() && !self.client.wants_plans() {
            execution.stop_timing_nodes();
        }
        session.progress.own.set(None);
        self.running = Some(Running { execution, shown });
        if let Some(steps) = self.concurrent_steps()
            && let (Err(error), Some(running)) = ((steps.start_on_shards)(self).await, &mut self.running)
        {
            running.execution.fail(error);
        }
        Ok(true)
    }

    /// The running query's next rows. After the last, or an error, it is closed and its trace is in the record.
    pub(super) async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(running) = &mut self.running else { return Ok(None) };
        let pulled = running.execution.next().await;
        if let Ok(Some(batch)) = pulled {
            if running.shown.explain.is_none() && self.record.command == "SELECT" {
                running.execution.charge_sending(&batch);
            }
            self.sleep().await;
            return Ok(Some(batch));
        }
        if pulled.is_ok()
            && let Err(error) = self.send(Sending::Rest).await
        {
            self.running.iter_mut().for_each(|running| running.execution.fail(error.clone()));
        }
        self.close_query().await.map(|()| None)
    }

    pub(super) async fn close_query(&mut self) -> Result<()> {
        let Some(running) = &mut self.running else { return Ok(()) };
        let outcome = running.execution.finish().await;
        if let Some(Running { execution, shown }) = self.running.take() {
            self.report(&shown, execution.measure());
        }
        outcome
    }

    /// The trace's time takes the place of what has passed so far: it leaves out the loading of shards.
    pub(super) fn report(&mut self, shown: &Shown, Measurements { actuals, mut trace, rows }: Measurements) {
        self.record.elapsed_ms += trace.total_ms;
        self.uncounted_since = Some(self.session.executor.pacer().now());
        if let Some(concurrency) = self.session.concurrency.as_ref().filter(|_| shown.explain.is_none()) {
            concurrency.sharing.note_trace(self.session.executor.pacer().now(), trace);
        } else if self.client.wants_plans() || shown.explain.is_some() {
            let execution_ms = Some((trace.executed_ms - shown.planning_ms).max(0.0));
            self.record.plan = Some(model::Plan { execution_ms, ..self.display(shown, Some(&actuals)) });
            shown.inquiries.iter().rev().for_each(|inquiry| planning::begin_with(&mut trace, inquiry));
            self.record
                .trace
                .take()
                .into_iter()
                .filter(|it| it.round_trips > 0)
                .for_each(|earlier| trace.prepend(earlier));
            self.record.trace = Some(trace);
            self.record.row_trace = rows
                .map(|log| Box::new(row_trace(&log, &shown.planned.root, self.catalog(), &self.environment.formats)));
        }
    }

    pub(super) async fn deliver(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()> {
        self.record.row_count += batch.rows as u64;
        let room = self.client.row_limit().map_or(batch.rows, |limit| limit.saturating_sub(self.record.rows.len()));
        if room > 0 {
            let shown = batch.slice(0, room.min(batch.rows));
            self.result_memory.grow(shown.bytes() + CELL_BYTES * shown.rows as u64 * (fields.len() as u64 + 1))?;
            if let Some(limit) = self.client.byte_limit().filter(|&limit| self.result_memory.bytes() > limit) {
                let message = format!("the result is larger than {} MB", limit >> 20);
                return Err(Error::new(SqlState::PROGRAM_LIMIT_EXCEEDED, message)
                    .with_hint("Stream it, or keep only its first rows with maxRows."));
            }
            for row in 0..shown.rows {
                let cells = shown
                    .columns
                    .iter()
                    .zip(fields)
                    .map(|(column, (_, ty))| column.to_text(row, *ty, &self.environment.formats));
                self.record.rows.push(cells.collect());
            }
        }
        self.client.rows(fields, batch).await
    }

    pub(super) async fn end_result(&mut self, fields: &[(String, Type)]) -> Result<()> {
        self.record.columns =
            fields.iter().map(|(name, ty)| Field { name: name.clone(), type_name: ty.to_string() }).collect();
        if self.record.row_count > 0 {
            return Ok(());
        }
        self.client.rows(fields, &Batch::new(fields.iter().map(|(_, ty)| Column::nulls_of(*ty, 0)).collect(), 0)).await
    }

    /// Delivers a whole result of text.
    pub(super) async fn deliver_text(&mut self, names: &[&str], rows: Vec<Vec<String>>) -> Result<()> {
        let fields: Vec<_> = names.iter().map(|name| (name.to_string(), Type::Text)).collect();
        let values = |column: usize| rows.iter().map(|row| Value::Text(row[column].clone())).collect::<Vec<_>>();
        let columns = (0..names.len()).map(|column| Column::from_values(&values(column), Type::Text)).collect();
        self.deliver(&fields, &Batch::new(columns, rows.len())).await?;
        self.end_result(&fields).await
    }
}
