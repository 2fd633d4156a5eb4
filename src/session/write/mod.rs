//! INSERT, UPDATE and DELETE: a query gives the rows, and a [`Writer`] checks and stores them.

pub mod check;
mod fault;
mod route;
pub mod unique;
mod upsert;
mod writer;

pub use writer::{Writer, next_numbers};

use fanin_syntax::ast::{Action, Write};

use self::upsert::Upsert;
use super::explain::ExplainOptions;
use super::query::Source;
use super::task::Task;
use crate::batch::{Batch, Column};
use crate::expr::{Environment, Evaluator, Expr};
use crate::plan::logical::Op;
use crate::sql::{BoundWrite, Projection};
use crate::types::{Result, Type, Value};

fn evaluators(projection: &Projection) -> Result<Vec<Evaluator>> {
    projection.columns.iter().map(|(_, expr)| Evaluator::new(expr, &projection.layout)).collect()
}

fn evaluate(evaluators: &[Evaluator], batch: &Batch, environment: &Environment) -> Result<Batch> {
    let columns = evaluators.iter().map(|evaluator| evaluator.evaluate(batch, environment));
    Ok(Batch::new(columns.collect::<Result<_>>()?, batch.rows))
}

/// The first columns of a batch.
fn leading(batch: &Batch, columns: usize) -> Batch {
    Batch::new(batch.columns[..columns].to_vec(), batch.rows)
}

impl Task<'_> {
    pub(super) async fn write(
        &mut self,
        source: Source<'_>,
        write: &Write,
        explain: Option<ExplainOptions>,
    ) -> Result<()> {
        let context = self.session.context(source.parameters);
        let BoundWrite { table, query, sequences, returning, conflict } = context.bind_write(write)?;
        let operation = match write.action {
            Action::Insert(_) => "Insert",
            Action::Update(_) => "Update",
            Action::Delete => "Delete",
        };
        if !matches!(write.action, Action::Insert(_)) {
            let catalog = self.session.catalog();
            catalog.holders(&table).into_iter().try_for_each(|holder| catalog.check_writable(holder))?;
        }
        // A list of values needs no plan, which matters to a script of thousands of them.
        let mut listed = None;
        if let (Op::Values { columns, rows }, None, []) = (&query.root.op, explain, &query.parameters[..]) {
            let types: Vec<_> = columns.iter().map(|id| query.columns.get(*id).ty).collect();
            listed = Some(self.evaluate_values(rows, &types)?);
        } else if !self.open(source, query, explain).await? {
            self.show_modification(operation, &table.name);
            return Ok(());
        }

        let mut writer =
            Writer::new(self.session.catalog().clone(), &table, &self.session.executor, &self.environment)?;
        let mut upsert = conflict.map(|conflict| Upsert::new(&table, &conflict, &self.session.executor)).transpose()?;
        let returning = returning.filter(|_| explain.is_none());
        let returned = returning.as_ref().map(evaluators).transpose()?;
        let fields: Vec<_> =
            returning.iter().flat_map(|list| &list.columns).map(|(name, expr)| (name.clone(), expr.ty())).collect();
        let (width, mut results, mut changed) = (table.columns.len(), Vec::new(), 0);
        while let Some(mut batch) = if listed.is_some() { listed.take() } else { self.next().await? } {
            if let Action::Insert(_) = write.action {
                for (flags, &position) in batch.columns.split_off(width).iter().zip(&sequences) {
                    batch.columns[position] =
                        writer.number(&table.columns[position], &batch.columns[position], Some(flags))?;
                }
                if let Some(upsert) = &mut upsert {
                    batch = upsert.resolve(&batch, &mut writer, &self.environment).await?;
                }
            } else {
                batch = batch.filter(&writer.delete(&batch.columns[width])?);
            }
            if !matches!(write.action, Action::Delete) {
                writer.insert(&leading(&batch, width))?;
            }
            changed += batch.rows as u64;
            if let Some(returned) = &returned {
                let result = evaluate(returned, &batch, &self.environment)?;
                writer.reserve(result.bytes())?;
                results.push(result);
            }
        }
        if !matches!(write.action, Action::Insert(_)) {
            fault::meet(&writer, &table).await?;
        }
        let catalog = writer.finish().await?;
        // The client sees rows only once the write is known to be valid.
        for result in results.iter().filter(|result| result.rows > 0) {
            self.deliver(&fields, result).await?;
        }
        if returned.is_some() {
            self.end_result(&fields).await?;
        }
        self.record.row_count = changed;
        if explain.is_some() {
            self.show_modification(operation, &table.name);
        }
        self.load_shards_and_keep(catalog).await
    }

    fn evaluate_values(&self, rows: &[Vec<Expr>], types: &[Type]) -> Result<Batch> {
        let mut values: Vec<Vec<Value>> = vec![Vec::new(); types.len()];
        for row in rows {
            for (column, expr) in values.iter_mut().zip(row) {
                column.push(expr.as_literal().cloned().map_or_else(|| Evaluator::scalar(expr, &self.environment), Ok)?);
            }
        }
        Ok(Batch::new(
            values.iter().zip(types).map(|(values, ty)| Column::from_values(values, *ty)).collect(),
            rows.len(),
        ))
    }
}
