//! Subqueries that stay SubPlans. Each is set aside, and an expression that calls it takes its place.
//!
//! The call reads the outer columns that the subquery needs. So it is pushed down, inlined and used as a join's key by
//! the rules that hold for any expression.

use std::cell::Cell;

use litemap::LiteMap;

use super::{Block, Question};
use crate::expr::{ColumnId, Expr, syntax_call};
use crate::types::Type;

/// By the columns, of no type, that mark their calls.
pub type SubQueries = LiteMap<ColumnId, SubQuery>;

pub struct SubQuery {
    pub block: Block,
    /// The test of an ANY reads the block's output and the parameters.
    pub question: Question,
    /// What a call's arguments are to the block.
    pub parameters: Vec<ColumnId>,
    /// Whether the block reads the row for which it is called.
    pub is_correlated: bool,
    /// An EXISTS as an IN: a block that is not correlated, and the values to look for in its output.
    pub as_lookup: Option<(Block, Vec<Expr>)>,
    /// Set once it is planned.
    pub price: Cell<Price>,
}

#[derive(Clone, Copy, Default)]
pub struct Price {
    pub once: f64,
    pub per_call: f64,
    pub parallel_safe: bool,
}

pub struct Call<'a> {
    pub marker: ColumnId,
    pub guard: &'a Expr,
    pub arguments: &'a [Expr],
}

impl Call<'_> {
    pub fn of(expr: &Expr) -> Option<Call<'_>> {
        let Expr::Call(_, operands, _) = expr else { return None };
        let [Expr::Column(marker, Type::Unknown), guard, arguments @ ..] = &operands[..] else { return None };
        Some(Call { marker: *marker, guard, arguments })
    }

    pub fn to_expr(&self, ty: Type) -> Expr {
        let head = [Expr::Column(self.marker, Type::Unknown), self.guard.clone()];
        syntax_call("SUBPLAN", [&head, self.arguments].concat(), ty)
    }
}

pub fn calls_sub_plan(expr: &Expr) -> bool {
    expr.contains(&mut |part| Call::of(part).is_some())
}
