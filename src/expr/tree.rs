//! Walks an expression's tree, and answers the planner's questions about it.

use std::collections::BTreeSet;

use super::library::Volatility;
use super::{Coercion, ColumnId, Expr};
use crate::types::{Kind, Type, Value, datetime};

/// The same walk serves shared and unique references.
macro_rules! children {
    ($expr:expr) => {
        match $expr {
            Expr::Column(..) | Expr::Literal(..) => Vec::new(),
            Expr::Compare(_, left, right) => vec![left, right],
            Expr::Not(inner) | Expr::IsNull(inner) | Expr::InList(inner, _) | Expr::Cast(inner, ..) => vec![inner],
            Expr::And(parts) | Expr::Or(parts) | Expr::Coalesce(parts, _) | Expr::Call(_, parts, _) => {
                IntoIterator::into_iter(parts).collect()
            }
            Expr::Case { branches, otherwise, .. } => {
                let mut children: Vec<_> =
                    IntoIterator::into_iter(branches).flat_map(|(condition, result)| [condition, result]).collect();
                children.push(otherwise);
                children
            }
        }
    };
}

impl Expr {
    pub fn boolean(value: bool) -> Expr {
        Expr::Literal(Value::Bool(value), Type::Bool)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::Literal(Value::Null, ty)
    }

    pub fn ty(&self) -> Type {
        match self {
            Expr::Column(_, ty)
            | Expr::Literal(_, ty)
            | Expr::Case { ty, .. }
            | Expr::Coalesce(_, ty)
            | Expr::Call(_, _, ty) => *ty,
            Expr::Cast(_, ty, _) => ty.plain(),
            Expr::Compare(..) | Expr::And(_) | Expr::Or(_) | Expr::Not(_) | Expr::IsNull(_) | Expr::InList(..) => {
                Type::Bool
            }
        }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Expr::Literal(value, _) = self { Some(value) } else { None }
    }

    /// The arguments, if it is a call of the function with this name.
    pub fn as_call(&self, name: &str) -> Option<&[Expr]> {
        if let Expr::Call(function, arguments, _) = self
            && function.name() == name
        {
            Some(arguments)
        } else {
            None
        }
    }

    /// What is under any casts that change neither a value nor its order, such as `varchar` to `text`.
    pub fn without_relabel(&self) -> &Expr {
        match self {
            Expr::Cast(inner, to, _) if is_relabel(inner.ty(), *to) => inner.without_relabel(),
            _ => self,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        children!(self)
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        children!(self)
    }

    /// Whether the test holds for the expression or for any part of it.
    pub fn contains(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    pub fn columns(&self) -> BTreeSet<ColumnId> {
        let mut columns = BTreeSet::new();
        self.visit_columns(&mut |id| _ = columns.insert(id));
        columns
    }

    /// Calls `visit` for each mention of a column.
    pub fn visit_columns(&self, visit: &mut dyn FnMut(ColumnId)) {
        match self {
            Expr::Column(id, _) => visit(*id),
            _ => self.children().into_iter().for_each(|child| child.visit_columns(visit)),
        }
    }

    /// Replaces, from the top down, each part for which `with` gives something.
    pub fn replace(mut self, with: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        if let Some(replacement) = with(&self) {
            return replacement;
        }
        for child in self.children_mut() {
            *child = child.take().replace(with);
        }
        self
    }

    /// Moves the expression out, and leaves a NULL.
    pub(super) fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::null(Type::Unknown))
    }

    /// The operands of AND, or the expression itself; none for `true`.
    pub fn conjuncts(self) -> Vec<Expr> {
        match self {
            Expr::And(parts) => parts.into_iter().flat_map(Expr::conjuncts).collect(),
            Expr::Literal(Value::Bool(true), _) => Vec::new(),
            other => vec![other],
        }
    }

    /// `None` if there are no conjuncts.
    pub fn all(mut conjuncts: Vec<Expr>) -> Option<Expr> {
        if conjuncts.len() > 1 { Some(Expr::And(conjuncts)) } else { conjuncts.pop() }
    }

    /// `None` if there are no disjuncts.
    pub fn any(mut disjuncts: Vec<Expr>) -> Option<Expr> {
        if disjuncts.len() > 1 { Some(Expr::Or(disjuncts)) } else { disjuncts.pop() }
    }

    pub fn is_volatile(&self) -> bool {
        self.contains(&mut |part| matches!(part, Expr::Call(f, ..) if f.overload().volatility == Volatility::Volatile))
    }

    /// That of its own step, apart from its operands.
    pub fn volatility(&self) -> Volatility {
        match self {
            Expr::Call(function, ..) => function.volatility(),
            _ if self.reads_formats() => Volatility::Stable,
            _ => Volatility::Immutable,
        }
    }

