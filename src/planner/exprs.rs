//! Small questions that the planner asks about expressions.

use crate::expr::{ColumnId, Comparison, Expr, SortKey};
pub use crate::plan::logical::columns_of;
use crate::plan::logical::{Call, ColumnSet};
use crate::types::{Kind, Type, Value};

/// Substitution stops at this many nodes, since nested definitions can double an expression at each level.
pub const MAX_INLINED_SIZE: usize = 300;

pub fn equal(left: Expr, right: Expr) -> Expr {
    Expr::Compare(Comparison::Eq, Box::new(left), Box::new(right))
}

/// `value` where the condition is true, and NULL elsewhere.
pub fn only_when(condition: Expr, value: Expr) -> Expr {
    let ty = value.ty();
    Expr::Case { branches: vec![(condition, value)], otherwise: Box::new(Expr::Literal(Value::Null, ty)), ty }
}

pub fn ascending(expr: &Expr) -> SortKey {
    SortKey { expr: expr.clone(), descending: false, nulls_first: false }
}

pub fn as_column(expr: &Expr) -> Option<ColumnId> {
    if let Expr::Column(id, _) = expr { Some(*id) } else { None }
}

pub fn as_integer(expr: &Expr) -> Option<i64> {
    if let Expr::Literal(Value::Int(value), _) = expr { Some(*value) } else { None }
}

/// The two sides of an `=` that gives the same answer whenever it is evaluated.
pub fn as_equality(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match expr {
        Expr::Compare(Comparison::Eq, left, right) if !expr.is_volatile() => Some((left, right)),
        _ => None,
    }
}

/// The sides of an equality: first the one that reads `outer` and not `inner`, then the opposite one.
pub fn as_equality_between<'a>(expr: &'a Expr, outer: &ColumnSet, inner: &ColumnSet) -> Option<(&'a Expr, &'a Expr)> {
    let (a, b) = as_equality(expr)?;
    let only = |side, own, other| reads_any(side, own) && !reads_any(side, other);
    [(a, b), (b, a)].into_iter().find(|(a, b)| only(a, outer, inner) && only(b, inner, outer))
}

pub fn is_never_true(condition: &Expr) -> bool {
    matches!(condition, Expr::Literal(Value::Null | Value::Bool(false), _))
}

pub fn reads_any(expr: &Expr, columns: &ColumnSet) -> bool {
    match expr {
        Expr::Column(id, _) => columns.contains(id),
        _ => expr.children().into_iter().any(|child| reads_any(child, columns)),
    }
}

/// Whether it has one value for all rows that have these columns.
pub fn is_fixed(expr: &Expr, columns: &ColumnSet) -> bool {
    !reads_any(expr, columns) && !expr.is_volatile()
}

pub fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

/// Replaces columns with their definitions, and folds what that makes constant.
pub fn substitute<'a>(expr: &mut Expr, definition: &dyn Fn(ColumnId) -> Option<&'a Expr>) {
    fn replace<'a>(expr: &mut Expr, definition: &dyn Fn(ColumnId) -> Option<&'a Expr>, may_fold: &mut bool) {
        if let Some(found) = as_column(expr).and_then(definition) {
            *may_fold |= as_column(found).is_none();
            *expr = found.clone();
        } else {
            expr.children_mut().into_iter().for_each(|child| replace(child, definition, may_fold));
        }
    }
    let mut may_fold = false;
    replace(expr, definition, &mut may_fold);
    // An error is left for run time, where no row may reach it.
    if may_fold && let Ok(folded) = expr.clone().simplify() {
        *expr = folded;
    }
}

pub fn substituted(expr: &Expr, definitions: &[(ColumnId, Expr)]) -> Expr {
    let mut expr = expr.clone();
    substitute(&mut expr, &|id| definitions.iter().find(|(defined, _)| *defined == id).map(|(_, found)| found));
    expr
}

