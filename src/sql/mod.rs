//! The binder: resolves a statement's names and types, gives each column an id, and writes a logical plan.
//!
//! Each SELECT being bound is a [`Level`]. What an expression cannot compute by itself (an aggregate, a window
//! function, a subquery) is left with its level under a new column id, and `select` later puts the node that computes
//! that column in the right place.

mod array;
mod call;
mod cluster;
mod collation;
mod compare;
mod cte;
pub mod ddl;
mod expr;
mod from;
mod function;
mod group;
mod join;
mod names;
mod query;
mod record;
mod scope;
mod select;
mod sequence;
mod subquery;
mod table;
mod table_function;
mod window;
mod write;
mod zone;

use std::collections::BTreeSet;

pub use cte::writes_within;
pub use expr::domain_tests;
use fanin_syntax::{Span, ast};
use litemap::LiteMap;
pub use names::parameters as type_parameters;
pub use table::check_served;
pub use write::{BoundWrite, Computed, Conflict, Projection, assign, default_of};

use self::cte::Cte;
use self::function::Frame;
use self::scope::Item;
use self::subquery::Pending;
use crate::catalog::{Catalog, Reads, View};
use crate::expr::{AggregateCall, ColumnId, Expr};
use crate::plan::logical::{Columns, Condition, Node, Op, Query};
use crate::types::{Error, Formats, Result, SqlState, Type};

/// How deeply expressions and queries may nest. Every later stage recurses over them, on a browser's small stack.
const MAX_DEPTH: usize = 200;
/// How many columns and copied expressions a statement may make. Views and BETWEEN can double them at every step.
const MAX_SIZE: usize = 1_000_000;
const MAX_HEIGHT: usize = 400;

/// What a statement is bound against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub search_path: &'a [String],
    pub parameters: &'a [Parameter],
    pub settings: &'a dyn ShowSetting,
    pub formats: &'a Formats,
    pub connection: &'a Connection,
}

/// What a session knows of itself, apart from its settings.
#[derive(Clone, Default)]
pub struct Connection {
    /// The schema of its temporary tables.
    pub temporary_schema: String,
    /// The database's locales for order and for letters. They are empty unless a script names them.
    pub collate: String,
    pub ctype: String,
    /// Whether a dump is being loaded. Its rows are known to be valid, and its definitions to be sound.
    pub is_restoring: bool,
    /// Whether tables have the column `ctid`, as they do for a coordinator that is about to change a shard's rows.
    pub has_row_ids: bool,
    /// In a workload, the place of the one FOR UPDATE or FOR SHARE whose locks the session will take.
    pub locking: Option<Span>,
}

/// The schema in which a statement finds the rows that its own writes have returned.
pub const WRITTEN_ROWS: &str = "pg_returning";

pub trait ShowSetting {
    /// A setting's value, as SHOW and `current_setting` give it.
    fn show(&self, name: &str) -> Result<String>;
}

/// What stands for `$1`, `$2`…
pub enum Parameter {
    /// A value that the planner may use.
    Known(Expr),
    /// A value that the plan reads when it runs.
    Generic(Type),
}

pub struct BoundQuery {
    pub query: Query,
    pub fields: Vec<(String, Type)>,
    pub reads: Reads,
    pub notices: Vec<String>,
}

impl<'a> Context<'a> {
    pub fn bind(self, query: &ast::Query) -> Result<BoundQuery> {
        self.with_binder(&|binder| binder.query(query).and_then(|relation| binder.bound(relation)))
    }

    /// A view's query, or a materialized view's.
    pub fn bind_view(self, view: &'a View) -> Result<BoundQuery> {
        self.with_binder(&|binder| binder.view(view, Span::default()).and_then(|relation| binder.bound(relation)))
    }

