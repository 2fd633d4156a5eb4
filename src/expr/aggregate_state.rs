//! What a partial aggregate hands to the one that finalises it. `kernel::accumulate` fills these columns.

use super::{AggregateCall, AggregateFunction};
use crate::types::Type;

impl AggregateCall {
    /// Whether it gives just the same result from the states of any division of its rows.
    pub fn splits_exactly(&self) -> bool {
        let rounds = self.ty.is_float() && !matches!(self.function, AggregateFunction::Min | AggregateFunction::Max);
        self.state_types().is_some() && !rounds && self.function != AggregateFunction::StringAgg
    }

    /// The columns in which a partial aggregate hands on its state; `None` if the call cannot be split.
    ///
    /// The first is NULL for a group that had no input, except in a count.
    pub fn state_types(&self) -> Option<Vec<Type>> {
        use AggregateFunction::*;
        if self.distinct || !self.order.is_empty() || self.keeps_rows() {
            return None;
        }
        Some(match self.function {
            Count | Sum | Min | Max | BoolAnd | BoolOr => vec![self.ty],
            BitAnd | BitOr | BitXor => vec![Type::Int8; 3],
            // The sum and the count.
            Avg => vec![self.ty, Type::Int8],
            // The text with its first delimiter, and that delimiter's length.
            StringAgg => vec![Type::Text, Type::Int8],
            // The count, the sum, and the sum of squared deviations.
            StddevSamp | StddevPop | VarSamp | VarPop if self.ty == Type::Float8 => vec![Type::Float8; 3],
            // The count, the sum and the sum of squares.
            StddevSamp | StddevPop | VarSamp | VarPop => vec![Type::Int8, Type::Numeric(None), Type::Numeric(None)],
            // The six sums of a regression.
            _ => vec![Type::Float8; 6],
        })
    }
}
