//! How many rows there will be, and how wide: PostgreSQL's `selfuncs.c`, in small.

mod joins;
mod pattern;
mod sample;
mod selectivity;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use litemap::LiteMap;

use super::exprs::as_column;
use crate::batch::{Batch, Column};
use crate::catalog::{Catalog, ColumnStatistics, ObjectId, Table};
use crate::expr::{ColumnId, Environment, Evaluator, Expr};
use crate::plan::logical::TableScan;
use crate::plan::value_set::without_widening;
use crate::types::{Type, Value, sort_by};

/// The number of different values that is assumed when nothing is known.
const DEFAULT_DISTINCT: f64 = 200.0;

/// What PostgreSQL takes an unknown array to hold.
pub const ARRAY_ELEMENTS: f64 = 10.0;

/// Autovacuum does not analyse a table that has had no more rows than this.
const ANALYZE_THRESHOLD: u64 = 50;

/// An estimate of rows is a whole number, and at least one.
pub fn clamp_rows(rows: f64) -> f64 {
    if rows > 1.0 { rows.min(1e100).round_ties_even() } else { 1.0 }
}

/// What is known about a column, as of the last node that was planned to yield it.
#[derive(Clone)]
pub struct Facts {
    /// A column that stands for the whole table or subquery that this one comes from.
    pub origin: ColumnId,
    stored: Option<(Rc<Table>, usize)>,
    /// The origin's rows before its own conditions, and after.
    pub all_rows: f64,
    pub rows: f64,
    /// Known better than statistics would tell.
    distinct: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct TableSize {
    pub rows: f64,
    pub pages: f64,
}

impl TableSize {
    pub fn times(self, growth: f64) -> TableSize {
        TableSize { rows: (self.rows * growth).round(), pages: (self.pages * growth).round() }
    }
}

/// A column's statistics, wherever they are kept.
pub enum Statistics<'a> {
    Analysed(&'a ColumnStatistics),
    Sampled(Rc<ColumnStatistics>),
}

impl std::ops::Deref for Statistics<'_> {
    type Target = ColumnStatistics;

    fn deref(&self) -> &ColumnStatistics {
        match self {
            Statistics::Analysed(statistics) => statistics,
            Statistics::Sampled(statistics) => statistics,
        }
    }
}

type Samples = LiteMap<(ObjectId, usize), Option<Rc<ColumnStatistics>>>;

pub struct Estimator<'a> {
    catalog: &'a Catalog,
    facts: BTreeMap<ColumnId, Facts>,
    /// `None` if tables that were never analysed are not to be sampled.
    samples: Option<RefCell<Samples>>,
    /// Whether to leave out the estimates that PostgreSQL does not make.
    pub is_postgres: bool,
    /// The statement's `now()`.
    now: i64,
}

impl<'a> Estimator<'a> {
    pub fn new(catalog: &'a Catalog, may_sample: bool, is_postgres: bool, now: i64) -> Self {
        Estimator { catalog, facts: BTreeMap::new(), samples: may_sample.then(RefCell::default), is_postgres, now }
    }

    /// The size of a table that is not partitioned.
    pub fn table_size(&self, table: &Rc<Table>) -> TableSize {
        self.stored_size(table).times(self.catalog.row_growth(table))
    }

    fn stored_size(&self, table: &Rc<Table>) -> TableSize {
        // A foreign table may serve a partitioned one.
        let stored = self.catalog.family(self.catalog.backing(table));
        let pages = stored.iter().map(|holder| holder.pages()).sum();
        match (&table.statistics, stored.iter().map(|holder| holder.heap.rows()).sum::<u64>()) {
            (Some(analysed), 0) if table.foreign.is_some() => TableSize { rows: analysed.rows, pages: analysed.pages },
            (Some(_), rows) => TableSize { rows: rows as f64, pages },
            // CREATE INDEX counts the rows, unless it comes before there are any.
            (None, rows @ 1..)
                if !self.is_overlooked(table) || table.indexes.iter().any(|it| it.constraint.is_none()) =>
            {
                TableSize { rows: rows as f64, pages }
            }
            // PostgreSQL takes a new table to have ten pages.
            (None, _) => {
                let width: u32 = table.columns.iter().map(|column| column.ty.average_width()).sum();
                let rows = match table.foreign {
                    Some(_) => 10.0 * 8192.0 / f64::from(width + 24),
                    None => 10.0 * f64::from(8168 / (width + 28)),
                };
                TableSize { rows: clamp_rows(rows), pages: 10.0 }
            }
        }
    }