    /// Only a statement that turns out to need more columns pays for them: it is bound again, with those.
    fn with_binder<T>(self, bind: &dyn Fn(&mut Binder<'a>) -> Result<T>) -> Result<T> {
        let mut offered = Extras::default();
        loop {
            let mut binder = Binder { offered: offered.clone(), ..Binder::new(self)? };
            let outcome = bind(&mut binder);
            offered.tableoid |= outcome.as_ref().is_err_and(|error| error.message == NO_TABLEOID);
            offered.whole_rows.extend(binder.wanted.whole_rows.iter().filter(|_| binder.has_outer_join).cloned());
            if offered == binder.offered {
                return outcome;
            }
        }
    }
}

/// Columns that FROM offers only on demand.
#[derive(Clone, Default, PartialEq)]
struct Extras {
    tableoid: bool,
    /// By the names of their items.
    whole_rows: BTreeSet<String>,
}

const NO_TABLEOID: &str = "column \"tableoid\" does not exist";

struct Binder<'a> {
    context: Context<'a>,
    columns: Columns,
    next_column: ColumnId,
    parameters: Vec<ColumnId>,
    /// The innermost is last.
    levels: Vec<Level>,
    ctes: Vec<Cte>,
    next_cte: u32,
    reads: Reads,
    /// While the text of a view or a function is bound: that view or that call, and the place where it is used.
    view: Option<&'a View>,
    frame: Option<Frame>,
    used_at: Option<Span>,
    offered: Extras,
    wanted: Extras,
    has_outer_join: bool,
    /// Those of the columns that have one of their own.
    collations: LiteMap<ColumnId, String>,
    domains: LiteMap<ColumnId, crate::catalog::ObjectId>,
    notices: BTreeSet<String>,
    conditions: Vec<Condition>,
    /// The level at which each column name was found, from which an aggregate learns whose it is.
    found_at: Vec<usize>,
    /// Aggregates that were written in a subquery but belong to a query around it.
    outer_aggregates: BTreeSet<ColumnId>,
    /// The heading of the scalar subquery that was bound last.
    subquery_heading: String,
    depth: usize,
    size: usize,
}

#[derive(Default)]
struct Level {
    scope: Vec<Item>,
    clause: Clause,
    /// How and where columns of this level were named outside aggregates, for the GROUP BY check.
    named: LiteMap<ColumnId, (String, Span)>,
    /// Where its aggregates, its window functions and its set-returning functions were called, by their columns.
    calls: LiteMap<ColumnId, Span>,
    aggregates: Vec<(ColumnId, AggregateCall)>,
    /// Calls of GROUPING, with their arguments.
    groupings: Vec<(ColumnId, Vec<Expr>)>,
    /// The direct arguments of its calls WITHIN GROUP, which may read only what is grouped.
    direct: Vec<Expr>,
    /// In the RETURNING of a MERGE.
    merge_action: Option<Expr>,
    windows: Vec<Op>,
    window_names: Vec<window::Named>,
    series: Vec<(ColumnId, Vec<Expr>)>,
    pending: Vec<Pending>,
    /// What must hold for the expression being bound to be evaluated at all.
    guards: Vec<Expr>,
}

/// The part of a statement that is being bound, and what it may contain.
#[derive(Clone, Copy, Default)]
struct Clause {
    name: &'static str,
    aggregates: bool,
    windows: bool,
    series: bool,
    subqueries: bool,
}

impl Clause {
    const SELECT: Clause = Clause { windows: true, series: true, ..Clause::grouped("SELECT") };
    const AGGREGATE: Clause = Clause::plain("aggregate function calls");

    /// One that is evaluated outside any plan, and so cannot hold a subquery.
    const fn standalone(name: &'static str) -> Clause {
        Clause { name, aggregates: false, windows: false, series: false, subqueries: false }
    }

    const fn plain(name: &'static str) -> Clause {
        Clause { subqueries: true, ..Clause::standalone(name) }
    }

    const fn grouped(name: &'static str) -> Clause {
        Clause { aggregates: true, ..Clause::plain(name) }
    }
}

