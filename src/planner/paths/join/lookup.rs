//! Nested loops that hand each outer row's values to an index, or to a shard.

use std::rc::Rc;

use super::cost::Work;
use super::methods::{Joining, Pair, nested_loop};
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{ColumnSet, TableScan};
use crate::plan::{Access, Aggregate, AggregateMode, JoinKind, Operation};
use crate::planner::exprs::{as_column, columns_of, reads_any};
use crate::planner::paths::index::key_condition;
use crate::planner::paths::{Path, Planner, Relation, Want};
use crate::types::Result;

/// Parameterised scans that have been planned, by source and conditions.
pub type Lookups = Vec<(u32, Vec<Expr>, Option<Rc<Path>>)>;

impl Planner<'_> {
    pub(super) fn add_lookup_loops(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        lookups: &mut Lookups,
    ) -> Result<()> {
        let pair = joining.pair;
        let parameters = &columns_of(&pair.conditions) & &joining.outer_columns;
        let Some(inner) = &self.find_lookup(pair, &pair.conditions, &parameters, lookups)? else { return Ok(()) };
        let work = Work { per_pair: self.costs.per_row(&pair.filter), ..joining.work };
        for outer in pair.outer.all_paths() {
            let cost = self.costs.nested_loop(outer, inner, true, work);
            let build = || nested_loop(pair, Vec::new(), parameters.iter().copied().collect());
            self.offer(joined, joining, [outer, inner], (cost, &outer.order), &build);
        }
        Ok(())
    }

    /// A scan of the inner table that finds the rows which pass these conditions, given the outer row's `parameters`.
    pub(super) fn find_lookup(
        &mut self,
        pair: &Pair,
        conditions: &[Expr],
        parameters: &ColumnSet,
        lookups: &mut Lookups,
    ) -> Result<Option<Rc<Path>>> {
        let Some(scan) = pair.inner_table else { return Ok(None) };
        if let Some((.., path)) =
            lookups.iter().find(|(source, known, _)| *source == scan.source && known == conditions)
        {
            return Ok(path.clone());
        }
        if !self.can_look_up(scan, conditions) || conditions.iter().any(Expr::is_volatile) {
            return Ok(None);
        }
        let path = self.lookup(scan, pair, conditions, parameters)?;
        lookups.push((scan.source, conditions.to_vec(), path.clone()));
        Ok(path)
    }

    /// A HashAggregate that yields each value of these columns once.
    pub(super) fn hashed_distinct(&self, input: &Rc<Path>, ids: &[ColumnId], rows: f64) -> Path {
        let keys: Vec<Expr> = ids.iter().map(|id| self.columns.reference(*id)).collect();
        let hashing = self.settings.cpu_operator_cost * keys.len() as f64 * input.rows;
        let cost = input.cost.consumed().plus(hashing, self.settings.cpu_tuple_cost * rows);
        let aggregate =
            Aggregate { mode: AggregateMode::Simple, sorted: false, keys, calls: Vec::new(), sets: Vec::new() };
        self.path(
            Operation::Aggregate(aggregate),
            vec![input.clone()],
            ids.to_vec(),
            cost.enabled_if(self.settings.enable_hashagg),
            rows,
        )
    }

    /// A semi join the other way round: the inner side's keys, each once, are looked up in the outer table.
    pub(super) fn add_lookups_by_distinct_keys(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        lookups: &mut Lookups,
    ) -> Result<()> {
        let pair = joining.pair;
        let ids: Option<ColumnSet> = joining.keys.iter().map(|key| as_column(&key.inner)).collect();
        let (Some(ids), Some(table), JoinKind::Semi) = (ids, pair.outer_table, &pair.kind) else { return Ok(()) };
        if ids.is_empty() || !joining.residual.is_empty() || !self.can_look_up(table, &pair.conditions) {
            return Ok(());
        }
        let ids: Vec<ColumnId> = ids.into_iter().collect();
        let keys: Vec<Expr> = ids.iter().map(|id| self.columns.reference(*id)).collect();
        let input = pair.inner.cheapest();
        let rows = self.estimator.groups(&keys, input.rows);
        let mut distinct = Relation::new(rows, pair.inner.ceiling, &Want::default());
        distinct.add(self.hashed_distinct(input, &ids, rows));
        let (outer_table, inner_table, kind) = (None, Some(table), JoinKind::Inner);
        let turned =
            Pair { outer: &distinct, inner: pair.outer, outer_table, inner_table, kind, shares: None, ..pair.clone() };
        self.add_lookup_loops(joined, &self.joining(&turned, joined.rows), lookups)
    }

    fn can_look_up(&self, scan: &TableScan, conditions: &[Expr]) -> bool {
        self.catalog.family(&scan.table).iter().any(|table| match &table.foreign {
            Some(_) => !conditions.is_empty() && self.uses_remote_estimate(table),
            None => {
                table.indexes.iter().filter(|index| index.is_btree).filter_map(|index| index.columns()).flatten().any(
                    |position| {
                        let Some(own) = scan.table.position(&table.columns[position].name) else { return false };
                        let (column, local) =
                            (self.columns.reference(scan.columns[own]), scan.columns.iter().copied().collect());
                        let is_key = &mut |condition: &Expr| key_condition(condition, &column, &local).is_some();
                        // BitmapOr can use what lies within an OR.
                        conditions
                            .iter()
                            .any(|it| if self.settings.is_postgres() { it.contains(is_key) } else { is_key(it) })
                    },
                )
            }
        })
    }

    fn lookup(
        &mut self,
        scan: &TableScan,
        pair: &Pair,
        conditions: &[Expr],
        parameters: &ColumnSet,
    ) -> Result<Option<Rc<Path>>> {
        let mut scan = scan.clone();
        let local: ColumnSet = scan.columns.iter().copied().collect();
        scan.conditions.extend(conditions.iter().map(|condition| match condition {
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
}
