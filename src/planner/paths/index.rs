//! Index Scan and Bitmap Heap Scan.

use std::rc::Rc;

use super::scan::Reading;
use super::{Planner, Relation};
use crate::catalog::Index;
use crate::expr::{Coercion, Comparison, Expr, SortKey};
use crate::plan::logical::ColumnSet;
use crate::plan::value_set::{narrow, same_domain, without_widening};
use crate::plan::{Access, IndexLookup, KeyCondition, Operation};
use crate::planner::cost::{Cost, IndexSize, Lookup};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{is_fixed, is_hazardous};

/// A scan's conditions, divided between an index and a filter.
struct Matched {
    lookup: IndexLookup,
    used: Vec<Expr>,
    /// What holds for every row of a partial index.
    predicate: Vec<Expr>,
    filter: Vec<Expr>,
}

impl Planner<'_> {
    pub(super) fn add_index_scans(&mut self, relation: &mut Relation, reading: &Reading, index: &Index) {
        let in_scan = |stored: &Expr| {
            stored.clone().replace(&mut |part| {
                if let Expr::Column(id, _) = part {
                    Some(self.columns.reference(reading.scan.columns[id.0 as usize]))
                } else {
                    None
                }
            })
        };
        let (key, predicate): (Vec<_>, Vec<_>) = (
            index.keys.iter().map(in_scan).collect(),
            index.predicate.iter().flat_map(|it| in_scan(it).conjuncts()).collect(),
        );
        if !index.is_btree
            || !predicate.iter().all(|wanted| reading.conditions.iter().any(|known| known.implies(wanted)))
        {
            return;
        }
        let matched = match_conditions(index, &key, predicate, reading);
        let useful_orders: Vec<(bool, Vec<SortKey>)> =
            [false, true].into_iter().filter_map(|backward| useful_order(relation, reading, &key, backward)).collect();
        let is_selective = !matched.used.is_empty() || !matched.predicate.is_empty();
        if !is_selective && useful_orders.is_empty() {
            return;
        }
        let lookup = self.estimate_lookup(reading, &key, &matched);
        let mut cost = self.costs.index_scan(reading.size, &lookup, &matched.filter);
        cost.fixed = cost.fixed.enabled_if(self.settings.enable_indexscan);
        let add = |relation: &mut Relation, backward, order: Vec<SortKey>, workers| {
            let access = Access::Index { lookup: matched.lookup.clone(), ordered: !order.is_empty(), backward };
            let mut path = self.scan_path(reading, access, &matched.filter, &cost, workers, relation.rows);
            path.order = order;
            path.note.index_conditions = matched.used.clone();
            relation.add(path);
        };
        for (backward, order) in useful_orders {
            add(relation, backward, order, 0);
        }
        if is_selective {
            self.worker_choices(reading, &cost)
                .into_iter()
                .for_each(|workers| add(relation, false, Vec::new(), workers));
            self.add_bitmap_scans(relation, reading, &matched, &lookup);
        }
    }

    fn add_bitmap_scans(&mut self, relation: &mut Relation, reading: &Reading, matched: &Matched, lookup: &Lookup) {
        let search = Cost::new(0.0, self.costs.index_search(reading.size, lookup).0.total);
        let entries = clamp_rows(lookup.selectivity * reading.size.rows);
        let operation = Operation::BitmapIndexScan(matched.lookup.clone());
        let mut index_half = self.path(operation, Vec::new(), Vec::new(), search, entries);
        index_half.note.index_conditions = matched.used.clone();
        let index_half = Rc::new(index_half);
        let mut cost = self.costs.bitmap_scan(reading.size, lookup, &reading.conditions, relation.rows);
        cost.fixed = cost.fixed.enabled_if(self.settings.enable_bitmapscan);
        for workers in self.worker_choices(reading, &cost) {
            let access = Access::Bitmap(matched.lookup.clone());
            let mut path = self.scan_path(reading, access, &matched.filter, &cost, workers, relation.rows);
            path.children = vec![index_half.clone()];
            path.note.index_conditions = matched.used.clone();
            relation.add(path);
        }
    }

    fn estimate_lookup(&self, reading: &Reading, key: &[Expr], matched: &Matched) -> Lookup {
        let rows = reading.size.rows;
        let distinct = key.iter().map(|column| self.estimator.known_distinct(column).unwrap_or(rows)).product::<f64>();
        let width = self
            .width(&key.iter().flat_map(|column| self.identity(&Vec::from_iter(column.columns()))).collect::<Vec<_>>());
        let correlation = self.estimator.statistics(&key[0]).map_or(0.0, |statistics| statistics.correlation);
        let values =
            matched.lookup.conditions.iter().flatten().map(|condition| condition.operands().len().max(1) as f64);
        Lookup {
            index: IndexSize::new(rows, distinct.min(rows), width),
            selectivity: self.estimator.selectivity(&[&matched.used[..], &matched.predicate].concat(), &reading.local),
            conditions: matched.used.len(),
            descents: values.product(),
            loops: reading.loops,
            correlation: if key.len() > 1 { 0.75 * correlation } else { correlation },
        }
    }
}

