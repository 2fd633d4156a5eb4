//! Reading a partitioned table: which partitions, and which of them may yet be skipped at run time.

use std::cell::Cell;
use std::rc::Rc;

use super::append::Parts;
use super::exclusion::spelled_out;
use super::scan::equalities_of;
use super::{Planner, Relation, Want};
use crate::catalog::{Bound, ObjectId, Partitioning, Strategy, Table, TextKind};
use crate::expr::{ColumnId, Expr, SortKey};
use crate::plan::logical::{ColumnSet, Columns, TableScan};
use crate::plan::value_set::ValueSet;
use crate::plan::{JoinKind, Pruning, PruningStep, matching_partitions};
use crate::planner::exprs::{as_column, columns_of, is_fixed};
use crate::types::Result;

/// How a relation's parts divide its rows.
#[derive(Clone)]
pub struct Scheme {
    table: Rc<Table>,
    /// The partition key, in the query's columns.
    pub key: Vec<Expr>,
    /// Keys that a join has brought along. They divide the rows alike, except that their NULLs can be anywhere.
    nullable_keys: Vec<Vec<Expr>>,
    /// Conditions on the key that wait for parameters.
    deferred: Vec<Expr>,
    at_start: bool,
}

impl Scheme {
    pub fn partitioning(&self) -> &Partitioning {
        self.table.partitioning.as_ref().expect("a scheme is made only for a partitioned table")
    }

    /// A table that is cut in the same way, by another key.
    pub fn with_key(&self, key: Vec<Expr>) -> Scheme {
        Scheme { table: self.table.clone(), key, nullable_keys: Vec::new(), deferred: Vec::new(), at_start: false }
    }

    pub fn hashed(key: Expr, parts: u32) -> Scheme {
        let partitions = (0..parts).map(|remainder| (ObjectId(0), Bound::Hash { modulus: parts, remainder })).collect();
        let partitioning = Some(Partitioning { strategy: Strategy::Hash, key: vec![key.clone()], partitions });
        let table = Rc::new(Table { partitioning, ..Table::default() });
        Scheme { table, key: vec![key], nullable_keys: Vec::new(), deferred: Vec::new(), at_start: false }
    }

    pub fn prunes_at_run_time(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// As yet without children.
    pub fn pruning(&self) -> Option<Pruning> {
        self.prunes_at_run_time().then(|| {
            let (partitioning, conditions) = (self.partitioning().clone(), self.deferred.clone());
            let steps = vec![PruningStep { partitioning, conditions, key: self.key.clone() }];
            Pruning { steps, child_partitions: Vec::new(), at_start: self.at_start }
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &Vec<Expr>> {
        [&self.key].into_iter().chain(&self.nullable_keys)
    }

    /// Whether both cut keys of the same types in the same way, if perhaps at other places.
    pub fn is_like(&self, other: &Scheme) -> bool {
        self.partitioning().strategy == other.partitioning().strategy
            && self.key.iter().map(|part| part.ty().base()).eq(other.key.iter().map(|part| part.ty().base()))
    }

    /// Whether equal keys go to partitions at the same position.
    pub fn has_bounds_of(&self, other: &Scheme) -> bool {
        let (own, theirs) = (self.partitioning(), other.partitioning());
        own.partitions.iter().map(|(_, bound)| bound).eq(theirs.partitions.iter().map(|(_, bound)| bound))
    }

    /// How a join on the keys is divided. Its parts have the positions of the outer side's.
    pub fn joined(&self, inner: &Scheme, kind: &JoinKind, columns: &mut Columns) -> Scheme {
        let (mut joined, is_full) = (self.clone(), *kind == JoinKind::Full);
        let is_alike = self.has_bounds_of(inner);
        if is_alike || !is_full {
            joined.nullable_keys.extend(inner.keys().cloned());
        }
        if is_full {
            // Either side's key can be NULL in any part. Only the column that USING makes of both still divides all.
            let key = match (&self.key[..], &inner.key[..]) {
                ([own], [theirs]) if is_alike => vec![Expr::Coalesce(vec![own.clone(), theirs.clone()], own.ty())],
                _ => self.key.iter().map(|part| Expr::Column(columns.add("", part.ty()), part.ty())).collect(),
            };
            joined.nullable_keys.push(std::mem::replace(&mut joined.key, key));
            joined.deferred.clear();
        }
        joined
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
        let matching = self.matching(partitioning, &scheme.key, conditions);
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
        for position in (0..matching.len()).filter(|at| matching[*at]) {
            self.partitions_read += 1;
            let member = self.partition_scan(scan, &scheme, position, self.partitions_read)?;
            let member = self.scan(&member, &member_want, loops)?;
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
        let parts = Parts {
            scheme: is_known.then_some(scheme),
            parent: Some((scan.rank(), scan.alias.clone())),
            members,
            has_rivals: false,
        };
        let relation = self.append(parts, Rc::new(equalities_of(scan)), want);
        self.estimator.describe_filtered(&scan.columns, relation.rows);
        Ok(relation)
    }

    /// For each partition, whether the conditions' constants leave it a chance.
    pub(super) fn matching(&self, partitioning: &Partitioning, key: &[Expr], conditions: &[Expr]) -> Vec<bool> {
        let matching = |all: &[Expr]| matching_partitions(partitioning, key, all, &|expr| expr.as_literal().cloned());
        if !self.settings.is_postgres() {
            return matching(conditions);
        }
        let conditions: Vec<Expr> = conditions.iter().map(|condition| spelled_out(condition, key)).collect();
        // No range holds a NULL, in whichever column of the key.
        let matching = |all: &[Expr]| {
            let is_null = |part| ValueSet::satisfying(all, part, &|_| None).ranges.is_empty();
            let (mut found, default) = (matching(all), partitioning.default_partition());
            if partitioning.strategy == Strategy::Range && key.iter().any(is_null) {
                found.iter_mut().enumerate().for_each(|(at, found)| *found &= Some(at) == default);
            }
            found
        };
        let mut found = matching(&conditions);
        // Each arm of an OR is followed by itself, since it may tie the columns of the key together.
        for condition in conditions.iter().filter(|_| key.len() > 1) {
            let Expr::Or(arms) = condition else { continue };
            let by_arm: Vec<_> = arms.iter().map(|arm| matching(std::slice::from_ref(arm))).collect();
            found.iter_mut().enumerate().for_each(|(at, found)| *found &= by_arm.iter().any(|arm| arm[at]));
        }
        found
    }

    pub(super) fn partition_scan(
        &self,
        scan: &TableScan,
        scheme: &Scheme,
        position: usize,
        copy: u32,
    ) -> Result<TableScan> {
        let table =
            self.catalog.table(scheme.partitioning().partitions[position].0)?.marked(scan.table.row_mark.clone());
        let columns = table.positions_in(&scan.table).into_iter().map(|at| scan.columns[at]).collect();
        Ok(TableScan { table, columns, copy, ..scan.clone() })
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
        Scheme { table: scan.table.clone(), key, nullable_keys: Vec::new(), deferred, at_start }
    }
}
