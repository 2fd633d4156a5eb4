//! Lets a scan pass over a row group whose range of values shows that no row of it is wanted.
//!
//! Rows are often stored in order of time or of a key, so that a group's range is narrow. PostgreSQL would need a BRIN index.

use std::rc::Rc;

use super::NodeContext;
use super::runtime_filter::RuntimeFilter;
use crate::expr::{Comparison, Expr};
use crate::plan::{Plan, Scan};
use crate::storage::RowGroup;
use crate::types::Value;

/// Each test comes with the position of its column in the table.
pub struct Skipping {
    comparisons: Vec<(usize, Comparison, i64)>,
    pub runtime_filters: Vec<(usize, Rc<RuntimeFilter>)>,
}

impl Skipping {
    pub fn new(plan: &Plan, scan: &Scan) -> Skipping {
        let comparison = |condition: &Expr| {
            let Expr::Compare(op, a, b) = condition else { return None };
            let (op, column, constant) = if a.as_literal().is_some() { (op.commuted(), b, a) } else { (*op, a, b) };
            let (Expr::Column(id, ty), Some(&Value::Int(constant))) = (&**column, constant.as_literal()) else {
                return None;
            };
            let position = scan.positions.get(plan.columns.iter().position(|(own, _)| own == id)?)?;
            (ty.is_integer() || ty.is_datetime()).then_some((*position, op, constant))
        };
        Skipping { comparisons: plan.filter.iter().filter_map(comparison).collect(), runtime_filters: Vec::new() }
    }

    /// Whether the group can be passed over. Its rows are then counted as removed.
    pub fn skips(&self, group: &RowGroup, ctx: &NodeContext) -> bool {
        let excludes = |&(position, op, constant): &(usize, Comparison, i64)| {
            let range = group.range(position);
            match op {
                Comparison::Eq => !range.contains(&constant),
                Comparison::Lt => *range.start() >= constant,
                Comparison::LtEq => *range.start() > constant,
                Comparison::Gt => *range.end() <= constant,
                Comparison::GtEq => *range.end() < constant,
                _ => false,
            }
        };
        let rows = group.rows() as u64;
        if self.comparisons.iter().any(excludes) {
            ctx.count(|actual| actual.rows_removed += rows);
        } else if self.runtime_filters.iter().any(|(position, filter)| filter.excludes(group.range(*position))) {
            ctx.count(|actual| actual.rows_removed_by_join_keys += rows);
        } else {
            return false;
        }
        ctx.context().progress.advance(rows);
        true
    }
}
