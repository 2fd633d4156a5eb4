//! The values that a condition leaves possible for an expression, as ranges.

use std::cmp::Ordering;

use crate::expr::{Coercion, Comparison, Environment, Evaluator, Expr};
use crate::types::{Type, Value, sort_by};

/// A place between values, so that open and closed ends need no separate handling.
#[derive(Clone, Debug)]
pub enum Cut {
    Lowest,
    Below(Value),
    Above(Value),
    Highest,
}

impl Cut {
    pub fn compare(&self, other: &Cut, ty: Type) -> Ordering {
        let rank = |cut: &Cut| match cut {
            Cut::Lowest => 0,
            Cut::Below(_) => 1,
            Cut::Above(_) => 2,
            Cut::Highest => 3,
        };
        let by_value = match (self, other) {
            (Cut::Below(a) | Cut::Above(a), Cut::Below(b) | Cut::Above(b)) => a.compare(b, ty),
            _ => Ordering::Equal,
        };
        by_value.then(rank(self).cmp(&rank(other)))
    }
}

/// It may hold more than the condition allows, never less.
#[derive(Clone, Debug)]
pub struct ValueSet {
    ty: Type,
    /// Ascending and disjoint.
    pub ranges: Vec<(Cut, Cut)>,
    pub null: bool,
}

/// Gives the value of an expression, if that is known.
pub type Known<'a> = &'a dyn Fn(&Expr) -> Option<Value>;

impl ValueSet {
    /// What `subject` can be in a row that satisfies all of the conditions.
    pub fn satisfying(conditions: &[Expr], subject: &Expr, known: Known) -> ValueSet {
        let sets = conditions.iter().map(|condition| ValueSet::of(condition, subject, known));
        sets.fold(ValueSet::everything(subject.ty()), ValueSet::intersect)
    }

    fn of(condition: &Expr, subject: &Expr, known: Known) -> ValueSet {
        let ty = subject.ty();
        let is_subject = |expr: &Expr| expr == subject || without_widening(expr) == subject;
        let compared = |side: &Expr, op: Comparison, value: Value| ValueSet::compared(ty, op, value, side.ty());
        match condition {
            Expr::And(parts) => ValueSet::satisfying(parts, subject, known),
            Expr::Or(parts) => ValueSet::union(ty, parts.iter().map(|part| ValueSet::of(part, subject, known))),
            Expr::IsNull(side) if is_subject(side) => ValueSet { ty, ranges: Vec::new(), null: true },
            Expr::InList(side, values) if is_subject(side) => {
                ValueSet::union(ty, values.iter().map(|value| compared(side, Comparison::Eq, value.clone())))
            }
            Expr::Compare(op, left, right) => {
                let found =
                    [(left, *op, right), (right, op.commuted(), left)].into_iter().find_map(|(side, op, other)| {
                        is_subject(side).then(|| known(other)).flatten().map(|value| compared(side, op, value))
                    });
                found.unwrap_or(ValueSet::everything(ty))
            }
            Expr::Not(inner) => match &**inner {
                Expr::IsNull(side) if is_subject(side) => ValueSet { null: false, ..ValueSet::everything(ty) },
                Expr::InList(side, values) if is_subject(side) && values.len() <= 100 => {
                    let sets = values.iter().map(|value| compared(side, Comparison::NotEq, value.clone()));
                    sets.fold(ValueSet::everything(ty), ValueSet::intersect)
                }
                flag if flag == subject => compared(flag, Comparison::Eq, Value::Bool(false)),
                _ => ValueSet::everything(ty),
            },
            flag if flag == subject => compared(flag, Comparison::Eq, Value::Bool(true)),
            _ => ValueSet::everything(ty),
        }
    }

    fn everything(ty: Type) -> ValueSet {
        ValueSet { ty, ranges: vec![(Cut::Lowest, Cut::Highest)], null: true }
    }

    /// The values of `ty` that, seen as `wide`, compare so with `value`.
    fn compared(ty: Type, op: Comparison, value: Value, wide: Type) -> ValueSet {
        if matches!(op, Comparison::DistinctFrom | Comparison::NotDistinctFrom) {
            return ValueSet::everything(ty);
        }
        if value == Value::Null {
            return ValueSet { ty, ranges: Vec::new(), null: false };
        }
        let Some((near, error)) = narrow(value, wide, ty) else {
            return ValueSet { null: false, ..ValueSet::everything(ty) };
        };
        let below = if error.is_lt() { Cut::Above(near.clone()) } else { Cut::Below(near.clone()) };
        let above = if error.is_gt() { Cut::Below(near) } else { Cut::Above(near) };
        let mut ranges = match op {
            Comparison::Eq => vec![(below, above)],
            Comparison::Lt => vec![(Cut::Lowest, below)],
            Comparison::LtEq => vec![(Cut::Lowest, above)],
            Comparison::Gt => vec![(above, Cut::Highest)],
            Comparison::GtEq => vec![(below, Cut::Highest)],
            _ => vec![(Cut::Lowest, below), (above, Cut::Highest)],
        };
        ranges.retain(|(from, to)| from.compare(to, ty).is_lt());
        ValueSet { ty, ranges, null: false }
    }

