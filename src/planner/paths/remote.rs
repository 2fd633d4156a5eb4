//! A query for one shard, and its SQL as postgres_fdw would write it.

use std::cell::RefCell;
use std::rc::Rc;

use super::Path;
use super::shippable::{Obstacle, Rules};
use crate::catalog::{RowMark, Server};
use crate::expr::{ColumnId, Expr, SortKey, Window, WindowCall, WindowFunction, quote_ident};
use crate::plan::logical::{Grouping, TableScan};
use crate::plan::{EXCHANGE_SCHEMA, JoinKind, Shipment};
use crate::planner::column_map::ColumnMap;
use crate::planner::cost::Cost;
use crate::planner::display::{TABLE_PLACEHOLDER, call_text, window_text};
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
    /// The width of a row, if the shard has been asked.
    pub width: Option<u32>,
    /// The share of the cost of its rows that is taken off, to favour a LIMIT on the shard over one here.
    pub discount: f64,
    /// The local join that EXPLAIN shows below the shard's, in a statement that locks rows.
    pub recheck: Option<Rc<Path>>,
    pub fetch_size: u32,
    pub async_capable: bool,
    /// The exchanges whose rows it reads.
    pub feeds: Vec<Rc<Path>>,
    /// How many servers run such a query at once, if costs are to stand for elapsed time.
    pub spread: f64,
}

pub enum Source {
    Table(TableScan),
    /// A side of a full join, whose conditions can go nowhere else.
    Filtered(TableScan, Vec<Expr>),
    /// A side of an outer join that has a WHERE of its own, as postgres_fdw writes it.
    Subquery {
        from: Rc<Source>,
        conditions: Vec<Expr>,
        columns: Vec<ColumnId>,
    },
    /// A whole query, whose columns are its output and then the results of any window functions.
    Derived {
        number: u32,
        query: Box<Remote>,
        window: Option<Windowing>,
    },
    /// The rows that an exchange has left on the shard.
    Exchanged {
        number: u32,
        partition: usize,
        columns: Vec<ColumnId>,
    },
    /// A semi join is written as an EXISTS in WHERE, and an anti join as a NOT EXISTS.
    Join {
        kind: JoinKind,
        left: Rc<Source>,
        right: Rc<Source>,
        on: Vec<Expr>,
    },
}

pub type Windowing = (Window, Vec<(ColumnId, WindowCall)>);

pub struct Statement {
    pub sql: String,
    pub columns: Vec<ColumnId>,
    pub parameters: Vec<Expr>,
}

impl Source {
    pub fn tables(&self) -> Vec<&TableScan> {
        match self {
            Source::Table(scan) | Source::Filtered(scan, _) => vec![scan],
            Source::Subquery { from, .. } => from.tables(),
            Source::Derived { query, .. } => query.from.tables(),
            Source::Exchanged { .. } => Vec::new(),
            Source::Join { left, right, .. } => [left.tables(), right.tables()].concat(),
        }
    }

    /// The tables and subqueries that it joins.
    pub fn items(&self) -> Vec<&Source> {
        if let Source::Join { left, right, .. } = self { [left.items(), right.items()].concat() } else { vec![self] }
    }

    pub fn is_join(&self) -> bool {
        matches!(self, Source::Join { .. })
    }

    /// The alias and the columns of a source that is no table.
    fn made_columns(&self) -> Option<(String, Vec<ColumnId>)> {
        Some(match self {
            Source::Subquery { from, columns, .. } => (format!("s{}", from.tables()[0].source), columns.clone()),
            Source::Exchanged { number, columns, .. } => (format!("x{number}"), columns.clone()),
            Source::Derived { number, query, window } => {
                let results = window.iter().flat_map(|(_, calls)| calls).map(|(id, _)| *id);
                (format!("d{number}"), query.output.iter().map(|(id, _)| *id).chain(results).collect())
            }
            _ => return None,
        })
    }

    /// Those of all its items, in no particular order.
    fn columns(&self) -> Vec<ColumnId> {
        let own = |item: &Source| match item {
            Source::Derived { .. } | Source::Exchanged { .. } => item.made_columns().unwrap_or_default().1,
            _ => item.tables().iter().flat_map(|scan| &scan.columns).copied().collect(),
        };
        self.items().into_iter().flat_map(own).collect()
    }

    pub fn has_semi_join(&self) -> bool {
        matches!(self, Source::Join { kind, left, right, .. } if is_existential(kind) || left.has_semi_join() || right.has_semi_join())
    }

    fn describe(&self) -> String {
        match self {
            Source::Table(_) | Source::Filtered(..) => TABLE_PLACEHOLDER.to_string(),
            Source::Subquery { from, .. } => from.describe(),
            Source::Derived { query, .. } => query.relations().unwrap_or_else(|| query.from.describe()),
            Source::Exchanged { number, .. } => format!("Exchange {number}"),
            Source::Join { kind, left, right, .. } => {
                format!("({}) {} JOIN ({})", left.describe(), join_word(kind), right.describe())
            }
        }
    }
}