/// Whether the condition cannot be true when all these columns are NULL.
pub fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    match condition {
        Expr::And(parts) => parts.iter().any(|part| rejects_nulls(part, columns)),
        Expr::Or(parts) => parts.iter().all(|part| rejects_nulls(part, columns)),
        Expr::Not(inner) => match &**inner {
            Expr::IsNull(value) => value.is_null_when_null(columns),
            other => other.is_null_when_null(columns),
        },
        _ => condition.is_null_when_null(columns),
    }
}

/// Whether it fails for ordinary values, so that a query may rely on its not being evaluated. Overflow does not count.
pub fn is_hazardous(expr: &Expr) -> bool {
    let own = match expr {
        _ if Call::of(expr).is_some() => true,
        Expr::Call(function, arguments, _) => match function.name() {
            "/" | "%" | "mod" | "div" => !arguments.last().and_then(Expr::as_literal).is_some_and(is_nonzero),
            name => matches!(name, "sqrt" | "ln" | "log" | "log10" | "power" | "pow" | "^" | "chr" | "to_date"),
        },
        Expr::Cast(inner, to, _) => {
            let is_text = |ty| matches!(ty, Type::Text | Type::Varchar(_) | Type::Char(_));
            is_text(inner.ty()) && !is_text(*to)
        }
        _ => false,
    };
    own || expr.children().into_iter().any(is_hazardous)
}

/// Whether it tells nothing of these columns but its result, not even by an error.
pub fn is_leakproof(expr: &Expr, columns: &ColumnSet) -> bool {
    use Kind::*;
    let own = match expr {
        _ if !reads_any(expr, columns) => return true,
        Expr::Compare(_, operand, _) | Expr::InList(operand, _) => {
            let ty = operand.ty();
            ty.is_text()
                || matches!(ty.kind(), Bool | Int2 | Int4 | Int8 | Float4 | Float8 | Uuid | Bytea)
                || matches!(ty.kind(), Date | Time | Timestamp | TimestampTz | Interval)
        }
        Expr::Cast(inner, to, _) => matches!(
            (inner.ty().kind(), to.kind()),
            (Int2, Int4) | (Int2 | Int4, Int8) | (Int2 | Int4 | Int8 | Float4, Float8) | (Varchar, Text)
        ),
        Expr::Call(..) | Expr::Coalesce(..) => false,
        _ => true,
    };
    own && expr.children().into_iter().all(|child| is_leakproof(child, columns))
}

fn is_nonzero(value: &Value) -> bool {
    match value {
        Value::Int(value) => *value != 0,
        Value::Float(value) => *value != 0.0,
        Value::Numeric(value) => value.signum() != 0,
        _ => false,
    }
}

/// Splits conditions into those that pass the test and the rest, keeping their order.
pub fn split(conditions: Vec<Expr>, test: &dyn Fn(&Expr) -> bool) -> (Vec<Expr>, Vec<Expr>) {
    conditions.into_iter().partition(test)
}

/// Expressions that are known to be equal, in classes.
#[derive(Clone, Default)]
pub struct Classes(pub Vec<Vec<Expr>>);

impl Classes {
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        self.0.iter().position(|class| class.contains(expr))
    }

    pub fn unite(&mut self, a: &Expr, b: &Expr) {
        match (self.position(a), self.position(b)) {
            (None, None) if a == b => {}
            (None, None) => self.0.push(vec![a.clone(), b.clone()]),
            (Some(class), None) => self.0[class].push(b.clone()),
            (None, Some(class)) => self.0[class].push(a.clone()),
            (Some(first), Some(second)) if first == second => {}
            (Some(first), Some(second)) => {
                let moved = self.0.remove(first.max(second));
                self.0[first.min(second)].extend(moved);
            }
        }
    }

    /// The expression and all that equal it.
    pub fn members<'a>(&'a self, expr: &'a Expr) -> &'a [Expr] {
        self.position(expr).map_or(std::slice::from_ref(expr), |class| &self.0[class])
    }

    pub fn same(&self, a: &Expr, b: &Expr) -> bool {
        a == b || self.members(a).contains(b)
    }
}
