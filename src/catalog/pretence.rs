//! Pretend sizes: tables whose rows stand for many more.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use litemap::LiteMap;

use super::objects::Key;
use super::{Catalog, ColumnStatistics, Table};
use crate::types::{Type, Value};

#[derive(Clone, Debug)]
pub enum Pretence {
    /// The storage parameter `fanin.rows`.
    Rows(f64),
    /// From a dump's statistics, or for a simulated shard, from its coordinator.
    Known(Growth),
}

/// How many times larger a table is than its sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Growth {
    pub rows: f64,
    /// For each column, how many times more different values it has. A key has more, but a status has not.
    pub values: Vec<f64>,
}

impl Catalog {
    /// Whether it, or a table that it is a part of, has been given a pretend size.
    pub fn is_sample(&self, table: &Rc<Table>) -> bool {
        self.lineage(table).chain(self.lineage(self.backing(table))).any(|it| it.pretence.is_some())
    }

    /// How many rows each row of the table stands for. A partition takes that from its parent.
    pub fn row_growth(&self, table: &Rc<Table>) -> f64 {
        let lineage = |table| std::iter::successors(Some(table), |table: &&Rc<Table>| self.table(table.parent?).ok());
        let mut candidates = lineage(table).chain(lineage(self.backing(table)));
        match candidates.find_map(|table| Some((table, table.pretence.as_ref()?))) {
            Some((_, Pretence::Known(growth))) => growth.rows,
            Some((table, Pretence::Rows(rows))) => {
                let holders = self.family(table).into_iter().flat_map(|member| self.holders(member));
                let mut sampled = LiteMap::new_vec();
                holders.for_each(|holder| _ = sampled.insert(holder.id, holder.heap.rows()));
                match sampled.values().sum::<u64>() {
                    0 => 1.0,
                    sampled => (rows / sampled as f64).max(1.0),
                }
            }
            None => 1.0,
        }
    }

    /// `None` unless the table is a sample.
    pub fn growth(&self, table: &Rc<Table>) -> Option<Growth> {
        if let Some(Pretence::Known(growth)) = &table.pretence {
            return Some(growth.clone());
        }
        let rows = Some(self.row_growth(table)).filter(|rows| *rows > 1.0)?;
        Some(Growth { rows, values: (0..table.columns.len()).map(|at| self.value_growth(table, at)).collect() })
    }

    /// A column that refers to another table's key grows with that table. Any other grows if its values seldom repeat,
    /// unless they are dates: a larger table has more rows for each day, not more days.
    pub fn value_growth(&self, table: &Rc<Table>, position: usize) -> f64 {
        // A shard has too few of a column's values to show what that refers to.
        if let Some(whole) = table.parent.filter(|_| table.is_shard).and_then(|id| self.table(id).ok()) {
            return self.value_growth(whole, position);
        }
        let rows = self.row_growth(table);
        // Beyond the columns is the row's id.
        let Some(column) = table.columns.get(position) else { return rows };
        if let Some(Pretence::Known(growth)) = &table.pretence {
            return growth.values.get(position).copied().unwrap_or(1.0);
        } else if rows == 1.0 || column.ty == Type::Date {
            return 1.0;
        }
        let mut keys = self.lineage(table).flat_map(|table| table.foreign_keys.iter().chain(&table.idle_keys));
        let declared = keys.find(|key| key.columns == [column.name.clone()]).and_then(|key| self.table(key.table).ok());
        let statistics = table.statistics.as_ref().and_then(|statistics| statistics.columns.get(position));
        let is_unique = table.indexes.iter().any(|index| index.unique && index.columns() == Some(vec![position]));
        let rows_seen = table.statistics.as_ref().map_or(0.0, |statistics| statistics.rows);
        let repeats = statistics.filter(|it| !is_unique && it.distinct != -1.0);
        match declared.or_else(|| self.seems_to_refer_to(repeats?, rows_seen)) {
            Some(referenced) => self.row_growth(referenced).min(rows),
            None if is_unique || statistics.is_some_and(|it| it.distinct < 0.0) => rows,
            None => 1.0,
        }
    }

    /// Many foreign keys are never declared. So an integer column is taken to refer to a table that has a column of
    /// distinct integers with the same range, of which it uses at least half.
    fn seems_to_refer_to(&self, column: &ColumnStatistics, rows: f64) -> Option<&Rc<Table>> {
        let (low, high) = integer_range(column)?;
        let fits = |table: &&Rc<Table>| {
            let is_key = |key: &ColumnStatistics| {
                let is_near =
                    |(start, end): (f64, f64)| (start - low).abs() + (end - high).abs() <= 0.02 * (end - start);
                key.distinct == -1.0 && integer_range(key).is_some_and(is_near)
            };
            table.statistics.iter().any(|it| 2.0 * column.distinct(rows) >= it.rows && it.columns.iter().any(is_key))
        };
        let analysed = self.objects.find(Key::Analysed).filter_map(|id| self.table(id).ok());
        let whole = |table| std::iter::successors(Some(table), |it: &&Rc<Table>| self.table(it.parent?).ok()).last();
        analysed.filter(fits).filter_map(whole).min_by_key(|table| table.pretence.is_none())
    }
}

fn integer_range(column: &ColumnStatistics) -> Option<(f64, f64)> {
    let values = column.most_common.iter().map(|(value, _)| value).chain(&column.histogram);
    let integers = values.filter_map(|value| if let Value::Int(value) = value { Some(*value as f64) } else { None });
    integers.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl ColumnStatistics {
    /// How many different values there are in a table of so many rows.
    pub fn distinct(&self, rows: f64) -> f64 {
        if self.distinct < 0.0 { -self.distinct * rows } else { self.distinct }
    }

    /// What ANALYZE would find in the whole table, given how many rows the sample has and how the column grows.
    pub fn grown(&self, sampled: f64, values: f64) -> ColumnStatistics {
        let distinct = values * self.distinct(sampled);
        let mut grown = ColumnStatistics { distinct, ..self.clone() };
        if values > 1.0 {
            // Only a value that is far commoner than the others is still common among many more.
            grown.most_common.retain(|(_, frequency)| frequency * distinct / values > 3.0);
        }
        grown
    }
}
