//! Queries.

use super::{Expr, Name, QualifiedName, SortKey, Statement, TypeName, Window};
use crate::{Span, Spanned};

/// Brackets leave no trace: in `(SELECT a FROM t) LIMIT 1`, the limit joins the query inside them.
#[derive(Debug)]
pub struct Query {
    pub with: With,
    pub body: Body,
    pub order: Spanned<Vec<SortKey>>,
    pub limit: Spanned<Limit>,
    /// The place of FOR UPDATE or one of its relatives.
    pub locking: Option<Span>,
    pub locks: Vec<Lock>,
    pub span: Span,
}

/// FOR UPDATE or FOR SHARE. Without OF, it names no tables.
#[derive(Debug)]
pub struct Lock {
    pub strength: LockStrength,
    pub tables: Vec<QualifiedName>,
    /// `nowait` or `skip locked`.
    pub impatience: Option<&'static str>,
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockStrength {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

impl LockStrength {
    pub const ALL: [LockStrength; 4] = [Self::KeyShare, Self::Share, Self::NoKeyUpdate, Self::Update];
}

impl Query {
    /// Whether it is a body and nothing else.
    pub fn is_bare(&self) -> bool {
        self.with.queries.is_empty() && self.order.is_empty() && self.limit.span.is_empty()
    }
}

#[derive(Debug, Default)]
pub struct With {
    pub recursive: bool,
    pub queries: Vec<Cte>,
}

/// A common table expression: one query of a WITH clause.
#[derive(Debug)]
pub struct Cte {
    pub name: Name,
    pub columns: Vec<Name>,
    pub materialized: bool,
    /// A query or a write.
    pub statement: Statement,
}

/// LIMIT, OFFSET and FETCH FIRST.
#[derive(Debug, Default)]
pub struct Limit {
    pub count: Option<Box<Expr>>,
    pub offset: Option<Box<Expr>>,
    pub with_ties: bool,
}

#[derive(Debug)]
pub enum Body {
    /// `TABLE t` too.
    Select(Box<Select>),
    Values(Vec<Spanned<Vec<Expr>>>),
    /// A first query, and the operations that apply to it from left to right.
    SetOperations(Box<Query>, Vec<SetOperation>),
}

#[derive(Debug)]
pub struct SetOperation {
    /// `UNION`, `INTERSECT` or `EXCEPT`.
    pub operator: Spanned<&'static str>,
    pub all: bool,
    pub right: Query,
}

#[derive(Debug, Default)]
pub struct Select {
    /// The keys of DISTINCT ON. A plain DISTINCT has none.
    pub distinct: Option<Spanned<Vec<Expr>>>,
    pub targets: Vec<Target>,
    pub from: Vec<FromItem>,
    pub condition: Spanned<Option<Expr>>,
    pub group_by: Spanned<Vec<GroupItem>>,
    /// GROUP BY DISTINCT.
    pub distinct_sets: bool,
    pub having: Spanned<Option<Expr>>,
    pub windows: Vec<(Name, Window)>,
}

/// An entry of a select list.
#[derive(Debug)]
pub struct Target {
    pub expr: Expr,
    pub alias: Option<Name>,
}

#[derive(Debug)]
pub enum GroupItem {
    /// One key, or a row of any number of them.
    Keys(Expr),
    Rollup(Vec<Expr>),
    Cube(Vec<Expr>),
    Sets(Vec<GroupItem>),
}

#[derive(Debug)]
pub struct FromItem {
    pub source: Source,
    pub alias: Option<Alias>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Source {
    Table {
        name: QualifiedName,
        only: bool,
        sample: Option<Box<Sample>>,
    },
    Subquery {
        query: Box<Query>,
        lateral: bool,
    },
    /// Several are written in ROWS FROM. Each has the column definitions that a function of records needs.
    Functions {
        calls: Vec<(Expr, Vec<(Name, TypeName)>)>,
        ordinality: bool,
    },
    /// A first item, and those that are joined to it from left to right.
    Joins(Box<FromItem>, Vec<Join>),
}

/// TABLESAMPLE.
#[derive(Debug)]
pub struct Sample {
    pub method: QualifiedName,
    pub percent: Expr,
    pub seed: Option<Expr>,
}

#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub columns: Vec<Name>,
}

#[derive(Debug)]
pub struct Join {
    pub kind: Spanned<JoinKind>,
    pub right: FromItem,
    pub condition: Spanned<JoinCondition>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Debug)]
pub enum JoinCondition {
    /// CROSS JOIN.
    None,
    Natural,
    /// With the alias of the merged columns.
    Using(Vec<Name>, Option<Name>),
    On(Expr),
}
