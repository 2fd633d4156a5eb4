//! Further ways in which PostgreSQL proves that a table has no matching row, beyond comparing a key with constants.

use super::{Planner, Want};
use crate::catalog::{ConstraintExclusion, Table, move_columns};
use crate::expr::{Comparison, Expr};
use crate::plan::logical::TableScan;
use crate::plan::value_set::{ValueSet, narrow, without_widening};
use crate::planner::exprs::equal;
use crate::types::{Type, Value};

impl Planner<'_> {
    /// Constraint exclusion: whether the table's constraints contradict the scan's conditions.
    pub(super) fn is_excluded(&self, scan: &TableScan, want: &Want) -> bool {
        let (table, everywhere) = (&*scan.table, self.settings.constraint_exclusion == ConstraintExclusion::On);
        let applies = everywhere || want.member && self.settings.constraint_exclusion == ConstraintExclusion::Partition;
        // A real server may order text in another way.
        if !self.settings.is_postgres() || !applies || scan.conditions.is_empty() || self.catalog.is_real(table) {
            return false;
        }
        let in_query = |expr: &Expr, owner: &Table| {
            let ids: Vec<usize> = owner.positions_in(table).into_iter().map(|at| scan.columns[at].0 as usize).collect();
            move_columns(expr, &ids)
        };
        // A row passes a check that is NULL, so one with a NULL in it proves less than it seems to.
        let has_null = |part: &Expr| match part {
            Expr::InList(_, values) => values.contains(&Value::Null),
            _ => part.as_literal() == Some(&Value::Null),
        };
        let checks = table.checks.iter().filter(|check| !check.not_valid);
        let checks = checks.filter_map(|check| in_query(&check.condition, table).simplify().ok());
        let mut all: Vec<Expr> = checks.filter(|check| !check.contains(&mut |part| has_null(part))).collect();
        all.extend(scan.conditions.iter().cloned());
        let is_refuted = |(at, id): (usize, _)| {
            let column = self.columns.reference(id);
            let allowed = |conditions| ValueSet::satisfying(conditions, &column, &|expr| expr.as_literal().cloned());
            allowed(&all).ranges.is_empty() && (table.columns[at].not_null || !allowed(&scan.conditions).null)
        };
        let is_out_of_bounds = |child: &Table| {
            let parent = self.catalog.table(child.parent?).ok()?;
            let partitioning = parent.partitioning.as_ref()?;
            let key: Vec<Expr> = partitioning.key.iter().map(|part| in_query(part, parent)).collect();
            let position = partitioning.partitions.iter().position(|(id, _)| *id == child.id)?;
            Some(!self.matching(partitioning, &key, &scan.conditions)[position])
        };
        scan.columns.iter().copied().enumerate().any(is_refuted)
            || everywhere && !want.member && self.catalog.lineage(table).any(|it| is_out_of_bounds(it) == Some(true))
    }
}

/// A condition that holds for the same rows, in the forms that pruning on this key understands.
pub fn spelled_out(condition: &Expr, key: &[Expr]) -> Expr {
    let is = |flag: &Expr, value: bool| equal(flag.clone(), Expr::boolean(value));
    // The key may be the negation of a flag that stands alone.
    let alone =
        |flag: &Expr, value: bool| match key.iter().find(|it| matches!(it, Expr::Not(inner) if **inner == *flag)) {
            Some(negation) => is(negation, !value),
            None => is(flag, value),
        };
    let never = || Expr::And(key.iter().map(|part| equal(part.clone(), Expr::null(part.ty()))).collect());
    let has_no_array = |test: &Expr| matches!(test.as_call("ANY"), Some([_, Expr::Literal(Value::Null, _), _]));
    match condition {
        Expr::And(parts) => Expr::And(parts.iter().map(|part| spelled_out(part, key)).collect()),
        Expr::Or(parts) => Expr::Or(parts.iter().map(|part| spelled_out(part, key)).collect()),
        Expr::Column(..) => alone(condition, true),
        Expr::Not(inner) => match &**inner {
            Expr::Column(..) => alone(inner, false),
            test if has_no_array(test) => never(),
            _ => condition.clone(),
        },
        Expr::Compare(op, side, bound) if is_beyond_reach(*op, side, bound) => never(),
        Expr::Call(function, operands, _) => match function.name() {
            name @ ("IS TRUE" | "IS FALSE") => is(&operands[0], name == "IS TRUE"),
            name @ ("IS NOT TRUE" | "IS NOT FALSE") => {
                Expr::Or(vec![is(&operands[0], name == "IS NOT FALSE"), Expr::IsNull(operands[0].clone().into())])
            }
            _ if has_no_array(condition) => never(),
            _ => condition.clone(),
        },
        _ => condition.clone(),
    }
}

/// Whether an integer is compared with a constant so far out of its type's range that the comparison cannot hold.
fn is_beyond_reach(op: Comparison, side: &Expr, bound: &Expr) -> bool {
    let (ty, Expr::Literal(Value::Int(number), wide)) = (without_widening(side).ty(), bound) else { return false };
    let needs_to_reach = match op {
        Comparison::Eq => true,
        Comparison::Gt | Comparison::GtEq => *number > 0,
        Comparison::Lt | Comparison::LtEq => *number < 0,
        _ => false,
    };
    needs_to_reach && matches!(ty, Type::Int2 | Type::Int4) && narrow(Value::Int(*number), *wide, ty).is_none()
}
