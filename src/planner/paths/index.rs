//! Index Scan, Index Only Scan and the Bitmap Heap Scan of one index.

use std::rc::Rc;

use super::scan::Reading;
use super::{Path, Planner, Relation};
use crate::catalog::{Index, TableColumn};
use crate::expr::{Coercion, ColumnId, Comparison, Expr, SortKey};
use crate::plan::logical::ColumnSet;
use crate::plan::value_set::{narrow, same_domain, without_widening};
use crate::plan::{Access, IndexLookup, KeyCondition, Operation};
use crate::planner::cost::{Cost, IndexSize, Lookup, ScanCost};
use crate::planner::estimate::{ARRAY_ELEMENTS, clamp_rows};
use crate::planner::exprs::{as_column, columns_of, is_fixed, is_hazardous};
use crate::types::{Type, Value};

/// A scan's conditions, divided between an index and a filter.
pub struct Matched {
    /// The index's keys, in the scan's columns.
    key: Vec<Expr>,
    lookup: IndexLookup,
    pub used: Vec<Expr>,
    /// What holds for every row of a partial index.
    pub predicate: Vec<Expr>,
    pub filter: Vec<Expr>,
}

impl Matched {
    pub fn is_selective(&self) -> bool {
        !self.used.is_empty() || !self.predicate.is_empty()
    }
}

