//! Joins that `pipelined` leaves to the shards: co-located, with a reference table, or after a broadcast or a repartition.
//!
//! Each competes by its cost with the paths that pull both sides to the coordinator.

use std::rc::Rc;

use super::methods::{Joining, Pair};
use crate::catalog::Strategy;
use crate::expr::Expr;
use crate::plan::{JoinKey, JoinKind};
use crate::planner::paths::exchange::Targets;
use crate::planner::paths::remote::Remote;
use crate::planner::paths::{Planner, Relation, Want};
use crate::types::Result;

/// How long the shards take to make a relation, exchanges included.
fn work(relation: &Relation) -> f64 {
    match relation.remotes() {
        remotes if remotes.is_empty() => f64::INFINITY,
        remotes => remotes.iter().map(|remote| remote.cost.total / remote.spread).sum(),
    }
}

fn keep_better(joined: &mut Relation, rival: Relation) {
    if work(&rival) < work(joined) {
        joined.add_rival(rival);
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
        let (readers, least) = (pair.outer.remotes(), work(pair.outer));
        let is_together = || {
            pair.outer
                .remote
                .as_ref()
                .zip(pair.inner.remote.as_ref())
                .is_some_and(|(a, b)| a.server.name == b.server.name)
        };
        if readers.is_empty() && pair.kind != JoinKind::Inner {
            return self.add_repartitioned_join(joined, joining, want);
        } else if least >= work(joined)
            || self.settings.enable_colocated_join && self.add_colocated_join(joined, pair, want)?
            || is_together()
        {
            return Ok(());
        }
        // Every shard sees all of the inner side, so none can tell which of its rows no shard has a match for.
        let may_copy = matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti)
            && readers.iter().all(|remote| !remote.server.is_real());
        let replica = pair.inner.replica.as_deref().filter(|_| self.settings.enable_colocated_join).cloned();
        let may_broadcast = may_copy && self.settings.enable_broadcast_join;
        if let Some(inner) =
            replica.filter(|_| may_copy).or_else(|| may_broadcast.then(|| self.broadcast_to(pair.inner, &readers))?)
            && least + inner.cost.total < work(joined)
            && let Some(rival) = self.on_shards(pair.outer, joined, want, &|_, _| true, &|planner, outer, rows| {
                join(planner, outer, &inner, rows)
            })
        {
            keep_better(joined, rival);
        }
        self.add_repartitioned_join(joined, joining, want)
    }

    /// Tells whether it is pointless to move any rows: the shards can join them as they lie, or a better way is known.
    fn add_colocated_join(&mut self, joined: &mut Relation, pair: &Pair, want: &Want) -> Result<bool> {
        if work(pair.outer) + work(pair.inner) >= work(joined) {
            return Ok(pair.inner.is_on_shards());
        }
        let mut colocated = joined.like(want);
        self.add_partitionwise_joins(&mut colocated, &self.joining(pair, joined.rows), want)?;
        let is_possible = colocated.is_on_shards();
        keep_better(joined, colocated);
        Ok(is_possible)
    }

    /// Moves one side to where the other lies by its key, or else both.
    fn add_repartitioned_join(&mut self, joined: &mut Relation, joining: &Joining, want: &Want) -> Result<()> {
        let (pair, keys) = (joining.pair, Vec::from_iter(joining.keys.iter().filter(|key| !key.nulls_equal)));
        let is_possible =
            matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Full);
        if !is_possible || !self.settings.enable_repartition || keys.is_empty() {
            return Ok(());
        }
        let sides: [fn(&JoinKey) -> &Expr; 2] = [|key| &key.outer, |key| &key.inner];
        let drops_unmatched = matches!(pair.kind, JoinKind::Inner | JoinKind::Semi);
        if let Some(inner) =
            self.moved_to(pair.inner, pair.outer, &keys, [sides[1], sides[0]], pair.kind != JoinKind::Full)
        {
            self.add_colocated_join(joined, &Pair { inner: &inner, inner_table: None, ..pair.clone() }, want)?;
        } else if let Some(outer) = self.moved_to(pair.outer, pair.inner, &keys, sides, drops_unmatched) {
            self.add_colocated_join(joined, &Pair { outer: &outer, outer_table: None, ..pair.clone() }, want)?;
        } else if pair.inner.is_on_shards()
            && work(pair.outer) + work(pair.inner) < work(joined)
            && let Some(key) = keys
                .iter()
                .max_by_key(|key| self.estimator.groups(std::slice::from_ref(&key.outer), pair.outer.rows) as u64)
            && let Some(outer) = self.rehashed(pair.outer, &key.outer, &pair.outer.remotes())
            && let Some(inner) = self.rehashed(pair.inner, &key.inner, &pair.outer.remotes())
        {
            let moved = Pair { outer: &outer, inner: &inner, outer_table: None, inner_table: None, ..pair.clone() };
            self.add_colocated_join(joined, &moved, want)?;
        }
        Ok(())
    }

    /// `moving`, cut up as `staying` is. Unless it `may_lose` rows, there must be a partition for every key.
    fn moved_to(
        &mut self,
        moving: &Relation,
        staying: &Relation,
        keys: &[&JoinKey],
        [own, theirs]: [fn(&JoinKey) -> &Expr; 2],
        may_lose: bool,
    ) -> Option<Relation> {
        let (parts, classes) = (staying.parts.as_ref()?, &staying.equalities.classes);
        let scheme = parts.scheme.as_ref()?;
        let partner = |part: &Expr| {
            let key = keys.iter().find(|key| classes.same(theirs(key).without_relabel(), part))?;
            Some(own(key).without_relabel().clone()).filter(|own| own.ty().base() == part.ty().base())
        };
        let key = scheme.key.iter().map(partner).collect::<Option<_>>()?;
        let target = |(position, member): &(usize, Relation)| Some((member.remote.as_ref()?.server.clone(), *position));
        let targets: Targets = parts.members.iter().map(target).collect::<Option<_>>()?;
        let partitioning = scheme.partitioning();
        let is_whole = partitioning.strategy == Strategy::Hash
            && partitioning.covers_all_hashes()
            && targets.len() == partitioning.partitions.len();
        (may_lose || is_whole).then(|| self.repartitioned(moving, scheme.with_key(key), &targets))?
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
