//! The ways to join one pair of relations: Hash Join, Merge Join, Nested Loop, or on a shard.

use std::rc::Rc;

use super::cost::{EarlyStop, Work};
use super::lookup::Lookups;
use crate::expr::{ColumnId, Comparison, Expr, SortKey};
use crate::plan::logical::{ColumnSet, TableScan, mark_of};
use crate::plan::{Join, JoinKey, JoinKind, Operation};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::*;
use crate::planner::paths::path::Merit;
use crate::planner::paths::remote::Remote;
use crate::planner::paths::shippable::Obstacle;
use crate::planner::paths::{Path, Planner, Relation, Want};
use crate::types::Result;

/// Where a hash join is possible, a plain nested loop is tried only if it cannot face more pairs than this. It is the
/// cheaper of the two for an input of one row, and ruinous if that estimate was wrong.
const MOST_LOOPED_PAIRS: f64 = 100_000.0;

/// How many held rows with one key are worth trying for each row that streams past.
const MOST_TRIED_PAIRS: f64 = 32.0;

#[derive(Clone)]
pub struct Pair<'a> {
    pub outer: &'a Relation,
    pub inner: &'a Relation,
    /// Set for a side that is simply a table.
    pub outer_table: Option<&'a TableScan>,
    pub inner_table: Option<&'a TableScan>,
    pub kind: JoinKind,
    /// What a pair of rows must satisfy to match.
    pub conditions: Vec<Expr>,
    /// What a joined row must satisfy to be kept.
    pub filter: Vec<Expr>,
    pub guard: Option<&'a Expr>,
    /// Columns of the outer side that the inner one reads.
    pub parameters: &'a [ColumnId],
    /// Unless the join is inner: the share of pairs that match, and of outer rows that have a match.
    pub shares: Option<(f64, f64)>,
    pub output: Vec<ColumnId>,
}

/// A pair, with its conditions sorted into keys and the rest.
pub struct Joining<'a> {
    pub pair: &'a Pair<'a>,
    pub outer_columns: ColumnSet,
    pub inner_columns: ColumnSet,
    pub keys: Vec<JoinKey>,
    pub residual: Vec<Expr>,
    pub inner_is_unique: bool,
    pub work: Work,
}

