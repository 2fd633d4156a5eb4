//! Typed expressions: how they are built, simplified, printed and evaluated a batch at a time.
#![allow(unused_variables)]

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use arrow_buffer::BooleanBuffer;
use serde::{Deserialize, Serialize};

use crate::batch::{Batch, Column};
use crate::types::{Result, Type, Value};

/// Names a column for the whole of a statement, wherever the planner moves it.
///
/// A column that is not in an operator's input is a parameter: an outer query's value, an InitPlan's result, or `$1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Column(ColumnId, Type),
    Literal(Value, Type),
    /// Operands are of one type, though their lengths or scales may differ.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    /// `x IN (constants)`, all of `x`'s type. Other lists are written with `Or`.
    InList(Box<Expr>, Vec<Value>),
    /// Only the chosen branch is evaluated for a row.
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
        ty: Type,
    },
    Coalesce(Vec<Expr>, Type),
    Cast(Box<Expr>, Type, Coercion),
    /// Any other operator or function.
    Call(Function, Vec<Expr>, Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    DistinctFrom,
    NotDistinctFrom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Coercion {
    Implicit,
    Assignment,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Function {
    Like,
}

impl Function {
    /// An operator's symbol as PostgreSQL has it (`+`, `~~`), or a function's name.
    pub fn name(self) -> &'static str {
        todo!()
    }
}

impl Expr {
    pub fn ty(&self) -> Type {
        todo!()
    }
    pub fn children(&self) -> Vec<&Expr> {
        todo!()
    }
    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        todo!()
    }
    pub fn columns(&self) -> BTreeSet<ColumnId> {
        todo!()
    }
    /// Replaces, from the top down, each part for which `with` gives something.
    pub fn replace(self, with: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        todo!()
    }
    /// The operands of AND, or the expression itself; none for `true`.
    pub fn conjuncts(self) -> Vec<Expr> {
        todo!()
    }
    /// `None` if there are no conjuncts.
    pub fn all(conjuncts: Vec<Expr>) -> Option<Expr> {
        todo!()
    }
    pub fn is_volatile(&self) -> bool {
        todo!()
    }
    /// Whether a shard may evaluate it, by postgres_fdw's rules.
    pub fn is_shippable(&self) -> bool {
        todo!()
    }
    /// Whether it is surely NULL when all these columns are.
    pub fn is_null_when_null(&self, columns: &BTreeSet<ColumnId>) -> bool {
        todo!()
    }
    /// Operator calls per row, as PostgreSQL's planner counts them.
    pub fn operator_count(&self) -> f64 {
        todo!()
    }
    /// Folds constants and simplifies logic, as PostgreSQL does before planning.
    pub fn simplify(self) -> Result<Expr> {
        todo!()
    }
    /// As EXPLAIN prints it: `(t.a < 300000)`.
    pub fn explain(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        todo!()
    }
    /// As postgres_fdw sends it: SQL that reads back, here or in PostgreSQL, as the same expression.
    pub fn remote_sql(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        todo!()
    }
}

/// A name in double quotes if it needs them.
pub fn quote_ident(name: &str) -> String {
    todo!()
}

/// Builds a prefix or infix operator, by PostgreSQL's rules and with its errors. `symbol` is PostgreSQL's own
/// (`~~` for LIKE), or `IS DISTINCT FROM`, `IS NOT DISTINCT FROM`, `IS TRUE`, `IS NOT TRUE`, `IS FALSE`, `IS NOT FALSE`.
pub fn operator(symbol: &str, operands: Vec<Expr>) -> Result<Expr> {
    todo!()
}
/// Builds a call of a scalar function, `coalesce`, `nullif`, `greatest`, `least`, `like_escape` and `extract` among them.
pub fn function(name: &str, arguments: Vec<Expr>) -> Result<Expr> {
    todo!()
}
/// Builds `value IN (list)`.
pub fn in_list(value: Expr, list: Vec<Expr>) -> Result<Expr> {
    todo!()
}
/// A numeric literal, in the first of `integer`, `bigint` and `numeric` that holds it.
pub fn number(text: &str) -> Result<Expr> {
    todo!()
}
pub fn can_coerce(from: Type, to: Type, how: Coercion) -> bool {
    todo!()
}
/// Casts if need be. An `Unknown` literal is parsed at once.
pub fn coerce(expr: Expr, to: Type, how: Coercion) -> Result<Expr> {
    todo!()
}
/// The type to which CASE, UNION or VALUES (the `construct`) brings its branches.
pub fn common_type(construct: &str, types: &[Type]) -> Result<Type> {
    todo!()
}

/// What an expression may read besides its batch: parameters, the random sequence and the statement's time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// An error stands for an InitPlan that failed, and is raised only if the value is needed.
    parameters: RefCell<BTreeMap<ColumnId, Result<Value>>>,
    /// The state of `random()`.
    pub random: std::cell::Cell<u64>,
    /// `now()`, in microseconds since 1970.
    pub now: i64,
}

impl Environment {
    pub fn new(random: u64, now: i64) -> Self {
        Environment { parameters: RefCell::default(), random: random.into(), now }
    }
    pub fn set(&self, id: ColumnId, value: Result<Value>) {
        self.parameters.borrow_mut().insert(id, value);
    }
    pub fn get(&self, id: ColumnId) -> Result<Value> {
        todo!()
    }
}

/// An expression made ready for batches whose columns are `layout`.
pub struct Evaluator {}

impl Evaluator {
    pub fn new(expr: &Expr, layout: &[ColumnId]) -> Result<Evaluator> {
        todo!()
    }
    pub fn evaluate(&self, batch: &Batch, environment: &Environment) -> Result<Column> {
        todo!()
    }
    /// The rows for which a condition is true.
    pub fn select(&self, batch: &Batch, environment: &Environment) -> Result<BooleanBuffer> {
        todo!()
    }
    /// The value of an expression that reads no input column.
    pub fn scalar(expr: &Expr, environment: &Environment) -> Result<Value> {
        todo!()
    }
}

mod aggregate;
pub use aggregate::*;
