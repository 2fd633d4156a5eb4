//! How far a node must read a child, in order to give its own parent some rows.

use serde::{Deserialize, Serialize};

use super::{JoinKind, Operation, Plan};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Flow {
    /// To the end, however few rows are wanted.
    #[default]
    Whole,
    /// One row for each row that is wanted.
    RowForRow,
    /// Further, the more rows are wanted.
    Streaming,
    /// Perhaps only a little, even if all rows are wanted.
    UntilSatisfied,
}

impl Plan {
    pub fn flow_from(&self, child: usize) -> Flow {
        use Operation::*;
        match &self.operation {
            Sort { presorted: 0, .. }
            | Hash
            | ParallelHash
            | Exchange(_)
            | Memoize { .. }
            | SetOp { .. }
            | RecursiveUnion { .. } => Flow::Whole,
            Aggregate(aggregate) if !aggregate.sorted || aggregate.keys.is_empty() || !aggregate.sets.is_empty() => {
                Flow::Whole
            }
            NestedLoop { join, .. } if child == 1 => match join.kind {
                JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { test: None, .. } if join.condition.is_empty() => {
                    Flow::UntilSatisfied
                }
                _ => Flow::Whole,
            },
            HashJoin(_) if child == 1 => Flow::Whole,
            Gather { merge_keys, .. } if !merge_keys.is_empty() => Flow::Streaming,
            Limit { .. } => Flow::RowForRow,
            Result { .. } | Append { .. } | Materialize | Gather { .. } if self.filter.is_empty() => Flow::RowForRow,
            _ => Flow::Streaming,
        }
    }
}