impl Planner<'_> {
    pub(super) fn add_joins(
        &mut self,
        joined: &mut Relation,
        pair: &Pair,
        want: &Want,
        lookups: &mut Lookups,
    ) -> Result<()> {
        if let JoinKind::MarkIn { mark } = pair.kind
            && !can_hash_in(pair)
        {
            let kind = JoinKind::Mark { mark, test: Expr::all(pair.conditions.clone()) };
            return self.add_joins(joined, &Pair { kind, conditions: Vec::new(), ..pair.clone() }, want, lookups);
        }
        if self.is_pipelined() && want.member && pair.outer.parts.is_none() && pair.inner.parts.is_none() {
            if joined.remote.is_none()
                && let Some(Ok(remote)) = self.remote_pair(pair, joined.rows)
                && !remote.server.is_real()
            {
                self.add_foreign_paths(joined, Remote { output: self.identity(&pair.output), ..remote }, want);
            }
            // Pulling a pair of partitions gains nothing over pulling the whole tables.
            if joined.remote.is_some() {
                return Ok(());
            }
        }
        let joining = self.joining(pair, joined.rows);
        let most = match pair.kind {
            JoinKind::Inner | JoinKind::Left if !joining.inner_is_unique => {
                pair.outer.ceiling * pair.inner.ceiling.max(1.0)
            }
            JoinKind::Full => f64::INFINITY,
            _ => pair.outer.ceiling,
        };
        joined.ceiling = joined.ceiling.min(most);
        let is_plain = pair.parameters.is_empty()
            && pair.guard.is_none()
            && !matches!(pair.kind, JoinKind::Mark { test: Some(_), .. });
        let has_keys = is_plain && !joining.keys.is_empty();
        if is_plain
            && self.is_pipelined()
            && (pair.outer.is_on_shards() || pair.inner.is_on_shards() || pair.outer.replica.is_some())
        {
            self.add_distributed_joins(joined, &joining, want)?;
            if !want.member
                && let Some(inner) = self.reduced_inner(&joining, joined.rows)
            {
                let mut reduced = joined.like(want);
                let pair = Pair {
                    outer: &Relation { parts: None, remote: None, replica: None, ..pair.outer.clone() },
                    inner: &inner,
                    inner_table: None,
                    ..pair.clone()
                };
                self.add_joins(&mut reduced, &pair, want, &mut Lookups::new())?;
                reduced.paths.into_iter().for_each(|path| joined.add(path));
            }
        } else if is_plain && joined.parts.is_none() && self.settings.enable_partitionwise_join {
            self.add_partitionwise_joins(joined, &joining, want)?;
        }
        let is_postgres = self.settings.is_postgres()
            && !matches!(pair.kind, JoinKind::Single | JoinKind::Mark { .. } | JoinKind::MarkIn { .. });
        if is_postgres {
            self.add_postgres_joins(joined, &joining, want, lookups)?;
        } else if !matches!(pair.kind, JoinKind::Full | JoinKind::MarkIn { .. }) {
            let (outer, inner) = (pair.outer.ceiling, pair.inner.ceiling);
            let is_harmless = outer.min(inner) <= 1.0 || outer * inner <= MOST_LOOPED_PAIRS;
            if !has_keys || is_harmless || !self.settings.enable_hashjoin {
                self.add_nested_loops(joined, &joining);
            }
            if is_plain {
                self.add_lookup_loops(joined, &joining, lookups)?;
                self.add_lookups_by_distinct_keys(joined, &joining, lookups)?;
            }
        }
        if has_keys && !is_postgres {
            self.add_merge_joins(joined, &joining, want);
            self.add_hash_joins(joined, &joining);
        }
        if joined.remote.as_ref().is_none_or(|known| !known.feeds.is_empty())
            && let Some(Ok(remote)) = self.remote_pair(pair, joined.rows)
            && joined.remote.as_ref().is_none_or(|known| remote.cost.total < known.cost.total)
        {
            self.add_foreign_paths(joined, Remote { output: self.identity(&pair.output), ..remote }, want);
        }
        Ok(())
    }

    /// `None` unless each side is a whole query for a shard.
    fn remote_pair(&self, pair: &Pair, rows: f64) -> Option<Result<Remote, Obstacle>> {
        let sides = [&**pair.outer.remote.as_ref()?, pair.inner.remote.as_ref()?];
        Some(match pair.parameters.is_empty() && pair.guard.is_none() {
            true => self.remote_join(&pair.kind, sides, &pair.conditions, &pair.filter, rows),
            false => Err("it stands for a subquery, which postgres_fdw never sends. Write it as a join".into()),
        })
    }

    pub(super) fn joining<'a>(&self, pair: &'a Pair<'a>, rows: f64) -> Joining<'a> {
        let (outer_columns, inner_columns) = (pair.outer.yields(), pair.inner.yields());
        let (mut keys, mut residual) = (Vec::new(), Vec::new());
        for condition in &pair.conditions {
            let key = join_key(condition, &pair.kind, &outer_columns, &inner_columns);
            // PostgreSQL cannot hash or merge IS NOT DISTINCT FROM.
            match key.filter(|key| !(key.nulls_equal && self.settings.is_postgres() && pair.kind != JoinKind::Full)) {
                Some(key) => keys.push(key),
                None => residual.push(condition.clone()),
            }
        }
        // Only a hash join can find the unmatched rows of both sides, so give it a key that all rows share.
        if keys.is_empty() && pair.kind == JoinKind::Full {
            keys.push(JoinKey { outer: Expr::boolean(true), inner: Expr::boolean(true), nulls_equal: false });
        }
        let residual = self.in_evaluation_order(residual);
        let inner_is_unique = self.is_unique_side(pair.inner_table, pair.inner, &keys, |key| &key.inner);
        let all_pairs = pair.outer.rows.max(1.0) * pair.inner.rows.max(1.0);
        let (mut share, matched) = pair.shares.unwrap_or((rows / all_pairs, 0.0));
        if self.settings.is_postgres() && pair.shares.is_none() {
            share = self.estimator.selectivity(&pair.conditions, &(&outer_columns | &inner_columns));
        }
        let early_stop = match pair.kind {
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. } | JoinKind::MarkIn { .. } => {
                let each = (share * pair.inner.rows / matched.max(1e-10)).max(1.0);
                Some(EarlyStop { matched, scanned: 2.0 / (each + 1.0) })
            }
            // A semi join whose inner side has been made unique keeps its estimate of matched rows.
            JoinKind::Inner if inner_is_unique && pair.shares.is_some() && self.settings.is_postgres() => {
                Some(EarlyStop {
                    matched,
                    scanned: 2.0 / ((share * pair.inner.rows / matched.max(1e-10)).max(1.0) + 1.0),
                })
            }
            _ => inner_is_unique.then(|| EarlyStop::at_unique_match(share, pair.inner.rows)),
        };
        let residual_share = if residual.is_empty() {
            1.0
        } else {
            self.estimator.selectivity(&residual, &(&outer_columns | &inner_columns))
        };
        let work = Work {
            keys: keys.len() as f64,
            per_key: self
                .costs
                .per_row(keys.iter().filter(|_| self.settings.is_postgres()).flat_map(|key| [&key.outer, &key.inner])),
            per_pair: self.costs.per_row(residual.iter().chain(&pair.filter)),
            key_share: (share / residual_share.max(1e-10)).min(1.0),
            early_stop,
        };
        Joining { pair, outer_columns, inner_columns, keys, residual, inner_is_unique, work }
    }

    /// Whether a row of the other side can match at most one of this one's.
    fn is_unique_side(
        &self,
        table: Option<&TableScan>,
        side: &Relation,
        keys: &[JoinKey],
        own: fn(&JoinKey) -> &Expr,
    ) -> bool {
        let is_given = |column: &Expr| keys.iter().any(|key| !key.nulls_equal && own(key) == column);
        if self.settings.is_postgres() && side.unique_on.as_ref().is_some_and(|columns| columns.iter().all(is_given)) {
            return true;
        }
        table.filter(|scan| !scan.table.indexes.is_empty()).is_some_and(|scan| {
            let given = keys.iter().filter(|key| !key.nulls_equal).map(own).chain(&side.equalities.constants);
            self.is_unique_on(scan, &given.cloned().collect::<Vec<_>>())
        })
    }

    /// Adds the path that `build` describes, unless the relation already has a better one.
    pub(super) fn offer(
        &self,
        joined: &mut Relation,
        joining: &Joining,
        [outer, inner]: [&Rc<Path>; 2],
        (cost, order): (Cost, &[SortKey]),
        build: &dyn Fn() -> Operation,
    ) {
        let Pair { outer: own, inner: theirs, .. } = joining.pair;
        let is_pull =
            !self.settings.enable_pull_join && self.is_pipelined() && (own.is_on_shards() || theirs.is_on_shards());
        let cost = cost.enabled_if(!is_pull);
        let merit = Merit { cost, order, parallel_safe: outer.parallel_safe && inner.parallel_safe };
        if !joined.admits(merit, outer.workers > 0) {
            return;
        }
        let Pair { filter, output, .. } = joining.pair;
        let mut operation = build();
        if let Operation::NestedLoop { rescans, .. } = &mut operation {
            *rescans = match inner.reads_a_shard() {
                true => !self.is_bold() && !matches!(*inner.operation, Operation::Materialize),
                false => self.settings.is_postgres(),
            };
        }
        let is_yielded = |id: &ColumnId| {
            let is_mark = mark_of(&joining.pair.kind) == Some(*id);
            !output.contains(id)
                && (is_mark || joining.outer_columns.contains(id) || joining.inner_columns.contains(id))
        };
        let columns = output.iter().copied().chain(columns_of(filter).into_iter().filter(is_yielded)).collect();
        let inner = match operation {
            Operation::HashJoin(_) => Rc::new(self.above(Operation::Hash, inner, inner.cost.consumed())),
            _ => inner.clone(),
        };
        let rows = clamp_rows(joined.rows / self.costs.parallel_divisor(outer.workers));
        let mut path = self.path(operation, vec![outer.clone(), inner], columns, cost, rows);
        if !filter.is_empty() {
            (path.filter, path.output) = (filter.clone(), self.identity(output));
            path.width = self.width(&path.output);
            path.parallel_safe &= self.allows_workers(filter);
        }
        path.order = order.to_vec();
        path.note.inner_unique = joining.inner_is_unique;
        if outer.reads_a_shard() && path.children[1].reads_a_shard() {
            let obstacle = self.remote_pair(joining.pair, rows).and_then(Result::err);
            let sides = [(joining.pair.outer, &**outer), (joining.pair.inner, &*path.children[1])];
            let why = self.why_not_joined_remotely(sides, obstacle);
            path.note.why.push(why);
        }
        joined.add(path);
    }

    /// PostgreSQL does not count on a hash join's order, since batches would upset it, and neither does this.
    fn add_hash_joins(&self, joined: &mut Relation, joining: &Joining) {
        let Joining { pair, keys, residual, work, .. } = joining;
        let filters_outer = !self.settings.is_postgres();
        let join = |kind: &JoinKind, keys: Vec<JoinKey>| {
            Operation::HashJoin(Join {
                kind: kind.clone(),
                keys,
                condition: residual.clone(),
                guard: None,
                filters_outer,
            })
        };
        let held = pair.inner.cheapest();
        let bucket_rows = self.estimator.bucket_rows(keys.iter().map(|key| &key.inner), held.rows);
        let mut choices = vec![(pair.outer.cheapest().clone(), held.clone())];
        choices.extend(joined.fast_start.then(|| (pair.outer.best_for(0.0).clone(), held.clone())));
        for (outer, inner) in &choices {
            let cost = self.costs.hash_join(&pair.kind, outer, inner, bucket_rows, *work);
            self.offer(joined, joining, [outer, inner], (cost, &[]), &|| join(&pair.kind, keys.clone()));
        }
        let kind = match pair.kind {
            JoinKind::Left => JoinKind::Right,
            JoinKind::Semi => JoinKind::RightSemi,
            JoinKind::Anti => JoinKind::RightAnti,
            JoinKind::Full => JoinKind::Full,
            _ => return,
        };
        let held = pair.outer.cheapest();
        let bucket_rows = self.estimator.bucket_rows(keys.iter().map(|key| &key.outer), held.rows);
        // These try every pair of rows with one key, where a plain semi join stops at the first that passes.
        if matches!(kind, JoinKind::RightSemi | JoinKind::RightAnti)
            && !residual.is_empty()
            && bucket_rows > MOST_TRIED_PAIRS
        {
            return;
        }
        let is_unique = self.is_unique_side(pair.outer_table, pair.outer, keys, |key| &key.outer);
        let early_stop = is_unique.then(|| EarlyStop::at_unique_match(work.key_share, held.rows));
        let swapped = |key: &JoinKey| JoinKey { outer: key.inner.clone(), inner: key.outer.clone(), ..*key };
        let outer = pair.inner.cheapest();
        let cost = self.costs.hash_join(&kind, outer, held, bucket_rows, Work { early_stop, ..*work });
        self.offer(joined, joining, [outer, held], (cost, &[]), &|| join(&kind, keys.iter().map(swapped).collect()));
    }

    /// Sorting both sides never beats a hash join that does not spill, so that is tried only if hashing is off.
    fn add_merge_joins(&self, joined: &mut Relation, joining: &Joining, want: &Want) {
        let Joining { pair, keys, residual, work, .. } = joining;
        let is_ordered = |side: &Relation| side.paths.iter().any(|path| !path.order.is_empty());
        let is_possible =
            matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Full | JoinKind::Semi | JoinKind::Anti)
                && keys.iter().all(|key| !key.nulls_equal && key.outer.as_literal().is_none());
        if !is_possible || self.settings.enable_hashjoin && !is_ordered(pair.outer) && !is_ordered(pair.inner) {
            return;
        }
        let outer_order: Vec<SortKey> = keys.iter().map(|key| ascending(&key.outer)).collect();
        let inner_order: Vec<SortKey> = keys.iter().map(|key| ascending(&key.inner)).collect();
        let is_sort = |path: &Path| matches!(*path.operation, Operation::Sort { .. });
        let inners = self.in_order(pair.inner, &inner_order, None);
        for outer in self.in_order(pair.outer, &outer_order, None) {
            for inner in
                inners.iter().filter(|inner| !(self.settings.enable_hashjoin && is_sort(&outer) && is_sort(inner)))
            {
                let is_useful = pair.kind != JoinKind::Full && (!want.orders.is_empty() || !is_sort(&outer));
                let order = if is_useful { &outer.order[..] } else { &[] };
                let join = || Join {
                    kind: pair.kind.clone(),
                    keys: keys.clone(),
                    condition: residual.clone(),
                    guard: None,
                    filters_outer: false,
                };
                let cost = self.costs.merge_join(&outer, inner, *work);
                self.offer(joined, joining, [&outer, inner], (cost, order), &|| Operation::MergeJoin(join()));
            }
        }
    }

    fn add_nested_loops(&self, joined: &mut Relation, joining: &Joining) {
        let pair = joining.pair;
        let work = Work { per_pair: self.costs.per_row(pair.conditions.iter().chain(&pair.filter)), ..joining.work };
        let mut inners = vec![pair.inner.cheapest().clone()];
        if !pair.parameters.is_empty() {
            inners.extend(pair.inner.paths.iter().filter(|_| work.early_stop.is_some()).cloned());
        } else if self.settings.enable_material {
            let cost = inners[0].cost.plus(0.0, 2.0 * self.settings.cpu_operator_cost * inners[0].rows);
            inners.push(Rc::new(self.above(Operation::Materialize, &inners[0], cost)));
        }
        for inner in &inners {
            for outer in pair.outer.all_paths() {
                let cost = self.costs.nested_loop(outer, inner, false, work);
                let build =
                    || nested_loop(pair, self.in_evaluation_order(pair.conditions.clone()), pair.parameters.to_vec());
                self.offer(joined, joining, [outer, inner], (cost, &outer.order), &build);
            }
        }
    }
}

