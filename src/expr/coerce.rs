//! Which types convert to which, and when.

use super::{Coercion, Evaluator, Expr};
use crate::bail;
use crate::types::{Cast, Category, Kind, Result, Type, Value};

/// A type's place among the numbers or among the times. Conversion upwards is implicit.
pub(super) fn rank(ty: Type) -> u8 {
    match ty {
        Type::Int4 | Type::Timestamp => 1,
        Type::Int8 | Type::TimestampTz => 2,
        Type::Numeric(_) => 3,
        Type::Float4 => 4,
        Type::Float8 => 5,
        _ => 0,
    }
}

pub fn can_coerce(from: Type, to: Type, how: Coercion) -> bool {
    let (from, to) = (from.plain(), to.plain());
    if let Some(own) = Cast::between(from, to) {
        return how >= own.needs;
    }
    let needed = match (from, to) {
        (Type::Unknown, _) => Coercion::Implicit,
        (_, Type::Unknown) => return false,
        (Type::Array(..), Type::Array(Kind::Unknown, _)) => Coercion::Implicit,
        (Type::Array(..), Type::Array(..)) => {
            return from.element().zip(to.element()).is_some_and(|(from, to)| can_coerce(from, to, how));
        }
        (Type::Other(..), Type::Other(..)) => return from == to || can_coerce_fields(from, to, how),
        _ if from.category() == to.category() && rank(from) <= rank(to) => Coercion::Implicit,
        _ if from.category() == to.category() || to.is_text() => Coercion::Assignment,
        (Type::Int4, Type::Bool) | (Type::Bool, Type::Int4) => Coercion::Explicit,
        _ if from.is_text() => Coercion::Explicit,
        _ => return false,
    };
    how >= needed
}

/// A row that has no named type converts field by field.
fn can_coerce_fields(from: Type, to: Type, how: Coercion) -> bool {
    let is_anonymous = |ty: Type| ty.declaration().is_some_and(|declaration| declaration.id == 0);
    from.fields().zip(to.fields()).is_some_and(|(old, new)| {
        (is_anonymous(from) || is_anonymous(to))
            && old.len() == new.len()
            && old.iter().zip(new).all(|(old, new)| can_coerce(old.1, new.1, how))
    })
}

/// Casts if need be. An `Unknown` literal is parsed at once.
///
/// Only an explicit cast drops a declared length or scale from the type: no value would change.
pub fn coerce(expr: Expr, to: Type, how: Coercion) -> Result<Expr> {
    let from = expr.ty();
    if from == to || (from.base() == to && how != Coercion::Explicit) {
        return Ok(expr);
    }
    if !can_coerce(from, to, how) {
        from.check_known().and(to.check_known())?;
        bail!(CANNOT_COERCE, "cannot cast type {} to {}", from.base(), to.base());
    }
    let expr = match expr {
        // A number with too many digits for a numeric is read straight as the type that it is wanted in.
        Expr::Cast(written, Type::Numeric(None), _)
            if written.ty() == Type::Unknown && to.is_number() && !to.is_integer() =>
        {
            *written
        }
        other => other,
    };
    let from = expr.ty();
    let is_literal = expr.as_literal().is_some();
    if let (Expr::Literal(Value::Text(word), Type::Unknown), true) = (&expr, to.is_datetime())
        && let Some(moment) = named_moment(word)
    {
        return coerce(moment?, to, Coercion::Explicit);
    }
    let cast = Expr::Cast(Box::new(expr), to, how);
    match (is_literal && !cast.reads_formats()).then(|| Evaluator::scalar(&cast, &Default::default())) {
        Some(Ok(value)) => Ok(Expr::Literal(value, to.plain())),
        Some(Err(error)) if from == Type::Unknown => Err(error),
        // A cast that fails may be in a branch that is never taken.
        _ => Ok(cast),
    }
}

/// `'now'`, `'today'` and their like, which an input function cannot read, since it has no clock.
fn named_moment(word: &str) -> Option<Result<Expr>> {
    let days = match word.trim().to_ascii_lowercase().as_str() {
        "now" => return Some(super::function("now", Vec::new())),
        "yesterday" => -1,
        "today" => 0,
        "tomorrow" => 1,
        _ => return None,
    };
    let today = super::function("current_date", Vec::new());
    Some(today.and_then(|today| super::operator("+", vec![today, Expr::Literal(Value::Int(days), Type::Int4)])))
}

/// Brings a call's arguments to its parameters' types. A parameter of type `Unknown` takes anything.
pub(super) fn to_parameters(arguments: Vec<Expr>, parameters: &[Type]) -> Result<Vec<Expr>> {
    let pass = |(argument, &parameter): (Expr, &Type)| match (argument.ty(), parameter) {
        (Type::Unknown, Type::Unknown) => coerce(argument, Type::Text, Coercion::Implicit),
        (_, Type::Unknown) | (Type::Array(..), Type::Array(Kind::Unknown, _)) => Ok(argument),
        (_, Type::Array(Kind::Unknown, _)) => {
            bail!(DATATYPE_MISMATCH, "could not determine polymorphic type because input has type unknown")
        }
        _ => coerce(argument, parameter, Coercion::Implicit),
    };
    arguments.into_iter().zip(parameters).map(pass).collect()
}

/// The type to which CASE, UNION or VALUES (the `construct`) brings its branches.
pub fn common_type(construct: &str, types: &[Type]) -> Result<Type> {
    let mut known = types.iter().filter(|&&ty| ty != Type::Unknown).map(|ty| ty.base());
    let Some(mut common) = known.next() else { return Ok(Type::Text) };
    for next in known {
        if next.category() != common.category()
            || matches!(next.category(), Category::Other | Category::Array)
                && !can_coerce(next, common, Coercion::Implicit)
                && !can_coerce(common, next, Coercion::Implicit)
        {
            bail!(DATATYPE_MISMATCH, "{construct} types {common} and {next} cannot be matched");
        }
        if !can_coerce(next, common, Coercion::Implicit) {
            common = next;
        }
    }
    Ok(if types.iter().all(|&ty| ty == types[0]) { types[0] } else { common })
}
