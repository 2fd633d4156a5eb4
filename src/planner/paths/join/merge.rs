//! Merge Join as PostgreSQL plans it: by any order of the keys, with whatever sorts and Materialize that takes.

use std::rc::Rc;

use super::choices::safe_path;
use super::methods::Joining;
use crate::expr::{Expr, SortKey};
use crate::plan::logical::calls_sub_plan;
use crate::plan::{Access, Join, JoinKey, JoinKind, Operation, Scan};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{ascending, equal};
use crate::planner::paths::path::Merit;
use crate::planner::paths::{Path, Planner, Relation, Want};

/// Whether the join yields inner rows without a match. It then keeps no order, and must merge by every key.
fn fills_outer(kind: &JoinKind) -> bool {
    matches!(kind, JoinKind::Right | JoinKind::RightAnti | JoinKind::Full)
}

fn can_merge(joining: &Joining, outer: &Path) -> bool {
    let is_plain = |key: &JoinKey| !key.nulls_equal && !calls_sub_plan(&key.outer) && !calls_sub_plan(&key.inner);
    let kind = &joining.pair.kind;
    *kind != JoinKind::RightSemi && joining.keys.iter().all(is_plain) && !(outer.workers > 0 && fills_outer(kind))
}

/// The positions of the keys that an order starts with.
fn keys_in(order: &[SortKey], joining: &Joining, side: &Relation) -> Vec<usize> {
    let mut found: Vec<usize> = Vec::new();
    for sorted in order.iter().take_while(|key| !key.descending && !key.nulls_first) {
        let is_next =
            |at: &usize| !found.contains(at) && side.equalities.classes.same(&joining.keys[*at].outer, &sorted.expr);
        let next: Vec<usize> = (0..joining.keys.len()).filter(is_next).collect();
        if next.is_empty() {
            break;
        }
        found.extend(next);
    }
    found
}

