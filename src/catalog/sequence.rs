//! Sequences, which hand out numbers.

use std::cell::Cell;
use std::rc::Rc;

use super::ObjectId;
use crate::bail;
use crate::expr::{Expr, quote_ident, syntax_call};
use crate::types::{Result, Type, Value};

#[derive(Clone, Debug)]
pub struct Sequence {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
    pub ty: Type,
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cycles: bool,
    /// The last value, and whether it has been handed out. As in PostgreSQL, all sessions share these, and no rollback
    /// takes a value back.
    pub state: Rc<Cell<(i64, bool)>>,
}

impl Sequence {
    pub fn restarted(&self, at: i64) -> Sequence {
        Sequence { state: Rc::new(Cell::new((at, false))), ..self.clone() }
    }

    pub fn next(&self) -> Result<i64> {
        let (last, is_called) = self.state.get();
        let (first, end, limit) =
            if self.increment > 0 { (self.min, "maximum", self.max) } else { (self.max, "minimum", self.min) };
        let next = match last
            .checked_add(if is_called { self.increment } else { 0 })
            .filter(|next| (self.min..=self.max).contains(next))
        {
            Some(next) => next,
            None if self.cycles => first,
            None => {
                bail!(SEQUENCE_LIMIT_EXCEEDED, "nextval: reached {end} value of sequence \"{}\" ({limit})", self.name)
            }
        };
        self.state.set((next, true));
        Ok(next)
    }

    /// A call of `NEXTVAL`, `CURRVAL` or `SETVAL` on it.
    pub fn call(&self, function: &str, arguments: Vec<Expr>) -> Expr {
        let own = [
            Expr::Literal(Value::Text(quote_ident(&self.name)), Type::Text),
            Expr::Literal(Value::Int(self.id.0.into()), Type::Int8),
        ];
        syntax_call(function, own.into_iter().chain(arguments).collect(), Type::Int8)
    }
}

/// The sequences that an expression draws from.
pub fn sequences_of(expr: &Expr) -> Vec<ObjectId> {
    match expr.as_call("NEXTVAL") {
        Some([_, Expr::Literal(id, _)]) => vec![ObjectId(id.int() as u32)],
        _ => expr.children().into_iter().flat_map(sequences_of).collect(),
    }
}