    /// Whether it is a local table that is too small for autovacuum to have analysed it.
    fn is_overlooked(&self, table: &Rc<Table>) -> bool {
        let rows = || self.catalog.family(table).iter().map(|member| member.heap.rows()).sum::<u64>();
        self.is_postgres && table.foreign.is_none() && rows() <= ANALYZE_THRESHOLD && !self.catalog.is_sample(table)
    }

    /// The table or subquery that all the columns of these expressions come from, if there is just one.
    pub fn origin(&self, exprs: &[&Expr]) -> Option<&Facts> {
        let columns = super::exprs::columns_of(exprs.iter().copied());
        let mut all = columns.iter().filter_map(|id| self.facts.get(id));
        all.next().filter(|first| all.all(|other| other.origin == first.origin))
    }

    /// Makes the scan's columns stand for those of its table, which has so many rows.
    pub fn describe_scan(&mut self, scan: &TableScan, rows: f64) {
        let table = &scan.table;
        for (position, id) in scan.columns.iter().enumerate() {
            let is_unique = table.indexes.iter().any(|index| index.unique && index.columns() == Some(vec![position]));
            let (stored, distinct) = (Some((table.clone(), position)), is_unique.then_some(rows));
            self.facts.insert(*id, Facts { origin: scan.columns[0], stored, all_rows: rows, rows, distinct });
        }
    }

    /// Notes how many rows of a table its conditions leave.
    pub fn describe_filtered(&mut self, columns: &[ColumnId], rows: f64) {
        for id in columns {
            self.facts.entry(*id).and_modify(|facts| facts.rows = rows);
        }
    }

    /// Notes the columns of something other than a table, with how many values each has if that is known.
    pub fn describe_derived(&mut self, columns: &[(ColumnId, Option<f64>)], rows: f64) {
        for (id, distinct) in columns {
            let stored = self.facts.get(id).and_then(|facts| facts.stored.clone());
            let distinct = distinct.map(|distinct| distinct.min(rows));
            self.facts.insert(*id, Facts { origin: columns[0].0, stored, all_rows: rows, rows, distinct });
        }
    }

    pub fn facts(&self, expr: &Expr) -> Option<&Facts> {
        self.facts.get(&as_column(without_widening(expr))?)
    }

    pub fn saved(&self, columns: &[ColumnId]) -> Vec<(ColumnId, Facts)> {
        columns.iter().filter_map(|id| Some((*id, self.facts.get(id)?.clone()))).collect()
    }

    pub fn restore(&mut self, saved: Vec<(ColumnId, Facts)>) {
        self.facts.extend(saved);
    }