/// An IN may have lost its equality to constant folding, or have turned out to read an outer query's columns.
fn can_hash_in(pair: &Pair) -> bool {
    let is_key = |condition: &Expr| {
        let Expr::Compare(Comparison::Eq, outer, inner) = condition else { return false };
        !reads_any(outer, &pair.inner.yields()) && !reads_any(inner, &pair.outer.yields())
    };
    pair.parameters.is_empty() && !pair.conditions.is_empty() && pair.conditions.iter().all(is_key)
}

fn join_key(condition: &Expr, kind: &JoinKind, outer: &ColumnSet, inner: &ColumnSet) -> Option<JoinKey> {
    let key = |(outer, inner): (&Expr, &Expr), nulls_equal| JoinKey {
        outer: outer.clone(),
        inner: inner.clone(),
        nulls_equal,
    };
    match condition {
        Expr::Compare(_, a, b) if matches!(kind, JoinKind::MarkIn { .. }) => Some(key((a, b), false)),
        Expr::Compare(Comparison::NotDistinctFrom, a, b) => {
            as_equality_between(&equal(Expr::clone(a), Expr::clone(b)), outer, inner).map(|sides| key(sides, true))
        }
        _ => as_equality_between(condition, outer, inner).map(|sides| key(sides, false)),
    }
}

pub fn nested_loop(pair: &Pair, condition: Vec<Expr>, parameters: Vec<ColumnId>) -> Operation {
    let join =
        Join { kind: pair.kind.clone(), keys: Vec::new(), condition, guard: pair.guard.cloned(), filters_outer: false };
    Operation::NestedLoop { join, parameters, rescans: false }
}
