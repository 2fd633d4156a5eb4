//! Folds constants and simplifies logic.

use super::library::Volatility;
use super::{Comparison, Environment, Evaluator, Expr, library};
use crate::types::{MICROS_PER_DAY, Result, Type, Value, datetime, integer};

impl Expr {
    /// Folds constants and simplifies logic, as PostgreSQL does before planning.
    ///
    /// A constant that fails is an error, unless an earlier constant shows that it would never be evaluated.
    pub fn simplify(mut self) -> Result<Expr> {
        match self {
            Expr::Column(..) | Expr::Literal(..) => return Ok(self),
            Expr::And(parts) => return simplify_logic(parts, true),
            Expr::Or(parts) => return simplify_logic(parts, false),
            Expr::Case { branches, otherwise, ty } => return simplify_case(branches, *otherwise, ty),
            Expr::Coalesce(parts, ty) => return simplify_coalesce(parts, ty),
            _ => {}
        }
        for child in self.children_mut() {
            *child = child.take().simplify()?;
        }
        let children = self.children();
        if self.is_strict() && children.iter().any(|child| child.as_literal() == Some(&Value::Null)) {
            return Ok(Expr::null(self.ty()));
        }
        if self.volatility() == Volatility::Immutable && children.iter().all(|child| child.as_literal().is_some()) {
            return Ok(Expr::Literal(Evaluator::scalar(&self, &Default::default())?, self.ty()));
        }
        Ok(match self {
            Expr::Not(inner) => negate(*inner),
            Expr::Compare(comparison, left, right) => simplify_comparison(comparison, *left, *right),
            Expr::InList(value, list) => narrow_list(*value, list),
            other => other,
        })
    }

    /// With its stable parts worked out too, for an estimate.
    pub fn for_estimate(&self, now: i64) -> Expr {
        let varies = |part: &Expr| matches!(part, Expr::Column(..)) || part.volatility() == Volatility::Volatile;
        self.clone().replace(&mut |part| {
            if let Expr::Call(mark, operands, _) = part
                && mark.name() == "COLLATE"
            {
                return Some(operands[0].for_estimate(now));
            }
            let value = (!part.contains(&mut |it| varies(it)))
                .then(|| Evaluator::scalar(part, &Environment::new(0, now, Default::default())));
            Some(Expr::Literal(value?.ok()?, part.ty()))
        })
    }
}

/// Pushes NOT inwards as far as it goes.
fn negate(expr: Expr) -> Expr {
    match expr {
        Expr::Not(inner) => *inner,
        Expr::Literal(Value::Null, _) => expr,
        Expr::Compare(comparison, left, right) => Expr::Compare(comparison.negated(), left, right),
        Expr::And(parts) => Expr::Or(parts.into_iter().map(negate).collect()),
        Expr::Or(parts) => Expr::And(parts.into_iter().map(negate).collect()),
        Expr::Call(function, arguments, ty) => match library::negator(function) {
            Some(opposite) => Expr::Call(opposite, arguments, ty),
            None => Expr::Not(Box::new(Expr::Call(function, arguments, ty))),
        },
        other => Expr::Not(Box::new(other)),
    }
}

/// `is_and` is also the constant that changes nothing.
fn simplify_logic(parts: Vec<Expr>, is_and: bool) -> Result<Expr> {
    let mut kept = Vec::new();
    for part in parts {
        match part.simplify()? {
            Expr::Literal(Value::Bool(value), _) if value == is_and => {}
            decisive @ Expr::Literal(Value::Bool(_), _) => return Ok(decisive),
            Expr::And(inner) if is_and => kept.extend(inner),
            Expr::Or(inner) if !is_and => kept.extend(inner),
            other => kept.push(other),
        }
    }
    if !kept.is_empty() && kept.iter().all(|part| part.as_literal().is_some()) {
        return Ok(Expr::null(Type::Bool));
    }
    Ok(if is_and { Expr::all(kept) } else { factor(kept) }.unwrap_or(Expr::boolean(is_and)))
}