pub fn is_existential(kind: &JoinKind) -> bool {
    matches!(kind, JoinKind::Semi | JoinKind::Anti)
}

fn join_word(kind: &JoinKind) -> &'static str {
    match kind {
        JoinKind::Left => "LEFT",
        JoinKind::Full => "FULL",
        JoinKind::Semi => "SEMI",
        JoinKind::Anti => "ANTI",
        _ => "INNER",
    }
}

impl Remote {
    /// Asks what may be sent to its shard.
    pub fn by_rules<T>(&self, ask: impl FnOnce(Rules) -> T) -> T {
        let columns = self.from.columns();
        let is_computed = |grouping: &Grouping, id| {
            grouping.keys.iter().any(|(key, _)| *key == id) || grouping.calls.iter().any(|(call, _)| *call == id)
        };
        let is_remote = |id| columns.contains(&id) || self.grouping.iter().any(|it| is_computed(it, id));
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

    /// Whether it is plain, and computes no column either.
    pub fn is_bare(&self) -> bool {
        self.is_plain() && self.output.iter().all(|(id, expr)| as_column(expr) == Some(*id))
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
        let parameters = RefCell::default();
        let (sql, columns) = self.select(computed, self.writer(&parameters, reference));
        Statement { sql, columns, parameters: parameters.take() }
    }

    /// The query as EXPLAIN is asked about it, with a value that no planner can know for each parameter.
    pub fn question(&self, reference: &dyn Fn(ColumnId) -> Expr) -> String {
        self.select(&[], Writer { is_question: true, ..self.writer(&RefCell::default(), reference) }).0
    }

    pub(super) fn writer<'a>(
        &self,
        parameters: &'a RefCell<Vec<Expr>>,
        reference: &'a dyn Fn(ColumnId) -> Expr,
    ) -> Writer<'a> {
        let names = names_in(&self.from, self.from.is_join());
        Writer { is_real: self.server.is_real(), is_question: false, names, parameters, reference }
    }

    /// Its SQL, and the columns that it selects.
    fn select(&self, computed: &[(ColumnId, Expr)], mut writer: Writer) -> (String, Vec<ColumnId>) {
        let outputs = self.output.iter().filter(|output| !computed.contains(output));
        let read = columns_of(outputs.map(|(_, expr)| expr).chain(&self.local));
        let mut columns = self.from.columns();
        // A row's `ctid` makes no difference to an estimate.
        let row_ids = self.from.tables().into_iter().filter_map(|scan| scan.row_id).filter(|_| !writer.is_question);
        columns.extend(row_ids.filter(|id| !columns.contains(id)).collect::<Vec<_>>());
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
        if self.grouping.is_none() {
            tail += &writer.locking(&self.from, self.from.is_join());
        }
        // Without a name of its own, a cast would take its column's, and ORDER BY would mean the cast.
        let unnamed = computed.iter().map(|(_, expr)| format!("{} AS \"?column?\"", writer.expr(expr)));
        let selected = list(" ", columns.iter().map(|id| writer.name(*id)).chain(unnamed));
        let selected = if selected.is_empty() { " NULL".into() } else { selected };
        columns.extend(computed.iter().map(|(id, _)| *id));
        (format!("SELECT{selected} FROM {}{tail}", writer.source(&self.from, self.from.is_join())), columns)
    }
}

fn direction(key: &SortKey) -> String {
    let (way, nulls) = (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
    format!("{way} NULLS {nulls}")
}

/// The items after a heading, or nothing if there are none.
pub fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!("{heading}{}", items.join(", ")) }
}

fn numbered<'a>(alias: &'a str, columns: &'a [ColumnId]) -> impl Iterator<Item = (ColumnId, String)> + 'a {
    columns.iter().zip(1..).map(move |(id, number)| (*id, format!("{alias}.c{number}")))
}

/// `(SELECT …) alias(c1, c2)`.
fn subquery(sql: &str, alias: &str, columns: usize) -> String {
    let names = list("(", (1..=columns).map(|number| format!("c{number}")));
    format!("({sql}) {alias}{names}{}", if columns == 0 { "" } else { ")" })
}

/// How a query that reads `source` writes each of its columns.
fn names_in(source: &Source, with_aliases: bool) -> ColumnMap<String> {
    let mut names = ColumnMap::new();
    for item in source.items() {
        if let Some((alias, columns)) = item.made_columns() {
            names.extend(numbered(&alias, &columns));
            continue;
        }
        let scan = item.tables()[0];
        let prefix = if with_aliases { format!("r{}.", scan.source) } else { String::new() };
        let own = scan.table.columns.iter().map(|column| column.remote_name()).chain(["ctid"]);
        let own = own.map(|name| format!("{prefix}{}", quote_ident(name)));
        names.extend(scan.columns.iter().copied().chain(scan.row_id).zip(own));
    }
    names
}

pub struct Writer<'a> {
    is_real: bool,
    is_question: bool,
    names: ColumnMap<String>,
    parameters: &'a RefCell<Vec<Expr>>,
    reference: &'a dyn Fn(ColumnId) -> Expr,
}

