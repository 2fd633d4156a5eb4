//! Reading one table.

use std::rc::Rc;

use super::path::Equalities;
use super::{Path, Planner, Relation, Want};
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{ColumnSet, TableScan};
use crate::plan::{Access, Operation, Scan};
use crate::planner::ScanSize;
use crate::planner::cost::ScanCost;
use crate::planner::estimate::{TableSize, clamp_rows};
use crate::planner::exprs::{as_column, as_equality, columns_of, is_never_true, reads_any};
use crate::types::Result;

/// A table that holds its own rows, and what the query needs of it.
pub struct Reading<'a> {
    pub scan: &'a TableScan,
    pub want: &'a Want,
    /// The scan's own columns; whatever else its conditions read is a parameter.
    pub local: ColumnSet,
    pub conditions: Vec<Expr>,
    pub output: Vec<ColumnId>,
    pub size: TableSize,
    /// How often a nested loop will repeat the scan.
    pub loops: f64,
}

impl Planner<'_> {
    pub(super) fn scan(&mut self, scan: &TableScan, want: &Want, loops: f64) -> Result<Relation> {
        let all = scan.columns.iter().copied().chain(scan.row_id);
        let mut output: Vec<ColumnId> = all.filter(|id| want.columns.contains(id)).collect();
        // Partitions may store their columns in different orders, and must all yield them in one.
        output.sort();
        if scan.conditions.iter().any(is_never_true)
            || self.settings.is_postgres() && (contradict(&scan.conditions) || wants_impossible_null(scan))
            || self.is_excluded(scan, want)
        {
            return Ok(self.nothing(&output, want));
        }
        if scan.table.partitioning.is_some() {
            return self.partitioned_scan(scan, &output, want, loops);
        }
        let size = self.estimator.table_size(&scan.table);
        self.estimator.describe_scan(scan, size.rows);
        let local: ColumnSet = scan.columns.iter().copied().chain(scan.row_id).collect();
        let rows = clamp_rows(size.rows * self.estimator.selectivity(&scan.conditions, &local));
        self.estimator.describe_filtered(&scan.columns, rows);
        let mut relation = Relation::new(rows, size.rows, want);
        relation.equalities = Rc::new(equalities_of(scan));
        if self.is_unique_on(scan, &relation.equalities.constants) {
            (relation.rows, relation.ceiling) = (1.0, 1.0);
        }
        let conditions = self.in_evaluation_order(scan.conditions.clone());
        let reading = Reading { scan, want, local, conditions, output, size, loops };
        if scan.table.foreign.is_some() && (scan.row_id.is_none() || scan.table.row_mark.is_some()) {
            self.add_foreign_scans(&mut relation, &reading)?;
        } else {
            self.add_local_scans(&mut relation, &reading);
            relation.replica = self.replica(&reading, &relation);
        }
        Ok(relation)
    }

    /// Whether a unique index allows only one row for each value of these expressions.
    pub(super) fn is_unique_on(&self, scan: &TableScan, exprs: &[Expr]) -> bool {
        let is_given = |position: &usize| {
            let column = self.columns.reference(scan.columns[*position]);
            exprs.iter().any(|expr| *expr.without_relabel() == column)
        };
        scan.table
            .indexes
            .iter()
            .any(|index| index.unique && index.columns().is_some_and(|columns| columns.iter().all(is_given)))
    }

    pub(super) fn add_local_scans(&mut self, relation: &mut Relation, reading: &Reading) {
        let mut cost = self.costs.sequential_scan(reading.size, &reading.conditions);
        cost.fixed = cost.fixed.enabled_if(self.settings.enable_seqscan);
        for workers in self.worker_choices(reading, &cost) {
            relation.add(self.scan_path(
                reading,
                Access::Sequential,
                &reading.conditions,
                &cost,
                workers,
                relation.rows,
            ));
        }
        for index in &reading.scan.table.indexes {
            self.add_index_scans(relation, reading, index);
        }
        if self.settings.is_postgres() {
            self.add_combined_bitmap_scans(relation, reading);
        }
    }

    /// No workers, and if a parallel scan is possible, as many as it deserves.
    pub(super) fn worker_choices(&self, reading: &Reading, cost: &ScanCost) -> Vec<u32> {
        let workers = self.costs.workers(cost, reading.scan.table.parallel_workers, reading.want.member);
        // PostgreSQL's workers take no part in a statement that changes rows. fanin's are added after the search.
        if workers > 0 && self.settings.is_postgres() && !self.changes_rows { vec![0, workers] } else { vec![0] }
    }

    pub(super) fn scan_path(
        &self,
        reading: &Reading,
        access: Access,
        filter: &[Expr],
        cost: &ScanCost,
        workers: u32,
        rows: f64,
    ) -> Path {
        let TableScan { table, alias, columns, row_id, .. } = reading.scan;
        let filtered = columns_of(filter);
        let is_read = |(_, id): &(usize, ColumnId)| reading.want.columns.contains(id) || filtered.contains(id);
        let (positions, mut read): (Vec<usize>, Vec<ColumnId>) =
            columns.iter().copied().enumerate().filter(is_read).unzip();
        read.extend(row_id);
        let (table, alias, parallel) = (table.reference(), alias.clone(), workers > 0);
        let operation = Operation::Scan(Scan { table, alias, positions, row_id: row_id.is_some(), parallel, access });
        let divisor = self.costs.parallel_divisor(workers);
        let mut path = self.path(
            operation,
            Vec::new(),
            read,
            cost.fixed.plus(self.costs.once(filter), cost.cpu / divisor),
            clamp_rows(rows / divisor),
        );
        path.filter = filter.to_vec();
        path.output = self.identity(&reading.output);
        path.width = self.width(&path.output);
        path.workers = workers;
        // PostgreSQL's workers cannot see a temporary table.
        let is_private = self.settings.is_postgres() && reading.scan.table.schema.starts_with("pg_temp");
        path.parallel_safe &= row_id.is_none() && !is_private && self.allows_workers(filter);
        let requested = reading.scan.table.parallel_workers;
        let deserved = self.costs.workers(cost, requested, reading.want.member);
        path.note.reading = Some(ScanSize { rows: reading.size.rows, deserved, is_requested: requested.is_some() });
        path.note.ranks = vec![reading.scan.rank()];
        path.note.table_columns = vec![columns.clone()];
        path
    }
}

