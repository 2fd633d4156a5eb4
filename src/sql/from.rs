//! FROM: tables, views and subqueries.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Alias, FromItem, QualifiedName};

use super::names::missing;
use super::record::record;
use super::scope::{Item, check_names, suggest_lateral};
use super::{At, Binder, Clause, Relation, fail, too_complex};
use crate::bail;
use crate::catalog::{self, View};
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::{Node, Op};
use crate::types::{Error, Result, SqlState, Type, Value};

const MAX_TABLES: usize = 100;

/// What reading a view adds to the size of a statement, beside its text, since each reading binds it again.
const VIEW_SIZE: usize = 400;

/// Part of a FROM clause, and the names that it offers.
pub struct Source {
    pub plan: Node,
    pub items: Vec<Item>,
}

impl<'a> Binder<'a> {
    /// Joins the entries of FROM to `first`, and brings their names into scope.
    pub(super) fn join_list(&mut self, first: Option<Node>, list: &[FromItem]) -> Result<Node> {
        if list.len() > MAX_TABLES {
            return Err(too_complex(&format!("joins more than {MAX_TABLES} tables")));
        }
        let mut plan = first;
        for entry in list {
            let source = self.entry(entry)?;
            check_names(&self.level().scope, &source.items)?;
            self.level().scope.extend(source.items);
            plan = Some(match plan {
                Some(left) => left.join(JoinKind::Inner, source.plan, Vec::new()),
                None => source.plan,
            });
        }
        Ok(plan.unwrap_or_else(Node::one_row))
    }

    fn joins(&mut self, first: &FromItem, joins: &[ast::Join]) -> Result<Source> {
        if joins.len() > MAX_TABLES {
            return Err(too_complex(&format!("joins more than {MAX_TABLES} tables")));
        }
        self.descend(1)?;
        let first_column = self.next_column;
        let mut source = self.entry(first)?;
        for join in joins {
            source = self.join(source, join, first_column)?;
        }
        self.depth -= 1;
        Ok(source)
    }

    /// An entry of FROM, with its whole row as one more column if the statement reads that.
    pub(super) fn entry(&mut self, written: &FromItem) -> Result<Source> {
        let mut source = self.plain_entry(written)?;
        if let [item] = &mut source.items[..]
            && item.row.is_none()
            && item.name.as_ref().is_some_and(|name| self.offered.whole_rows.contains(name))
        {
            let row = record(item.table.as_deref().unwrap_or("record"), item.columns.clone())?;
            let id = self.column("row", row.ty())?;
            (item.row, source.plan) = (Some(self.columns.reference(id)), source.plan.compute(vec![(id, row)]));
        }
        Ok(source)
    }

    fn plain_entry(&mut self, FromItem { source, alias, span }: &FromItem) -> Result<Source> {
        let alias = alias.as_ref();
        match source {
            ast::Source::Table { name, only, sample } => {
                self.named(name, alias, *only, sample.as_deref(), *span).at(name.span)
            }
            ast::Source::Functions { calls, ordinality } => {
                let name = alias.map_or_else(|| self.heading(&calls[0].0), |alias| alias.name.text.clone());
                let (relation, row) = self.table_functions(calls, alias, *ordinality).at(calls[0].0.span)?;
                self.source(relation, Some(&name), alias).map(|mut source| {
                    source.items[0].row = row;
                    source
                })
            }
            ast::Source::Subquery { query, lateral } => {
                self.level().clause = Clause::plain("FROM clause of their own query level");
                let hidden = if *lateral { Vec::new() } else { std::mem::take(&mut self.level().scope) };
                let mut relation = self.query(query).map_err(|error| suggest_lateral(error, &hidden))?;
                relation.mark_level(alias.map_or("unnamed_subquery", |alias| &alias.name.text));
                self.level().scope.extend(hidden);
                self.source(relation, None, alias)
            }
            ast::Source::Joins(first, joins) => {
                let Source { plan, mut items } = self.joins(first, joins)?;
                if let Some(alias) = alias {
                    items.retain(|item| !item.joined);
                    rename(&mut items[0], alias)?;
                }
                Ok(Source { plan, items })
            }
        }
    }

    fn source(&self, relation: Relation, name: Option<&str>, alias: Option<&Alias>) -> Result<Source> {
        let columns = relation.output.into_iter().map(|column| (column.name, self.columns.reference(column.id)));
        let mut item = Item { name: name.map(Into::into), columns: columns.collect(), ..Item::default() };
        alias.map_or(Ok(()), |alias| rename(&mut item, alias))?;
        Ok(Source { plan: relation.plan, items: vec![item] })
    }

