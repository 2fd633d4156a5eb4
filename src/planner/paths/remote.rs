//! A query for one shard, and its SQL as postgres_fdw would write it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::collation::{self, for_index, is_lookup, pinned};
use crate::catalog::{Server, TableColumn};
use crate::expr::{ColumnId, Expr, SortKey, quote_ident};
use crate::plan::JoinKind;
use crate::planner::cost::Cost;
use crate::planner::display::{TABLE_PLACEHOLDER, call_text};
use crate::planner::exprs::{as_column, columns_of};
use crate::planner::tree::{Grouping, TableScan};

/// Each clause can be added only while those after it are empty.
#[derive(Clone)]
pub struct Remote {
    pub server: Rc<Server>,
    pub from: Rc<Source>,
    pub conditions: Vec<Expr>,
    pub grouping: Option<Grouping>,
    pub order: Vec<SortKey>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    /// Conditions that the shard cannot be sent. Like `output`, they are evaluated on the rows that arrive.
    pub local: Vec<Expr>,
    pub output: Vec<(ColumnId, Expr)>,
    /// The shard's own work.
    pub cost: Cost,
    /// The rows that the shard sends, and those that `local` leaves.
    pub shipped: f64,
    pub rows: f64,
    pub fetch_size: u32,
    pub async_capable: bool,
}

pub enum Source {
    Table(TableScan),
    Join { kind: JoinKind, left: Rc<Source>, right: Rc<Source>, on: Vec<Expr> },
}

pub struct Statement {
    pub sql: String,
    pub columns: Vec<ColumnId>,
    pub parameters: Vec<Expr>,
}

impl Source {
    pub fn tables(&self) -> Vec<&TableScan> {
        match self {
            Source::Table(scan) => vec![scan],
            Source::Join { left, right, .. } => [left.tables(), right.tables()].concat(),
        }
    }

    fn describe(&self) -> String {
        match self {
            Source::Table(_) => TABLE_PLACEHOLDER.to_string(),
            Source::Join { kind, left, right, .. } => {
                format!("({}) {} JOIN ({})", left.describe(), join_word(kind), right.describe())
            }
        }
    }
}

fn join_word(kind: &JoinKind) -> &'static str {
    match kind {
        JoinKind::Left => "LEFT",
        JoinKind::Full => "FULL",
        _ => "INNER",
    }
}

impl Remote {
    pub fn can_ship(&self, expr: &Expr) -> bool {
        collation::can_ship(&self.server, expr)
    }

    pub fn is_limited(&self) -> bool {
        self.limit.is_some() || self.offset.is_some()
    }

    /// Whether it is still no more than FROM and WHERE, all of which the shard evaluates.
    pub fn is_plain(&self) -> bool {
        self.local.is_empty() && self.grouping.is_none() && self.order.is_empty() && !self.is_limited()
    }

    /// EXPLAIN's `Relations`, with a placeholder for each table.
    pub fn relations(&self) -> Option<String> {
        match (&self.grouping, &*self.from) {
            (Some(_), from) => Some(format!("Aggregate on ({})", from.describe())),
            (None, Source::Table(_)) => None,
            (None, from) => Some(from.describe()),
        }
    }

