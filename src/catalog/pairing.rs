//! Which partitions of two tables can hold equal keys, where their bounds differ.

use std::rc::Rc;

use super::partition::compare_edges;
use super::{Bound, Edge, Partitioning, Strategy};
use crate::types::{Type, Value, sort_by};

/// Keys that one partition holds. A value of a list is the range from just below it to just above it.
struct Stretch {
    from: Rc<[Edge]>,
    to: Rc<[Edge]>,
    partition: usize,
    /// Whether a stretch of the other table holds all of it, so that the other's default partition holds none.
    is_covered: bool,
}

/// The partitions of one table that were not pruned.
#[derive(Default)]
struct Side {
    stretches: Vec<Stretch>,
    default: Option<usize>,
    null: Option<usize>,
}

impl Side {
    fn new(partitioning: &Partitioning, positions: &[usize], types: &[Type]) -> Side {
        let mut side = Side::default();
        for &partition in positions {
            let mut add = |from, to| side.stretches.push(Stretch { from, to, partition, is_covered: false });
            match &partitioning.partitions[partition].1 {
                Bound::Range { from, to } => add(from.clone(), to.clone()),
                Bound::List(values) => {
                    for value in values.iter() {
                        let next_to = |edge| Rc::from([Edge::Value(value.clone()), edge]);
                        match value {
                            Value::Null => side.null = Some(partition),
                            _ => add(next_to(Edge::Min), next_to(Edge::Max)),
                        }
                    }
                }
                _ => side.default = Some(partition),
            }
        }
        sort_by(&mut side.stretches, |a, b| compare_edges(&a.from, &b.from, types));
        side
    }

    fn uncovered(&self) -> impl Iterator<Item = usize> {
        self.stretches.iter().filter(|stretch| !stretch.is_covered).map(|stretch| stretch.partition)
    }
}

impl Partitioning {
    /// Pairs off the partitions at the `own` positions with those at `theirs`. It gives `None` if any would need two
    /// partners. With `pairs_nulls`, as for an outer join, partitions that hold only NULL keep each other company.
    pub fn pair_off(
        &self,
        own: &[usize],
        other: &Partitioning,
        theirs: &[usize],
        pairs_nulls: bool,
    ) -> Option<Vec<(usize, usize)>> {
        let types = match self.strategy {
            Strategy::Hash => return None,
            Strategy::List => self.key_types().repeat(2),
            Strategy::Range => self.key_types(),
        };
        let (mut left, mut right) = (Side::new(self, own, &types), Side::new(other, theirs, &types));
        let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
        while let (Some(a), Some(b)) = (left.stretches.get_mut(i), right.stretches.get_mut(j)) {
            let (starts, ends) = (compare_edges(&a.from, &b.from, &types), compare_edges(&a.to, &b.to, &types));
            if compare_edges(&a.from, &b.to, &types).is_lt() && compare_edges(&b.from, &a.to, &types).is_lt() {
                pairs.push((a.partition, b.partition));
                a.is_covered |= starts.is_ge() && ends.is_le();
                b.is_covered |= starts.is_le() && ends.is_ge();
            }
            i += usize::from(ends.is_le());
            j += usize::from(ends.is_ge());
        }
        pairs.extend(left.uncovered().filter_map(|partition| Some((partition, right.default?))));
        pairs.extend(right.uncovered().filter_map(|partition| Some((left.default?, partition))));
        pairs.extend(left.default.zip(right.default));
        let are_free = |(a, b): &(usize, usize)| pairs_nulls && pairs.iter().all(|pair| pair.0 != *a && pair.1 != *b);
        let nulls = left.null.zip(right.null).filter(are_free);
        pairs.extend(nulls);
        sort_by(&mut pairs, Ord::cmp);
        pairs.dedup();
        let mut is_taken = [vec![false; self.partitions.len()], vec![false; other.partitions.len()]];
        let mut takes = |side: usize, partition: usize| !std::mem::replace(&mut is_taken[side][partition], true);
        pairs.iter().all(|(a, b)| takes(0, *a) && takes(1, *b)).then_some(pairs)
    }
}