    /// Whether it is a cast that depends on the session's settings.
    pub fn reads_formats(&self) -> bool {
        let Expr::Cast(inner, to, _) = self else { return false };
        match (&**inner, inner.ty().kind(), to.kind()) {
            (Expr::Literal(Value::Text(text), _), Kind::Unknown, Kind::TimestampTz) if datetime::has_offset(text) => {
                return false;
            }
            (Expr::Literal(Value::Null, _), ..) => return false,
            (_, Kind::TimestampTz, Kind::Date | Kind::Time | Kind::Timestamp)
            | (_, Kind::Date | Kind::Timestamp, Kind::TimestampTz) => return true,
            _ => {}
        }
        let is_text = |ty: Type| matches!(ty.kind(), Kind::Unknown | Kind::Text | Kind::Varchar | Kind::Char);
        is_text(inner.ty()) && to.find(&|part| part.definition().input_reads_formats).is_some()
            || is_text(*to) && inner.ty().find(&|part| part.definition().output_reads_formats).is_some()
    }

    /// Whether it is surely NULL when all these columns are.
    pub fn is_null_when_null(&self, columns: &BTreeSet<ColumnId>) -> bool {
        let is_null = |part: &Expr| part.is_null_when_null(columns);
        match self {
            Expr::Column(id, _) => columns.contains(id),
            Expr::Literal(value, _) => value.is_null(),
            Expr::And(parts) | Expr::Or(parts) | Expr::Coalesce(parts, _) => {
                !parts.is_empty() && parts.iter().all(is_null)
            }
            Expr::Case { branches, otherwise, .. } => {
                is_null(otherwise) && branches.iter().all(|(_, result)| is_null(result))
            }
            _ => self.is_strict() && self.children().into_iter().any(is_null),
        }
    }

    /// Whether a row that passes this condition surely passes another.
    pub fn implies(&self, wanted: &Expr) -> bool {
        use super::Comparison::*;
        match (self, wanted) {
            _ if self == wanted => true,
            (_, Expr::Not(test)) => {
                matches!(&**test, Expr::IsNull(column) if matches!(**column, Expr::Column(..)) && self.is_null_when_null(&column.columns()))
            }
            (Expr::Compare(ours, subject, bound), Expr::Compare(theirs, other, limit)) if subject == other => {
                let Some((bound, limit)) = bound.as_literal().zip(limit.as_literal()) else { return false };
                let order = bound.compare(limit, subject.ty());
                match (ours, theirs) {
                    (Eq | Gt | GtEq, Gt | GtEq | NotEq) if order.is_gt() => true,
                    (Eq | Lt | LtEq, Lt | LtEq | NotEq) if order.is_lt() => true,
                    (Eq | Gt, GtEq) | (Eq | Lt, LtEq) => order.is_eq(),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// Whether any NULL operand makes it NULL.
    pub(super) fn is_strict(&self) -> bool {
        match self {
            Expr::Compare(comparison, ..) => comparison.is_strict(),
            Expr::InList(_, list) => !list.is_empty(),
            Expr::Not(_) | Expr::Cast(..) => true,
            Expr::Call(function, ..) => function.overload().is_strict,
            _ => false,
        }
    }

    /// Operator calls per row, as PostgreSQL's planner counts them.
    pub fn operator_count(&self) -> f64 {
        let own = match self {
            Expr::Compare(_, left, right) if is_mixed_operand(left) || is_mixed_operand(right) => 0.0,
            Expr::Call(function, operands, _) if function.mixes_widths() && operands.iter().any(is_mixed_operand) => {
                0.0
            }
            Expr::Call(function, ..) if function.name().starts_with("IS ") => 0.0,
            Expr::Compare(..) | Expr::Call(..) => 1.0,
            // A long list is hashed; a short one is searched, on average half way.
            Expr::InList(_, list) if list.len() >= 9 => 2.0,
            Expr::InList(_, list) => list.len() as f64 / 2.0,
            Expr::Cast(inner, to, _) if is_relabel(inner.ty(), *to) => 0.0,
            // Such a cast calls an output function and an input function.
            Expr::Cast(inner, to, _) if inner.ty().is_text() != to.is_text() => 2.0,
            Expr::Cast(..) => 1.0,
            _ => 0.0,
        };
        own + self.children().into_iter().map(Expr::operator_count).sum::<f64>()
    }
}

/// Whether a cast leaves values, and the way that they compare, as they were.
pub(super) fn is_relabel(from: Type, to: Type) -> bool {
    let is_plain_text = |ty| matches!(ty, Type::Text | Type::Varchar(_));
    from == to || to == to.base() && (from.base() == to || is_plain_text(from) && is_plain_text(to))
}

/// Whether this is a widening that PostgreSQL would not need, since it has operators for mixed widths.
pub(super) fn is_mixed_operand(operand: &Expr) -> bool {
    let Expr::Cast(inner, to, Coercion::Implicit) = operand else { return false };
    [Type::is_integer, Type::is_float, Type::is_datetime].iter().any(|is| is(inner.ty()) && is(*to))
}
