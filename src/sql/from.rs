//! FROM: tables, views and subqueries.

use std::rc::Rc;

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Alias, FromItem, QualifiedName};

use super::expr::text;
use super::names::missing;
use super::scope::{Item, check_names, suggest_lateral};
use super::{At, Binder, Clause, Context, Relation, fail, too_complex};
use crate::bail;
use crate::catalog::{self, Table, View};
use crate::expr::{ColumnId, Expr, quote_ident};
use crate::plan::JoinKind;
use crate::plan::logical::{Combination, Node, Op, TableScan};
use crate::types::{Error, Result, SqlState, Type};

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

    pub(super) fn entry(&mut self, FromItem { source, alias, span }: &FromItem) -> Result<Source> {
        let alias = alias.as_ref();
        match source {
            ast::Source::Table { name, only } => self.named(name, alias, *only, *span).at(name.span),
            ast::Source::Function { call, ordinality } => {
                let table = alias.map_or_else(|| self.heading(call), |alias| alias.name.text.clone());
                let column = alias.and_then(|alias| alias.columns.first()).map_or(&table, |column| &column.text);
                let relation = self.table_function(call, &table, column, *ordinality).at(call.span)?;
                self.source(relation, Some(&table), alias)
            }
            ast::Source::Subquery { query, lateral } => {
                self.level().clause = Clause::plain("FROM clause of their own query level");
                let hidden = if *lateral { Vec::new() } else { std::mem::take(&mut self.level().scope) };
                let relation = self.query(query).map_err(|error| suggest_lateral(error, &hidden))?;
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

    /// A WITH query, a view or a table.
    fn named(&mut self, name: &QualifiedName, alias: Option<&Alias>, only: bool, span: Span) -> Result<Source> {
        let shown = alias.map_or(&name.text, |alias| &alias.name.text);
        if name.schema.is_none()
            && let Some(Relation { plan, output }) = self.scan_cte(&name.text, shown)?
        {
            return self.source(Relation { plan: self.written(plan, [span]), output }, Some(&name.text), alias);
        }
        let table = match self.relation(name)? {
            catalog::Relation::Table(table) => table,
            catalog::Relation::View(view) => {
                let relation = self.view(view, span)?;
                return self.source(relation, Some(&name.text), alias);
            }
            _ => bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", name.text),
        };
        let Source { mut plan, mut items } = self.table(table, shown, None)?;
        plan = match self.offers_tableoid {
            true => self.with_table_name(table, shown, plan, &mut items[0], span)?,
            false => self.written(plan, [span]),
        };
        alias.map_or(Ok(()), |alias| rename(&mut items[0], alias))?;
        // A partitioned table has no rows of its own.
        let nothing = (only && table.partitioning.is_some()).then(|| Expr::boolean(false));
        Ok(Source { plan: plan.filter(Vec::from_iter(nothing)), items })
    }

    /// A view's query finds what it found when the view was created, whatever has been renamed since.
    pub(super) fn relation(&mut self, name: &QualifiedName) -> Result<catalog::Relation<'a>> {
        let key = (name.schema.clone(), name.text.clone());
        let found = match self.view {
            Some((reads, _)) => reads.get(&key).and_then(|id| self.context.catalog.relation_by_id(*id)),
            None => self.context.relation(name).inspect(|found| _ = self.reads.insert(key, found.id())),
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

    pub(super) fn table_item(&mut self, table: &Table, alias: &str) -> Result<(Item, Vec<ColumnId>)> {
        let ids: Vec<_> =
            table.columns.iter().map(|column| self.column(&column.name, column.ty)).collect::<Result<_>>()?;
        let item = Item {
            name: Some(alias.into()),
            schema: (alias == table.name).then(|| table.schema.clone()),
            columns: table
                .columns
                .iter()
                .zip(&ids)
                .map(|(column, id)| (column.name.clone(), Expr::Column(*id, column.ty)))
                .collect(),
            primary_key: table
                .primary_key()
                .map_or(Vec::new(), |key| key.columns.iter().map(|column| ids[*column]).collect()),
            ..Item::default()
        };
        Ok((item, ids))
    }

    pub(super) fn table(&mut self, table: &Rc<Table>, alias: &str, row_id: Option<ColumnId>) -> Result<Source> {
        let catalog = self.context.catalog;
        for foreign in catalog.family(table).into_iter().filter(|member| member.foreign.is_some()) {
            check_served(foreign, catalog.backing(foreign), row_id.is_some())?;
        }
        let (item, columns) = self.table_item(table, alias)?;
        Ok(Source { plan: Node::leaf(Op::Scan(TableScan::new(table, alias, columns, row_id))), items: vec![item] })
    }

    /// Reads a table as the union of its partitions, each with its name in one more column.
    fn with_table_name(
        &mut self,
        table: &Rc<Table>,
        alias: &str,
        scan: Node,
        item: &mut Item,
        span: Span,
    ) -> Result<Node> {
        let (Op::Scan(TableScan { mut columns, .. }), catalog) = (scan.op, self.context.catalog) else {
            return Err(Error::internal("a table is not read by a scan"));
        };
        let mut branches = Vec::new();
        for leaf in catalog.family(table).into_iter().filter(|member| member.partitioning.is_none()) {
            let ((_, ids), name) = (self.table_item(leaf, alias)?, self.column("tableoid", Type::Text)?);
            let values = table.positions_in(leaf).into_iter().map(|position| ids[position]).chain([name]);
            let values = values.map(|id| self.columns.reference(id)).collect();
            let scan = Node::leaf(Op::Scan(TableScan::new(leaf, alias, ids, None)));
            let is_on_path = self.context.search_path.contains(&leaf.schema);
            let label = text(&if is_on_path { quote_ident(&leaf.name) } else { leaf.reference().to_string() });
            branches.push((self.written(scan, [span]).compute(vec![(name, label)]), values));
        }
        let name = self.column("tableoid", Type::Text)?;
        item.table_name = Some(self.columns.reference(name));
        columns.push(name);
        Ok(if branches.is_empty() {
            Node::leaf(Op::Values { columns, rows: Vec::new() })
        } else {
            Node::combine(Combination::UnionAll, columns, branches)
        })
    }

    /// A view sees nothing of the query that reads it, and its errors have no place in that query's text.
    fn view(&mut self, view: &'a View, span: Span) -> Result<Relation> {
        self.grow(VIEW_SIZE + view.query.span.range().len())?;
        let (view_around, context) = (self.view, self.context);
        let levels = std::mem::replace(&mut self.levels, vec![Default::default()]);
        let (ctes, found_at) = (std::mem::take(&mut self.ctes), std::mem::take(&mut self.found_at));
        (self.view, self.context) =
            (Some((&view.reads, self.place(span))), Context { parameters: &[], formats: &view.formats, ..context });
        let relation = self
            .query(&view.query)
            .and_then(|mut relation| self.context.apply_zone(&mut relation.plan).map(|()| relation));
        (self.view, self.context, self.levels, self.ctes, self.found_at) =
            (view_around, context, levels, ctes, found_at);
        let Relation { plan, output } = relation.map_err(|mut error| {
            error.position = None;
            error
        })?;
        let ids: Vec<_> = output.iter().map(|column| column.id).collect();
        Ok(Relation::new(plan, view.columns.iter().map(|(name, _)| name.clone()), &ids))
    }
}

/// A shard sends columns as they are stored, and UPDATE and DELETE read the served table's rows in place.
fn check_served(foreign: &Table, served: &Table, in_place: bool) -> Result<()> {
    let (name, served_name) = (&foreign.name, &served.name);
    let same_order = served.partitioning.is_none()
        && foreign.columns.iter().map(|column| &column.name).eq(served.columns.iter().map(|column| &column.name));
    if in_place && !same_order {
        let feature = format!(
            "changing rows through \"{name}\", whose columns or partitions differ from those of \"{served_name}\","
        );
        return Err(Error::unsupported(feature));
    }
    let stored_as = |ty: Type| if let Type::Varchar(_) = ty { Type::Text } else { ty.base() };
    for column in foreign.columns.iter().filter(|_| foreign.id != served.id) {
        let theirs = served.position(column.remote_name()).map(|position| served.columns[position].ty);
        if let Some(theirs) = theirs.filter(|theirs| stored_as(*theirs) != stored_as(column.ty)) {
            let (column, ours) = (&column.name, column.ty);
            bail!(
                DATATYPE_MISMATCH,
                "column \"{column}\" is of type {ours} in \"{name}\" but of type {theirs} in \"{served_name}\""
            );
        }
    }
    Ok(())
}

fn rename(item: &mut Item, alias: &Alias) -> Result<()> {
    let (name, available, specified) = (&alias.name.text, item.columns.len(), alias.columns.len());
    if specified > available {
        let message = format!("table \"{name}\" has {available} columns available but {specified} columns specified");
        return fail(SqlState::INVALID_COLUMN_REFERENCE, alias.name.span, message);
    }
    item.name = Some(name.clone());
    item.columns.iter_mut().zip(&alias.columns).for_each(|(column, alias)| column.0.clone_from(&alias.text));
    Ok(())
}
