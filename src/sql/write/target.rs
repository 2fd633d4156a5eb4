//! The table that a statement writes to, perhaps through views that each show some rows and columns of one relation.

use std::rc::Rc;

use fanin_syntax::ast::{self, Body, Name, QualifiedName, Source, Write};

use super::no_column;
use crate::bail;
use crate::catalog::{Relation, Table, View};
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::Op;
use crate::sql::scope::Item;
use crate::sql::{Binder, Clause};
use crate::types::{Error, Result, SqlState};

pub struct Target<'a> {
    pub table: &'a Rc<Table>,
    pub alias: String,
    name: &'a str,
    /// The one that the statement names is first.
    views: Vec<&'a View>,
    /// The ids of the table's columns.
    pub layout: Vec<ColumnId>,
    /// The columns that the statement sees, each with its position in the table unless a view computes it.
    pub columns: Vec<(String, Option<usize>)>,
    /// The views' filters and barriers, innermost first.
    pub conditions: Vec<Op>,
    /// The conditions that new rows must pass too.
    pub check_options: Vec<(String, Expr)>,
    span: fanin_syntax::Span,
}

impl Target<'_> {
    pub fn position(&self, name: &Name) -> Result<usize> {
        match self.columns.iter().find(|(own, _)| *own == name.text) {
            Some((_, Some(position))) => Ok(*position),
            Some(_) => {
                bail!(FEATURE_NOT_SUPPORTED, "cannot write to column \"{}\" of view \"{}\"", name.text, self.name)
            }
            None => no_column(name, self.name),
        }
    }
}

/// The SELECT of a view that can be written through, the relation that it reads, and the alias that it gives that.
fn simple_form(view: &View) -> Option<(&ast::Select, &QualifiedName, Option<&ast::Alias>)> {
    let Body::Select(select) = &view.query.body else { return None };
    let [ast::FromItem { source: Source::Table { name, sample: None, .. }, alias, .. }] = &select.from[..] else {
        return None;
    };
    let is_plain = select.distinct.is_none() && select.group_by.is_empty() && select.having.is_none();
    (is_plain && view.query.with.queries.is_empty() && view.query.limit.span.is_empty()).then_some((
        select,
        name,
        alias.as_ref(),
    ))
}

fn not_updatable(view: &View) -> Error {
    Error::new(SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE, format!("cannot write to view \"{}\"", view.name))
        .with_detail("Only a view that selects plain rows from a single table or view is updatable.")
}

impl<'a> Binder<'a> {
    pub(super) fn target_of(&mut self, write: &Write, events: &[&str]) -> Result<Target<'a>> {
        let (mut relation, mut views) = (self.relation(&write.table)?, Vec::new());
        let name = relation.name();
        while let Relation::View(view) = relation {
            view.refusal.clone().map_or(Ok(()), Err)?;
            view.unmodelled.iter().try_for_each(|trigger| trigger.check(&view.name, events))?;
            let read =
                simple_form(view).and_then(|(_, name, _)| view.reads.get(&(name.schema.clone(), name.text.clone())));
            relation =
                read.and_then(|(id, _)| self.context.catalog.relation_by_id(*id)).ok_or_else(|| not_updatable(view))?;
            views.push(view);
        }
        let Relation::Table(table) = relation else { bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a table") };
        if !write.only && events != ["insert"] && self.context.catalog.heirs(table.id).next().is_some() {
            return Err(Error::unsupported(format!(
                "changing the rows of \"{}\" and of the tables that inherit from it",
                table.name
            ))
            .with_hint("Change each table, with ONLY."));
        }
        let (alias, (layout, columns, conditions, check_options)) =
            (write.alias.as_ref().map_or(&write.table.text, |alias| &alias.text).clone(), Default::default());
        Ok(Target { table, alias, name, views, layout, columns, conditions, check_options, span: write.table.span })
    }

    /// Gives the names that the statement sees, from those of the table, and fills in the rest of the target.
    pub(super) fn through_views(&mut self, target: &mut Target<'a>, mut item: Item) -> Result<Item> {
        (target.layout, target.conditions, target.check_options) =
            (std::mem::take(&mut item.stored), Vec::new(), Vec::new());
        let name = item.name.clone();
        for (depth, view) in target.views.iter().copied().enumerate().rev() {
            let (select, read, alias) = simple_form(view).ok_or_else(|| not_updatable(view))?;
            (item.name, item.schema) = (Some(read.text.clone()), read.schema.clone());
            alias.map_or(Ok(()), |alias| crate::sql::from::rename(&mut item, alias))?;
            let (condition, targets) = self
                .apart(target.span, Some(view), None, |binder| {
                    (binder.level().scope, binder.level().clause) =
                        (vec![item], Clause::standalone("a view that is written to"));
                    let condition =
                        select.condition.as_ref().map(|condition| binder.boolean(condition, "WHERE")).transpose()?;
                    Ok((condition, binder.select_list(&select.targets)?))
                })
                .map_err(|error| if error.state.0.starts_with(b"42") { not_updatable(view) } else { error })?;
            let is_checked = view.check_option.is_some()
                || target.views[..depth].iter().any(|outer| outer.check_option == Some("cascaded"));
            target
                .check_options
                .extend(condition.clone().filter(|_| is_checked).map(|condition| (view.name.clone(), condition)));
            target.conditions.extend(condition.map(|condition| Op::Filter(vec![condition])));
            if view.is_barrier {
                target.conditions.push(Op::Barrier);
            }
            item = Item {
                columns: view
                    .columns
                    .iter()
                    .map(|(name, _)| name.clone())
                    .zip(targets.into_iter().map(|it| it.expr))
                    .collect(),
                ..Item::default()
            };
        }
        let position = |expr: &Expr| {
            if let Expr::Column(id, _) = expr { target.layout.iter().position(|own| own == id) } else { None }
        };
        target.columns = match target.views[..] {
            [] => item.columns.iter().map(|(name, _)| name.clone()).zip((0..).map(Some)).collect(),
            _ => item.columns.iter().map(|(name, expr)| (name.clone(), position(expr))).collect(),
        };
        Ok(Item { name, ..item })
    }
}
