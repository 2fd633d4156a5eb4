//! INSERT, UPDATE, DELETE and MERGE, each as a query that gives the rows to write.

mod assign;
mod conflict;
mod merge;
mod target;

use std::rc::Rc;

pub use assign::{assign, default_of};
use fanin_syntax::ast::{self, Action, Body, ExprKind as Syntax, Insert, Name, Write};

use self::target::Target;
use super::ddl::refused;
use super::query::values_width;
use super::record::record;
use super::scope::Item;
use super::{At, Binder, Clause, Context, Level, Relation, fail};
use crate::catalog::Table;
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{Node, Op, Query, TableScan};
use crate::types::{Result, SqlState, Type};

pub struct BoundWrite {
    pub table: Rc<Table>,
    /// What it may do to a row: `insert`, `update` or `delete`.
    pub events: Vec<&'static str>,
    /// Gives the table's columns: their new values, or for DELETE their old ones if RETURNING needs them. All but
    /// INSERT then give the row's id, MERGE gives the name of its action, and last comes whatever else RETURNING reads.
    pub query: Query,
    pub returning: Option<Computed>,
    pub conflict: Option<Conflict>,
    /// What each view WITH CHECK OPTION asks of a new row, under the view's name.
    pub check_options: Projection,
    pub notices: Vec<String>,
}

/// Expressions over batches whose columns are `layout`.
pub struct Projection {
    pub layout: Vec<ColumnId>,
    pub columns: Vec<(String, Expr)>,
}

/// What RETURNING or DO UPDATE computes from the rows of a write.
pub struct Computed {
    pub list: Projection,
    /// If there are subqueries, a query computes the list instead. It reads the rows from this table.
    pub query: Option<(Table, Query)>,
}

/// ON CONFLICT.
pub struct Conflict {
    /// The places, among the table's indexes, of those whose conflicts count.
    pub arbiters: Vec<usize>,
    /// For DO UPDATE. It reads a pair: the existing row, the excluded one, and the pair's number. It gives the new row
    /// and that number, for the pairs that meet the condition.
    pub update: Option<(Computed, Expr)>,
}

impl Context<'_> {
    /// `around` is the WITH clause that the write stands in, and its place there.
    pub fn bind_write(self, write: &Write, around: Option<(&ast::With, usize)>) -> Result<BoundWrite> {
        self.with_binder(&|binder| {
            around.map_or(Ok(()), |(with, place)| binder.define_ctes_around(with, place))?;
            binder.write(write)
        })
    }

    /// The positions of the named columns; of all, if none is named.
    pub fn column_list(table: &Table, names: &[Name]) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for name in names {
            let position = table.position(&name.text).map_or_else(|| no_column(name, &table.name), Ok)?;
            if positions.contains(&position) {
                return repeated(name);
            }
            positions.push(position);
        }
        Ok(if names.is_empty() { (0..table.columns.len()).collect() } else { positions })
    }
}

fn no_column<T>(name: &Name, relation: &str) -> Result<T> {
    fail(
        SqlState::UNDEFINED_COLUMN,
        name.span,
        format!("column \"{}\" of relation \"{relation}\" does not exist", name.text),
    )
}

fn repeated<T>(name: &Name) -> Result<T> {
    fail(SqlState::DUPLICATE_COLUMN, name.span, format!("column \"{}\" specified more than once", name.text))
}

fn event(action: &Action) -> &'static str {
    match action {
        Action::Insert(_) => "insert",
        Action::Update(_) => "update",
        _ => "delete",
    }
}

fn events(action: &Action) -> Vec<&'static str> {
    match action {
        Action::Merge(clauses) => clauses.iter().filter_map(|clause| clause.action.as_ref()).map(event).collect(),
        Action::Insert(Insert { on_conflict: Some(clause), .. }) if !clause.assignments.is_empty() => {
            vec!["insert", "update"]
        }
        action => vec![event(action)],
    }
}

/// The rows that a statement writes, before they are given columns of their own.
struct Rows {
    plan: Node,
    /// The table's columns, and then any that say which row it is and what to do with it.
    values: Vec<Expr>,
    /// The ids by which RETURNING reads those.
    layout: Vec<ColumnId>,
}