    fn union(ty: Type, sets: impl Iterator<Item = ValueSet>) -> ValueSet {
        let (mut all, mut null) = (Vec::new(), false);
        for set in sets {
            all.extend(set.ranges);
            null |= set.null;
        }
        sort_by(&mut all, |a, b| a.0.compare(&b.0, ty));
        let mut ranges: Vec<(Cut, Cut)> = Vec::new();
        for (from, to) in all {
            match ranges.last_mut() {
                Some((_, end)) if to.compare(end, ty).is_le() => {}
                Some((_, end)) if from.compare(end, ty).is_le() => *end = to,
                _ => ranges.push((from, to)),
            }
        }
        ValueSet { ty, ranges, null }
    }

    fn intersect(self, other: ValueSet) -> ValueSet {
        let (ty, mut ranges, mut i, mut j) = (self.ty, Vec::new(), 0, 0);
        while let (Some(a), Some(b)) = (self.ranges.get(i), other.ranges.get(j)) {
            let from = if a.0.compare(&b.0, ty).is_lt() { &b.0 } else { &a.0 };
            let (to, finished) = if a.1.compare(&b.1, ty).is_lt() { (&a.1, &mut i) } else { (&b.1, &mut j) };
            *finished += 1;
            if from.compare(to, ty).is_lt() {
                ranges.push((from.clone(), to.clone()));
            }
        }
        ValueSet { ty, ranges, null: self.null && other.null }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && !self.null
    }

    pub fn contains(&self, value: &Value) -> bool {
        if *value == Value::Null {
            return self.null;
        }
        let cut = Cut::Below(value.clone());
        let after = self.ranges.partition_point(|(_, to)| to.compare(&cut, self.ty).is_le());
        self.ranges.get(after).is_some_and(|(from, _)| from.compare(&cut, self.ty).is_le())
    }

    /// The members, NULL among them, if they are single values.
    pub fn points(&self) -> Option<Vec<Value>> {
        let point = |range: &(Cut, Cut)| match range {
            (Cut::Below(from), Cut::Above(to)) if from.compare(to, self.ty).is_eq() => Some(from.clone()),
            _ => None,
        };
        self.ranges.iter().map(point).chain(self.null.then_some(Some(Value::Null))).collect()
    }
}

/// Looks through a cast that loses nothing and keeps the order.
pub fn without_widening(expr: &Expr) -> &Expr {
    use Type::*;
    let Expr::Cast(inner, to, _) = expr else { return expr };
    match (inner.ty(), to) {
        (Int2, Int4 | Int8 | Float8 | Numeric(None))
        | (Int4, Int8 | Float8 | Numeric(None))
        | (Int8 | Numeric(_), Numeric(None))
        | (Varchar(_), Text)
        | (Date | Timestamp, TimestampTz)
        | (Date, Timestamp) => inner,
        _ => expr,
    }
}

/// Whether values of the two types are held and ordered alike.
pub fn same_domain(a: Type, b: Type) -> bool {
    use Type::*;
    a == b || matches!((a, b), (Numeric(_), Numeric(_)) | (Text | Varchar(_), Text | Varchar(_)) | (Char(_), Char(_)))
}

/// A neighbour in `ty` of a value of the type `wide`, and how it compares with that value; `None` if out of range.
pub fn narrow(value: Value, wide: Type, ty: Type) -> Option<(Value, Ordering)> {
    if same_domain(wide, ty) {
        return Some((value, Ordering::Equal));
    }
    let cast = |value: &Value, from, to| {
        let cast = Expr::Cast(Box::new(Expr::Literal(value.clone(), from)), to, Coercion::Explicit);
        Evaluator::scalar(&cast, &Environment::default()).ok()
    };
    let near = cast(&value, wide, ty)?;
    let exact = if matches!(wide, Type::Numeric(_)) { Type::Numeric(None) } else { wide };
    let error = cast(&near, ty, exact)?.compare(&value, wide);
    Some((near, error))
}
