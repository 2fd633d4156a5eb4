//! The ways that PostgreSQL tries to join one pair, in its order, since of two that cost the same the first is kept.

use std::rc::Rc;

use super::cost::Work;
use super::lookup::Lookups;
use super::methods::{Joining, Pair, nested_loop};
use crate::expr::{ColumnId, Expr};
use crate::plan::Among;
use crate::plan::logical::ColumnSet;
use crate::plan::value_set::without_widening;
use crate::plan::{Access, Join, JoinKind, Operation};
use crate::planner::cost::Cost;
use crate::planner::exprs::*;
use crate::planner::paths::path::best;
use crate::planner::paths::{Path, Planner, Relation, Want};
use crate::types::Result;

/// An inner side for a nested loop.
struct Inner {
    path: Rc<Path>,
    parameters: Vec<ColumnId>,
    /// The join's conditions that the path does not check itself.
    conditions: Vec<Expr>,
}

impl Planner<'_> {
    /// The caller turns an inner join round itself.
    pub(super) fn add_postgres_joins(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        want: &Want,
        lookups: &mut Lookups,
    ) -> Result<()> {
        let pair = joining.pair;
        self.add_methods(joined, joining, want, lookups)?;
        let kind = match pair.kind {
            _ if !pair.parameters.is_empty() => return Ok(()),
            JoinKind::Left => JoinKind::Right,
            JoinKind::Semi => JoinKind::RightSemi,
            JoinKind::Anti => JoinKind::RightAnti,
            JoinKind::Full => JoinKind::Full,
            _ => return Ok(()),
        };
        self.add_methods(joined, &self.joining(&turned(pair, kind), joined.rows), want, lookups)?;
        if let Some(unique) = self.made_unique(joining) {
            let pair = Pair { inner: &unique, inner_table: None, kind: JoinKind::Inner, ..pair.clone() };
            self.add_methods(joined, &self.joining(&pair, joined.rows), want, lookups)?;
            self.add_methods(joined, &self.joining(&turned(&pair, JoinKind::Inner), joined.rows), want, lookups)?;
        }
        Ok(())
    }

    /// The inner side of a semi join with each key once, so that an inner join will do.
    fn made_unique(&self, joining: &Joining) -> Option<Relation> {
        let (pair, input) = (joining.pair, joining.pair.inner.cheapest());
        let columns: ColumnSet =
            joining.keys.iter().map(|key| as_column(without_widening(&key.inner))).collect::<Option<_>>()?;
        if pair.kind != JoinKind::Semi || columns.is_empty() || !joining.residual.is_empty() {
            return None;
        }
        let ids = Vec::from_iter(columns);
        let keys: Vec<Expr> = ids.iter().map(|id| self.columns.reference(*id)).collect();
        let rows = self.estimator.groups(&keys, input.rows);
        let sorted =
            self.unique(&Rc::new(self.sort(input, &keys.iter().map(ascending).collect::<Vec<_>>(), None)), &keys, rows);
        let hashed = self.hashed_distinct(input, &ids, rows);
        let fits = rows * f64::from(input.width + 64) <= self.costs.hash_memory();
        let mut unique = Relation::new(rows, pair.inner.ceiling, &Want::default());
        unique.add(if fits && hashed.cost.compare(sorted.cost, 1.0).is_lt() {
            hashed
        } else {
            Path { order: Vec::new(), ..sorted }
        });
        unique.unique_on = Some(joining.keys.iter().map(|key| key.inner.clone()).collect());
        Some(unique)
    }

    fn add_methods(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        want: &Want,
        lookups: &mut Lookups,
    ) -> Result<()> {
        let pair = joining.pair;
        let has_keys = pair.parameters.is_empty() && !joining.keys.is_empty();
        let merges = has_keys && (self.settings.enable_mergejoin || pair.kind == JoinKind::Full);
        if merges {
            self.add_sorted_merges(joined, joining, want);
        }
        let loops = matches!(pair.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti);
        let inners = if loops { self.inners(joined, joining, lookups)? } else { Vec::new() };
        for outer in pair.outer.all_paths() {
            inners.iter().for_each(|inner| self.add_loop(joined, joining, outer, inner, want));
            if merges {
                self.add_presorted_merges(joined, joining, outer, want);
            }
        }
        if has_keys && (self.settings.enable_hashjoin || pair.kind == JoinKind::Full) {
            self.add_hashes(joined, joining, want);
        }
        Ok(())
    }

    fn inners(&mut self, joined: &Relation, joining: &Joining, lookups: &mut Lookups) -> Result<Vec<Inner>> {
        let pair = joining.pair;
        let whole = |path: &Rc<Path>| Inner {
            path: path.clone(),
            parameters: pair.parameters.to_vec(),
            conditions: pair.conditions.clone(),
        };
        if !pair.parameters.is_empty() {
            return Ok(pair.inner.paths.iter().map(whole).collect());
        }
        let cheapest = pair.inner.cheapest();
        let mut inners = vec![whole(cheapest)];
        for (given, conditions) in self.lookup_choices(joined, joining) {
            let parameters = &columns_of(&given) & &joining.outer_columns;
            let path = self.find_lookup(pair, &given, &parameters, lookups)?;
            inners.extend(path.map(|path| Inner { path, parameters: Vec::from_iter(parameters), conditions }));
        }
        let parameters = &columns_of(&pair.conditions) & &joining.outer_columns;
        let path = self.parameterised_join(pair, &parameters, lookups)?;
        inners.extend(path.map(|path| Inner { path, parameters: Vec::from_iter(parameters), conditions: Vec::new() }));
        use Operation::{CteScan, Series, Sort, WorkTableScan};
        let keeps_rows =
            matches!(*cheapest.operation, Sort { .. } | Series { .. } | CteScan { .. } | WorkTableScan { .. });
        if self.settings.enable_material && !keeps_rows {
            inners.push(whole(&Rc::new(self.materialized(cheapest))));
        }
        Ok(inners)
    }

    pub(super) fn materialized(&self, input: &Rc<Path>) -> Path {
        let keeping = 2.0 * self.settings.cpu_operator_cost * input.rows + self.costs.spilled(input.rows, input.width);
        self.above(Operation::Materialize, input, input.cost.plus(0.0, keeping))
    }

    /// The conditions that one outer table can supply to a lookup, each time with the rest; and lastly all of them.
    fn lookup_choices(&self, joined: &Relation, joining: &Joining) -> Vec<(Vec<Expr>, Vec<Expr>)> {
        let (pair, outer) = (joining.pair, &joining.outer_columns);
        let origin = |id: &ColumnId| self.estimator.facts(&self.columns.reference(*id)).map(|facts| facts.origin);
        let mut choices = Vec::new();
        let origins: ColumnSet = outer.iter().filter(|_| pair.inner_table.is_some()).filter_map(origin).collect();
        for table in origins {
            let is_own = |expr: &Expr| expr.columns().intersection(outer).all(|id| origin(id) == Some(table));
            let (mut given, mut rest) = (Vec::new(), Vec::new());
            for condition in &pair.conditions {
                let by_equal =
                    as_equality_between(condition, outer, &joining.inner_columns).and_then(|(value, inner)| {
                        let mut equals = joined.equalities.classes.members(value).iter();
                        let value =
                            equals.find(|it| reads_any(it, outer) && it.columns().is_subset(outer) && is_own(it))?;
                        Some(equal(value.clone(), inner.clone()))
                    });
                match by_equal.or_else(|| is_own(condition).then(|| condition.clone())) {
                    Some(condition) => given.push(condition),
                    None => rest.push(condition.clone()),
                }
            }
            choices.extend((!given.is_empty()).then_some((given, rest)));
        }
        if choices.iter().all(|(_, rest)| !rest.is_empty()) {
            choices.push((pair.conditions.clone(), Vec::new()));
        }
        choices
    }

    fn add_loop(&self, joined: &mut Relation, joining: &Joining, outer: &Rc<Path>, inner: &Inner, want: &Want) {
        let (pair, Inner { path, parameters, conditions }) = (joining.pair, inner);
        let work = Work { per_pair: self.costs.per_row(conditions.iter().chain(&pair.filter)), ..joining.work };
        let given: ColumnSet = parameters.iter().copied().collect();
        let is_lookup = matches!(&*path.operation, Operation::Scan(scan) if !matches!(scan.access, Access::Sequential | Access::Bitmaps))
            && !parameters.is_empty()
            && conditions.is_empty()
            && !path.filter.iter().any(|condition| reads_any(condition, &given));
        let order = joined.equalities.useful(&outer.order, want);
        let mut offer = |path: &Rc<Path>, again: Cost, is_lookup: bool| {
            let cost = self.costs.rescanning_loop(outer, path, again, is_lookup, work);
            let build = || nested_loop(pair, self.in_evaluation_order(conditions.clone()), parameters.clone());
            self.offer(joined, joining, [outer, path], (cost, &order), &build);
        };
        offer(path, self.costs.rescan(path), is_lookup);
        // A scan that stops at its first match leaves no whole entry.
        let reads_all = matches!(pair.kind, JoinKind::Inner | JoinKind::Left)
            && (!joining.inner_is_unique || conditions.is_empty());
        if self.settings.enable_memoize
            && !parameters.is_empty()
            && pair.outer.rows >= 2.0
            && reads_all
            && pair.inner.tree.is_none()
            && !path.is_volatile()
        {
            let (memoized, again) = self.memoized(path, parameters, outer.rows.max(1.0));
            offer(&memoized, again, false);
        }
    }

    fn add_hashes(&self, joined: &mut Relation, joining: &Joining, want: &Want) {
        let Joining { pair, keys, residual, work, .. } = joining;
        let (outer, inner) = (pair.outer.cheapest(), pair.inner.cheapest());
        let mut choices = vec![(outer, inner.clone(), 1.0)];
        choices.splice(0..0, joined.fast_start.then(|| (pair.outer.best_for(0.0), inner.clone(), 1.0)));
        if let Some(outer) = pair.outer.cheapest_partial().filter(|_| pair.kind != JoinKind::RightSemi) {
            if let Some(partial) =
                pair.inner.cheapest_partial().filter(|_| self.settings.enable_parallel_hash && !want.member)
            {
                let shared = Path {
                    order: Vec::new(),
                    workers: 0,
                    ..self.above(Operation::Exchange(Among::Workers), partial, partial.cost)
                };
                choices.push((outer, Rc::new(shared), self.costs.parallel_divisor(partial.workers)));
            }
            // With a table of its own, no participant could know which inner rows nobody has matched.
            if !matches!(pair.kind, JoinKind::Right | JoinKind::RightAnti | JoinKind::Full) {
                choices.extend(safe_path(pair.inner).map(|inner| (outer, inner.clone(), 1.0)));
            }
        }
        for (outer, inner, builders) in choices {
            let memories = if builders > 1.0 { f64::from(outer.workers + 1) } else { 1.0 };
            let (buckets, spilling) = self.costs.batches(outer, &inner, inner.rows * builders, memories);
            let share = match pair.inner.unique_on.is_some() && pair.shares.is_some() && pair.kind == JoinKind::Inner {
                true => 1.0 / buckets,
                false => keys.iter().map(|key| self.estimator.bucket_share(&key.inner, buckets)).fold(1.0, f64::min),
            };
            let cost = self.costs.hash_join(&pair.kind, outer, &inner, inner.rows * share, *work).and(spilling);
            let join = || Join {
                kind: pair.kind.clone(),
                keys: keys.clone(),
                condition: residual.clone(),
                guard: None,
                filters_outer: false,
            };
            self.offer(joined, joining, [outer, &inner], (cost, &[]), &|| Operation::HashJoin(join()));
        }
    }
}

/// The cheapest path that each worker could run for itself.
pub fn safe_path(relation: &Relation) -> Option<&Rc<Path>> {
    best(relation.paths.iter().filter(|path| path.parallel_safe), 1.0)
}

fn turned<'a>(pair: &Pair<'a>, kind: JoinKind) -> Pair<'a> {
    let (outer_table, inner_table) = (pair.inner_table, pair.outer_table);
    Pair { outer: pair.inner, inner: pair.outer, outer_table, inner_table, kind, ..pair.clone() }
}
