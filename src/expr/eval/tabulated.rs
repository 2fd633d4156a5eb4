//! A costly expression of one column of integers or dates, worked out once for each value in the column's range.
//!
//! Millions of rows often hold only a few thousand days. Looking up a row's result takes a nanosecond or two.

use std::cell::{Cell, RefCell};

use super::{Node, Rows};
use crate::batch::{Batch, Column, set_rows};
use crate::types::Type;

const MOST_VALUES: u64 = 1 << 16;
const MOST_BYTES: u64 = 2 << 20;

/// The least and the greatest value.
type Range = (i32, i32);

fn length((low, high): Range) -> u64 {
    u64::from(high.abs_diff(low)) + 1
}

pub(super) struct Tabulated {
    /// The column's position and type.
    input: (usize, Type),
    /// The result for each value of the range, and then for NULL.
    table: RefCell<Option<(Range, Column)>>,
    /// The range of all the values so far.
    seen: Cell<Range>,
    /// The rows that have been evaluated one by one since the table was made. They pay for the next.
    credit: Cell<u64>,
    /// Whether a table has failed, or been too large. Values that no row has must not cause an error.
    has_given_up: Cell<bool>,
}

impl Tabulated {
    pub fn new(input: (usize, Type)) -> Tabulated {
        let (table, credit, has_given_up) = Default::default();
        Tabulated { input, table, seen: Cell::new((i32::MAX, i32::MIN)), credit, has_given_up }
    }

    /// `None` if the rows are better evaluated one by one.
    pub fn look_up(&self, node: &Node, rows: &Rows) -> Option<Column> {
        let all = Some(&rows.batch.columns[self.input.0]).filter(|_| rows.count >= 64 && !self.has_given_up.get())?;
        let column = rows.selection.map_or_else(|| all.clone(), |selection| all.take(selection));
        let (Column::Int32(values), Column::Int32(present)) = (&column, column.without_nulls()) else { return None };
        let widen = |(low, high): Range, &value: &i32| (low.min(value), high.max(value));
        let own = present.values().iter().fold((*present.values().first()?, i32::MIN), widen);
        let mut table = self.table.borrow_mut();
        if table.as_ref().is_none_or(|((low, high), _)| own.0 < *low || *high < own.1) {
            self.seen.set([own.0, own.1].iter().fold(self.seen.get(), widen));
            self.credit.set(self.credit.get() + rows.count as u64);
            // Sorted rows bring a few new values with each batch, and the old ones never return.
            let range = if length(own) <= rows.count as u64 / 16 { own } else { self.seen.get() };
            if length(range) > MOST_VALUES.min(self.credit.get() / 2) {
                return None;
            }
            self.credit.set(0);
            *table = self.tabulate(node, range, rows).map(|results| (range, results));
            self.has_given_up.set(table.is_none());
        }
        let ((low, _), results) = table.as_ref()?;
        let mut places: Vec<u32> = values.values().iter().map(|value| value.wrapping_sub(*low) as u32).collect();
        for row in column.nulls().iter().flat_map(|nulls| set_rows(&!nulls.inner())) {
            places[row as usize] = results.len() as u32 - 1;
        }
        results.try_take(&places).ok()
    }

    fn tabulate(&self, node: &Node, range: Range, rows: &Rows) -> Option<Column> {
        let (position, ty) = self.input;
        let values = Column::counting(range.0.into(), 1, length(range) as i32, ty);
        let values = Column::concat(&[values, Column::nulls_of(ty, 1)]).ok()?;
        let batch = Batch::new(vec![values; position + 1], length(range) as usize + 1);
        let results = node.evaluate(&Rows::all(&batch, rows.environment)).ok()?.into_owned();
        // Each row gets a copy of a result, so none may be long.
        (results.len() == batch.rows && results.bytes() <= MOST_BYTES && results.widest() <= 256).then_some(results)
    }
}
