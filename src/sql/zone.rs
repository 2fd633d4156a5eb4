//! Brings the session's time zone into bound expressions, which are built without it.

use super::Context;
use crate::expr::{Coercion, Environment, Evaluator, Expr, Volatility, coerce, function};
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
                *expr = Expr::Literal(self.evaluate(expr)?, expr.ty());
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
                    .and_then(|()| if self.formats.zone.is_utc() { Ok(()) } else { self.leave_utc(expr) });
                outcome = outcome.clone().and(step);
            }
        });
        outcome
    }

    /// The planner takes the zone for UTC, so what it would get wrong in another is settled here.
    fn leave_utc(self, expr: &mut Expr) -> Result<()> {
        expr.children_mut().into_iter().try_for_each(|child| self.leave_utc(child))?;
        match &*expr {
            // It looks through such a cast, which in UTC changes no value, but not through the call that AT LOCAL is.
            Expr::Cast(inner, Type::TimestampTz, _) if matches!(inner.ty(), Type::Date | Type::Timestamp) => {
                *expr = function("timezone", vec![coerce((**inner).clone(), Type::Timestamp, Coercion::Implicit)?])?;
            }
            // It computes such a call, though the session's zone has a say in what an abbreviation means.
            Expr::Call(_, arguments, ty @ (Type::Timestamp | Type::TimestampTz))
                if expr.volatility() == Volatility::Immutable
                    && arguments.iter().all(|argument| argument.as_literal().is_some()) =>
            {
                if let Ok(value) = self.evaluate(expr) {
                    *expr = Expr::Literal(value, *ty);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn evaluate(self, constant: &Expr) -> Result<Value> {
        Evaluator::scalar(constant, &Environment::new(0, 0, self.formats.clone()))
    }
}