impl<'a> Binder<'a> {
    fn write(&mut self, write: &Write) -> Result<BoundWrite> {
        let events = events(&write.action);
        let mut target = self.target_of(write, &events).at(write.table.span)?;
        self.define_ctes(&write.with)?;
        let (relation, returning, conflict) = match &write.action {
            Action::Insert(insert) => {
                let (item, layout) = self.table_item(target.table, &target.alias)?;
                let item = self.through_views(&mut target, item)?;
                let relation = self.insert(&target, insert)?;
                self.levels.push(Level { scope: vec![item], ..Level::default() });
                self.offer_old_and_new(write, &events, Node::one_row())?;
                let returning = self.returning(&write.returning, &mut layout.clone())?;
                self.level().scope.truncate(1);
                let conflict =
                    insert.on_conflict.as_ref().map(|clause| self.on_conflict(&mut target, clause)).transpose()?;
                (relation, returning, conflict)
            }
            action => {
                let Rows { plan, mut values, mut layout } = match action {
                    Action::Merge(clauses) => self.merge(&mut target, write, clauses)?,
                    _ => self.change(&mut target, write)?,
                };
                let plan = self.provide(plan, &values.iter().collect::<Vec<_>>());
                let plan = self.offer_old_and_new(write, &events, plan)?;
                let returning = self.returning(&write.returning, &mut layout)?;
                values.extend(layout[values.len()..].iter().map(|id| self.columns.reference(*id)));
                (self.project(plan, target.table, values)?, returning, None)
            }
        };
        let relation = Relation { plan: self.place_ctes(relation.plan, 0)?, output: relation.output };
        let check_options = Projection { layout: target.layout, columns: target.check_options };
        Ok(BoundWrite {
            table: target.table.clone(),
            events,
            query: self.finish(relation)?,
            returning,
            conflict,
            check_options,
            notices: self.take_notices(),
        })
    }

    fn insert(&mut self, target: &Target, insert: &Insert) -> Result<Relation> {
        let Some(source) = &insert.source else {
            let row = self.new_row(target, insert, Vec::new())?;
            return self.insert_rows(target.table, vec![row]);
        };
        // Plain VALUES takes its types from the table, row by row, and may say DEFAULT.
        if let (Body::Values(values), true) = (&source.body, source.is_bare()) {
            values_width(values)?;
            self.level().clause = Clause { series: values.len() == 1, ..Clause::plain("VALUES") };
            let mut rows = values
                .iter()
                .map(|row| self.listed_row(target, insert, row).at(source.span))
                .collect::<Result<Vec<_>>>()?;
            if self.level().series.is_empty() {
                return self.insert_rows(target.table, rows);
            }
            let plan = self.provide_series(Node::one_row(), None);
            return self.project(plan, target.table, rows.remove(0));
        }
        let Relation { mut plan, output } = self.query(source)?;
        let selected: Vec<ColumnId> = output.iter().map(|column| column.id).collect();
        let given = output
            .into_iter()
            .map(|column| (Some(column.untyped.unwrap_or_else(|| self.columns.reference(column.id))), source.span));
        let row = self.new_row(target, insert, given.collect()).at(source.span)?;
        // Unless the query's rows are the table's as they stand, a Subquery Scan makes the one of the other.
        if !row.iter().cloned().eq(selected.iter().map(|id| self.columns.reference(*id))) {
            plan.mark_level("*SELECT*", &[&selected[..], &target.layout].concat());
        }
        self.project(plan, target.table, row)
    }

    fn listed_row(&mut self, target: &Target, insert: &Insert, row: &[ast::Expr]) -> Result<Vec<Expr>> {
        let given = self.listed_values(row)?;
        self.new_row(target, insert, given)
    }

    /// Each with its place. DEFAULT is `None`.
    fn listed_values(&mut self, row: &[ast::Expr]) -> Result<Vec<(Option<Expr>, fanin_syntax::Span)>> {
        let mut given = Vec::with_capacity(row.len());
        for syntax in row {
            match self.expand_star(syntax)? {
                Some(columns) => given.extend(columns.into_iter().map(|(_, value)| (Some(value), syntax.span))),
                None if matches!(syntax.value, Syntax::Default) => given.push((None, syntax.span)),
                None => given.push((Some(self.stored_value(syntax)?), syntax.span)),
            }
        }
        Ok(given)
    }

