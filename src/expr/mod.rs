//! Typed expressions: how they are built, simplified, printed and evaluated a batch at a time.

mod aggregate;
mod aggregate_state;
mod coerce;
mod environment;
mod eval;
mod library;
mod overload;
mod print;
mod regex;
mod resolve;
mod simplify;
mod tree;
mod window;

use serde::{Deserialize, Serialize};

pub use aggregate::*;
pub use coerce::{can_coerce, coerce, common_type};
pub use environment::{Environment, Sequences};
pub use eval::Evaluator;
pub use eval::compare;
pub use fanin_syntax::{quote_ident, quote_literal};
#[cfg(not(target_arch = "wasm32"))]
pub use library::is_immutable_function;
pub use library::{Function, Volatility};
pub use overload::choose_overload;
pub use resolve::{function, in_list, is_built_in, marked, number, operator, positional, syntax_call};
pub use window::*;

pub use crate::types::Coercion;
use crate::types::{Type, Value};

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

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Eq => "=",
            Comparison::NotEq => "<>",
            Comparison::Lt => "<",
            Comparison::LtEq => "<=",
            Comparison::Gt => ">",
            Comparison::GtEq => ">=",
            Comparison::DistinctFrom => "IS DISTINCT FROM",
            Comparison::NotDistinctFrom => "IS NOT DISTINCT FROM",
        }
    }

    /// The comparison that says the same with its operands swapped.
    pub fn commuted(self) -> Comparison {
        match self {
            Comparison::Lt => Comparison::Gt,
            Comparison::LtEq => Comparison::GtEq,
            Comparison::Gt => Comparison::Lt,
            Comparison::GtEq => Comparison::LtEq,
            symmetric => symmetric,
        }
    }

    /// The comparison that says the opposite.
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::NotEq,
            Comparison::NotEq => Comparison::Eq,
            Comparison::Lt => Comparison::GtEq,
            Comparison::LtEq => Comparison::Gt,
            Comparison::Gt => Comparison::LtEq,
            Comparison::GtEq => Comparison::Lt,
            Comparison::DistinctFrom => Comparison::NotDistinctFrom,
            Comparison::NotDistinctFrom => Comparison::DistinctFrom,
        }
    }

    /// Whether a NULL operand makes it NULL.
    pub fn is_strict(self) -> bool {
        !matches!(self, Comparison::DistinctFrom | Comparison::NotDistinctFrom)
    }
}