/// A bound query or part of one.
#[derive(Clone)]
struct Relation {
    plan: Node,
    output: Vec<Output>,
}

#[derive(Clone)]
struct Output {
    name: String,
    id: ColumnId,
    /// A quoted literal or NULL is computed as text, but UNION and INSERT may yet give it another type.
    untyped: Option<Expr>,
}

impl Relation {
    fn new(plan: Node, names: impl IntoIterator<Item = String>, ids: &[ColumnId]) -> Relation {
        Relation {
            plan,
            output: names.into_iter().zip(ids).map(|(name, &id)| Output { name, id, untyped: None }).collect(),
        }
    }
}

impl<'a> Binder<'a> {
    fn new(context: Context<'a>) -> Result<Self> {
        let mut binder = Binder {
            context,
            columns: Columns::default(),
            next_column: ColumnId(0),
            parameters: Vec::new(),
            levels: vec![Level::default()],
            ctes: Vec::new(),
            next_cte: 0,
            reads: Reads::new(),
            view: None,
            frame: None,
            used_at: None,
            offered: Extras::default(),
            wanted: Extras::default(),
            has_outer_join: false,
            collations: LiteMap::new(),
            domains: LiteMap::new(),
            notices: BTreeSet::new(),
            conditions: Vec::new(),
            found_at: Vec::new(),
            outer_aggregates: BTreeSet::new(),
            subquery_heading: String::new(),
            depth: 0,
            size: 0,
        };
        if context.parameters.iter().any(|parameter| matches!(parameter, Parameter::Generic(_))) {
            for (number, parameter) in context.parameters.iter().enumerate() {
                let ty = if let Parameter::Generic(ty) = parameter { *ty } else { Type::Text };
                let id = binder.column(&format!("${}", number + 1), ty)?;
                binder.parameters.push(id);
            }
        }
        Ok(binder)
    }

    fn bound(&mut self, relation: Relation) -> Result<BoundQuery> {
        let (fields, reads) = (self.fields(&relation), std::mem::take(&mut self.reads));
        Ok(BoundQuery { query: self.finish(relation)?, fields, reads, notices: self.take_notices() })
    }

    fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices).into_iter().collect()
    }

    fn finish(&mut self, relation: Relation) -> Result<Query> {
        let (columns, conditions) = (std::mem::take(&mut self.columns), std::mem::take(&mut self.conditions));
        self.query_of(relation, columns, conditions)
    }

    fn query_of(&self, mut relation: Relation, columns: Columns, conditions: Vec<Condition>) -> Result<Query> {
        check_height(&relation.plan)?;
        self.context.apply_zone(&mut relation.plan)?;
        let output = relation.output.into_iter().map(|column| (column.name, column.id)).collect();
        Ok(Query { root: relation.plan, output, columns, parameters: self.parameters.clone(), conditions })
    }

    /// A relation with these columns. Those that are not plain columns of the plan are computed.
    fn relation_of(&mut self, plan: Node, columns: Vec<(String, Expr)>) -> Result<Relation> {
        let (mut output, mut computed, own) = (Vec::new(), Vec::new(), plan.yields());
        for (name, value) in columns {
            let id = match value {
                Expr::Column(id, _) if own.contains(&id) => id,
                _ => self.column(&name, value.ty()).inspect(|id| computed.push((*id, value)))?,
            };
            output.push(Output { name, id, untyped: None });
        }
        Ok(Relation { plan: plan.compute(computed), output })
    }

    /// Binds the text of a view or a function. It sees nothing of the statement, and its errors have no place there.
    fn apart<T>(
        &mut self,
        at: Span,
        view: Option<&'a View>,
        frame: Option<Frame>,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        use std::mem::{replace, take};
        let (context, used_at, view_around) = (self.context, self.used_at, self.view);
        let around = (
            replace(&mut self.levels, vec![Level::default()]),
            take(&mut self.ctes),
            take(&mut self.found_at),
            replace(&mut self.frame, frame),
        );
        (self.used_at, self.view, self.context.parameters) = (Some(self.place(at)), view, &[]);
        self.context.search_path = view.map_or(context.search_path, |view| &view.search_path);
        let bound = bind(self);
        (self.levels, self.ctes, self.found_at, self.frame) = around;
        (self.context, self.used_at, self.view) = (context, used_at, view_around);
        bound.map_err(|mut error| {
            error.position = None;
            error
        })
    }

    fn fields(&self, relation: &Relation) -> Vec<(String, Type)> {
        relation.output.iter().map(|column| (column.name.clone(), self.columns.get(column.id).ty)).collect()
    }

    fn level(&mut self) -> &mut Level {
        let innermost = self.levels.len() - 1;
        &mut self.levels[innermost]
    }

    fn grow(&mut self, size: usize) -> Result<()> {
        self.size += size;
        if self.size > MAX_SIZE { Err(too_complex("expands to too many columns and expressions")) } else { Ok(()) }
    }

    fn column(&mut self, name: &str, ty: Type) -> Result<ColumnId> {
        self.grow(1)?;
        let id = self.columns.add(name, ty);
        self.next_column = ColumnId(id.0 + 1);
        Ok(id)
    }

    fn new_columns(&mut self, fields: &[(String, Type)]) -> Result<Vec<ColumnId>> {
        fields.iter().map(|(name, ty)| self.column(name, *ty)).collect()
    }

    /// A view's own text is not the statement's, so all of it is placed where the view is read.
    fn place(&self, span: Span) -> Span {
        self.used_at.unwrap_or(span)
    }

    /// Notes which parts of the statement a node carries out.
    fn written(&self, node: Node, spans: impl IntoIterator<Item = Span>) -> Node {
        let spans = spans.into_iter().filter(|span| !span.is_empty()).map(|span| self.place(span));
        Node { places: node.places.or_else(|| Some(spans.collect())), ..node }
    }

    /// Where the calls that give these columns were written.
    fn calls_of(&mut self, columns: impl IntoIterator<Item = ColumnId>) -> Vec<Span> {
        columns.into_iter().filter_map(|id| self.level().calls.get(&id).copied()).collect()
    }

    /// Clones an expression, counting it against the statement's size.
    fn copy(&mut self, expr: &Expr) -> Result<Expr> {
        fn size(expr: &Expr) -> usize {
            expr.children().into_iter().map(|child| 1 + size(child)).sum()
        }
        self.grow(size(expr))?;
        Ok(expr.clone())
    }

    fn descend(&mut self, steps: usize) -> Result<()> {
        self.depth += steps;
        if self.depth > MAX_DEPTH { Err(too_complex("is nested too deeply")) } else { Ok(()) }
    }

    /// Binds something as part of another clause of the same level.
    fn within<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = std::mem::replace(&mut self.level().clause, clause);
        let bound = bind(self)?;
        self.level().clause = before;
        Ok(bound)
    }
}

/// Gives a failure a place, unless it has one.
pub trait At {
    fn at(self, place: Span) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, place: Span) -> Self {
        self.map_err(|error| error.at(place))
    }
}

fn fail<T>(state: SqlState, at: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::new(state, message).at(at))
}

fn refuse<T>(at: Span, feature: impl std::fmt::Display) -> Result<T> {
    Err(Error::unsupported(feature).at(at))
}

/// The planner and the executor recurse over a plan.
fn check_height(plan: &Node) -> Result<()> {
    fn fits(plan: &Node, room: usize) -> bool {
        room > 0 && plan.inputs.iter().all(|input| fits(input, room - 1))
    }
    fits(plan, MAX_HEIGHT)
        .then_some(())
        .ok_or_else(|| too_complex("stacks too many joins, subqueries and set operations"))
}

fn too_complex(reason: &str) -> Error {
    Error::new(SqlState::STATEMENT_TOO_COMPLEX, format!("statement is too complex: it {reason}"))
}
