//! What `EXPLAIN (WHY)` says of a step that could have been a shard's: why it is done here, and what would change that.

use std::collections::BTreeSet;

use super::aggregate::Task;
use super::remote::Remote;
use super::{Path, Planner, Relation};
use crate::catalog::Settings;
use crate::expr::SortKey;
use crate::plan::Operation;
use crate::planner::exprs::substituted;

const COSTS_LESS: &str = "doing it here is estimated to cost less. ANALYZE or use_remote_estimate may change that";
const COMBINED_HERE: &str = "its input is put together here";
pub const FILTERED_HERE: &str = "a filter below it is applied here, and must come first";

fn sentence(step: &str, reason: &str) -> String {
    format!("{step} is not pushed down, because {reason}.")
}

/// The servers that a path reads.
fn servers<'a>(path: &'a Path, found: &mut BTreeSet<&'a str>) {
    if let Operation::ForeignScan(scan) = &*path.operation {
        found.insert(&scan.server);
    }
    path.children.iter().for_each(|child| servers(child, found));
}

/// The queries for a shard that a relation, or each of its parts, stands for.
fn remotes(relation: &Relation) -> impl Iterator<Item = &Remote> {
    let members = relation.parts.iter().flat_map(|parts| &parts.members).map(|(_, member)| member);
    [relation].into_iter().chain(members).filter_map(|relation| relation.remote.as_deref())
}

pub fn why_not_filtered_remotely(obstacle: &str) -> String {
    sentence("The filter", obstacle)
}

impl Planner<'_> {
    pub(super) fn why_not_aggregated_remotely(&self, input: &Relation, task: &Task) -> Option<String> {
        if !input.cheapest().reads_a_shard() {
            return None;
        }
        let obstacle = remotes(input).find_map(|remote| self.remote_grouping(remote, task.grouping.clone(), 1.0).err());
        let reason = match (&input.remote, &input.parts, &obstacle) {
            (.., Some(obstacle)) => obstacle,
            (Some(_), ..) => COSTS_LESS,
            (None, None, _) => COMBINED_HERE,
            _ if self.pushes_partial_aggregates() && task.can_be_split_remotely() => return None,
            _ if self.pushes_partial_aggregates() => "the shards' results could not be combined",
            (_, Some(parts), _) if !self.groups_within_parts(input, parts, task) => match parts.members.len() {
                _ if self.is_pipelined() => "fanin.push_partial_aggregate is off",
                1 => {
                    "the table is partitioned, and PostgreSQL does not notice that only one shard is left. \
                    Group by the partition key with enable_partitionwise_aggregate on, or name that partition"
                }
                _ => {
                    "a group can span shards and PostgreSQL sends no partial aggregates. \
                    Group by the partition key with enable_partitionwise_aggregate on"
                }
            },
            _ if !self.settings.enable_partitionwise_aggregate => "enable_partitionwise_aggregate is off",
            _ => COSTS_LESS,
        };
        Some(sentence(if task.grouping.is_distinct { "DISTINCT" } else { "The aggregate" }, reason))
    }

    pub(super) fn why_not_sorted_remotely(&self, input: &Relation, keys: &[SortKey]) -> String {
        let Some(remote) = remotes(input).next() else { return sentence("The sort", COMBINED_HERE) };
        let obstacle = keys.iter().find_map(|key| remote.sort_obstacle(&substituted(&key.expr, &remote.output)));
        sentence("The sort", obstacle.as_deref().unwrap_or(COSTS_LESS))
    }

    pub(super) fn why_not_limited_remotely(&self, input: &Relation, path: &Path, is_possible: bool) -> Option<String> {
        if !path.reads_a_shard() || path.note.is_limited || path.children.iter().any(|child| child.note.is_limited) {
            return None;
        }
        let is_enabled = if path.order.is_empty() { self.settings.push_limit } else { self.settings.push_top_n };
        let reason = match &*path.operation {
            _ if is_possible => "applying it here is estimated to cost less",
            Operation::ForeignScan(_) if !path.filter.is_empty() => FILTERED_HERE,
            Operation::ForeignScan(_) if input.remote.is_some() => "its count cannot be sent to the shard",
            Operation::ForeignScan(_) | Operation::Append { .. } | Operation::MergeAppend { .. } if !is_enabled => {
                "fanin.push_limit or fanin.push_top_n is off"
            }
            Operation::ForeignScan(_) if !self.is_pipelined() => {
                "PostgreSQL sends none for a partitioned table or a subquery, even if only one shard is left. \
                Name the foreign table itself"
            }
            Operation::Append { .. } | Operation::MergeAppend { .. } if !self.is_pipelined() => {
                "PostgreSQL does not send one through an Append"
            }
            _ => "rows are filtered, sorted or combined here first",
        };
        Some(sentence("LIMIT", reason))
    }

    /// `obstacle` is what stood in the way, if both sides are whole queries for a shard.
    pub(super) fn why_not_joined_remotely(&self, sides: [(&Relation, &Path); 2], obstacle: Option<String>) -> String {
        let mut read = BTreeSet::new();
        sides.iter().for_each(|(_, path)| servers(path, &mut read));
        let are = |test: fn(&Relation) -> bool| sides.iter().all(|(relation, _)| test(relation));
        let reason = match &obstacle {
            _ if self.is_pipelined() && read.len() > 1 && are(Relation::is_on_shards) => {
                let Settings { enable_colocated_join, enable_broadcast_join, enable_repartition, .. } = *self.settings;
                let why = |is_on: bool, otherwise| if is_on { otherwise } else { "is switched off" };
                const COSTS_MORE: &str = "is not possible, or is estimated to cost more";
                &format!(
                    "a co-located join {}; a broadcast {}; and a repartition {}",
                    why(enable_colocated_join, "needs tables that are distributed alike on the join's keys"),
                    why(enable_broadcast_join, COSTS_MORE),
                    why(enable_repartition, COSTS_MORE),
                )
            }
            _ if read.len() > 1 && are(|side| side.parts.is_some()) && !self.settings.enable_partitionwise_join => {
                "its inputs are on several servers. If they are partitioned alike, turn enable_partitionwise_join on"
            }
            _ if read.len() > 1 => "its inputs are not both on one server",
            Some(obstacle) => obstacle,
            None if are(|side| side.remote.is_some()) => COSTS_LESS,
            None if are(|side| side.remote.is_some() || side.parts.is_some()) => {
                "an input is partitioned, and PostgreSQL does not notice that only one server is left. \
                Join on the partition keys with enable_partitionwise_join on, or name the partitions"
            }
            None => "an input is put together here",
        };
        sentence("The join", reason)
    }
}
