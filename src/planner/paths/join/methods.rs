//! The ways to join one pair of relations: Hash Join, Merge Join, Nested Loop, on a shard, or partition by partition.

use std::rc::Rc;

use super::cost::{EarlyStop, Work};
use crate::expr::{ColumnId, Comparison, Expr, SortKey};
use crate::plan::{Access, Join, JoinKey, JoinKind, Operation};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::*;
use crate::planner::paths::append::Parts;
use crate::planner::paths::index::key_condition;
use crate::planner::paths::path::Merit;
use crate::planner::paths::remote::Remote;
use crate::planner::paths::{Path, Planner, Relation, Want};
use crate::planner::tree::{ColumnSet, Node, Op, TableScan};
use crate::types::Result;

/// Where a hash join is possible, a plain nested loop is tried only if it cannot face more pairs than this. It is the
/// cheaper of the two for an input of one row, and ruinous if that estimate was wrong.
const MOST_LOOPED_PAIRS: f64 = 100_000.0;

#[derive(Clone)]
pub struct Pair<'a> {
    pub outer: &'a Relation,
    pub inner: &'a Relation,
    /// Set if the inner side is one input.
    pub inner_node: Option<&'a Node>,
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

/// Parameterised scans that have been planned, by source and conditions.
pub type Lookups = Vec<(u32, Vec<Expr>, Option<Rc<Path>>)>;

/// A pair, with its conditions sorted into keys and the rest.
struct Joining<'a> {
    pair: &'a Pair<'a>,
    outer_columns: ColumnSet,
    inner_columns: ColumnSet,
    keys: Vec<JoinKey>,
    residual: Vec<Expr>,
    inner_is_unique: bool,
    work: Work,
}