    /// A WITH query, a view, a sequence or a table.
    fn named(
        &mut self,
        name: &QualifiedName,
        alias: Option<&Alias>,
        only: bool,
        sample: Option<&ast::Sample>,
        span: Span,
    ) -> Result<Source> {
        let shown = alias.map_or(&name.text, |alias| &alias.name.text);
        let from_cte = if name.schema.is_none() { self.scan_cte(&name.text, shown)? } else { None };
        let mut source = match from_cte {
            Some(Relation { plan, output }) => {
                self.source(Relation { plan: self.written(plan, [span]), output }, Some(&name.text), None)?
            }
            None => match self.relation(name)? {
                catalog::Relation::Table(table) => self.read_table(table, shown, only, sample, span)?,
                catalog::Relation::View(view) => {
                    let mut relation = self.view(view, span)?;
                    relation.mark_level(shown);
                    self.source(relation, Some(&name.text), None)?
                }
                catalog::Relation::Sequence(sequence) => {
                    let (last, is_called) = sequence.state.get();
                    let columns = vec![
                        ("last_value".into(), Expr::Literal(Value::Int(last), Type::Int8)),
                        ("is_called".into(), Expr::boolean(is_called)),
                    ];
                    self.relation_of(Node::one_row(), columns)
                        .and_then(|relation| self.source(relation, Some(&name.text), None))?
                }
                catalog::Relation::Index(..) => bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", name.text),
            },
        };
        if sample.is_some() && source.items[0].table.is_none() {
            bail!(FEATURE_NOT_SUPPORTED, "TABLESAMPLE clause can only be applied to tables and materialized views");
        }
        if let Some((_, width)) = self.view.and_then(|view| view.reads.get(&(name.schema.clone(), name.text.clone()))) {
            source.items[0].columns.truncate(*width);
        }
        alias.map_or(Ok(()), |alias| rename(&mut source.items[0], alias))?;
        Ok(source)
    }

    /// A view's query finds what it found when the view was created, whatever has been renamed since.
    pub(super) fn relation(&mut self, name: &QualifiedName) -> Result<catalog::Relation<'a>> {
        let key = (name.schema.clone(), name.text.clone());
        let found = match self.view {
            Some(view) => view.reads.get(&key).and_then(|(id, _)| self.context.catalog.relation_by_id(*id)),
            None => {
                self.context.relation(name).inspect(|found| _ = self.reads.insert(key, (found.id(), found.width())))
            }
        };
        found.ok_or_else(|| match name.schema.as_deref() {
            Some("pg_catalog" | "information_schema") | None
                if name.schema.is_some() || name.text.starts_with("pg_") =>
            {
                Error::unsupported(format!("the system catalog \"{}\"", name.text))
            }
            _ => missing(name),
        })
    }

    pub(super) fn view(&mut self, view: &'a View, span: Span) -> Result<Relation> {
        view.refusal.clone().map_or(Ok(()), Err)?;
        self.grow(VIEW_SIZE + view.query.span.range().len())?;
        let Relation { plan, output } = self.apart(span, Some(view), None, |binder| {
            binder.context.formats = &view.formats;
            let mut relation = binder.query(&view.query)?;
            binder.context.apply_zone(&mut relation.plan).map(|()| relation)
        })?;
        let ids: Vec<_> = output.iter().map(|column| column.id).collect();
        let plan = if view.is_barrier { plan.under(Op::Barrier) } else { plan };
        Ok(Relation::new(plan, view.columns.iter().map(|(name, _)| name.clone()), &ids))
    }
}

impl Relation {
    pub(super) fn mark_level(&mut self, alias: &str) {
        self.plan.mark_level(alias, &self.output.iter().map(|column| column.id).collect::<Vec<_>>());
    }
}

pub fn rename(item: &mut Item, alias: &Alias) -> Result<()> {
    let (name, available, specified) = (&alias.name.text, item.columns.len(), alias.columns.len());
    if specified > available {
        let message = format!("table \"{name}\" has {available} columns available but {specified} columns specified");
        return fail(SqlState::INVALID_COLUMN_REFERENCE, alias.name.span, message);
    }
    item.name = Some(name.clone());
    item.columns.iter_mut().zip(&alias.columns).for_each(|(column, alias)| column.0.clone_from(&alias.text));
    Ok(())
}