impl Planner<'_> {
    /// `None` if the index cannot be searched, or may lack some rows that pass these conditions.
    pub(super) fn match_index(&self, reading: &Reading, index: &Index, conditions: &[Expr]) -> Option<Matched> {
        let in_scan = |stored: &Expr| {
            stored.clone().replace(&mut |part| {
                if let Expr::Column(id, _) = part {
                    Some(self.columns.reference(reading.scan.columns[id.0 as usize]))
                } else {
                    None
                }
            })
        };
        let predicate: Vec<_> = index.predicate.iter().flat_map(|it| in_scan(it).conjuncts()).collect();
        let holds = |wanted: &Expr| conditions.iter().chain(&reading.conditions).any(|known| known.implies(wanted));
        (index.is_btree && predicate.iter().all(holds)).then(|| {
            let (mut all, key) = (conditions.to_vec(), index.keys.iter().map(in_scan).collect());
            conditions.iter().for_each(|condition| _ = add_prefix_bounds(condition, reading, &mut all));
            let mut matched =
                match_conditions(index, key, predicate, &all, &reading.local, self.settings.is_postgres());
            // LIKE itself is checked in any case, so a bound that the index cannot use adds nothing.
            matched.filter.retain(|condition| conditions.contains(condition));
            matched
        })
    }

    pub(super) fn add_index_scans(&mut self, relation: &mut Relation, reading: &Reading, index: &Index) {
        let Some(matched) = self.match_index(reading, index, &reading.conditions) else { return };
        let is_postgres = self.settings.is_postgres();
        let useful_order = |backward| useful_order(relation, reading, &matched.key, backward, is_postgres);
        let useful_orders: Vec<(bool, Vec<SortKey>)> = [false, true].into_iter().filter_map(useful_order).collect();
        let only = is_postgres && self.settings.enable_indexonlyscan && covers(&matched, reading);
        if !matched.is_selective() && !only && useful_orders.is_empty() {
            return;
        }
        let lookup = self.estimate_lookup(reading, index, &matched);
        let is_vacuumed = reading.scan.table.statistics.is_some() && !reading.scan.table.awaits_vacuum;
        let mut cost = match only && is_vacuumed {
            true => self.costs.index_only_scan(reading.size, &lookup, &matched.filter),
            false => self.costs.index_scan(reading.size, &lookup, &matched.filter),
        };
        cost.fixed = cost.fixed.enabled_if(self.settings.enable_indexscan);
        let mut add = |backward, order: Vec<SortKey>| {
            let ordered = !order.is_empty();
            for workers in
                self.worker_choices(reading, &cost).into_iter().filter(|it| *it == 0 || is_postgres || !ordered)
            {
                let access = Access::Index { lookup: matched.lookup.clone(), ordered, backward, only };
                let mut path = self.scan_path(reading, access, &matched.filter, &cost, workers, relation.rows);
                path.order.clone_from(&order);
                path.note.index_conditions = matched.used.clone();
                relation.add(path);
            }
        };
        for (backward, order) in useful_orders {
            add(backward, order);
        }
        if matched.is_selective() || only {
            add(false, Vec::new());
        }
        if matched.is_selective() {
            let bitmap = self.costs.bitmap(reading.size, &lookup, relation.rows);
            let cost =
                self.costs.bitmap_scan(reading.size, bitmap, lookup.selectivity, lookup.loops, &reading.conditions);
            let index_half = self.bitmap_index_scan(reading, &matched, &lookup);
            self.add_bitmap_scans(relation, reading, index_half, &matched.filter, cost);
        }
    }

    pub(super) fn bitmap_index_scan(&self, reading: &Reading, matched: &Matched, lookup: &Lookup) -> Rc<Path> {
        let search = Cost::new(0.0, self.costs.index_search(reading.size, lookup).0.total);
        let entries = clamp_rows(lookup.selectivity * reading.size.rows);
        let mut path =
            self.path(Operation::BitmapIndexScan(matched.lookup.clone()), Vec::new(), Vec::new(), search, entries);
        path.note.index_conditions = matched.used.clone();
        Rc::new(path)
    }

    pub(super) fn add_bitmap_scans(
        &self,
        relation: &mut Relation,
        reading: &Reading,
        bitmap: Rc<Path>,
        filter: &[Expr],
        mut cost: ScanCost,
    ) {
        cost.fixed = cost.fixed.enabled_if(self.settings.enable_bitmapscan);
        for workers in self.worker_choices(reading, &cost) {
            let access = match &*bitmap.operation {
                Operation::BitmapIndexScan(lookup) => Access::Bitmap(lookup.clone()),
                _ => Access::Bitmaps,
            };
            let mut path = self.scan_path(reading, access, filter, &cost, workers, relation.rows);
            path.children = vec![bitmap.clone()];
            path.note.index_conditions = bitmap.note.index_conditions.clone();
            relation.add(path);
        }
    }

    pub(super) fn estimate_lookup(&self, reading: &Reading, index: &Index, matched: &Matched) -> Lookup {
        let (rows, key) = (reading.size.rows, &matched.key);
        let counts = key.iter().map(|column| self.estimator.known_distinct(column).unwrap_or(rows));
        let mut distinct = counts.clone().product::<f64>();
        // PostgreSQL knows the size of its index. Columns of one table are seldom independent, so this comes nearer.
        if self.settings.is_postgres() && !index.unique {
            distinct = distinct.min(counts.fold(0.1 * rows, f64::max));
        }
        let width = self
            .width(&key.iter().flat_map(|column| self.identity(&Vec::from_iter(column.columns()))).collect::<Vec<_>>());
        let correlation = self.estimator.statistics(&key[0]).map_or(0.0, |statistics| statistics.correlation);
        let values = matched.lookup.conditions.iter().flatten().map(|condition| {
            if let KeyCondition::AnyOf(_) = condition {
                ARRAY_ELEMENTS
            } else {
                condition.operands().len().max(1) as f64
            }
        });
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

/// Adds the bounds that follow from `LIKE 'prefix%'`, where text is ordered by its bytes.
fn add_prefix_bounds(condition: &Expr, reading: &Reading, all: &mut Vec<Expr>) -> Option<()> {
    let [subject, Expr::Literal(Value::Text(pattern), _)] = condition.as_call("~~")? else { return None };
    let is_collated = |(id, column): (&ColumnId, &TableColumn)| {
        column.collation.as_deref().is_some_and(|name| !matches!(name, "C" | "POSIX")) && subject.columns().contains(id)
    };
    if !same_domain(subject.ty(), Type::Text)
        || reading.scan.columns.iter().zip(&reading.scan.table.columns).any(is_collated)
    {
        return None;
    }
    let mut prefix: String = pattern.split(['%', '_', '\\']).next().filter(|it| !it.is_empty())?.into();
    let mut add = |op, bound: &str| {
        all.push(Expr::Compare(op, subject.clone().into(), Expr::Literal(Value::Text(bound.into()), Type::Text).into()))
    };
    if prefix.len() == pattern.len() {
        add(Comparison::Eq, &prefix);
    } else {
        add(Comparison::GtEq, &prefix);
        let next = char::from_u32(u32::from(prefix.pop()?) + 1)?;
        prefix.push(next);
        add(Comparison::Lt, &prefix);
    }
    Some(())
}

/// Whether the index has every column that the scan reads.
fn covers(matched: &Matched, reading: &Reading) -> bool {
    let read = &(&reading.want.columns | &columns_of(&matched.filter)) & &reading.local;
    reading.scan.row_id.is_none() && read.iter().all(|id| matched.key.iter().any(|key| as_column(key) == Some(*id)))
}

/// As much of the index's order as the parent has a use for. With `even_part`, that may be less than it wants.
fn useful_order(
    relation: &Relation,
    reading: &Reading,
    key: &[Expr],
    backward: bool,
    even_part: bool,
) -> Option<(bool, Vec<SortKey>)> {
    let keys = key.iter().map(|column| SortKey { expr: column.clone(), descending: backward, nulls_first: backward });
    let order = relation.equalities.essential(&keys.collect::<Vec<_>>());
    if even_part {
        return Some((backward, relation.equalities.useful(&order, reading.want)))
            .filter(|(_, order)| !order.is_empty());
    }
    let wanted = reading.want.orders.iter().map(|wanted| relation.equalities.essential(wanted));
    let length =
        wanted.filter(|wanted| relation.equalities.implies(&order, wanted)).map(|wanted| wanted.len()).max()?;
    (length > 0).then(|| (backward, order[..length].to_vec()))
}

fn match_conditions(
    index: &Index,
    key: Vec<Expr>,
    predicate: Vec<Expr>,
    all: &[Expr],
    local: &ColumnSet,
    takes_arrays: bool,
) -> Matched {
    let (mut filter, mut used, mut conditions) = (all.to_vec(), Vec::new(), Vec::new());
    filter.retain(|condition| !predicate.contains(condition));
    for column in &key {
        let mut found = Vec::new();
        let is_equality = |it: &KeyCondition| matches!(it, KeyCondition::Compare(Comparison::Eq, _));
        let is_range = |it: &KeyCondition| matches!(it, KeyCondition::Compare(..)) && !is_equality(it);
        // Bounds combine with each other. Anything else stands alone, and an equality is the best of all.
        let candidates: Vec<_> = filter
            .iter()
            .map(|it| {
                key_condition(it, column, local).filter(|it| takes_arrays || !matches!(it, KeyCondition::AnyOf(_)))
            })
            .collect();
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
    let columns = positions.into_iter().zip(key.iter().map(Expr::ty)).collect();
    Matched {
        lookup: IndexLookup { index: index.name.clone(), key: columns, computed: index.computed(), conditions },
        key,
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
        Expr::Call(..) => {
            let [side, array, Expr::Literal(symbol, _)] = condition.as_call("ANY")? else { return None };
            let is_searchable =
                side == column && array.ty().element() == Some(ty) && ty.element().is_none() && symbol.text() == "=";
            (is_searchable && is_fixed(array, local) && !is_hazardous(array))
                .then(|| KeyCondition::AnyOf(array.clone()))
        }
        Expr::IsNull(side) if without_widening(side) == column => Some(KeyCondition::IsNull),
        _ => None,
    }
}