    pub fn statistics(&self, expr: &Expr) -> Option<Statistics<'_>> {
        let Facts { stored, all_rows, .. } = self.facts(expr)?;
        let (table, position) = stored.as_ref()?;
        let (statistics, growth) = (self.stored_statistics(table, position)?, self.catalog.row_growth(table));
        if growth == 1.0 {
            return Some(statistics);
        }
        let sampled = table.statistics.as_ref().map_or(all_rows / growth, |analysed| analysed.rows);
        let is_spread = table.statistics.is_none() && statistics.distinct < 0.0;
        let values = if is_spread { growth } else { self.catalog.value_growth(table, *position) };
        Some(Statistics::Sampled(Rc::new(statistics.grown(sampled, values))))
    }

    fn stored_statistics<'t>(&self, table: &'t Rc<Table>, position: &usize) -> Option<Statistics<'t>> {
        if let Some(analysed) = &table.statistics {
            return analysed.columns.get(*position).filter(|_| analysed.rows > 0.0).map(Statistics::Analysed);
        }
        // Autovacuum never analyses a foreign table.
        let is_unseen = self.is_postgres && table.foreign.is_some();
        let mut samples = self.samples.as_ref().filter(|_| !self.is_overlooked(table) && !is_unseen)?.borrow_mut();
        let sampled = samples.entry((table.id, *position));
        sampled
            .or_insert_with(|| sample::sample(self.catalog, table, *position).map(Rc::new))
            .clone()
            .map(Statistics::Sampled)
    }

    pub fn width(&self, id: ColumnId, ty: Type) -> u32 {
        let analysed = || {
            let (table, position) = self.facts.get(&id)?.stored.as_ref()?;
            Some(table.statistics.as_ref()?.columns.get(*position)?.width).filter(|width| *width > 0)
        };
        ty.fixed_width().or_else(analysed).unwrap_or(ty.average_width())
    }

    fn null_fraction(&self, expr: &Expr) -> f64 {
        self.statistics(expr).map_or(0.0, |statistics| statistics.null_fraction)
    }

    /// How many different values there are before any condition, unless that is only a guess.
    pub fn known_distinct(&self, expr: &Expr) -> Option<f64> {
        let facts = self.facts(expr)?;
        let counted = || match self.statistics(expr)?.distinct {
            share if share < 0.0 => Some(-share * facts.all_rows),
            count => (count > 0.0).then_some(count),
        };
        let few = (facts.all_rows < DEFAULT_DISTINCT).then_some(facts.all_rows);
        facts.distinct.or_else(counted).or((expr.ty() == Type::Bool).then_some(2.0)).or(few).map(clamp_rows)
    }

    pub fn distinct(&self, expr: &Expr) -> f64 {
        self.known_distinct(expr).unwrap_or(DEFAULT_DISTINCT)
    }

    /// The values of a column that its statistics list, the common ones first, each put through an expression of it.
    fn on_known_values(&self, expr: &Expr, column: &Expr) -> Option<Column> {
        let statistics = self.statistics(column)?;
        let common = statistics.most_common.iter().map(|(value, _)| value);
        let values: Vec<Value> = common.chain(&statistics.histogram).cloned().collect();
        let batch = Batch::new(vec![Column::from_values(&values, column.ty())], values.len());
        Evaluator::new(expr, &[as_column(column)?]).ok()?.evaluate(&batch, &Environment::default()).ok()
    }

    /// How many years, months or the like a column of dates spans. PostgreSQL counts the dates themselves.
    fn calendar_periods(&self, key: &Expr) -> Option<f64> {
        let (Expr::Call(function, arguments, ty), false) = (key, self.is_postgres) else { return None };
        let date = arguments.last().filter(|_| matches!(function.name(), "extract" | "date_part" | "date_trunc"))?;
        let periods = self.on_known_values(key, without_widening(date))?;
        let mut seen: Vec<Value> = (0..periods.len()).map(|row| periods.value(row)).collect();
        sort_by(&mut seen, |a, b| a.compare(b, *ty));
        seen.dedup();
        // Unless they repeat, there may be many more.
        (2 * seen.len() < periods.len()).then_some(seen.len() as f64)
    }

    /// How many groups these keys make of so many rows.
    pub fn groups(&self, keys: &[Expr], rows: f64) -> f64 {
        let (mut groups, mut by_origin) = (1.0, LiteMap::<ColumnId, LiteMap<ColumnId, &Facts>>::new());
        for key in keys {
            if key.ty() == Type::Bool {
                groups *= 2.0;
            } else if key.is_volatile() {
                return rows;
            } else if let Some(periods) = self.calendar_periods(key) {
                groups *= periods;
            } else {
                key.visit_columns(&mut |id| match self.facts.get(&id) {
                    Some(facts) => _ = by_origin.entry(facts.origin).or_default().insert(id, facts),
                    None => groups *= DEFAULT_DISTINCT,
                });
            }
        }
        for columns in by_origin.values() {
            let counts: Vec<f64> = columns.keys().map(|id| self.distinct(&Expr::Column(*id, Type::Unknown))).collect();
            let Some(&&Facts { all_rows, rows, .. }) = columns.values().next() else { continue };
            // Columns of one table are seldom independent.
            let most = counts.iter().copied().fold(0.1 * all_rows, f64::max).min(all_rows);
            let mut distinct = counts.iter().product::<f64>().min(most).max(1.0);
            if rows < all_rows {
                distinct *= 1.0 - libm::pow((all_rows - rows) / all_rows, all_rows / distinct);
            }
            groups *= clamp_rows(distinct);
        }
        groups.ceil().min(rows).max(1.0)
    }
}