impl Planner<'_> {
    /// Sorts the cheapest path of each side, with each key first in turn, since a later step may have a use for any.
    pub(super) fn add_sorted_merges(&self, joined: &mut Relation, joining: &Joining, want: &Want) {
        let pair = joining.pair;
        let mut all = want.orders.first().map_or(Vec::new(), |order| keys_in(order, joining, joined));
        all.extend((0..joining.keys.len()).filter(|at| !all.contains(at)).collect::<Vec<_>>());
        let partial = pair.outer.cheapest_partial().zip(safe_path(pair.inner));
        for first in 0..all.len() {
            let mut keys = all.clone();
            keys[..=first].rotate_right(1);
            for (outer, inner) in std::iter::once((pair.outer.cheapest(), pair.inner.cheapest())).chain(partial) {
                self.add_merge(joined, joining, [outer, inner], &keys, want);
            }
        }
    }

    /// Merges by the keys in whose order the outer path already is.
    pub(super) fn add_presorted_merges(&self, joined: &mut Relation, joining: &Joining, outer: &Rc<Path>, want: &Want) {
        let (pair, keys) = (joining.pair, keys_in(&outer.order, joining, joining.pair.outer));
        let fewest = if fills_outer(&pair.kind) { joining.keys.len() } else { 1 };
        let cheapest = if outer.workers > 0 { safe_path(pair.inner) } else { Some(pair.inner.cheapest()) };
        let Some(cheapest) = cheapest.filter(|_| keys.len() >= fewest) else { return };
        self.add_merge(joined, joining, [outer, cheapest], &keys, want);
        for inner in pair.inner.paths.iter().filter(|path| !path.order.is_empty()) {
            let order: Vec<SortKey> = keys.iter().map(|at| ascending(&joining.keys[*at].inner)).collect();
            if let Some(length) = (fewest..=keys.len()).rfind(|length| pair.inner.is_sorted(inner, &order[..*length])) {
                self.add_merge(joined, joining, [outer, inner], &keys[..length], want);
            }
        }
    }

    /// The other keys join the conditions that are checked for each pair.
    fn add_merge(
        &self,
        joined: &mut Relation,
        joining: &Joining,
        [outer, inner]: [&Rc<Path>; 2],
        chosen: &[usize],
        want: &Want,
    ) {
        let (pair, settings) = (joining.pair, self.settings);
        if !can_merge(joining, outer) {
            return;
        }
        let keys: Vec<JoinKey> = chosen.iter().map(|at| joining.keys[*at].clone()).collect();
        let others = joining.keys.iter().enumerate().filter(|(at, _)| !chosen.contains(at));
        let others: Vec<Expr> = others.map(|(_, key)| equal(key.outer.clone(), key.inner.clone())).collect();
        let outer_order =
            pair.outer.equalities.essential(&keys.iter().map(|key| ascending(&key.outer)).collect::<Vec<_>>());
        let inner_order =
            pair.inner.equalities.essential(&keys.iter().map(|key| ascending(&key.inner)).collect::<Vec<_>>());
        let presorted = self.presorted(pair.outer, outer, &outer_order);
        let (sorts_outer, sorts_inner) = (presorted < outer_order.len(), !pair.inner.is_sorted(inner, &inner_order));
        let outer_cost = if sorts_outer { self.sort_cost(outer, &outer_order[..presorted], None) } else { outer.cost };
        let inner_cost = if sorts_inner { self.sort_cost(inner, &[], None) } else { inner.cost };

        // A side is read only as far as the other has keys, unless its unmatched rows are wanted too.
        let mut ranges = [
            self.estimator.merged_range(&keys[0].outer, &keys[0].inner),
            self.estimator.merged_range(&keys[0].inner, &keys[0].outer),
        ];
        ranges[usize::from(ranges[0].0 > ranges[1].0)].0 = 0.0;
        ranges[usize::from(ranges[0].1 < ranges[1].1)].1 = 1.0;
        let keeps = [matches!(pair.kind, JoinKind::Left | JoinKind::Anti | JoinKind::Full), fills_outer(&pair.kind)];
        let [(outer_start, outer_end), (inner_start, inner_end)] =
            [0, 1].map(|side| if keeps[side] { (0.0, 1.0) } else { ranges[side] });
        let inner_rows = clamp_rows(inner.rows * inner_end);
        let others_share = self.estimator.selectivity(&others, &(&joining.outer_columns | &joining.inner_columns));
        let pairs = clamp_rows(outer.rows * inner.rows * (joining.work.key_share / others_share.max(1e-10)).min(1.0));

        // Inner rows are read again for each outer row that repeats a key.
        let goes_back = joining.work.early_stop.is_none() || !others.is_empty() || !joining.residual.is_empty();
        let repeats = if goes_back && pair.outer.unique_on.is_none() {
            1.0 + (pairs - inner.rows).max(0.0) / inner_rows
        } else {
            1.0
        };
        let inner_run = inner_cost.run() * (inner_end - inner_start);
        let (bare, kept) = (inner_run * repeats, inner_run + settings.cpu_operator_cost * inner_rows * repeats);
        let can_go_back = sorts_inner
            || matches!(
                *inner.operation,
                Operation::Sort { presorted: 0, .. } | Operation::Scan(Scan { access: Access::Index { .. }, .. })
            );
        let spills = sorts_inner && self.costs.spilled(inner.rows, inner.width) > 0.0;
        let materializes = goes_back && (!can_go_back || settings.enable_material && (kept < bare || spills));

        let comparing = settings.cpu_operator_cost * keys.len() as f64 + joining.work.per_key;
        let skipped = comparing * (outer.rows * outer_start + inner.rows * inner_start * repeats);
        let startup = outer_cost.startup
            + outer_cost.run() * outer_start
            + inner_cost.startup
            + inner_cost.run() * inner_start
            + skipped;
        let merging = comparing * (clamp_rows(outer.rows * outer_end) + inner_rows * repeats) - skipped;
        let yielding = (settings.cpu_tuple_cost + joining.work.per_pair + self.costs.per_row(&others)) * pairs;
        let run =
            outer_cost.run() * (outer_end - outer_start) + if materializes { kept } else { bare } + merging + yielding;
        let cost = Cost { disabled: outer_cost.disabled + inner_cost.disabled, ..Cost::new(startup, run) }
            .enabled_if(settings.enable_mergejoin);

        let order = joined.equalities.useful(
            if fills_outer(&pair.kind) {
                &[]
            } else if sorts_outer {
                &outer_order
            } else {
                &outer.order
            },
            want,
        );
        if !joined.admits(
            Merit { cost, order: &order, parallel_safe: outer.parallel_safe && inner.parallel_safe },
            outer.workers > 0,
        ) {
            return;
        }
        let outer = if sorts_outer { &Rc::new(self.sort_after(outer, &outer_order, presorted, None)) } else { outer };
        let inner = if sorts_inner { &Rc::new(self.sort(inner, &inner_order, None)) } else { inner };
        let inner = if materializes { &Rc::new(self.materialized(inner)) } else { inner };
        let condition = [&others[..], &joining.residual].concat();
        let join = Join { kind: pair.kind.clone(), keys, condition, guard: None, filters_outer: false };
        self.offer(joined, joining, [outer, inner], (cost, &order), &|| Operation::MergeJoin(join.clone()));
    }
}
