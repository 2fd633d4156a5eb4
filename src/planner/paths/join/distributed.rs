//! Joins that `pipelined` leaves to the shards: of co-located tables, with a reference table, or with a broadcast.
//!
//! Each competes by its cost with the paths that pull both sides to the coordinator.

use std::rc::Rc;

use super::methods::Joining;
use crate::catalog::TableRef;
use crate::plan::{JoinKind, Operation};
use crate::planner::cost::Cost;
use crate::planner::paths::remote::{Remote, Source};
use crate::planner::paths::{Planner, Relation, Want};
use crate::types::Result;

/// What it costs to send a row to one more shard, as a share of `fdw_tuple_cost`. The coordinator prepares it only
/// once, and the shards take it in side by side.
const COPY_SHARE: f64 = 0.25;

/// What the shards that make a relation spend on it, exchanges included.
fn work(relation: &Relation) -> f64 {
    match relation.remotes() {
        remotes if remotes.is_empty() => f64::INFINITY,
        remotes => remotes.iter().map(|remote| remote.cost.total).sum(),
    }
}

impl Planner<'_> {
    pub(super) fn add_distributed_joins(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        want: &Want,
    ) -> Result<()> {
        let pair = joining.pair;
        let join = |planner: &Planner, outer: &Remote, inner: &Remote, rows| {
            let inner = Remote { server: outer.server.clone(), ..inner.clone() };
            let remote = planner.remote_join(&pair.kind, [outer, &inner], &pair.conditions, &pair.filter, rows).ok()?;
            Some(Remote { output: planner.identity(&pair.output), fetch_size: outer.fetch_size, ..remote })
        };
        if let (None, Some(outer), Some(inner)) = (&joined.replica, &pair.outer.replica, &pair.inner.replica) {
            joined.replica = join(self, outer, inner, joined.rows).filter(Remote::is_plain).map(Rc::new);
        }
        let (servers, least) = (pair.outer.remotes(), work(pair.outer));
        if least >= work(joined) {
            return Ok(());
        }
        if self.settings.enable_colocated_join && least + work(pair.inner) < work(joined) {
            let mut colocated = joined.like(want);
            self.add_partitionwise_joins(&mut colocated, joining, want)?;
            if colocated.is_on_shards() {
                return Ok(keep_better(joined, colocated));
            }
        }
        // Every shard sees all of the inner side, so none can tell which of its rows no shard has a match for.
        let is_possible = matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti);
        if !is_possible || servers.iter().any(|remote| remote.server.is_real()) {
            return Ok(());
        }
        let replica = pair.inner.replica.as_deref().filter(|_| self.settings.enable_colocated_join).cloned();
        if let Some(inner) = replica.or_else(|| self.exchanged(pair.inner, &servers))
            && least + inner.cost.total * (servers.len() as f64) < work(joined)
            && let Some(rival) = self.on_shards(pair.outer, joined, want, &|_, _| true, &|planner, outer, rows| {
                join(planner, outer, &inner, rows)
            })
        {
            keep_better(joined, rival);
        }
        Ok(())
    }

    /// A relation as each of these shards reads it after a broadcast. Each bears its share of the cost.
    fn exchanged(&self, relation: &Relation, readers: &[&Remote]) -> Option<Remote> {
        let is_sample =
            |table: &TableRef| self.catalog.table(table.id).is_ok_and(|it| self.catalog.row_growth(it) > 1.0);
        // An exchange runs once, before the rest of the plan. Nothing follows a real server's text through one.
        let forbids = |operation: &Operation| match operation {
            Operation::CteScan { .. } | Operation::WorkTableScan { .. } => true,
            Operation::Scan(scan) => is_sample(&scan.table),
            Operation::ForeignScan(scan) => {
                scan.modified_rows.is_some() || scan.tables.iter().any(|(it, _)| is_sample(it))
            }
            _ => false,
        };
        let (rows, columns) = (relation.cheapest(), relation.output_ids());
        if !self.settings.enable_broadcast_join
            || !self.correlated.is_empty()
            || self.catalog.has_real_server()
            || rows.contains(&forbids)
            || rows.is_volatile()
            || columns.is_empty()
        {
            return None;
        }
        let mut servers: Vec<String> = Vec::new();
        for reader in readers {
            if !servers.contains(&reader.server.name) {
                servers.push(reader.server.name.clone());
            }
        }
        let (number, server) = (self.new_remote_name(), &readers.first()?.server);
        let copying = COPY_SHARE * server.fdw_tuple_cost * rows.rows * servers.len() as f64;
        let cost = rows.cost.consumed().plus(copying, 0.0);
        let mut feed =
            self.path(Operation::Exchange { number, servers }, vec![rows.clone()], Vec::new(), cost, rows.rows);
        (feed.parallel_safe, feed.width) = (false, rows.width);
        let share = Cost::new(cost.total / readers.len() as f64, self.settings.cpu_tuple_cost * rows.rows);
        let from = Source::Exchanged { number, columns: columns.clone() };
        Some(Remote {
            feeds: vec![Rc::new(feed)],
            async_capable: false,
            ..self.remote(from, server, &columns, share, rows.rows)
        })
    }

    /// What `fanin.enable_pull_join = off` asks for.
    pub(super) fn forgo_pulling(&mut self, joined: &mut Relation, want: &Want) {
        if !self.settings.enable_pull_join
            && self.is_pipelined()
            && let Some(on_shards) =
                self.on_shards(joined, joined, want, &|_, _| true, &|_, remote, _| Some(remote.clone()))
        {
            *joined = on_shards;
        }
    }
}

fn keep_better(joined: &mut Relation, rival: Relation) {
    if work(&rival) < work(joined) {
        joined.add_rival(rival);
    }
}
