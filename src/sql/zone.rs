//! Brings the session's time zone into bound expressions, which are built without it.

use super::Context;
use crate::expr::{Coercion, Environment, Evaluator, Expr, coerce, function};
use crate::plan::logical::Node;
use crate::types::{Kind, Result, Type, Value};

impl Context<'_> {
    /// Reads a quoted literal at once, if it is to be a `timestamptz`. Anything else is left for [`coerce`].
    pub(super) fn read_moment(self, expr: Expr, ty: Type) -> Expr {
        match &expr {
            Expr::Literal(Value::Text(text), Type::Unknown) if ty.kind() == Kind::TimestampTz => {
                Value::read(text, ty, self.formats).map_or(expr, |value| Expr::Literal(value, ty.plain()))
            }
            _ => expr,
        }
    }

    /// Makes constants of the literals that `coerce` could not read without the settings, as PostgreSQL does when it
    /// parses. A later change of the zone then does not change what they mean.
    pub(super) fn read_literals(self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::Cast(inner, ..) if matches!(**inner, Expr::Literal(_, Type::Unknown)) => {
                *expr =
                    Expr::Literal(Evaluator::scalar(expr, &Environment::new(0, 0, self.formats.clone()))?, expr.ty());
                Ok(())
            }
            _ => expr.children_mut().into_iter().try_for_each(|child| self.read_literals(child)),
        }
    }

    pub(super) fn apply_zone(self, plan: &mut Node) -> Result<()> {
        let mut outcome = Ok(());
        plan.walk_mut(&mut |node| {
            for expr in node.op.expressions_mut() {
                let step = self
                    .read_literals(expr)
                    .and_then(|()| if self.formats.zone.is_utc() { Ok(()) } else { call_for_casts(expr) });
                outcome = outcome.clone().and(step);
            }
        });
        outcome
    }
}

/// The planner looks through a cast to `timestamptz`, which in UTC changes no value. In any other zone it must not, so
/// the cast becomes the call that AT LOCAL is.
fn call_for_casts(expr: &mut Expr) -> Result<()> {
    expr.children_mut().into_iter().try_for_each(call_for_casts)?;
    if let Expr::Cast(inner, Type::TimestampTz, _) = expr
        && matches!(inner.ty(), Type::Date | Type::Timestamp)
    {
        *expr = function("timezone", vec![coerce((**inner).clone(), Type::Timestamp, Coercion::Implicit)?])?;
    }
    Ok(())
}