    fn insert_rows(&mut self, table: &Table, rows: Vec<Vec<Expr>>) -> Result<Relation> {
        let fields: Vec<_> = table.columns.iter().map(|column| (column.name.clone(), column.ty)).collect();
        let ids = self.new_columns(&fields)?;
        let plan = self.provide_parameters(Node::leaf(Op::Values { columns: ids.clone(), rows }));
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    fn project(&mut self, plan: Node, table: &Table, row: Vec<Expr>) -> Result<Relation> {
        let plan = self.provide(plan, &row.iter().collect::<Vec<_>>());
        let name = |position: usize| table.columns.get(position).map_or("?column?", |column| &column.name).to_string();
        let fields: Vec<_> = row.iter().enumerate().map(|(position, value)| (name(position), value.ty())).collect();
        let ids = self.new_columns(&fields)?;
        Ok(Relation::new(
            plan.compute(ids.iter().copied().zip(row).collect()),
            fields.into_iter().map(|(name, _)| name),
            &ids,
        ))
    }

    /// Reads the rows that may be changed, in a level of their own. Gives their plan and their id.
    fn scan_target(&mut self, target: &mut Target<'a>, write: &Write) -> Result<(Node, ColumnId)> {
        let row_id = self.column("ctid", Type::Int8)?;
        let mut source = self.table(target.table, &target.alias, Some(row_id))?;
        let scope = vec![self.through_views(target, source.items.remove(0))?];
        self.levels.push(Level { scope, ..Level::default() });
        let nothing = (write.only && target.table.partitioning.is_some()).then(|| Expr::boolean(false));
        let scan = self.written(source.plan, [write.table.span]);
        let visible = target.conditions.iter().cloned().fold(scan, Node::under);
        Ok((visible.filter(Vec::from_iter(nothing)), row_id))
    }

    /// UPDATE or DELETE.
    fn change(&mut self, target: &mut Target<'a>, write: &Write) -> Result<Rows> {
        let (plan, row_id) = self.scan_target(target, write)?;
        let plan = self.join_list(Some(plan), &write.from)?;
        let plan = self.where_clause(plan, &write.condition)?;
        let mut values = match &write.action {
            Action::Update(assignments) => self.updated_row(target, assignments, Clause::plain("UPDATE"))?,
            _ if write.returning.is_empty() => vec![Expr::boolean(true); target.layout.len()],
            _ => self.old_row(target),
        };
        values.push(self.columns.reference(row_id));
        Ok(Rows { plan, values, layout: [&target.layout[..], &[row_id]].concat() })
    }

    fn old_row(&self, target: &Target) -> Vec<Expr> {
        target.layout.iter().map(|id| self.columns.reference(*id)).collect()
    }

    /// Lets RETURNING name the row as it was, and as it is now. The plan gains copies of an updated row's old values.
    fn offer_old_and_new(&mut self, write: &Write, events: &[&str], plan: Node) -> Result<Node> {
        let (scope, mut copies) = (self.level().scope.clone(), Vec::new());
        for name in ["old", "new"]
            .into_iter()
            .filter(|name| !write.returning.is_empty() && scope.iter().all(|item| item.name.as_deref() != Some(name)))
        {
            let mut item =
                Item { name: Some(name.into()), joined: true, columns: scope[0].columns.clone(), ..Item::default() };
            for (column, value) in &mut item.columns {
                *value = match (&write.action, name, events.len()) {
                    (Action::Merge(_), ..) | (_, "old", 2) => {
                        refused(&format!("RETURNING {name} after MERGE or ON CONFLICT is not supported"), value.ty())
                    }
                    (Action::Insert(_), "old", _) | (Action::Delete, "new", _) => Expr::null(value.ty()),
                    (Action::Update(_), "old", _) => {
                        let id = self.column(column, value.ty())?;
                        copies.push((id, value.clone()));
                        self.columns.reference(id)
                    }
                    _ => continue,
                };
            }
            if matches!((&write.action, name, events.len()), (Action::Insert(_), "old", 1) | (Action::Delete, "new", _))
            {
                item.row =
                    Some(Expr::null(record(scope[0].table.as_deref().unwrap_or("record"), item.columns.clone())?.ty()));
            }
            self.level().scope.push(item);
        }
        Ok(plan.compute(copies))
    }

    /// Adds to `layout` the other columns that the list reads.
    fn returning(&mut self, items: &[ast::Target], layout: &mut Vec<ColumnId>) -> Result<Option<Computed>> {
        if items.is_empty() {
            return Ok(None);
        }
        let first_column = self.next_column;
        self.level().clause = Clause::plain("RETURNING");
        self.level().pending.clear();
        let columns: Vec<_> =
            self.select_list(items)?.into_iter().filter_map(|target| Some((target.name?, target.expr))).collect();
        let in_subqueries: Vec<_> =
            self.level().pending.iter().flat_map(|pending| pending.node.free_columns()).collect();
        for id in columns.iter().flat_map(|(_, expr)| expr.columns()).chain(in_subqueries) {
            if id < first_column && !layout.contains(&id) && !self.parameters.contains(&id) {
                layout.push(id);
            }
        }
        self.computed(Projection { layout: layout.clone(), columns }, None).map(Some)
    }

    fn computed(&mut self, list: Projection, condition: Option<&Expr>) -> Result<Computed> {
        if self.level().pending.is_empty() {
            return Ok(Computed { list, query: None });
        }
        let fields: Vec<_> = list.layout.iter().map(|id| (format!("c{}", id.0), self.columns.get(*id).ty)).collect();
        let table = Table::new(self.context.catalog.new_id(), super::WRITTEN_ROWS, "", &fields);
        let scan = Node::leaf(Op::Scan(TableScan::new(&Rc::new(table.clone()), "", list.layout.clone(), None)));
        let plan = self.provide(scan, &Vec::from_iter(condition)).filter(Vec::from_iter(condition.cloned()));
        let plan = self.provide(plan, &list.columns.iter().map(|(_, expr)| expr).collect::<Vec<_>>());
        let (Relation { plan, output }, ctes) = (self.relation_of(plan, list.columns.clone())?, self.ctes.clone());
        let plan = self.place_ctes(plan, 0)?;
        self.ctes = ctes;
        let query = self.query_of(Relation { plan, output }, self.columns.clone(), Vec::new())?;
        Ok(Computed { list, query: Some((table, query)) })
    }
}