impl Planner<'_> {
    pub(super) fn add_joins(
        &mut self,
        joined: &mut Relation,
        pair: &Pair,
        want: &Want,
        lookups: &mut Lookups,
    ) -> Result<()> {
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
        if is_plain && joined.parts.is_none() && self.settings.enable_partitionwise_join {
            self.add_partitionwise_joins(joined, &joining, want)?;
        }
        if !matches!(pair.kind, JoinKind::Full | JoinKind::MarkIn { .. }) {
            let (outer, inner) = (pair.outer.ceiling, pair.inner.ceiling);
            let is_harmless = outer.min(inner) <= 1.0 || outer * inner <= MOST_LOOPED_PAIRS;
            if !has_keys || is_harmless || !self.settings.enable_hashjoin {
                self.add_nested_loops(joined, &joining);
            }
            if is_plain {
                self.add_lookup_loops(joined, &joining, lookups)?;
            }
        }
        if has_keys {
            self.add_merge_joins(joined, &joining, want);
            self.add_hash_joins(joined, &joining);
        }
        if let (Some(left), Some(right), None, true) =
            (&pair.outer.remote, &pair.inner.remote, &joined.remote, is_plain)
            && let Some(remote) =
                self.remote_join(&pair.kind, [left, right], &pair.conditions, &pair.filter, joined.rows)
        {
            self.add_foreign_paths(joined, Remote { output: self.identity(&pair.output), ..remote }, want);
        }
        Ok(())
    }

    fn joining<'a>(&self, pair: &'a Pair<'a>, rows: f64) -> Joining<'a> {
        let (outer_columns, inner_columns) = (pair.outer.yields(), pair.inner.yields());
        let (mut keys, mut residual) = (Vec::new(), Vec::new());
        for condition in &pair.conditions {
            match join_key(condition, &pair.kind, &outer_columns, &inner_columns) {
                Some(key) => keys.push(key),
                None => residual.push(condition.clone()),
            }
        }
        // Only a hash join can find the unmatched rows of both sides, so give it a key that all rows share.
        if keys.is_empty() && pair.kind == JoinKind::Full {
            keys.push(JoinKey { outer: boolean(true), inner: boolean(true), nulls_equal: false });
        }
        let residual = self.in_evaluation_order(residual);
        let inner_is_unique = matches!(pair.inner_node.map(|node| &node.op), Some(Op::Scan(scan)) if {
            let given = keys.iter().filter(|key| !key.nulls_equal).map(|key| &key.inner).chain(&pair.inner.equalities.constants);
            !scan.table.indexes.is_empty() && self.is_unique_on(scan, &given.cloned().collect::<Vec<_>>())
        });
        let all_pairs = pair.outer.rows.max(1.0) * pair.inner.rows.max(1.0);
        let (share, matched) = pair.shares.unwrap_or((rows / all_pairs, 0.0));
        let early_stop = match pair.kind {
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. } | JoinKind::MarkIn { .. } => {
                let each = (share * pair.inner.rows / matched.max(1e-10)).max(1.0);
                Some(EarlyStop { matched, scanned: 2.0 / (each + 1.0) })
            }
            // PostgreSQL takes the share of pairs for the share of matched rows here, and its costs show it.
            _ if inner_is_unique => Some(EarlyStop { matched: share, scanned: 2.0 / (pair.inner.rows + 1.0) }),
            _ => None,
        };
        let residual_share = if residual.is_empty() {
            1.0
        } else {
            self.estimator.selectivity(&residual, &(&outer_columns | &inner_columns))
        };
        let work = Work {
            keys: keys.len() as f64,
            per_pair: self.costs.per_row(residual.iter().chain(&pair.filter)),
            key_share: (share / residual_share.max(1e-10)).min(1.0),
            early_stop,
        };
        Joining { pair, outer_columns, inner_columns, keys, residual, inner_is_unique, work }
    }

    /// Adds the path that `build` describes, unless the relation already has a better one.
    fn offer(
        &self,
        joined: &mut Relation,
        joining: &Joining,
        [outer, inner]: [&Rc<Path>; 2],
        (cost, order): (Cost, &[SortKey]),
        build: &dyn Fn() -> Operation,
    ) {
        let merit = Merit { cost, order, parallel_safe: outer.parallel_safe && inner.parallel_safe };
        if !joined.admits(merit, outer.workers > 0) {
            return;
        }
        let Pair { filter, output, .. } = joining.pair;
        let operation = build();
        let is_yielded = |id: &ColumnId| {
            let is_mark = crate::planner::tree::mark_of(&joining.pair.kind) == Some(*id);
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
            path.parallel_safe &= !filter.iter().any(Expr::is_volatile);
        }
        path.order = order.to_vec();
        path.note.inner_unique = joining.inner_is_unique;
        if outer.reads_a_shard() && path.children[1].reads_a_shard() {
            path.note.why.push(match (&joining.pair.outer.remote, &joining.pair.inner.remote) {
                (Some(a), Some(b)) if a.server.name == b.server.name => {
                    "The join is not pushed down, because it cannot be sent to the shard or is estimated to cost less here."
                }
                _ => "The join is not pushed down, because its inputs are not both on one server.",
            });
        }
        joined.add(path);
    }

    /// PostgreSQL does not count on a hash join's order, since batches would upset it, and neither does this.
    fn add_hash_joins(&self, joined: &mut Relation, joining: &Joining) {
        let Joining { pair, keys, residual, work, .. } = joining;
        let join = |kind: &JoinKind, keys: Vec<JoinKey>| {
            Operation::HashJoin(Join { kind: kind.clone(), keys, condition: residual.clone(), guard: None })
        };
        let held = pair.inner.cheapest();
        let bucket_rows = self.estimator.bucket_rows(keys.iter().map(|key| &key.inner), held.rows);
        let mut choices = vec![(pair.outer.cheapest(), held)];
        choices.extend(joined.fast_start.then(|| (pair.outer.best_for(0.0), held)));
        if pair.kind != JoinKind::Full {
            choices.extend(pair.outer.cheapest_partial().zip(cheapest_safe(pair.inner)));
        }
        for (outer, inner) in choices {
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
        let (outer, inner) = (pair.inner.cheapest(), pair.outer.cheapest());
        let bucket_rows = self.estimator.bucket_rows(keys.iter().map(|key| &key.outer), inner.rows);
        let cost = self.costs.hash_join(&kind, outer, inner, bucket_rows, Work { early_stop: None, ..*work });
        let swapped = |key: &JoinKey| JoinKey { outer: key.inner.clone(), inner: key.outer.clone(), ..*key };
        self.offer(joined, joining, [outer, inner], (cost, &[]), &|| join(&kind, keys.iter().map(swapped).collect()));
    }

    /// Sorting both sides never beats a hash join that does not spill, so that is tried only if hashing is off.
    fn add_merge_joins(&self, joined: &mut Relation, joining: &Joining, want: &Want) {
        let Joining { pair, keys, residual, work, .. } = joining;
        let is_ordered = |side: &Relation| side.paths.iter().any(|path| !path.order.is_empty());
        let is_possible =
            matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Full | JoinKind::Semi | JoinKind::Anti)
                && keys.iter().all(|key| !key.nulls_equal && as_literal(&key.outer).is_none());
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
                let join =
                    || Join { kind: pair.kind.clone(), keys: keys.clone(), condition: residual.clone(), guard: None };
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

    /// Nested loops that hand each outer row's values to an index, or to a shard.
    fn add_lookup_loops(&mut self, joined: &mut Relation, joining: &Joining, lookups: &mut Lookups) -> Result<()> {
        let pair = joining.pair;
        let Some(Op::Scan(scan)) = pair.inner_node.map(|node| &node.op) else { return Ok(()) };
        if !self.can_look_up(scan, &pair.conditions) || pair.conditions.iter().any(Expr::is_volatile) {
            return Ok(());
        }
        let parameters = &columns_of(&pair.conditions) & &joining.outer_columns;
        let known =
            lookups.iter().position(|(source, conditions, _)| *source == scan.source && *conditions == pair.conditions);
        if known.is_none() {
            let path = self.lookup(scan, pair, &parameters)?;
            lookups.push((scan.source, pair.conditions.clone(), path));
        }
        let Some(inner) = &lookups[known.unwrap_or(lookups.len() - 1)].2 else { return Ok(()) };
        let work = Work { per_pair: self.costs.per_row(&pair.filter), ..joining.work };
        for outer in pair.outer.all_paths() {
            let cost = self.costs.nested_loop(outer, inner, true, work);
            let build = || nested_loop(pair, Vec::new(), parameters.iter().copied().collect());
            self.offer(joined, joining, [outer, inner], (cost, &outer.order), &build);
        }
        Ok(())
    }

    fn can_look_up(&self, scan: &TableScan, conditions: &[Expr]) -> bool {
        self.catalog.family(&scan.table).iter().any(|table| match &table.foreign {
            Some(foreign) => {
                !conditions.is_empty() && self.catalog.server(&foreign.server).is_ok_and(|it| it.use_remote_estimate)
            }
            None => table.indexes.iter().flat_map(|index| &index.columns).any(|position| {
                let Some(own) = scan.table.position(&table.columns[*position].name) else { return false };
                let (column, local) =
                    (self.columns.reference(scan.columns[own]), scan.columns.iter().copied().collect());
                conditions.iter().any(|condition| key_condition(condition, &column, &local).is_some())
            }),
        })
    }

    fn lookup(&mut self, scan: &TableScan, pair: &Pair, parameters: &ColumnSet) -> Result<Option<Rc<Path>>> {
        let mut scan = scan.clone();
        let local: ColumnSet = scan.columns.iter().copied().collect();
        scan.conditions.extend(pair.conditions.iter().map(|condition| match condition {
            Expr::Compare(op, a, b) if !reads_any(a, &local) => Expr::Compare(op.commuted(), b.clone(), a.clone()),
            other => other.clone(),
        }));
        let rows_of = |id: &ColumnId| self.estimator.facts(&self.columns.reference(*id)).map(|facts| facts.rows);
        let loops = parameters.iter().filter_map(rows_of).reduce(f64::min).unwrap_or(1.0);
        let saved = self.estimator.saved(&scan.columns);
        let relation = self.scan(&scan, &Want::columns(pair.inner.yields()), loops.max(1.0));
        self.estimator.restore(saved);
        let finds_rows = |operation: &Operation| {
            let is_lookup = !matches!(operation, Operation::Scan(scan) if matches!(scan.access, Access::Sequential));
            is_lookup && !columns_of(operation.expressions()).is_disjoint(parameters)
        };
        Ok(Some(relation?.cheapest().clone()).filter(|path| path.contains(&finds_rows)))
    }

    fn add_partitionwise_joins(&mut self, joined: &mut Relation, joining: &Joining, want: &Want) -> Result<()> {
        let pair = joining.pair;
        let (Some(outer), Some(inner)) = (&pair.outer.parts, &pair.inner.parts) else { return Ok(()) };
        let (Some(outer_scheme), Some(inner_scheme)) = (&outer.scheme, &inner.scheme) else { return Ok(()) };
        let is_joined = |(a, b): (&Expr, &Expr)| {
            let same = |side: &Relation, key: &Expr, part| side.equalities.classes.same(key.without_relabel(), part);
            joining
                .keys
                .iter()
                .any(|key| !key.nulls_equal && same(pair.outer, &key.outer, a) && same(pair.inner, &key.inner, b))
        };
        let drops_unmatched = matches!(pair.kind, JoinKind::Inner | JoinKind::Semi);
        let partner = |position: usize| {
            inner.members.binary_search_by_key(&position, |(at, _)| *at).ok().map(|at| &inner.members[at].1)
        };
        let matched: Vec<_> =
            outer.members.iter().filter_map(|(at, member)| Some((*at, member, partner(*at)?))).collect();
        if !(drops_unmatched
            || matches!(pair.kind, JoinKind::Left | JoinKind::Anti) && matched.len() == outer.members.len())
            || matched.is_empty()
            || !outer_scheme.divides_like(inner_scheme)
            || !outer_scheme.key.iter().zip(&inner_scheme.key).all(is_joined)
        {
            return Ok(());
        }
        let all_rows: f64 = matched.iter().map(|(_, outer, _)| outer.rows).sum();
        let mut members = Vec::new();
        for (position, outer, inner) in matched {
            let mut member = Relation { rows: clamp_rows(joined.rows * outer.rows / all_rows), ..joined.like(want) };
            let shares = pair.shares.map(|(pairs, matched)| ((pairs * pair.inner.rows / inner.rows).min(1.0), matched));
            let part = Pair { outer, inner, inner_node: None, shares, ..pair.clone() };
            self.add_joins(&mut member, &part, want, &mut Lookups::new())?;
            if pair.kind == JoinKind::Inner {
                self.add_joins(&mut member, &Pair { outer: inner, inner: outer, ..part }, want, &mut Lookups::new())?;
            }
            members.push((position, member));
        }
        self.add_appends(joined, Parts { members, parent: None, ..outer.without_members() }, want);
        Ok(())
    }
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

fn nested_loop(pair: &Pair, condition: Vec<Expr>, parameters: Vec<ColumnId>) -> Operation {
    let join = Join { kind: pair.kind.clone(), keys: Vec::new(), condition, guard: pair.guard.cloned() };
    Operation::NestedLoop { join, parameters }
}

/// The cheapest whole path that each worker could run for itself.
fn cheapest_safe(relation: &Relation) -> Option<&Rc<Path>> {
    crate::planner::paths::path::best(relation.paths.iter().filter(|path| path.parallel_safe), 1.0)
}
