//! Expressions.

use super::{Name, QualifiedName, Query, TypeName};
use crate::{Error, Span, Spanned};

pub type Expr = Spanned<ExprKind>;

/// As in PostgreSQL, most forms that SQL spells with keywords become operators and calls: `a LIKE b` is `a ~~ b`, and
/// `TRIM(LEADING FROM a)` is `ltrim(a)`.
#[derive(Debug, Default)]
pub enum ExprKind {
    /// `a`, `t.a` or `public.t.a`.
    Column(Vec<Name>),
    /// `*` or `t.*`, with the names before the star.
    Star(Vec<Name>),
    /// With its sign, and without underscores.
    Number(String),
    String(String),
    Bool(bool),
    #[default]
    Null,
    /// `$1`.
    Parameter(usize),
    /// The word DEFAULT.
    Default,
    /// A function without brackets, such as `current_date`.
    Keyword(&'static str),
    Prefix(Name, Box<Expr>),
    /// `IS DISTINCT FROM` and its opposite count as operators.
    Infix(Box<Expr>, Name, Box<Expr>),
    /// `left = ANY (right)` or `ALL`, over an array or a subquery. `IN (SELECT …)` is `= ANY`.
    Quantified {
        left: Box<Expr>,
        operator: Name,
        all: bool,
        right: Box<Expr>,
    },
    /// A chain is one node, so that a long one is not deep.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    /// `test` is `NULL`, `TRUE`, `FALSE` or `UNKNOWN`.
    Is {
        operand: Box<Expr>,
        negated: bool,
        test: &'static str,
    },
    In {
        operand: Box<Expr>,
        keyword: Span,
        list: Vec<Expr>,
    },
    Between {
        operand: Box<Expr>,
        keyword: Span,
        negated: bool,
        symmetric: bool,
        ends: Box<[Expr; 2]>,
    },
    /// `a::t`, `CAST(a AS t)` or `t 'text'`.
    Cast(Box<Expr>, Box<TypeName>),
    Collate(Box<Expr>, Box<QualifiedName>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Call(Box<Call>),
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `ARRAY[1, 2]`.
    Array(Vec<Expr>),
    /// `ARRAY(SELECT …)`.
    ArrayOfRows(Box<Query>),
    /// `a[1][2:3]`.
    Subscripts(Box<Expr>, Vec<Subscript>),
    /// `(a, b)` or `ROW(a, b)`.
    Row(Vec<Expr>),
    /// `(a).b`, or without a name `(a).*`.
    Field(Box<Expr>, Option<Name>),
    /// `name => value`, among the arguments of a call.
    Named(Name, Box<Expr>),
    /// `VARIADIC array`, likewise.
    Variadic(Box<Expr>),
    /// A default, a check or the like that needs something that fanin lacks. It is refused only when it is used.
    Refused(Box<Error>),
}

#[derive(Debug)]
pub enum Subscript {
    Index(Expr),
    Slice(Option<Expr>, Option<Expr>),
}

#[derive(Debug, Default)]
pub struct Call {
    pub name: QualifiedName,
    pub arguments: Vec<Expr>,
    /// `count(*)`.
    pub star: bool,
    pub distinct: bool,
    pub order: Vec<SortKey>,
    /// Whether the order was written in WITHIN GROUP.
    pub within_group: bool,
    pub filter: Option<Expr>,
    pub over: Option<Over>,
}

#[derive(Debug)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Debug)]
pub enum Over {
    Named(Name),
    Window(Box<Window>),
}

#[derive(Debug)]
pub struct Window {
    /// The named window that this one adds to.
    pub base: Option<Name>,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub frame: Option<Frame>,
}

#[derive(Debug)]
pub struct Frame {
    /// `rows`, `range` or `groups`.
    pub unit: &'static str,
    pub start: FrameBound,
    pub end: FrameBound,
    /// `current row`, `group`, `ties` or `no others`.
    pub exclude: &'static str,
}

/// A bound without an offset is UNBOUNDED.
#[derive(Debug)]
pub enum FrameBound {
    Preceding(Option<Expr>),
    CurrentRow,
    Following(Option<Expr>),
}
