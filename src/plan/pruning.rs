//! Partition pruning. The planner and the executor share it, and differ only in which values they know.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::logical::columns_of;
use super::value_set::{Cut, Known, ValueSet};
use crate::catalog::{Bound, Edge, Partitioning, Strategy};
use crate::expr::{ColumnId, Environment, Evaluator, Expr};
use crate::types::{Result, Type, Value};

/// The most combinations of key values that are looked up one by one.
const MAX_LOOKUPS: usize = 4096;

/// Pruning that has to wait for parameters. It is done when the node starts, and again when they change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pruning {
    /// One for each partitioned table whose partitions are among the node's children.
    pub steps: Vec<PruningStep>,
    /// For each child, the partitions that it belongs to, each as a step and a position.
    pub child_partitions: Vec<Vec<(usize, usize)>>,
    /// Whether every parameter is known when the executor starts: EXPLAIN's `Subplans Removed`.
    pub at_start: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PruningStep {
    pub partitioning: Partitioning,
    /// Conjuncts over parameters and `key`.
    pub conditions: Vec<Expr>,
    /// The partition key, in the query's own columns.
    pub key: Vec<Expr>,
}

impl Pruning {
    /// The parameters that the conditions read.
    pub fn parameters(&self) -> BTreeSet<ColumnId> {
        self.steps.iter().flat_map(|step| &columns_of(&step.conditions) - &columns_of(&step.key)).collect()
    }

    /// For each child, whether it may hold a matching row.
    pub fn survivors(&self, environment: &Environment) -> Result<Vec<bool>> {
        let matching = |step: &PruningStep| {
            let key = columns_of(&step.key);
            // A value that fails prunes nothing: the scan raises the error if a row ever needs the value.
            let known =
                |expr: &Expr| expr.columns().is_disjoint(&key).then(|| Evaluator::scalar(expr, environment).ok())?;
            matching_partitions(&step.partitioning, &step.key, &step.conditions, &known)
        };
        let matching: Vec<Vec<bool>> = self.steps.iter().map(matching).collect();
        let survives = |partitions: &Vec<(usize, usize)>| partitions.iter().all(|&(step, at)| matching[step][at]);
        Ok(self.child_partitions.iter().map(survives).collect())
    }
}

/// For each partition, whether it may hold a row that satisfies the conditions.
pub fn matching_partitions(partitioning: &Partitioning, key: &[Expr], conditions: &[Expr], known: Known) -> Vec<bool> {
    let sets: Vec<ValueSet> = key.iter().map(|part| ValueSet::satisfying(conditions, part, known)).collect();
    let mut matching = vec![false; partitioning.partitions.len()];
    if sets.iter().any(ValueSet::is_empty) {
        return matching;
    }
    let prefixes = leading_points(&sets);
    let fixed = prefixes[0].len();
    if fixed == key.len() {
        prefixes.iter().filter_map(|key| partitioning.locate(key)).for_each(|found| matching[found] = true);
        return matching;
    }
    let types: Vec<Type> = key.iter().map(Expr::ty).collect();
    let mut needs_default = true;
    match partitioning.strategy {
        Strategy::Hash => matching.fill(true),
        Strategy::List => {
            for (found, (_, bound)) in matching.iter_mut().zip(&partitioning.partitions) {
                *found = matches!(bound, Bound::List(values) if values.iter().any(|value| sets[0].contains(value)));
            }
        }
        Strategy::Range => {
            needs_default = sets.iter().any(|set| set.null);
            for prefix in prefixes.iter().filter(|prefix| !prefix.contains(&Value::Null)) {
                for (from, to) in &sets[fixed].ranges {
                    let range = (Position { prefix, last: from }, Position { prefix, last: to });
                    needs_default |= !mark_overlapping(partitioning, range, &types, &mut matching);
                }
            }
        }
    }
    if let Some(default) = partitioning.default_partition() {
        matching[default] = needs_default;
    }
    matching
}

/// Every combination of values for as many leading columns as are limited to a few. There is at least one.
fn leading_points(sets: &[ValueSet]) -> Vec<Vec<Value>> {
    let mut prefixes = vec![Vec::new()];
    for points in sets.iter().map_while(ValueSet::points) {
        if prefixes.len() * points.len() > MAX_LOOKUPS {
            break;
        }
        let mut longer = Vec::new();
        for prefix in &prefixes {
            longer.extend(points.iter().map(|point| [prefix.as_slice(), std::slice::from_ref(point)].concat()));
        }
        prefixes = longer;
    }
    prefixes
}

/// A place among the keys that start with `prefix`.
#[derive(Clone, Copy)]
struct Position<'a> {
    prefix: &'a [Value],
    last: &'a Cut,
}

impl Position<'_> {
    /// A range bound lies just below the key that it spells.
    fn compare(self, bound: &[Edge], types: &[Type]) -> Ordering {
        let cut = |edge: &Edge| match edge {
            Edge::Min => Cut::Lowest,
            Edge::Value(value) => Cut::Below(value.clone()),
            Edge::Max => Cut::Highest,
        };
        for ((value, edge), ty) in self.prefix.iter().zip(bound).zip(types) {
            let order = Cut::Below(value.clone()).compare(&cut(edge), *ty);
            if order.is_ne() {
                return order;
            }
        }
        let column = self.prefix.len();
        let order = self.last.compare(&cut(&bound[column]), types[column]);
        match (&bound[column], bound.get(column + 1)) {
            (Edge::Value(_), Some(Edge::Value(_) | Edge::Max)) => order.then(Ordering::Less),
            _ => order,
        }
    }
}

/// Marks the range partitions that overlap the range, and says whether they cover all of it.
fn mark_overlapping(
    partitioning: &Partitioning,
    range: (Position, Position),
    types: &[Type],
    found: &mut [bool],
) -> bool {
    let (mut covered, mut reached): (bool, Option<&[Edge]>) = (true, None);
    for (found, (_, bound)) in found.iter_mut().zip(&partitioning.partitions) {
        if let Bound::Range { from, to } = bound
            && range.0.compare(to, types).is_lt()
            && range.1.compare(from, types).is_gt()
        {
            *found = true;
            covered &= reached.map_or_else(|| range.0.compare(from, types).is_ge(), |end| end == &**from);
            reached = Some(to);
        }
    }
    covered && reached.is_some_and(|end| range.1.compare(end, types).is_le())
}
