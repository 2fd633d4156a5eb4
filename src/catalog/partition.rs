//! How a table is cut into partitions: their bounds, their order, and which of them holds a key.

use std::cmp::Ordering;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{ObjectId, Strategy};
use crate::bail;
use crate::expr::Expr;
use crate::types::{Result, Type, Value, partition_hash};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partitioning {
    pub strategy: Strategy,
    /// Over the table's columns, where `ColumnId(n)` is the column at position `n`.
    pub key: Vec<Expr>,
    /// In the order in which PostgreSQL lists them under an Append.
    pub partitions: Vec<(ObjectId, Bound)>,
}

/// It is cheap to clone, since each new partition copies its parent's list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Range { from: Rc<[Edge]>, to: Rc<[Edge]> },
    List(Rc<[Value]>),
    Hash { modulus: u32, remainder: u32 },
    Default,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edge {
    Min,
    Value(Value),
    Max,
}

impl Partitioning {
    pub fn key_types(&self) -> Vec<Type> {
        self.key.iter().map(Expr::ty).collect()
    }

    /// The position of the default partition.
    pub fn default_partition(&self) -> Option<usize> {
        matches!(self.partitions.last()?.1, Bound::Default).then(|| self.partitions.len() - 1)
    }

    /// The position in `partitions` of the one that holds this key.
    pub fn locate(&self, key: &[Value]) -> Option<usize> {
        let types = self.key_types();
        let mut bounds = self.partitions.iter().map(|(_, bound)| bound);
        let found = match self.strategy {
            Strategy::Range if key.contains(&Value::Null) => None,
            Strategy::Range => {
                let before = |edges: &[Edge]| compare_key(key, edges, &types).is_lt();
                let next = self
                    .partitions
                    .partition_point(|(_, bound)| matches!(bound, Bound::Range { to, .. } if !before(to)));
                matches!(bounds.nth(next), Some(Bound::Range { from, .. }) if !before(from)).then_some(next)
            }
            Strategy::List => bounds.position(|bound| {
                matches!(bound, Bound::List(values) if values.iter().any(|v| v.compare(&key[0], types[0]).is_eq()))
            }),
            Strategy::Hash => return self.locate_hash(partition_hash(key, &types)),
        };
        found.or_else(|| self.default_partition())
    }

    /// The hash partition for a key with this hash.
    pub fn locate_hash(&self, hash: u64) -> Option<usize> {
        self.partitions.iter().position(|(_, bound)| {
            matches!(*bound, Bound::Hash { modulus, remainder } if hash % u64::from(modulus) == u64::from(remainder))
        })
    }

    pub fn covers_all_hashes(&self) -> bool {
        let share = |(_, bound): &(ObjectId, Bound)| {
            if let Bound::Hash { modulus, .. } = bound { 1.0 / f64::from(*modulus) } else { 0.0 }
        };
        self.partitions.iter().map(share).sum::<f64>() > 1.0 - 1e-11
    }

    /// Adds a partition in its place, unless it could hold a row that another holds.
    pub fn add(&mut self, id: ObjectId, bound: Bound, name_of: &dyn Fn(ObjectId) -> String) -> Result<()> {
        let (types, name) = (self.key_types(), name_of(id));
        if let Bound::Range { from, to } = &bound
            && compare_edges(from, to, &types).is_ge()
        {
            bail!(INVALID_OBJECT_DEFINITION, "empty range bound specified for partition \"{name}\"");
        }
        for (other, theirs) in &self.partitions {
            let overlaps = match (&bound, theirs) {
                (Bound::Default, Bound::Default) => bail!(
                    INVALID_OBJECT_DEFINITION,
                    "partition \"{name}\" conflicts with existing default partition \"{}\"",
                    name_of(*other)
                ),
                (Bound::Range { from, to }, Bound::Range { from: start, to: end }) => {
                    compare_edges(from, end, &types).is_lt() && compare_edges(start, to, &types).is_lt()
                }
                (Bound::List(ours), Bound::List(theirs)) => {
                    ours.iter().any(|a| theirs.iter().any(|b| a.compare(b, types[0]).is_eq()))
                }
                (Bound::Hash { modulus: m, remainder: r }, Bound::Hash { modulus: n, remainder: s }) => {
                    if !m.max(n).is_multiple_of(*m.min(n)) {
                        bail!(
                            INVALID_OBJECT_DEFINITION,
                            "every hash partition modulus must be a factor of the next larger modulus"
                        );
                    }
                    r % m.min(n) == s % m.min(n)
                }
                _ => false,
            };
            if overlaps {
                bail!(
                    INVALID_OBJECT_DEFINITION,
                    "partition \"{name}\" would overlap partition \"{}\"",
                    name_of(*other)
                );
            }
        }
        let place = self.partitions.partition_point(|(_, other)| other.precedes(&bound, &types));
        self.partitions.insert(place, (id, bound));
        Ok(())
    }
}

impl Bound {
    fn precedes(&self, other: &Bound, types: &[Type]) -> bool {
        fn least(values: &[Value], ty: Type) -> &Value {
            values.iter().min_by(|a, b| a.compare(b, ty)).unwrap_or(&Value::Null)
        }
        match (self, other) {
            (Bound::Range { from: a, .. }, Bound::Range { from: b, .. }) => compare_edges(a, b, types).is_lt(),
            (Bound::List(a), Bound::List(b)) => least(a, types[0]).compare(least(b, types[0]), types[0]).is_lt(),
            (Bound::Hash { modulus: m, remainder: r }, Bound::Hash { modulus: n, remainder: s }) => (m, r) < (n, s),
            _ => *other == Bound::Default,
        }
    }
}

fn compare_key(key: &[Value], edges: &[Edge], types: &[Type]) -> Ordering {
    let orders = key.iter().zip(edges).zip(types).map(|((value, edge), ty)| match edge {
        Edge::Min => Ordering::Greater,
        Edge::Value(edge) => value.compare(edge, *ty),
        Edge::Max => Ordering::Less,
    });
    orders.fold(Ordering::Equal, Ordering::then)
}

pub(super) fn compare_edges(left: &[Edge], right: &[Edge], types: &[Type]) -> Ordering {
    let orders = left.iter().zip(right).zip(types).map(|(edges, ty)| match edges {
        (Edge::Value(a), Edge::Value(b)) => a.compare(b, *ty),
        (Edge::Min, Edge::Min) | (Edge::Max, Edge::Max) => Ordering::Equal,
        (Edge::Min, _) | (_, Edge::Max) => Ordering::Less,
        _ => Ordering::Greater,
    });
    orders.fold(Ordering::Equal, Ordering::then)
}