/// Turns `(a AND b) OR (a AND c)` into `a AND (b OR c)`, so that `a` can serve a scan or a join.
fn factor(disjuncts: Vec<Expr>) -> Option<Expr> {
    fn terms(expr: &Expr) -> &[Expr] {
        if let Expr::And(parts) = expr { parts } else { std::slice::from_ref(expr) }
    }
    let mut shared: Vec<Expr> = Vec::new();
    for term in terms(disjuncts.first()?) {
        if disjuncts[1..].iter().all(|other| terms(other).contains(term))
            && !term.is_volatile()
            && !shared.contains(term)
        {
            shared.push(term.clone());
        }
    }
    if shared.is_empty() || disjuncts.len() == 1 {
        return Expr::any(disjuncts);
    }
    // If nothing is left of one disjunct, the shared terms alone decide.
    let rests: Option<Vec<Expr>> = disjuncts
        .into_iter()
        .map(|disjunct| Expr::all(disjunct.conjuncts().into_iter().filter(|term| !shared.contains(term)).collect()))
        .collect();
    shared.extend(rests.and_then(Expr::any));
    Expr::all(shared)
}

fn simplify_case(branches: Vec<(Expr, Expr)>, mut otherwise: Expr, ty: Type) -> Result<Expr> {
    let mut kept = Vec::new();
    for (condition, result) in branches {
        match condition.simplify()? {
            Expr::Literal(Value::Bool(true), _) => {
                otherwise = result;
                break;
            }
            Expr::Literal(..) => {}
            condition => kept.push((condition, result.simplify()?)),
        }
    }
    let otherwise = otherwise.simplify()?;
    Ok(if kept.is_empty() { otherwise } else { Expr::Case { branches: kept, otherwise: Box::new(otherwise), ty } })
}

fn simplify_coalesce(parts: Vec<Expr>, ty: Type) -> Result<Expr> {
    let mut kept = Vec::new();
    for part in parts {
        match part.simplify()? {
            Expr::Literal(Value::Null, _) => {}
            last @ Expr::Literal(..) => {
                kept.push(last);
                break;
            }
            other => kept.push(other),
        }
    }
    Ok(if kept.len() > 1 { Expr::Coalesce(kept, ty) } else { kept.pop().unwrap_or(Expr::null(ty)) })
}

fn simplify_comparison(comparison: Comparison, left: Expr, right: Expr) -> Expr {
    let compare = |comparison, left, right| Expr::Compare(comparison, Box::new(left), Box::new(right));
    let (operand, constant, is_swapped) = match (left, right) {
        (operand, constant @ Expr::Literal(..)) => (operand, constant, false),
        (constant @ Expr::Literal(..), operand) => (operand, constant, true),
        (left, right) => return compare(comparison, left, right),
    };
    let (operand, constant) = match (comparison, constant.as_literal()) {
        (Comparison::Eq | Comparison::NotEq, Some(&Value::Bool(value))) => {
            return if value == (comparison == Comparison::Eq) { operand } else { negate(operand) };
        }
        (Comparison::NotDistinctFrom, Some(Value::Null)) => return Expr::IsNull(Box::new(operand)),
        (Comparison::DistinctFrom, Some(Value::Null)) => return negate(Expr::IsNull(Box::new(operand))),
        (_, value) => match (value.and_then(|value| narrow(&operand, value)), operand) {
            (Some(value), Expr::Cast(inner, ..)) => {
                let ty = inner.ty();
                (*inner, Expr::Literal(value, ty))
            }
            (_, operand) => (operand, constant),
        },
    };
    if is_swapped { compare(comparison, constant, operand) } else { compare(comparison, operand, constant) }
}

fn narrow_list(operand: Expr, list: Vec<Value>) -> Expr {
    match (list.iter().map(|value| narrow(&operand, value)).collect::<Option<Vec<_>>>(), operand) {
        (Some(list), Expr::Cast(inner, ..)) if !list.is_empty() => Expr::InList(inner, list),
        (_, operand) => Expr::InList(Box::new(operand), list),
    }
}

/// If the operand is a widened integer, date or `real`, the constant in the narrower type, if it is exact there.
/// The comparison can then do without the cast, and indexes, partitions and statistics apply to it.
fn narrow(operand: &Expr, constant: &Value) -> Option<Value> {
    let Expr::Cast(inner, wide, _) = operand else { return None };
    match (inner.ty(), *wide, constant) {
        (narrow @ (Type::Int2 | Type::Int4), Type::Int4 | Type::Int8, &Value::Int(value)) => {
            integer::narrow(value.into(), narrow).ok().map(Value::Int)
        }
        (Type::Date, Type::Timestamp, &Value::Int(value)) => {
            (value % MICROS_PER_DAY == 0).then(|| Value::Int(datetime::timestamp_to_date(value).into()))
        }
        (Type::Float4, Type::Float8, &Value::Float(value)) => {
            (f64::from(value as f32) == value).then(|| constant.clone())
        }
        _ => None,
    }
}
