//! Conditions that follow from others, and can be applied sooner than they can.

use crate::expr::Expr;
use crate::plan::logical::ColumnSet;
use crate::planner::exprs::{Classes, as_equality, equal, is_fixed, is_hazardous, reads_any};

/// Splits conditions at AND, after taking out of each OR what all its branches require.
pub fn conjuncts(conditions: Vec<Expr>) -> Vec<Expr> {
    let mut all = Vec::new();
    for condition in conditions.into_iter().flat_map(Expr::conjuncts) {
        match condition {
            Expr::Or(branches) if !branches.is_empty() => factor(branches, &mut all),
            other => all.push(other),
        }
    }
    all
}

fn parts(branch: &Expr) -> &[Expr] {
    if let Expr::And(parts) = branch { parts } else { std::slice::from_ref(branch) }
}

fn factor(branches: Vec<Expr>, out: &mut Vec<Expr>) {
    let is_common = |part: &&Expr| !part.is_volatile() && branches.iter().all(|branch| parts(branch).contains(part));
    let common: Vec<Expr> = parts(&branches[0]).iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return out.push(Expr::Or(branches));
    }
    let rest = |branch| Expr::all(parts(branch).iter().filter(|part| !common.contains(part)).cloned().collect());
    // A branch with nothing left makes the whole OR true.
    let remainder: Option<Vec<Expr>> = branches.iter().map(rest).collect();
    out.extend(common);
    out.extend(remainder.map(Expr::Or));
}

/// What an OR over several tables says about one of them, whose columns are `own` among `all`.
pub fn restriction_within(condition: &Expr, own: &ColumnSet, all: &ColumnSet) -> Option<Expr> {
    let Expr::Or(branches) = condition else { return None };
    let others: ColumnSet = all.difference(own).copied().collect();
    let within = |part: &Expr| {
        if reads_any(part, own) && is_fixed(part, &others) && !is_hazardous(part) {
            Some(part.clone())
        } else {
            restriction_within(part, own, all)
        }
    };
    let narrowed = branches.iter().map(|branch| Expr::all(parts(branch).iter().filter_map(within).collect()));
    narrowed.collect::<Option<_>>().map(Expr::Or)
}

/// From `a = b` and `a = 5`, makes `a = 5` and `b = 5`. `columns` are those that vary from row to row.
pub fn spread_constants(conditions: &mut Vec<Expr>, columns: &ColumnSet) {
    let mut classes = Classes::default();
    for (a, b) in conditions.iter().filter_map(as_equality) {
        if reads_any(a, columns) && reads_any(b, columns) && !is_hazardous(a) && !is_hazardous(b) {
            classes.unite(a, b);
        }
    }
    for class in classes.0 {
        let Some(constant) = class.iter().find_map(|member| constant_for(member, conditions, columns)).cloned() else {
            continue;
        };
        // `a = a` is no part of a class, and the constant makes it redundant too.
        conditions
            .retain(|condition| !as_equality(condition).is_some_and(|(a, b)| class.contains(a) && class.contains(b)));
        for member in class {
            if constant_for(&member, conditions, columns) != Some(&constant) {
                conditions.push(equal(member, constant.clone()));
            }
        }
    }
}

/// The one value that the conditions allow an expression.
pub fn constant_for<'a>(subject: &Expr, conditions: &'a [Expr], columns: &ColumnSet) -> Option<&'a Expr> {
    let mut sides = conditions.iter().filter_map(as_equality).flat_map(|(a, b)| [(a, b), (b, a)]);
    sides.find(|(side, other)| *side == subject && !reads_any(other, columns)).map(|(_, other)| other)
}