/// Whether two of the conditions give one expression different values.
fn contradict(conditions: &[Expr]) -> bool {
    let given = || {
        conditions.iter().filter_map(as_equality).filter_map(|(subject, value)| Some((subject, value.as_literal()?)))
    };
    given().any(|(subject, value)| {
        given().any(|(other, its)| other == subject && value.compare(its, subject.ty()).is_ne())
    })
}

/// Whether a condition asks for NULL in a column that is NOT NULL.
fn wants_impossible_null(scan: &TableScan) -> bool {
    let forbids_null =
        |id| scan.columns.iter().zip(&scan.table.columns).any(|(it, column)| *it == id && column.not_null);
    let asks =
        |condition: &Expr| matches!(condition, Expr::IsNull(tested) if as_column(tested).is_some_and(forbids_null));
    scan.conditions.iter().any(asks)
}

pub fn equalities_of(scan: &TableScan) -> Equalities {
    let local: ColumnSet = scan.columns.iter().copied().collect();
    let mut equalities = Equalities::default();
    for (a, b) in scan.conditions.iter().filter_map(as_equality) {
        match (reads_any(a, &local), reads_any(b, &local)) {
            (true, true) => equalities.classes.unite(a, b),
            (true, false) => equalities.constants.extend([a.clone(), a.without_relabel().clone()]),
            (false, _) => equalities.constants.extend([b.clone(), b.without_relabel().clone()]),
        }
    }
    equalities
}
