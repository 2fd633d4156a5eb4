//! INSERT, UPDATE and DELETE, each as a query that gives the rows to write.

use std::rc::Rc;

use fanin_syntax::ast::{self, Action, Assignment, Body, ExprKind as Syntax, Insert, Name, OnConflict, Write};

use super::query::values_width;
use super::{At, Binder, Clause, Context, Level, Relation, fail, refuse};
use crate::bail;
use crate::catalog::{self, ColumnDefault, Index, Table, TableColumn};
use crate::expr::{Coercion, ColumnId, Expr, can_coerce, coerce};
use crate::plan::logical::{Node, Op, Query};
use crate::types::{Error, Result, SqlState, Type};

const GENERATED_ALWAYS: SqlState = SqlState(*b"428C9");

pub struct BoundWrite {
    pub table: Rc<Table>,
    /// Gives the table's columns: their new values, or for DELETE their old ones if RETURNING needs them. Then
    /// INSERT has a flag for each column in `sequences`, while UPDATE and DELETE have the row's id, followed by
    /// whatever else RETURNING reads.
    pub query: Query,
    /// The serial and identity columns. Where a row's flag is set, it takes the next number.
    pub sequences: Vec<usize>,
    pub returning: Option<Projection>,
    pub conflict: Option<Conflict>,
}

/// Expressions over batches whose columns are `layout`.
pub struct Projection {
    pub layout: Vec<ColumnId>,
    pub columns: Vec<(String, Expr)>,
}

/// ON CONFLICT.
pub struct Conflict {
    /// The columns of the unique index whose conflicts count; `None` for any.
    pub key: Option<Vec<usize>>,
    /// For DO UPDATE: the new row and then the condition, from the existing row followed by the excluded one.
    pub update: Option<Projection>,
}

/// Casts a value for storing in a column.
pub fn assign(value: Expr, column: &TableColumn) -> Result<Expr> {
    if !can_coerce(value.ty(), column.ty, Coercion::Assignment) {
        let (name, ty, given) = (&column.name, column.ty.base(), value.ty().base());
        let message = format!("column \"{name}\" is of type {ty} but expression is of type {given}");
        return Err(Error::new(SqlState::DATATYPE_MISMATCH, message)
            .with_hint("You will need to rewrite or cast the expression."));
    }
    coerce(value, column.declared, Coercion::Assignment)
}

impl Context<'_> {
    pub fn bind_write(self, write: &Write) -> Result<BoundWrite> {
        self.with_binder(&|binder| binder.write(write))
    }

    /// The positions of the named columns; of all, if none is named.
    pub fn column_list(table: &Table, names: &[Name]) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for Name { text: name, span: at } in names {
            match table.position(name) {
                Some(position) if positions.contains(&position) => {
                    return fail(
                        SqlState::DUPLICATE_COLUMN,
                        *at,
                        format!("column \"{name}\" specified more than once"),
                    );
                }
                Some(position) => positions.push(position),
                None => {
                    let message = format!("column \"{name}\" of relation \"{}\" does not exist", table.name);
                    return fail(SqlState::UNDEFINED_COLUMN, *at, message);
                }
            }
        }
        Ok(if names.is_empty() { (0..table.columns.len()).collect() } else { positions })
    }
}

fn default_of(column: &TableColumn) -> Expr {
    match &column.default {
        Some(ColumnDefault::Expr(default)) => default.clone(),
        _ => Expr::null(column.ty),
    }
}

fn is_always_generated(column: &TableColumn) -> bool {
    matches!(column.default, Some(ColumnDefault::Sequence { always: true, .. }))
}

/// A whole row and its flags, from the values that are given for some columns.
fn complete_row(table: &Table, given: Vec<(usize, Expr)>, sequences: &[usize], overriding: bool) -> Result<Vec<Expr>> {
    let mut row = vec![None; table.columns.len()];
    for (position, value) in given {
        let column = &table.columns[position];
        if is_always_generated(column) && !overriding {
            return Err(Error::new(
                GENERATED_ALWAYS,
                format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name),
            )
            .with_hint("Use OVERRIDING SYSTEM VALUE to override."));
        }
        row[position] = Some(value);
    }
    let flags: Vec<_> = sequences.iter().map(|position| Expr::boolean(row[*position].is_none())).collect();
    Ok(row
        .into_iter()
        .zip(&table.columns)
        .map(|(value, column)| value.unwrap_or_else(|| default_of(column)))
        .chain(flags)
        .collect())
}

fn check_width(given: usize, insert: &Insert, columns: usize) -> Result<()> {
    if given > columns {
        bail!(SYNTAX_ERROR, "INSERT has more expressions than target columns");
    }
    match insert.columns.get(given) {
        Some(extra) => fail(SqlState::SYNTAX_ERROR, extra.span, "INSERT has more target columns than expressions"),
        None => Ok(()),
    }
}