impl Writer<'_> {
    pub fn knows(&self, id: ColumnId) -> bool {
        self.names.contains_key(&id)
    }

    pub fn name(&self, id: ColumnId) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| {
            let (parameter, mut parameters) = ((self.reference)(id), self.parameters.borrow_mut());
            if self.is_question {
                return format!("((SELECT null::{0})::{0})", parameter.ty());
            }
            let position = parameters.iter().position(|known| *known == parameter).unwrap_or(parameters.len());
            let text = format!("${}::{}", position + 1, parameter.ty());
            if position == parameters.len() {
                parameters.push(parameter);
            }
            text
        })
    }

    pub fn expr(&self, expr: &Expr) -> String {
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
    pub fn filter(&self, source: &Source, conditions: &[Expr]) -> String {
        let written: Vec<_> = conditions.iter().map(|condition| format!("({})", self.expr(condition))).collect();
        conjunction(" WHERE ", written.into_iter().chain(self.semi_joins(source)))
    }

    fn semi_joins(&self, source: &Source) -> Vec<String> {
        let Source::Join { kind, left, right, on } = source else { return Vec::new() };
        let own = match kind {
            JoinKind::Semi | JoinKind::Anti => {
                let not = if *kind == JoinKind::Anti { "NOT " } else { "" };
                vec![format!("{not}EXISTS (SELECT NULL FROM {}{})", self.source(right, true), self.filter(right, on))]
            }
            _ => self.semi_joins(right),
        };
        [self.semi_joins(left), own].concat()
    }

    /// A real server is only read, so it is asked for no locks.
    fn locking(&self, source: &Source, with_aliases: bool) -> String {
        let clause = |item: &Source| {
            let Source::Table(scan) = item else { return None };
            let strength = match scan.table.row_mark.as_ref()? {
                RowMark::Reference => return None,
                RowMark::Share => "SHARE",
                RowMark::Update | RowMark::Direct(_) => "UPDATE",
            };
            let of = if with_aliases { format!(" OF r{}", scan.source) } else { String::new() };
            (!self.is_real).then(|| format!(" FOR {strength}{of}"))
        };
        source.items().into_iter().filter_map(clause).collect()
    }

    pub fn table(&self, TableScan { table, source, .. }: &TableScan, with_alias: bool) -> String {
        if with_alias { format!("{} r{source}", table.remote_sql_name()) } else { table.remote_sql_name() }
    }

    /// A query leaves its outputs to whoever reads it, so they are computed one level further out.
    fn derived(&self, alias: &str, query: &Remote, window: Option<&Windowing>) -> String {
        let (sql, columns) = query.select(&[], Writer { names: names_in(&query.from, query.from.is_join()), ..*self });
        let outputs = query.output.iter().map(|(_, expr)| expr);
        if window.is_none() && outputs.clone().map(as_column).eq(columns.iter().map(|id| Some(*id))) {
            return subquery(&sql, alias, columns.len());
        }
        let within = Writer { names: numbered("q", &columns).collect(), ..*self };
        let mut selected: Vec<String> = outputs.map(|output| within.expr(output)).collect();
        if let Some((window, calls)) = window {
            let names = query.output.iter().map(|(id, _)| *id).zip(selected.iter().cloned()).collect();
            let above = Writer { names, ..*self };
            let (expr, key) = (&|it: &Expr| above.expr(it), &|it: &SortKey| above.key(it));
            let call = |call: &WindowCall| match &call.function {
                WindowFunction::Aggregate(call) => call_text(call, expr, key),
                _ => format!("{}({})", call.name(), list("", call.arguments.iter().map(expr))),
            };
            selected
                .extend(calls.iter().map(|(_, it)| format!("{} OVER ({})", call(it), window_text(window, expr, key))));
        }
        let sql = format!("SELECT {} FROM {}", selected.join(", "), subquery(&sql, "q", columns.len()));
        subquery(&sql, alias, selected.len())
    }

    pub fn source(&self, source: &Source, with_aliases: bool) -> String {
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
            Source::Subquery { from, conditions, columns } => {
                let is_join = from.is_join();
                let within = Writer { names: names_in(from, is_join), ..*self };
                let selected =
                    columns.iter().map(|id| within.name(*id)).chain(columns.is_empty().then(|| "NULL".into()));
                let (tables, tail) = (within.source(from, is_join), within.filter(from, conditions));
                let sql = format!("{} FROM {tables}{tail}{}", list("SELECT ", selected), within.locking(from, is_join));
                subquery(&sql, &format!("s{}", from.tables()[0].source), columns.len())
            }
            Source::Derived { number, query, window } => self.derived(&format!("d{number}"), query, window.as_ref()),
            Source::Exchanged { number, partition, .. } => {
                format!("{EXCHANGE_SCHEMA}.{} x{number}", Shipment::table_name(*number, *partition))
            }
            Source::Join { kind: JoinKind::Semi | JoinKind::Anti, left, .. } => self.source(left, true),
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
