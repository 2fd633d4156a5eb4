//! INSERT, UPDATE, DELETE and MERGE: a query gives the rows, and a [`Writer`] checks and stores them.

mod apply;
pub mod check;
mod fault;
pub mod references;
pub mod route;
mod sending;
mod shown;
pub mod unique;
mod upsert;
mod writer;

use fanin_syntax::ast::{Action, Statement, Write};
pub use sending::Sending;
pub use shown::withdraw_misplaced;
pub use writer::{Rules, Writer};

use self::shown::Modification;
use self::upsert::Upsert;
use super::explain::ExplainOptions;
use super::query::Source;
use super::task::Task;
use crate::batch::{Batch, Column, pack_bits};
use crate::catalog::{Catalog, Table};
use crate::expr::{Environment, Evaluator, Expr};
use crate::plan::logical::{Op, Query};
use crate::sql::{BoundWrite, Computed, Projection, WRITTEN_ROWS, writes_within};
use crate::storage::GroupWriter;
use crate::types::{Error, Result, SqlState, Type, Value};

fn evaluators(projection: &Projection) -> Result<Vec<Evaluator>> {
    projection.columns.iter().map(|(_, expr)| Evaluator::new(expr, &projection.layout)).collect()
}

fn evaluate(evaluators: &[Evaluator], batch: &Batch, environment: &Environment) -> Result<Batch> {
    let columns = evaluators.iter().map(|evaluator| evaluator.evaluate(batch, environment));
    Ok(Batch::new(columns.collect::<Result<_>>()?, batch.rows))
}

fn fields(returning: Option<&Computed>) -> Vec<(String, Type)> {
    returning.iter().flat_map(|it| &it.list.columns).map(|(name, expr)| (name.clone(), expr.ty())).collect()
}

/// How many rows a write changed, and what its RETURNING gave.
#[derive(Default)]
struct Written {
    count: u64,
    returned: Vec<Batch>,
}

