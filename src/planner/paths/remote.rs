//! A query for one shard, and its SQL as postgres_fdw would write it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::shippable::{Obstacle, Rules};
use crate::catalog::Server;
use crate::expr::{ColumnId, Expr, SortKey, quote_ident};
use crate::plan::JoinKind;
use crate::plan::logical::{Grouping, TableScan};
use crate::planner::cost::Cost;
use crate::planner::display::{TABLE_PLACEHOLDER, call_text};
use crate::planner::exprs::{as_column, columns_of};

/// Each clause can be added only while those after it are empty.
#[derive(Clone)]
pub struct Remote {
    pub server: Rc<Server>,
    /// Whether it may hold more than postgres_fdw would send.
    pub is_bold: bool,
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
    /// A side of a full join, whose conditions can go nowhere else.
    Filtered(TableScan, Vec<Expr>),
    /// A semi join is written as an EXISTS in WHERE.
    Join {
        kind: JoinKind,
        left: Rc<Source>,
        right: Rc<Source>,
        on: Vec<Expr>,
    },
}

pub struct Statement {
    pub sql: String,
    pub columns: Vec<ColumnId>,
    pub parameters: Vec<Expr>,
}

impl Source {
    pub fn tables(&self) -> Vec<&TableScan> {
        match self {
            Source::Table(scan) | Source::Filtered(scan, _) => vec![scan],
            Source::Join { left, right, .. } => [left.tables(), right.tables()].concat(),
        }
    }

    pub fn has_semi_join(&self) -> bool {
        matches!(self, Source::Join { kind, left, right, .. } if *kind == JoinKind::Semi || left.has_semi_join() || right.has_semi_join())
    }

    fn describe(&self) -> String {
        match self {
            Source::Table(_) | Source::Filtered(..) => TABLE_PLACEHOLDER.to_string(),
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
        JoinKind::Semi => "SEMI",
        _ => "INNER",
    }
}

impl Remote {
    /// Asks what may be sent to its shard.
    pub fn by_rules<T>(&self, ask: impl FnOnce(Rules) -> T) -> T {
        let tables = self.from.tables();
        let is_computed = |grouping: &Grouping, id| {
            grouping.keys.iter().any(|(key, _)| *key == id) || grouping.calls.iter().any(|(call, _)| *call == id)
        };
        let is_remote = |id| {
            tables.iter().any(|scan| scan.columns.contains(&id)) || self.grouping.iter().any(|it| is_computed(it, id))
        };
        ask(Rules { is_bold: self.is_bold, is_real: self.server.is_real(), is_remote: &is_remote })
    }

    pub fn obstacle(&self, expr: &Expr) -> Option<Obstacle> {
        self.by_rules(|rules| rules.obstacle(expr))
    }

    pub fn sort_obstacle(&self, key: &Expr) -> Option<Obstacle> {
        self.by_rules(|rules| rules.sort_obstacle(key))
    }

    pub fn can_ship(&self, expr: &Expr) -> bool {
        self.obstacle(expr).is_none()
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

    /// The outputs that a real server could compute from its text. postgres_fdw leaves all outputs to the coordinator.
    pub fn computable_outputs(&self) -> Vec<(ColumnId, Expr)> {
        let reads_text = |expr: &Expr| expr.contains(&mut |part| matches!(part, Expr::Column(_, ty) if ty.is_text()));
        let is_computable = |expr: &Expr| as_column(expr).is_none() && reads_text(expr) && self.can_ship(expr);
        let outputs = self.output.iter().filter(|_| self.server.is_real() && self.local.is_empty());
        outputs.filter(|(_, expr)| is_computable(expr)).cloned().collect()
    }

    /// `computed` are the outputs to select as they are. `reference` gives a parameter as an expression.
    pub fn statement(&self, computed: &[(ColumnId, Expr)], reference: &dyn Fn(ColumnId) -> Expr) -> Statement {
        let tables = self.from.tables();
        let is_real = self.server.is_real();
        let mut writer = Writer { is_real, names: BTreeMap::new(), parameters: RefCell::default(), reference };
        for scan in &tables {
            let prefix = if tables.len() > 1 { format!("r{}.", scan.source) } else { String::new() };
            let names = scan.table.columns.iter().map(|column| column.remote_name());
            let names = names.map(|name| format!("{prefix}{}", quote_ident(name)));
            writer.names.extend(scan.columns.iter().copied().zip(names));
        }
        let outputs = self.output.iter().filter(|output| !computed.contains(output));
        let read = columns_of(outputs.map(|(_, expr)| expr).chain(&self.local));
        let mut columns: Vec<ColumnId> = tables.iter().flat_map(|scan| &scan.columns).copied().collect();
        columns.retain(|id| read.contains(id));
        let mut tail = writer.filter(&self.from, &self.conditions);
        if let Some(Grouping { keys, calls, having, .. }) = &self.grouping {
            let key_texts = keys.iter().map(|(id, key)| (*id, writer.expr(key)));
            let call_texts =
                calls.iter().map(|(id, call)| (*id, call_text(call, &|it| writer.expr(it), &|it| writer.key(it))));
            let texts: Vec<(ColumnId, String)> = key_texts.chain(call_texts).collect();
            let is_selected = |(at, (id, _)): &(usize, &(ColumnId, String))| *at < keys.len() || read.contains(id);
            columns = texts.iter().enumerate().filter(is_selected).map(|(_, (id, _))| *id).collect();
            writer.names.extend(texts);
            tail += &list(" GROUP BY ", (1..=keys.len()).map(|position| position.to_string()));
            tail += &writer.clause(" HAVING ", having);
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
        // Without a name of its own, a cast would take its column's, and ORDER BY would mean the cast.
        let unnamed = computed.iter().map(|(_, expr)| format!("{} AS \"?column?\"", writer.expr(expr)));
        let selected = list(" ", columns.iter().map(|id| writer.name(*id)).chain(unnamed));
        let selected = if selected.is_empty() { " NULL".into() } else { selected };
        columns.extend(computed.iter().map(|(id, _)| *id));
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
            if position == parameters.len() {
                parameters.push(parameter);
            }
            text
        })
    }

