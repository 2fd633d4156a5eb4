//! Adds, drops and renames columns, and changes their types.

use std::rc::Rc;

use fanin_syntax::ast::{self, Element, Name, TypeName};

use super::Definer;
use super::constraint::position_of;
use super::create::MAX_COLUMNS;
use crate::bail;
use crate::catalog::{Distribution, Generation, ObjectId, Table, TableColumn, move_columns};
use crate::expr::{Coercion, ColumnId, Evaluator, Expr, coerce};
use crate::session::write::check::layout;
use crate::sql::{assign, ddl, default_of};
use crate::storage::RowGroup;
use crate::types::{Error, Result};

impl Definer<'_> {
    pub(super) fn new_column(&self, name: &Name, ty: &TypeName) -> Result<TableColumn> {
        let (ty, domain) = self.context().resolve_domain(ty)?;
        if ty.kind() == crate::types::Kind::Record && ty.declaration().is_none() {
            bail!(INVALID_TABLE_DEFINITION, "column \"{}\" has pseudo-type record", name.text);
        }
        if ty.check_known().is_err() {
            self.summary.borrow_mut().keep_once(format!("type {ty}"));
        }
        Ok(TableColumn { domain, ..TableColumn::new(&name.text, ty) })
    }

    fn check_own_columns(&mut self, table: &Table, new_column: Option<&Name>) -> Result<()> {
        if std::mem::take(&mut self.only) && self.family(table.id)?.len() > 1 {
            bail!(
                INVALID_TABLE_DEFINITION,
                "a change to the columns of \"{}\" must be made in its partitions and heirs too",
                table.name
            );
        } else if table.parent.is_some() || table.view.is_some() {
            bail!(
                WRONG_OBJECT_TYPE,
                "cannot change the columns of the partition or materialized view \"{}\"",
                table.name
            );
        } else if let Some(column) = new_column.filter(|column| table.position(&column.text).is_some()) {
            bail!(DUPLICATE_COLUMN, "column \"{}\" of relation \"{}\" already exists", column.text, table.name);
        }
        Ok(())
    }

    /// A view is bound afresh whenever it is read, so the columns that it reads must go on meaning the same.
    fn check_reshaping(&mut self, table: &Table, column: &Name, new_name: Option<&Name>) -> Result<()> {
        self.check_own_columns(table, new_name)?;
        if table
            .inherits
            .iter()
            .filter_map(|id| self.catalog.table(*id).ok())
            .any(|parent| parent.position(&column.text).is_some())
        {
            bail!(INVALID_TABLE_DEFINITION, "cannot change inherited column \"{}\"", column.text);
        }
        let family: Vec<_> = self.family(table.id)?.iter().map(|member| member.id).collect();
        let reader = self.dependent_views(&family).first().and_then(|view| self.catalog.relation_by_id(*view));
        reader.map_or(Ok(()), |view| {
            Err(Error::unsupported(format!("changing the columns of a table that the view \"{}\" reads", view.name())))
        })
    }

    /// The rows need their values, from the default, before any other constraint is tested on them.
    pub(super) async fn add_column(
        &mut self,
        table: &Table,
        name: &Name,
        ty: &TypeName,
        defaults: &[&Element],
    ) -> Result<()> {
        self.check_own_columns(table, Some(name))?;
        if table.columns.len() == MAX_COLUMNS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "tables can have at most {MAX_COLUMNS} columns");
        }
        let (column, mut family) = (self.new_column(name, ty)?, self.family(table.id)?);
        family.retain(|member| member.position(&name.text).is_none());
        for member in &family {
            self.catalog.update(member.id, |member| member.columns.push(column.clone()))?;
        }
        for default in defaults {
            self.add_constraint(table.id, default).await?;
        }
        for member in &family {
            let added = self.catalog.table(member.id)?.columns[member.columns.len()].clone();
            let value = added
                .default
                .clone()
                .filter(|_| added.generation == Some(Generation::Computed))
                .unwrap_or(default_of(&self.catalog, &added));
            self.rewrite(member, member.columns.len(), &value).await?;
        }
        self.verify_rows(table.id).await
    }

    /// Computes a column for every row, in the place of an old one or after them all.
    async fn rewrite(&mut self, table: &Table, position: usize, value: &Expr) -> Result<()> {
        let (evaluator, mut memory, mut groups) =
            (Evaluator::new(value, &layout(table))?, self.executor.memory().reservation(), Vec::new());
        let environment = self.environment.with_sequences(Rc::new(self.sequences()));
        for group in &table.heap.groups {
            let mut batch = group.fetch().await?.live();
            let values = evaluator.evaluate(&batch, &environment)?;
            memory.grow(values.bytes())?;
            batch.columns.splice(position..(position + 1).min(table.columns.len()), [values]);
            let rewritten = self.catalog.group_ids.group(batch);
            groups.push(match &group.deposit {
                Some(deposit) => rewritten.hand_over(&deposit.keeper).await?,
                None => rewritten,
            });
            self.executor.pacer().pause().await;
        }
        self.environment.random.set(environment.random.get());
        self.catalog.update(table.id, |table| (table.heap.groups, table.statistics) = (groups, None))
    }

    pub(super) fn rename_column(&mut self, table: &Table, column: &Name, new_name: &Name) -> Result<()> {
        self.check_reshaping(table, column, Some(new_name))?;
        self.change_column(table.id, column, &|column| column.name.clone_from(&new_name.text))?;
        let rename = |names: &mut Vec<String>| {
            names.iter_mut().filter(|name| **name == column.text).for_each(|name| name.clone_from(&new_name.text))
        };
        for member in self.family(table.id)? {
            self.catalog.update(member.id, |member| {
                for key in member.foreign_keys.iter_mut().chain(&mut member.idle_keys) {
                    [&mut key.columns, &mut key.set_on_delete].into_iter().for_each(rename);
                }
                if let Some(Distribution::Sharded { key, .. }) = &mut member.distribution
                    && *key == column.text
                {
                    key.clone_from(&new_name.text);
                }
            })?;
            for child in self.catalog.references_to(member.id).map(|(child, _)| child.id).collect::<Vec<ObjectId>>() {
                self.catalog.update(child, |child| {
                    child
                        .foreign_keys
                        .iter_mut()
                        .filter(|key| key.table == member.id)
                        .for_each(|key| rename(&mut key.referenced))
                })?;
            }
        }
        Ok(())
    }

    /// The position of a column that neither the partition key nor a generated column reads.
    fn unread_position(table: &Table, column: &Name) -> Result<usize> {
        let (position, name) = (position_of(table, column)?, &column.text);
        let reads = |expr: &Expr| expr.columns().contains(&ColumnId(position as u32));
        if table.partitioning.iter().flat_map(|partitioning| &partitioning.key).any(reads) {
            bail!(
                INVALID_TABLE_DEFINITION,
                "cannot change column \"{name}\" because it is part of the partition key of relation \"{}\"",
                table.name
            );
        } else if let Some(generated) = table.columns.iter().find(|other| other.default.iter().any(reads)) {
            bail!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot change column \"{name}\" because the generated column \"{}\" reads it",
                generated.name
            );
        }
        Ok(position)
    }

    /// The indexes, checks and foreign keys that read the column go with it.
    pub(super) fn drop_column(&mut self, table: &Table, column: &Name) -> Result<()> {
        self.check_reshaping(table, column, None)?;
        let ids = self.catalog.group_ids.clone();
        for member in self.family(table.id)? {
            let dropped = Self::unread_position(&member, column)?;
            if let Some((child, key)) =
                self.catalog.references_to(member.id).find(|(_, key)| key.referenced.contains(&column.text))
            {
                bail!(
                    DEPENDENT_OBJECTS_STILL_EXIST,
                    "cannot drop column \"{}\" because constraint {} on table {} depends on it",
                    column.text,
                    key.name,
                    child.name
                );
            }
            let kept: Vec<_> = (0..member.columns.len()).filter(|position| *position != dropped).collect();
            let moved: Vec<_> =
                (0..member.columns.len()).map(|position| position - usize::from(position > dropped)).collect();
            let mut table = Table::clone(&member);
            let sequence = table.columns.remove(dropped).sequence;
            table.checks.retain(|check| !check.condition.columns().contains(&ColumnId(dropped as u32)));
            table.indexes.retain(|index| !index.reads(dropped));
            table.foreign_keys.retain(|key| !key.columns.contains(&column.text));
            table.expressions_mut().for_each(|expr| *expr = move_columns(expr, &moved));
            for group in &mut table.heap.groups {
                *group = Rc::new(RowGroup::merged(ids.draw(), std::slice::from_ref(group), Some(&kept))?);
            }
            if let Some(statistics) = &mut table.statistics {
                Rc::make_mut(statistics).columns.remove(dropped);
            }
            self.catalog.set_table(table);
            if let Some(sequence) = sequence.filter(|id| self.catalog.dependents(*id).next().is_none()) {
                self.catalog.remove(sequence);
            }
        }
        Ok(())
    }

    pub(super) async fn change_type(
        &mut self,
        table: &Table,
        column: &Name,
        ty: &TypeName,
        using: Option<&ast::Expr>,
    ) -> Result<()> {
        self.check_reshaping(table, column, None)?;
        let typed = self.new_column(column, ty)?;
        for member in self.family(table.id)? {
            let position = Self::unread_position(&member, column)?;
            let (old, new) = (member.column(position), Expr::Column(ColumnId(position as u32), typed.ty));
            if !member.heap.groups.is_empty() || member.foreign.is_none() {
                let value = using.map_or_else(
                    || assign(old.clone(), &typed),
                    |using| ddl::conversion(self.context(), &member, &typed, using),
                )?;
                self.rewrite(&member, position, &value).await?;
            }
            let mut changed = Table::clone(self.catalog.table(member.id)?);
            let (indexes, own) = (std::mem::take(&mut changed.indexes), &mut changed.columns[position]);
            let uncast = |default: Expr| {
                if let Expr::Cast(inner, _, Coercion::Assignment | Coercion::Implicit) = default {
                    *inner
                } else {
                    default
                }
            };
            own.default = own.default.take().map(|default| assign(uncast(default), &typed)).transpose()?;
            (own.ty, own.declared, own.domain) = (typed.ty, typed.declared, typed.domain);
            // Checks and computed keys go on seeing the type that they were bound with.
            let is_read = changed.checks.iter().any(|check| check.condition.contains(&mut |part| *part == old))
                || indexes.iter().any(|index| index.columns().is_none() && index.reads(position));
            let as_before =
                if is_read { coerce(new.clone(), old.ty().base(), Coercion::Explicit)? } else { new.clone() };
            changed.indexes = indexes;
            for expr in changed.expressions_mut() {
                *expr = if *expr == old {
                    new.clone()
                } else {
                    expr.clone().replace(&mut |part| (*part == old).then(|| as_before.clone()))
                };
            }
            let indexes = std::mem::take(&mut changed.indexes);
            self.catalog.set_table(changed);
            self.only = true;
            for index in indexes {
                self.add_index(member.id, index).await?;
            }
            self.only = false;
        }
        self.verify_rows(table.id).await
    }
}