    /// `reference` gives a parameter as an expression.
    pub fn statement(&self, reference: &dyn Fn(ColumnId) -> Expr) -> Statement {
        let tables = self.from.tables();
        let is_real = self.server.is_real();
        let mut writer = Writer { is_real, names: BTreeMap::new(), parameters: RefCell::default(), reference };
        for scan in &tables {
            let prefix = if tables.len() > 1 { format!("r{}.", scan.source) } else { String::new() };
            let names = scan.table.columns.iter().map(|column| match column {
                TableColumn { name, .. } if !is_real => format!("{prefix}{}", quote_ident(name)),
                _ => pinned(format!("{prefix}{}", quote_ident(column.remote_name())), column.ty),
            });
            writer.names.extend(scan.columns.iter().copied().zip(names));
        }
        let read = columns_of(self.output.iter().map(|(_, expr)| expr).chain(&self.local));
        let mut columns: Vec<ColumnId> = tables.iter().flat_map(|scan| &scan.columns).copied().collect();
        columns.retain(|id| read.contains(id));
        let mut tail = writer.clause(" WHERE ", &self.conditions, true);
        if let Some(Grouping { keys, calls, having, .. }) = &self.grouping {
            let key_texts = keys.iter().map(|(id, key)| (*id, writer.expr(key)));
            let call_texts =
                calls.iter().map(|(id, call)| (*id, call_text(call, &|it| writer.expr(it), &|it| writer.key(it))));
            let texts: Vec<(ColumnId, String)> = key_texts.chain(call_texts).collect();
            let is_selected = |(at, (id, _)): &(usize, &(ColumnId, String))| *at < keys.len() || read.contains(id);
            columns = texts.iter().enumerate().filter(is_selected).map(|(_, (id, _))| *id).collect();
            writer.names.extend(texts);
            tail += &list(" GROUP BY ", (1..=keys.len()).map(|position| position.to_string()));
            tail += &writer.clause(" HAVING ", having, false);
        }
        // A bare name in ORDER BY means a column of the result first, and a cast or a call may have taken that name.
        let could_clash = |id: ColumnId| {
            self.grouping.as_ref().is_some_and(|Grouping { keys, calls, .. }| {
                keys.iter().any(|(_, key)| as_column(key).is_none())
                    || calls.iter().any(|(_, call)| writer.name(id) == call.function.name())
            })
        };
        let sort_key = |key: &SortKey| {
            let id = as_column(&key.expr).filter(|id| could_clash(*id));
            match columns.iter().position(|selected| Some(*selected) == id) {
                Some(position) => format!("{} {}", position + 1, direction(key)),
                None => writer.key(key),
            }
        };
        tail += &list(" ORDER BY ", self.order.iter().map(sort_key));
        tail += &list(" LIMIT ", self.limit.iter().map(|limit| writer.expr(limit)));
        tail += &list(" OFFSET ", self.offset.iter().map(|offset| writer.expr(offset)));
        let selected =
            if columns.is_empty() { " NULL".into() } else { list(" ", columns.iter().map(|id| writer.name(*id))) };
        let sql = format!("SELECT{selected} FROM {}{tail}", writer.source(&self.from, tables.len() > 1));
        Statement { sql, columns, parameters: writer.parameters.take() }
    }
}

fn direction(key: &SortKey) -> String {
    let (way, nulls) = (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
    format!("{way} NULLS {nulls}")
}

/// The items after a heading, or nothing if there are none.
fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!("{heading}{}", items.join(", ")) }
}

struct Writer<'a> {
    is_real: bool,
    names: BTreeMap<ColumnId, String>,
    parameters: RefCell<Vec<Expr>>,
    reference: &'a dyn Fn(ColumnId) -> Expr,
}

impl Writer<'_> {
    fn name(&self, id: ColumnId) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| {
            let (parameter, mut parameters) = ((self.reference)(id), self.parameters.borrow_mut());
            let position = parameters.iter().position(|known| *known == parameter).unwrap_or(parameters.len());
            let text = format!("${}::{}", position + 1, parameter.ty());
            let text = match self.is_real && parameter.ty().is_text() {
                true => pinned(format!("${}", position + 1), parameter.ty()),
                false => text,
            };
            if position == parameters.len() {
                parameters.push(parameter);
            }
            text
        })
    }

    fn expr(&self, expr: &Expr) -> String {
        expr.remote_sql(&|id| self.name(id))
    }

    fn key(&self, key: &SortKey) -> String {
        format!("{} {}", self.expr(&key.expr), direction(key))
    }

    fn clause(&self, heading: &str, conditions: &[Expr], may_use_index: bool) -> String {
        let write = |condition: &Expr| match self.is_real && may_use_index && is_lookup(condition) {
            true => condition.remote_sql(&|id| for_index(self.name(id))),
            false => self.expr(condition),
        };
        let parts: Vec<String> = conditions.iter().map(|condition| format!("({})", write(condition))).collect();
        if parts.is_empty() { String::new() } else { format!("{heading}{}", parts.join(" AND ")) }
    }

    fn source(&self, source: &Source, with_aliases: bool) -> String {
        match source {
            Source::Table(TableScan { table, source, .. }) => {
                let name = quote_ident(table.foreign.as_ref().map_or(&table.name, |foreign| &foreign.remote_name));
                let real = table.foreign.as_ref().filter(|_| self.is_real);
                let schema = quote_ident(real.map_or("public", |foreign| &foreign.remote_schema));
                if with_aliases { format!("{schema}.{name} r{source}") } else { format!("{schema}.{name}") }
            }
            Source::Join { kind, left, right, on } => {
                let (left, right) = (self.source(left, true), self.source(right, true));
                let on = if on.is_empty() { "TRUE".into() } else { self.clause("", on, true) };
                format!("({left} {} JOIN {right} ON ({on}))", join_word(kind))
            }
        }
    }
}
