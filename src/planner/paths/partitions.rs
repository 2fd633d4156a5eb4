//! Reading a partitioned table: which partitions, and which of them may yet be skipped at run time.

use std::cell::Cell;
use std::rc::Rc;

use super::append::Parts;
use super::scan::equalities_of;
use super::{Planner, Relation, Want};
use crate::catalog::{Bound, Partitioning, Strategy, Table, TextKind};
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::logical::{ColumnSet, TableScan};
use crate::plan::value_set::ValueSet;
use crate::plan::{Pruning, matching_partitions};
use crate::planner::exprs::{as_column, columns_of, is_fixed};
use crate::types::Result;

/// How a relation's parts divide its rows.
#[derive(Clone)]
pub struct Scheme {
    table: Rc<Table>,
    /// The partition key, in the query's columns.
    pub key: Vec<Expr>,
    /// Conditions on the key that wait for parameters.
    deferred: Vec<Expr>,
    at_start: bool,
}

impl Scheme {
    fn partitioning(&self) -> &Partitioning {
        self.table.partitioning.as_ref().expect("a scheme is made only for a partitioned table")
    }

    pub fn prunes_at_run_time(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub fn pruning(&self, child_partitions: Vec<usize>) -> Option<Pruning> {
        self.prunes_at_run_time().then(|| Pruning {
            partitioning: self.partitioning().clone(),
            conditions: self.deferred.clone(),
            key: self.key.clone(),
            child_partitions,
            at_start: self.at_start,
        })
    }

    /// Whether equal keys go to partitions at the same position.
    pub fn divides_like(&self, other: &Scheme) -> bool {
        let (own, theirs) = (self.partitioning(), other.partitioning());
        own.strategy == theirs.strategy
            && self.key.iter().map(|part| part.ty().base()).eq(other.key.iter().map(|part| part.ty().base()))
            && own.partitions.iter().map(|(_, bound)| bound).eq(theirs.partitions.iter().map(|(_, bound)| bound))
    }

    /// Whether reading these partitions one after another keeps the order; if so, whether backwards.
    pub fn follows(&self, order: &[SortKey], parts: &Parts, same: &dyn Fn(&Expr, &Expr) -> bool) -> Option<bool> {
        let partitioning = self.partitioning();
        let is_range = |(position, _): &(usize, Relation)| partitioning.partitions[*position].1 != Bound::Default;
        let backward = order.first()?.descending;
        let agrees = |(key, part): (&SortKey, &Expr)| key.descending == backward && same(&key.expr, part);
        (partitioning.strategy == Strategy::Range
            && parts.members.iter().all(is_range)
            && order.iter().zip(&self.key).all(agrees))
        .then_some(backward)
    }
}

impl Planner<'_> {
    pub(super) fn partitioned_scan(
        &mut self,
        scan: &TableScan,
        output: &[ColumnId],
        want: &Want,
        loops: f64,
    ) -> Result<Relation> {
        let scheme = self.scheme(scan);
        let partitioning = scheme.partitioning();
        let is_known = self.divides_as_here(scan, &scheme);
        let conditions: &[Expr] =
            if self.settings.enable_partition_pruning && is_known { &scan.conditions } else { &[] };
        let matching = matching_partitions(partitioning, &scheme.key, conditions, &|expr| expr.as_literal().cloned());
        let ruled_out = partitioning.partitions.iter().zip(&matching).filter(|(_, matches)| !**matches);
        let partitions =
            ruled_out.map(|((id, _), _)| Ok(self.catalog.table(*id)?.name.clone())).collect::<Result<_>>()?;
        let pruned = fanin_model::Pruned { alias: scan.alias.clone(), partitions };
        // A scan is planned once for each way of joining it.
        if !pruned.partitions.is_empty() && !self.pruned.contains(&pruned) {
            self.pruned.push(pruned);
        }
        let member_want = Want { member: true, ..want.clone() };
        let (mut members, mut all_rows) = (Vec::new(), 0.0);
        for (position, (id, _)) in partitioning.partitions.iter().enumerate().filter(|(at, _)| matching[*at]) {
            let table = self.catalog.table(*id)?.clone();
            let columns = table.positions_in(&scan.table).into_iter().map(|at| scan.columns[at]).collect();
            self.partitions_read += 1;
            let member = self.scan(
                &TableScan { table, columns, copy: self.partitions_read, ..scan.clone() },
                &member_want,
                loops,
            )?;
            if member.rows > 0.0 {
                let first = scan.columns.first().and_then(|id| self.estimator.facts(&self.columns.reference(*id)));
                all_rows += first.map_or(member.rows, |facts| facts.all_rows);
                members.push((position, member));
            }
        }
        let is_analysed = scan.table.statistics.is_some();
        if members.len() != 1 || is_analysed {
            self.estimator.describe_scan(scan, all_rows);
        }
        if members.is_empty() {
            return Ok(self.nothing(output, want));
        }
        let parts =
            Parts { scheme: is_known.then_some(scheme), parent: Some((scan.rank(), scan.alias.clone())), members };
        let relation = self.append(parts, Rc::new(equalities_of(scan)), want);
        self.estimator.describe_filtered(&scan.columns, relation.rows);
        Ok(relation)
    }

    /// Whether real servers put each key in the partition in which fanin would look for it.
    fn divides_as_here(&mut self, scan: &TableScan, scheme: &Scheme) -> bool {
        let read = columns_of(&scheme.key);
        let keys = scan
            .columns
            .iter()
            .zip(&scan.table.columns)
            .filter(|(id, column)| read.contains(id) && column.ty.is_text());
        let most =
            if scheme.partitioning().strategy == Strategy::Range { TextKind::Bytewise } else { TextKind::Collated };
        let mut is_known = true;
        for (_, key) in keys {
            for member in self.catalog.family(&scan.table) {
                self.undescribed.extend(self.catalog.is_undescribed(member).then(|| member.clone()));
                is_known &= member.position(&key.name).is_none_or(|at| self.catalog.text_kind(member, at) <= most);
            }
        }
        is_known
    }

    fn scheme(&self, scan: &TableScan) -> Scheme {
        let mut in_query = |expr: &Expr| as_column(expr).map(|at| self.columns.reference(scan.columns[at.0 as usize]));
        let stored_key = scan.table.partitioning.iter().flat_map(|partitioning| &partitioning.key);
        let key: Vec<Expr> = stored_key.map(|part| part.clone().replace(&mut in_query)).collect();
        let local: ColumnSet = scan.columns.iter().copied().chain(scan.row_id).collect();
        let key_columns = columns_of(&key);
        // Only the key's columns and parameters may appear, so that the executor can tell the two apart.
        let is_usable = |condition: &&Expr| {
            let read = &condition.columns() & &local;
            !read.is_empty() && read.is_subset(&key_columns) && !condition.is_volatile()
        };
        let usable: Vec<Expr> = scan.conditions.iter().filter(is_usable).cloned().collect();
        let waits = Cell::new(false);
        let note_unknown = |value: &Expr| {
            waits.set(waits.get() || value.as_literal().is_none() && is_fixed(value, &local));
            None
        };
        key.iter().for_each(|part| _ = ValueSet::satisfying(&usable, part, &note_unknown));
        let deferred = if waits.get() && self.settings.enable_partition_pruning { usable } else { Vec::new() };
        let at_start = (&columns_of(&deferred) - &local).is_subset(&self.parameters);
        Scheme { table: scan.table.clone(), key, deferred, at_start }
    }
}
