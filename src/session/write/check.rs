//! NOT NULL, CHECK and partition constraints, tested a batch at a time.

use std::rc::Rc;

use super::route::Router;
use crate::bail;
use crate::batch::{Batch, Column};
use crate::catalog::{Catalog, Table};
use crate::expr::{ColumnId, Environment, Evaluator, Expr};
use crate::sql::domain_tests;
use crate::types::{Error, Formats, Result, SqlState, Type};

/// The ids by which the catalog's expressions name a table's columns.
pub fn layout(table: &Table) -> Vec<ColumnId> {
    (0..table.columns.len() as u32).map(ColumnId).collect()
}

/// A row as errors show it: `(1, null, abc)`.
pub fn describe(columns: &[Column], types: Vec<Type>, row: usize) -> String {
    let shorten =
        |text: String| text.char_indices().nth(64).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]));
    let cells = columns
        .iter()
        .zip(types)
        .map(|(column, ty)| column.to_text(row, ty, &Formats::default()).map_or("null".into(), shorten));
    format!("({})", cells.collect::<Vec<_>>().join(", "))
}

fn violation(state: SqlState, message: String, table: &Table, batch: &Batch, row: usize) -> Error {
    let row = describe(&batch.columns, table.columns.iter().map(|column| column.ty).collect(), row);
    Error::new(state, message).with_detail(format!("Failing row contains {row}."))
}

/// The opposite of each constraint of a table and of its columns' domains, with its name and that of any domain.
pub struct RowChecks(Vec<(Evaluator, Option<String>, Option<String>)>);

pub enum Broken<'a> {
    NotNull(&'a str),
    Check(&'a str),
    /// A domain, and its check or else NOT NULL.
    Domain(&'a str, Option<&'a str>),
}

impl RowChecks {
    /// A dump's rows have passed the checks that fanin cannot run.
    pub fn new(catalog: &Catalog, table: &Table, is_restoring: bool) -> Result<RowChecks> {
        let mut tests = Vec::new();
        for (position, column) in table.columns.iter().enumerate().filter(|(_, column)| column.domain.is_some()) {
            let domains = catalog.domains(column.domain);
            let name = domains.last().map(|(name, _)| *name);
            tests.extend(
                domain_tests(&domains, &table.column(position)).into_iter().map(|(check, test)| (test, check, name)),
            );
        }
        tests.extend(table.checks.iter().map(|check| (check.condition.clone(), Some(check.name.as_str()), None)));
        tests.retain(|(test, ..)| !is_restoring || test.as_call("REFUSED").is_none());
        let prepare = |(test, check, domain): (Expr, Option<&str>, Option<&str>)| {
            Ok((
                Evaluator::new(&Expr::Not(Box::new(test)), &layout(table))?,
                check.map(String::from),
                domain.map(String::from),
            ))
        };
        tests.into_iter().map(prepare).collect::<Result<_>>().map(RowChecks)
    }

    /// A row that breaks a constraint, and the name of its column or the constraint.
    pub fn find<'a>(
        &'a self,
        table: &'a Table,
        batch: &Batch,
        environment: &Environment,
    ) -> Result<Option<(usize, Broken<'a>)>> {
        for (definition, column) in table
            .columns
            .iter()
            .zip(&batch.columns)
            .filter(|(definition, _)| definition.not_null && definition.refusal().is_none())
        {
            if let Some(row) = column
                .nulls()
                .filter(|nulls| nulls.null_count() > 0)
                .and_then(|nulls| nulls.iter().position(|valid| !valid))
            {
                return Ok(Some((row, Broken::NotNull(&definition.name))));
            }
        }
        for (opposite, check, domain) in &self.0 {
            if let Some(row) = opposite.select(batch, environment)?.set_indices().next() {
                return Ok(Some((
                    row,
                    domain.as_ref().map_or(Broken::Check(check.as_deref().unwrap_or("")), |domain| {
                        Broken::Domain(domain, check.as_deref())
                    }),
                )));
            }
        }
        Ok(None)
    }

    /// Refuses new rows that break a constraint.
    pub fn check(&self, table: &Table, batch: &Batch, environment: &Environment) -> Result<()> {
        let name = &table.name;
        let (state, message, row) = match self.find(table, batch, environment)? {
            None => return Ok(()),
            Some((_, Broken::Domain(domain, None))) => {
                bail!(NOT_NULL_VIOLATION, "domain {domain} does not allow null values")
            }
            Some((_, Broken::Domain(domain, Some(check)))) => {
                bail!(CHECK_VIOLATION, "value for domain {domain} violates check constraint \"{check}\"")
            }
            Some((row, Broken::NotNull(column))) => {
                let message =
                    format!("null value in column \"{column}\" of relation \"{name}\" violates not-null constraint");
                (SqlState::NOT_NULL_VIOLATION, message, row)
            }
            Some((row, Broken::Check(check))) => (
                SqlState::CHECK_VIOLATION,
                format!("new row for relation \"{name}\" violates check constraint \"{check}\""),
                row,
            ),
        };
        Err(violation(state, message, table, batch, row))
    }
}

/// A row that the table's ancestors would not route to it.
pub fn outside_bounds(
    catalog: &Catalog,
    table: &Rc<Table>,
    batch: &Batch,
    environment: &Environment,
) -> Result<Option<usize>> {
    let mut child = table;
    while let Some(parent) = child.parent {
        let parent = catalog.table(parent)?;
        let mut partitions = parent.partitioning.iter().flat_map(|partitioning| &partitioning.partitions);
        let own = partitions.position(|(id, _)| *id == child.id);
        let places = Router::new(parent)?.route(&batch.project(&parent.positions_in(table)), environment)?;
        if let Some(row) = places.iter().position(|place| Some(*place as usize) != own) {
            return Ok(Some(row));
        }
        child = parent;
    }
    Ok(None)
}

pub fn within_bounds(catalog: &Catalog, table: &Rc<Table>, batch: &Batch, environment: &Environment) -> Result<()> {
    outside_bounds(catalog, table, batch, environment)?.map_or(Ok(()), |row| {
        let message = format!("new row for relation \"{}\" violates partition constraint", table.name);
        Err(violation(SqlState::CHECK_VIOLATION, message, table, batch, row))
    })
}
