//! Memoize, on the inner side of a nested loop whose outer rows repeat their values.

use std::rc::Rc;

use crate::expr::{ColumnId, Expr};
use crate::plan::Operation;
use crate::planner::cost::Cost;
use crate::planner::paths::{Path, Planner};

impl Planner<'_> {
    /// The path under a Memoize that is scanned so many times, and the mean cost of a rescan.
    pub(super) fn memoized(&self, inner: &Rc<Path>, keys: &[ColumnId], calls: f64) -> (Rc<Path>, Cost) {
        let (tuple, operator) = (self.settings.cpu_tuple_cost, self.settings.cpu_operator_cost);
        let values: Vec<Expr> = keys.iter().map(|id| self.columns.reference(*id)).collect();
        // A guess at the number of values would be too risky, so all are then taken to differ.
        let is_known = values.iter().all(|value| self.estimator.known_distinct(value).is_some());
        let distinct = if is_known { self.estimator.groups(&values, calls) } else { calls };
        let entry = self.costs.bytes(inner.rows, inner.width + 16) + f64::from(48 + self.width(&self.identity(keys)));
        let kept = ((self.costs.hash_memory() / entry).floor() / distinct).min(1.0);
        let missed = 1.0 - kept * (calls - distinct) / calls;
        let evicting = (1.0 - kept) * (tuple + 0.1 * operator * inner.rows);
        let total = missed * inner.cost.total + operator + evicting + tuple + operator * inner.rows;
        let again = Cost { disabled: 0, startup: missed * inner.cost.startup + tuple, total };
        (Rc::new(self.above(Operation::Memoize { keys: keys.to_vec() }, inner, inner.cost.plus(tuple, 0.0))), again)
    }
}
