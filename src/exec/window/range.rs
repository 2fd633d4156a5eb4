//! The value at which a RANGE frame with an offset has its edge.

use crate::expr::{Coercion, Expr, coerce, function, operator};
use crate::types::{Kind, Result, Type, Value};

/// The key and the distance in the types in which they are used, and the key moved by the distance. `is_lower` tells
/// whether the frame lies above that bound.
pub fn bound(key: &Expr, mut distance: Expr, subtracts: bool, is_lower: bool) -> Result<(Expr, Expr, Expr)> {
    let literal = |text: &str, ty: Type| Value::parse(text, ty).map(|value| Expr::Literal(value, ty));
    let infinity = |negative: bool, ty: Type| literal(if negative { "-infinity" } else { "infinity" }, ty);
    let is_infinite = |expr: &Expr, negative| operator("=", vec![expr.clone(), infinity(negative, expr.ty().base())?]);
    let choose = |condition, then, otherwise: Expr| Expr::Case {
        ty: otherwise.ty(),
        branches: vec![(condition, then)],
        otherwise: otherwise.into(),
    };
    // A bound may lie outside the range of an integer, or outside the day.
    let widest = match key.ty() {
        ty if ty.is_integer() => Type::Numeric(None),
        ty if ty.kind() == Kind::Time => {
            let days = function("date_trunc", vec![literal("day", Type::Text)?, distance.clone()])?;
            distance = choose(is_infinite(&distance, false)?, distance.clone(), operator("-", vec![distance, days])?);
            Type::Interval
        }
        ty => ty,
    };
    let key = coerce(key.clone(), widest, Coercion::Implicit)?;
    let moved = operator(if subtracts { "-" } else { "+" }, vec![key.clone(), distance.clone()])?;
    let (ty, key) = (moved.ty(), coerce(key, moved.ty(), Coercion::Implicit)?);
    if distance.ty().is_integer() || distance.as_literal().is_some_and(is_ordinary) {
        return Ok((key, distance, moved));
    }
    // An infinite distance back from infinity reaches every value.
    let cancels = Expr::And(vec![is_infinite(&distance, false)?, is_infinite(&key, !subtracts)?]);
    Ok((key, distance, choose(cancels, infinity(is_lower, ty)?, moved)))
}

fn is_ordinary(distance: &Value) -> bool {
    match distance {
        Value::Float(distance) => distance.is_finite(),
        Value::Numeric(distance) => distance.is_finite(),
        Value::Interval(distance) => distance.is_finite(),
        _ => true,
    }
}