impl Binder<'_> {
    fn write(mut self, write: &Write) -> Result<BoundWrite> {
        let table = match self.relation(&write.table).at(write.table.span)? {
            catalog::Relation::View(_) => return refuse(write.table.span, "writing through a view"),
            _ => self.context.table(&write.table)?,
        };
        let alias = write.alias.as_ref().map_or(&write.table.text, |alias| &alias.text);
        self.define_ctes(&write.with)?;
        let (mut sequences, mut conflict) = (Vec::new(), None);
        let (relation, returning) = match &write.action {
            Action::Insert(insert) => {
                let numbered =
                    |position: &usize| matches!(table.columns[*position].default, Some(ColumnDefault::Sequence { .. }));
                sequences = (0..table.columns.len()).filter(numbered).collect();
                let relation = self.insert(table, insert, &sequences)?;
                let (item, layout) = self.table_item(table, alias)?;
                self.level().scope.push(item);
                let returning = self.returning(&write.returning, layout.clone())?;
                conflict =
                    insert.on_conflict.as_ref().map(|clause| self.on_conflict(table, clause, layout)).transpose()?;
                (relation, returning)
            }
            Action::Update(assignments) => self.change(table, alias, write, Some(assignments))?,
            Action::Delete => self.change(table, alias, write, None)?,
        };
        let relation = Relation { plan: self.place_ctes(relation.plan, 0)?, output: relation.output };
        Ok(BoundWrite { table: table.clone(), query: self.finish(relation)?, sequences, returning, conflict })
    }

    fn insert(&mut self, table: &Table, insert: &Insert, sequences: &[usize]) -> Result<Relation> {
        let positions = Context::column_list(table, &insert.columns)?;
        let Some(source) = &insert.source else {
            return self.insert_rows(table, vec![complete_row(table, Vec::new(), sequences, false)?]);
        };
        let at = source.span;
        // Plain VALUES takes its types from the table, row by row, and may say DEFAULT.
        if let (Body::Values(values), true) = (&source.body, source.is_bare()) {
            check_width(values_width(values)?, insert, positions.len()).at(at)?;
            self.level().clause = Clause::plain("VALUES");
            let mut rows = Vec::new();
            for row in values {
                let mut given = Vec::new();
                for (syntax, &position) in
                    row.iter().zip(&positions).filter(|(syntax, _)| !matches!(syntax.value, Syntax::Default))
                {
                    given.push((position, assign(self.expr(syntax)?, &table.columns[position]).at(syntax.span)?));
                }
                rows.push(complete_row(table, given, sequences, insert.overriding)?);
            }
            return self.insert_rows(table, rows);
        }
        let Relation { plan, output } = self.query(source)?;
        check_width(output.len(), insert, positions.len()).at(at)?;
        let mut given = Vec::new();
        for (column, position) in output.into_iter().zip(positions) {
            let value = column.untyped.unwrap_or_else(|| self.columns.reference(column.id));
            given.push((position, assign(value, &table.columns[position]).at(at)?));
        }
        self.project(plan, table, complete_row(table, given, sequences, insert.overriding)?)
    }

    fn insert_rows(&mut self, table: &Table, rows: Vec<Vec<Expr>>) -> Result<Relation> {
        let field = |position| {
            table
                .columns
                .get(position)
                .map_or(("next".into(), Type::Bool), |column: &TableColumn| (column.name.clone(), column.ty))
        };
        let fields: Vec<_> = (0..rows[0].len()).map(field).collect();
        let ids = self.new_columns(&fields)?;
        let plan = self.provide_parameters(Node::leaf(Op::Values { columns: ids.clone(), rows }));
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    fn project(&mut self, plan: Node, table: &Table, row: Vec<Expr>) -> Result<Relation> {
        let plan = self.provide(plan, &row.iter().collect::<Vec<_>>());
        let name =
            |position| table.columns.get(position).map_or("?column?", |column: &TableColumn| &column.name).to_string();
        let fields: Vec<_> = row.iter().enumerate().map(|(position, value)| (name(position), value.ty())).collect();
        let ids = self.new_columns(&fields)?;
        let plan = plan.compute(ids.iter().copied().zip(row).collect());
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    /// UPDATE, or without assignments DELETE.
    fn change(
        &mut self,
        table: &Rc<Table>,
        alias: &str,
        write: &Write,
        assignments: Option<&[Assignment]>,
    ) -> Result<(Relation, Option<Projection>)> {
        let row_id = self.column("ctid", Type::Int8)?;
        let source = self.table(table, alias, Some(row_id))?;
        let mut row: Vec<_> = source.items[0].columns.iter().map(|(_, column)| column.clone()).collect();
        let mut layout: Vec<_> = row.iter().flat_map(Expr::columns).chain([row_id]).collect();
        self.levels.push(Level { scope: source.items, ..Level::default() });
        let plan = self.join_list(Some(self.written(source.plan, [write.table.span])), &write.from)?;
        let plan = self.where_clause(plan, &write.condition)?;
        match assignments {
            Some(assignments) => self.set(table, assignments, Clause::plain("UPDATE"), &mut row)?,
            None if write.returning.is_empty() => row.fill(Expr::boolean(true)),
            None => {}
        }
        let mut returning = self.returning(&write.returning, Vec::new())?;
        if let Some(returning) = &mut returning {
            for id in returning.columns.iter().flat_map(|(_, expr)| expr.columns()) {
                if !layout.contains(&id) && !self.parameters.contains(&id) {
                    layout.push(id);
                }
            }
            returning.layout.clone_from(&layout);
        }
        row.extend(layout[table.columns.len()..].iter().map(|id| self.columns.reference(*id)));
        Ok((self.project(plan, table, row)?, returning))
    }

    fn set(&mut self, table: &Table, assignments: &[Assignment], clause: Clause, row: &mut [Expr]) -> Result<()> {
        let names: Vec<_> = assignments.iter().map(|(name, _)| name.clone()).collect();
        let positions = Context::column_list(table, &names).map_err(|mut error| {
            if error.state == SqlState::DUPLICATE_COLUMN {
                (error.state, error.message) =
                    (SqlState::SYNTAX_ERROR, format!("multiple assignments: {}", error.message));
            }
            error
        })?;
        self.level().clause = clause;
        for ((name, syntax), position) in assignments.iter().zip(positions) {
            let column = &table.columns[position];
            row[position] = match (matches!(syntax.value, Syntax::Default), &column.default) {
                (true, Some(ColumnDefault::Sequence { .. })) => {
                    return refuse(name.span, "updating a serial or identity column to DEFAULT");
                }
                (true, _) => default_of(column),
                _ if is_always_generated(column) => {
                    return fail(
                        GENERATED_ALWAYS,
                        name.span,
                        format!("column \"{}\" can only be updated to DEFAULT", name.text),
                    );
                }
                _ => assign(self.expr(syntax)?, column).at(syntax.span)?,
            };
        }
        Ok(())
    }

    fn returning(&mut self, items: &[ast::Target], layout: Vec<ColumnId>) -> Result<Option<Projection>> {
        self.level().clause = Clause::standalone("RETURNING");
        let columns: Vec<_> =
            self.select_list(items)?.into_iter().filter_map(|target| Some((target.name?, target.expr))).collect();
        Ok((!items.is_empty()).then_some(Projection { layout, columns }))
    }

    fn on_conflict(&mut self, table: &Table, clause: &OnConflict, mut layout: Vec<ColumnId>) -> Result<Conflict> {
        let unique = || table.indexes.iter().filter(|index| index.unique);
        let key = if let Some(Name { text: name, span: at }) = &clause.constraint {
            let Some(index) = unique().find(|index| index.name == *name && index.constraint.is_some()) else {
                let message = format!("constraint \"{name}\" for table \"{}\" does not exist", table.name);
                return fail(SqlState::UNDEFINED_OBJECT, *at, message);
            };
            Some(index.columns.clone())
        } else if let Some(first) = clause.columns.first() {
            let wanted = Context::column_list(table, &clause.columns)?;
            let matches = |index: &&Index| {
                index.columns.len() == wanted.len() && wanted.iter().all(|column| index.columns.contains(column))
            };
            let Some(index) = unique().find(matches) else {
                let message = "there is no unique or exclusion constraint matching the ON CONFLICT specification";
                return fail(SqlState::INVALID_COLUMN_REFERENCE, first.span, message);
            };
            Some(index.columns.clone())
        } else {
            None
        };
        if clause.assignments.is_empty() {
            return Ok(Conflict { key, update: None });
        }
        let mut row: Vec<_> = layout.iter().map(|id| self.columns.reference(*id)).collect();
        let (excluded, ids) = self.table_item(table, "excluded")?;
        self.level().scope.push(excluded);
        layout.extend(ids);
        self.set(table, &clause.assignments, Clause::standalone("ON CONFLICT"), &mut row)?;
        row.push(
            clause.condition.as_ref().map_or(Ok(Expr::boolean(true)), |condition| self.boolean(condition, "WHERE"))?,
        );
        Ok(Conflict {
            key,
            update: Some(Projection { layout, columns: row.into_iter().map(|value| (String::new(), value)).collect() }),
        })
    }
}