    fn expr(&self, expr: &Expr) -> String {
        // A parameter that meets a real server's column takes that column's type, which may only look like text.
        let mut untyped = Vec::new();
        expr.contains(&mut |part| {
            if let Expr::Compare(_, left, right) = part
                && let (true, Some(left), Some(right)) =
                    (self.is_real && left.ty().is_text(), as_column(left), as_column(right))
                && self.names.contains_key(&left) != self.names.contains_key(&right)
            {
                untyped.push(if self.names.contains_key(&left) { right } else { left });
            }
            false
        });
        expr.remote_sql(&|id| match self.name(id) {
            name if untyped.contains(&id) => name.split("::").take(1).collect(),
            name => name,
        })
    }

    fn key(&self, key: &SortKey) -> String {
        format!("{} {}", self.expr(&key.expr), direction(key))
    }

    fn clause(&self, heading: &str, conditions: &[Expr]) -> String {
        conjunction(heading, conditions.iter().map(|condition| format!("({})", self.expr(condition))))
    }

    /// The WHERE of a query that reads `source`.
    fn filter(&self, source: &Source, conditions: &[Expr]) -> String {
        let written: Vec<_> = conditions.iter().map(|condition| format!("({})", self.expr(condition))).collect();
        conjunction(" WHERE ", written.into_iter().chain(self.semi_joins(source)))
    }

    fn semi_joins(&self, source: &Source) -> Vec<String> {
        let Source::Join { kind, left, right, on } = source else { return Vec::new() };
        let own = match kind {
            JoinKind::Semi => {
                vec![format!("EXISTS (SELECT NULL FROM {}{})", self.source(right, true), self.filter(right, on))]
            }
            _ => self.semi_joins(right),
        };
        [self.semi_joins(left), own].concat()
    }

    fn table(&self, TableScan { table, source, .. }: &TableScan, with_alias: bool) -> String {
        let name = quote_ident(table.foreign.as_ref().map_or(&table.name, |foreign| &foreign.remote_name));
        let schema = quote_ident(table.foreign.as_ref().map_or(&table.schema, |foreign| &foreign.remote_schema));
        if with_alias { format!("{schema}.{name} r{source}") } else { format!("{schema}.{name}") }
    }

    fn source(&self, source: &Source, with_aliases: bool) -> String {
        match source {
            Source::Table(scan) => self.table(scan, with_aliases),
            Source::Filtered(scan, conditions) => {
                format!(
                    "(SELECT * FROM {}{}) r{}",
                    self.table(scan, true),
                    self.clause(" WHERE ", conditions),
                    scan.source
                )
            }
            Source::Join { kind: JoinKind::Semi, left, .. } => self.source(left, true),
            Source::Join { kind, left, right, on } => {
                let (left, right) = (self.source(left, true), self.source(right, true));
                let on = if on.is_empty() { "TRUE".into() } else { self.clause("", on) };
                format!("({left} {} JOIN {right} ON ({on}))", join_word(kind))
            }
        }
    }
}

fn conjunction(heading: &str, parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<String> = parts.collect();
    if parts.is_empty() { String::new() } else { format!("{heading}{}", parts.join(" AND ")) }
}