impl Task<'_> {
    pub(super) fn new_writer(&self, catalog: Catalog) -> Writer {
        Writer::new(catalog, &self.session.executor, &self.environment, self.session.write_rules())
    }

    pub(super) async fn write(
        &mut self,
        source: Source<'_>,
        write: &Write,
        explain: Option<ExplainOptions>,
    ) -> Result<()> {
        let mut bound = self.context(source.parameters).bind_write(write, None)?;
        let sends = self.sends_to(&bound.table, explain.is_some());
        let is_shown = sends || explain.is_some() && self.session.settings().is_postgres();
        let modification = is_shown.then(|| Modification::new(self, write, &mut bound, explain, sends));
        bound.returning.take_if(|_| explain.is_some());
        let (table, fields) = (bound.table.name.clone(), bound.returning.as_ref().map(|it| fields(Some(it))));
        let has_arbiter = bound.conflict.is_some();
        let operation = write.command()[..1].to_owned() + &write.command()[1..].to_ascii_lowercase();
        let outcome = match self.run_write(source, write, bound, explain, sends).await {
            Ok(written) => self.finish_write(written, fields, has_arbiter).await,
            Err(error) => Err(error),
        };
        if explain.is_some() || sends {
            self.show_modification(&operation, &table);
        }
        if let (Some(modification), Some(plan)) = (modification, &mut self.record.plan) {
            modification.show(&mut plan.root);
        }
        outcome
    }

    async fn finish_write(
        &mut self,
        written: Written,
        fields: Option<Vec<(String, Type)>>,
        has_arbiter: bool,
    ) -> Result<()> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        let catalog = self.finish_writing(writer, has_arbiter).await?;
        // The client sees rows only once the write is known to be valid.
        if let Some(fields) = &fields {
            for batch in written.returned.iter().filter(|batch| batch.rows > 0) {
                self.deliver(fields, batch).await?;
            }
            self.end_result(fields).await?;
        }
        self.record.row_count = written.count;
        self.load_shards_and_keep(catalog).await
    }

    /// Runs the writes in a statement's WITH clause, or only binds them. Each leaves what it returns in a table that
    /// the rest can read, and none sees the others' changes.
    pub(super) async fn run_writes_within(
        &mut self,
        source: Source<'_>,
        statement: &Statement,
        is_run: bool,
    ) -> Result<()> {
        let (mut left, mut waiting) = (writes_within(statement), 0);
        while let Some(&(write, with, place)) = left.first() {
            let mut bound = match self.context(source.parameters).bind_write(write, Some((with, place))) {
                // Under RECURSIVE it may read a later one.
                Err(error) if with.recursive && error.state == SqlState::UNDEFINED_TABLE && waiting < left.len() => {
                    left.rotate_left(1);
                    waiting += 1;
                    continue;
                }
                bound => bound?,
            };
            (_, waiting) = (left.remove(0), 0);
            let table = Table::new(
                self.catalog().new_id(),
                WRITTEN_ROWS,
                &with.queries[place].name.text,
                &fields(bound.returning.as_ref()),
            );
            let sends = is_run && self.sends_to(&bound.table, false);
            if sends {
                Modification::new(self, write, &mut bound, None, true);
            }
            let written =
                if is_run { self.run_write(source, write, bound, None, sends).await? } else { Written::default() };
            self.show_to_statement(table, &written.returned)?;
        }
        Ok(())
    }

    /// Makes a table that only this statement sees.
    fn show_to_statement(&mut self, mut table: Table, rows: &[Batch]) -> Result<()> {
        let (mut catalog, mut groups) = (self.catalog().clone(), GroupWriter::default());
        rows.iter().try_for_each(|batch| groups.write(batch, &catalog.group_ids))?;
        table.heap.groups = groups.finish(&catalog.group_ids)?;
        catalog.set_table(table);
        self.own_catalog = Some(catalog);
        Ok(())
    }

    /// Leaves the changes in the task's writer, unless the statement is only to be explained.
    async fn run_write(
        &mut self,
        source: Source<'_>,
        write: &Write,
        bound: BoundWrite,
        explain: Option<ExplainOptions>,
        sends: bool,
    ) -> Result<Written> {
        let outcome = self.gather_changes(source, write, bound, explain, sends).await;
        if let (Err(error), Some(running)) = (&outcome, &mut self.running) {
            running.execution.fail(error.clone());
            self.close_query().await?;
        }
        outcome
    }

    async fn gather_changes(
        &mut self,
        source: Source<'_>,
        write: &Write,
        bound: BoundWrite,
        explain: Option<ExplainOptions>,
        sends: bool,
    ) -> Result<Written> {
        let BoundWrite { table, events, query, returning, conflict, check_options, notices } = bound;
        self.record.notices.extend(notices);
        let mut writer = self.writer.take().unwrap_or_else(|| self.new_writer(self.session.catalog().clone()));
        let is_insert = matches!(write.action, Action::Insert(_));
        if !is_insert {
            writer
                .catalog()
                .holders(&table)
                .into_iter()
                .try_for_each(|holder| writer.catalog().check_writable(holder))?;
        }
        if sends {
            self.begin_sending(&table, !write.returning.is_empty() || !check_options.columns.is_empty(), &mut writer);
            self.note_routed(&mut writer)?;
        }
        let mut listed = if sends { None } else { self.listed_rows(&query, explain)? };
        if listed.is_none() && !self.open(source, query, explain).await? {
            return Ok(Written::default());
        }
        if self.session.concurrency.is_some() && self.own_catalog.is_none() {
            // Its shards have only now taken their snapshots.
            writer.catalog = self.session.catalog().clone();
            writer.find_owners(table.id);
        }
        writer.aim(table.id, &events)?;
        // Rows that come from a shard go back between its FETCHes. Any others are sent together, which is quicker to compute.
        let mut is_interleaved = false;
        if let (Some(outgoing), Some(running)) = (&mut self.outgoing, &self.running) {
            (outgoing.direct, is_interleaved) =
                (shown::modified_directly(running.plan()), running.plan().reads_a_shard());
        }
        let mut upsert = conflict.map(|conflict| Upsert::new(&table, conflict, &self.session.executor)).transpose()?;
        // One query runs at a time, so the rows must all be here before DO UPDATE starts its own.
        if listed.is_none() && upsert.as_ref().is_some_and(Upsert::runs_a_query) {
            let offered = self.remaining_rows().await?;
            listed = (!offered.is_empty()).then(|| Batch::concat(&offered)).transpose()?;
        }
        let (checks, returned) = (
            evaluators(&check_options)?,
            returning.as_ref().filter(|it| it.query.is_none()).map(|it| evaluators(&it.list)).transpose()?,
        );
        let (width, mut written) = (table.columns.len(), Written::default());
        while let Some(mut batch) = if listed.is_some() { listed.take() } else { self.next().await? } {
            let stored = match (&write.action, &mut upsert) {
                (Action::Insert(_), upsert) => {
                    batch = writer.complete(batch)?;
                    match upsert {
                        Some(upsert) => batch = self.upsert(source, upsert, &batch, &mut writer).await?,
                        None => writer.insert(&batch)?,
                    }
                    batch.clone()
                }
                (Action::Delete, _) => {
                    batch = batch.filter(&writer.replace(&batch.columns[width], None)?);
                    batch.slice(0, 0)
                }
                (Action::Update(_), _) => {
                    batch = writer.complete(batch)?;
                    batch = batch.filter(&writer.replace(&batch.columns[width], Some(&leading(&batch, width)))?);
                    batch.clone()
                }
                (Action::Merge(_), _) => {
                    batch = writer.complete(batch)?;
                    merge(&batch, width, &mut writer)?
                }
            };
            for ((view, _), check) in check_options.columns.iter().zip(&checks) {
                if check.select(&stored, &self.environment)?.has_false() {
                    return Err(Error::new(
                        SqlState::WITH_CHECK_OPTION_VIOLATION,
                        format!("new row violates check option for view \"{view}\""),
                    ));
                }
            }
            written.count += batch.rows as u64;
            if returning.is_some() {
                let result =
                    returned.as_ref().map_or(Ok(batch.clone()), |list| evaluate(list, &batch, &self.environment))?;
                writer.reserve(result.bytes())?;
                written.returned.push(result);
            }
            self.note_routed(&mut writer)?;
            if is_interleaved {
                self.send(Sending::FullBatches).await?;
            }
        }
        self.end_sending(&mut writer).await?;
        if !is_insert && !sends {
            fault::meet(&writer, &table).await?;
        }
        if let Some((table, query)) = returning.and_then(|it| it.query) {
            written.returned = self.compute_by_query(source, table, query, &written.returned).await?;
        }
        self.writer = Some(writer);
        Ok(written)
    }

    /// The record keeps the plan of the write itself.
    async fn compute_by_query(
        &mut self,
        source: Source<'_>,
        table: Table,
        query: Query,
        rows: &[Batch],
    ) -> Result<Vec<Batch>> {
        self.show_to_statement(table, rows)?;
        let shown = (self.record.plan.take(), self.record.trace.take());
        self.open(source, query, None).await?;
        let computed = self.remaining_rows().await;
        (self.record.plan, self.record.trace) = shown;
        computed
    }

    pub(super) async fn remaining_rows(&mut self) -> Result<Vec<Batch>> {
        let mut rows = Vec::new();
        while let Some(batch) = self.next().await? {
            self.result_memory.grow(batch.bytes())?;
            rows.push(batch);
        }
        Ok(rows)
    }

    /// A list of values needs no plan, which matters to a script of thousands of them.
    fn listed_rows(&self, query: &Query, explain: Option<ExplainOptions>) -> Result<Option<Batch>> {
        let (Op::Values { columns, rows }, None, []) = (&query.root.op, explain, &query.parameters[..]) else {
            return Ok(None);
        };
        let mut values: Vec<Vec<Value>> = vec![Vec::new(); columns.len()];
        for (column, expr) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            values[column].push(Evaluator::scalar(expr as &Expr, &self.environment)?);
        }
        let columns =
            values.iter().zip(columns).map(|(values, id)| Column::from_values(values, query.columns.get(*id).ty));
        Ok(Some(Batch::new(columns.collect(), rows.len())))
    }
}

/// The first columns of a batch.
fn leading(batch: &Batch, columns: usize) -> Batch {
    Batch::new(batch.columns[..columns].to_vec(), batch.rows)
}

/// Carries out each row's action, and gives the rows that were stored.
fn merge(batch: &Batch, width: usize, writer: &mut Writer) -> Result<Batch> {
    let having = |wanted: &[&str]| {
        batch.filter(&pack_bits(batch.rows, |row| wanted.contains(&batch.columns[width + 1].value(row).text())))
    };
    let (updated, deleted) = (having(&["UPDATE"]), having(&["DELETE"]));
    if writer.replace(&updated.columns[width], Some(&leading(&updated, width)))?.has_false()
        || writer.replace(&deleted.columns[width], None)?.has_false()
    {
        return Err(Error::new(SqlState::CARDINALITY_VIOLATION, "MERGE command cannot affect row a second time")
            .with_hint("Ensure that not more than one source row matches any one target row."));
    }
    writer.insert(&leading(&having(&["INSERT"]), width))?;
    Ok(having(&["INSERT", "UPDATE"]))
}
