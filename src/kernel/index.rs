//! One row group's part of an index: its row numbers in the order of the key, searched by bisection.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use super::{Order, compare_cells, sort_rows};
use crate::batch::Column;
use crate::expr::Comparison;
use crate::storage::RowGroup;
use crate::types::Type;

/// The group's rows, ascending by these columns with NULLs last, and whether they had to be sorted just now.
pub fn order_of(group: &RowGroup, positions: &[usize], orders: &[Order]) -> (Rc<[u32]>, bool) {
    let mut known = group.cache.orders.borrow_mut();
    if let Some(order) = known.get(positions) {
        return (order.clone(), false);
    }
    let order: Rc<[u32]> = sort_rows(&group.batch.project(positions).columns, orders, group.batch.rows).into();
    known.insert(positions.to_vec(), order.clone());
    (order, true)
}

const NEARBY: usize = 4;

/// That a key column compares in a certain way with any of some values.
pub struct Restriction {
    /// Which column of the key.
    column: usize,
    order: Order,
    comparison: Comparison,
    /// Ascending and distinct. Only equality has more than one.
    values: Column,
}

impl Restriction {
    pub fn new(column: usize, ty: Type, comparison: Comparison, mut values: Column) -> Restriction {
        let order = Order::ascending(ty);
        if values.len() > 1 {
            let mut rows = sort_rows(std::slice::from_ref(&values), &[order], values.len());
            rows.dedup_by(|a, b| compare_cells(order, &values, *a as usize, &values, *b as usize).is_eq());
            values = values.take(&rows);
        }
        Restriction { column, order, comparison, values }
    }

    /// Appends the parts of a range of `rows` that pass. Within the range the rows are sorted by this column.
    fn narrow(&self, key: &Column, rows: &[u32], range: Range<usize>, passing: &mut Vec<Range<usize>>) {
        use Comparison::*;
        let Range { start, end } = range;
        let nulls = || match key.nulls() {
            Some(nulls) => start + rows[start..end].partition_point(|&row| nulls.is_valid(row as usize)),
            None => end,
        };
        for value in 0..self.values.len() {
            if self.values.is_null(value) && !matches!(self.comparison, DistinctFrom | NotDistinctFrom) {
                continue;
            }
            let compare = |row: u32| compare_cells(self.order, key, row as usize, &self.values, value);
            let first_from = |least| start + first_from(&rows[start..end], least, &compare);
            let (equal, greater) = (|| first_from(Ordering::Equal), || first_from(Ordering::Greater));
            let parts = match self.comparison {
                Eq | NotDistinctFrom => {
                    // A key has few rows as a rule, so their end is looked for nearby first.
                    let first = equal();
                    let nearby = rows[first..end].iter().take(NEARBY).take_while(|row| compare(**row).is_eq()).count();
                    [first..if nearby < NEARBY { first + nearby } else { greater() }, end..end]
                }
                Lt => [start..equal(), end..end],
                LtEq => [start..greater(), end..end],
                Gt => [greater()..nulls(), end..end],
                GtEq => [equal()..nulls(), end..end],
                NotEq => [start..equal(), greater()..nulls()],
                DistinctFrom => [start..equal(), greater()..end],
            };
            passing.extend(parts.into_iter().filter(|part| !part.is_empty()));
        }
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }
}

/// The place of the first row that compares as `least` or higher.
#[inline(never)]
fn first_from(rows: &[u32], least: Ordering, compare: &impl Fn(u32) -> Ordering) -> usize {
    // Most groups of a table that is stored in key order lie wholly to one side.
    if compare(rows[0]) >= least {
        0
    } else if compare(rows[rows.len() - 1]) < least {
        rows.len()
    } else {
        rows.partition_point(|&row| compare(row) < least)
    }
}

/// The ranges of `order` whose rows pass every restriction. Those on earlier columns must come first.
pub fn search(group: &RowGroup, positions: &[usize], order: &[u32], restrictions: &[Restriction]) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = (!order.is_empty()).then_some(0..order.len()).into_iter().collect();
    for restriction in restrictions {
        let key = &group.batch.columns[positions[restriction.column]];
        for range in std::mem::take(&mut ranges) {
            restriction.narrow(key, order, range, &mut ranges);
        }
    }
    ranges
}