/// As much of the index's order as the parent has a use for.
fn useful_order(relation: &Relation, reading: &Reading, key: &[Expr], backward: bool) -> Option<(bool, Vec<SortKey>)> {
    let keys = key.iter().map(|column| SortKey { expr: column.clone(), descending: backward, nulls_first: backward });
    let order = relation.equalities.essential(&keys.collect::<Vec<_>>());
    let wanted = reading.want.orders.iter().map(|wanted| relation.equalities.essential(wanted));
    let length =
        wanted.filter(|wanted| relation.equalities.implies(&order, wanted)).map(|wanted| wanted.len()).max()?;
    (length > 0).then(|| (backward, order[..length].to_vec()))
}

fn match_conditions(index: &Index, key: &[Expr], predicate: Vec<Expr>, reading: &Reading) -> Matched {
    let (mut filter, mut used, mut conditions) = (reading.conditions.clone(), Vec::new(), Vec::new());
    filter.retain(|condition| !predicate.contains(condition));
    for column in key {
        let mut found = Vec::new();
        let is_equality = |it: &KeyCondition| matches!(it, KeyCondition::Compare(Comparison::Eq, _));
        let is_range = |it: &KeyCondition| matches!(it, KeyCondition::Compare(..)) && !is_equality(it);
        // Bounds combine with each other. Anything else stands alone, and an equality is the best of all.
        let candidates: Vec<_> = filter.iter().map(|it| key_condition(it, column, &reading.local)).collect();
        let first =
            |test: &dyn Fn(&KeyCondition) -> bool| candidates.iter().position(|it| it.as_ref().is_some_and(test));
        let alone = first(&is_equality).or(first(&|it| !is_range(it)));
        for (position, (condition, candidate)) in std::mem::take(&mut filter).into_iter().zip(candidates).enumerate() {
            match candidate.filter(|_| alone.is_none_or(|alone| alone == position)) {
                Some(candidate) => {
                    found.push(candidate);
                    used.push(condition);
                }
                None => filter.push(condition),
            }
        }
        let continues = found.iter().any(is_equality);
        conditions.extend((!found.is_empty()).then_some(found));
        if !continues {
            break;
        }
    }
    let positions = index.columns().unwrap_or_else(|| (0..key.len()).collect());
    let key = positions.into_iter().zip(key.iter().map(Expr::ty)).collect();
    Matched {
        lookup: IndexLookup { index: index.name.clone(), key, computed: index.computed(), conditions },
        used,
        predicate,
        filter,
    }
}

/// The condition as one that an index on the column can answer.
pub fn key_condition(condition: &Expr, column: &Expr, local: &ColumnSet) -> Option<KeyCondition> {
    let ty = column.ty();
    let operand = |side: &Expr, value: &Expr| {
        if without_widening(side) != column || !is_fixed(value, local) || is_hazardous(value) {
            return None;
        }
        if same_domain(side.ty(), ty) {
            return Some(match value.as_literal() {
                None if value.ty().base() != ty.base() => {
                    Expr::Cast(Box::new(value.clone()), ty.base(), Coercion::Implicit)
                }
                _ => value.clone(),
            });
        }
        let (near, error) = narrow(value.as_literal()?.clone(), side.ty(), ty)?;
        error.is_eq().then_some(Expr::Literal(near, ty))
    };
    match condition {
        Expr::Compare(Comparison::NotEq | Comparison::DistinctFrom | Comparison::NotDistinctFrom, ..) => None,
        Expr::Compare(op, left, right) => (operand(left, right).map(|value| KeyCondition::Compare(*op, value)))
            .or_else(|| operand(right, left).map(|value| KeyCondition::Compare(op.commuted(), value))),
        Expr::InList(side, values) => {
            let operands = values.iter().map(|value| operand(side, &Expr::Literal(value.clone(), side.ty())));
            operands.collect::<Option<_>>().map(KeyCondition::In)
        }
        Expr::Or(branches) => {
            let equal_to = |branch| match key_condition(branch, column, local)? {
                KeyCondition::Compare(Comparison::Eq, value) => Some(value),
                _ => None,
            };
            branches.iter().map(equal_to).collect::<Option<_>>().map(KeyCondition::In)
        }
        Expr::IsNull(side) if without_widening(side) == column => Some(KeyCondition::IsNull),
        _ => None,
    }
}
