//! Gather and Gather Merge, which make whole paths of partial ones.

use std::rc::Rc;

use super::{Path, Planner, Relation, Want};
use crate::expr::SortKey;
use crate::plan::Operation;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::columns_of;

impl Planner<'_> {
    pub(super) fn add_gathers(&mut self, relation: &mut Relation, want: &Want) {
        if !self.correlated.is_empty() {
            let correlated = self.correlated.iter().copied().collect();
            relation.partial.retain(|path| !path.reads_any(&correlated));
        }
        let Some(cheapest) = relation.cheapest_partial().cloned() else { return };
        self.considered_workers = true;
        let rows = self.gathered_rows(&cheapest, relation);
        let cost = cheapest.cost.plus(self.settings.parallel_setup_cost, self.settings.parallel_tuple_cost * rows);
        let gather = self.above(
            Operation::Gather { workers: cheapest.workers, merge_keys: Vec::new(), single_copy: false },
            &cheapest,
            cost,
        );
        relation.add(Path { rows, order: Vec::new(), workers: 0, parallel_safe: false, ..gather });
        // PostgreSQL also keeps whatever order a partial path has.
        let natural = relation.partial.iter().map(|path| (path.order.clone(), false));
        let orders: Vec<_> = natural.chain(want.orders.iter().map(|order| (order.clone(), true))).collect();
        for (order, may_sort) in orders {
            for path in self.gather_merges(relation, &order, may_sort, want) {
                relation.add(path);
            }
        }
    }

    /// Merges each partial path that has the order, and the cheapest one after sorting it.
    fn gather_merges(&self, relation: &Relation, order: &[SortKey], may_sort: bool, want: &Want) -> Vec<Path> {
        let keys = relation.equalities.essential(order);
        let Some(cheapest) = relation.cheapest_partial().filter(|_| !keys.is_empty()) else { return Vec::new() };
        let is_computable =
            columns_of(keys.iter().map(|key| &key.expr)).iter().all(|id| cheapest.output_ids().contains(id));
        if !is_computable || keys.iter().any(|key| key.expr.is_volatile()) {
            return Vec::new();
        }
        let shared_out = Relation { paths: relation.partial.clone(), ..relation.like(want) };
        let inputs = match may_sort {
            true => self.in_order(&shared_out, &keys, want.sorted_bound.as_ref()),
            false => relation.partial.iter().filter(|path| relation.is_sorted(path, &keys)).cloned().collect(),
        };
        let merge = |input: &Rc<Path>| {
            let rows = self.gathered_rows(input, relation);
            // The leader must wait for one particular worker, which PostgreSQL prices at a twentieth more.
            let per_row = self.settings.cpu_operator_cost + 1.05 * self.settings.parallel_tuple_cost;
            let cost = self.costs.merge(input.cost, f64::from(input.workers + 1), rows);
            let cost = cost
                .plus(self.settings.parallel_setup_cost, per_row * rows)
                .enabled_if(self.settings.enable_gathermerge);
            let path = self.above(
                Operation::Gather { workers: input.workers, merge_keys: keys.clone(), single_copy: false },
                input,
                cost,
            );
            Path { rows, order: keys.clone(), workers: 0, parallel_safe: false, ..path }
        };
        inputs.iter().map(merge).collect()
    }

    /// Partial aggregates yield more rows together than one process would; other paths differ only by rounding.
    fn gathered_rows(&self, partial: &Path, relation: &Relation) -> f64 {
        let divisor = self.costs.parallel_divisor(partial.workers);
        let together = clamp_rows(partial.rows * divisor);
        let is_rounding =
            (together - relation.rows).abs() <= divisor && !matches!(*partial.operation, Operation::Aggregate(_));
        if is_rounding && partial.order.is_empty() { relation.rows } else { together }
    }
}
