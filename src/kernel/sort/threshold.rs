//! The bar that a row must clear to enter a top-N: the keys of the last row that is in it so far.

use std::cmp::Ordering;

use arrow_buffer::BooleanBuffer;

use crate::batch::{Column, set_rows, values_at};
use crate::expr::compare::{broadcast, test, validity};
use crate::kernel::Order;
use crate::kernel::compare::ranks;

pub struct Threshold {
    /// For each key, its order and one row.
    bars: Vec<(Order, Column)>,
}

impl Threshold {
    pub fn new(orders: &[Order], keys: &[Column], row: u32) -> Threshold {
        Threshold { bars: orders.iter().zip(keys).map(|(order, key)| (*order, key.take(&[row]))).collect() }
    }

    /// The rows that sort strictly before the threshold, perhaps without some that are not among the `limit` first.
    pub fn select(&self, keys: &[Column], limit: usize) -> Vec<u32> {
        select(&self.bars, keys, limit)
    }
}

/// One test of the first key usually rules out every row. Only those that tie on it go on to the next.
fn select(bars: &[(Order, Column)], keys: &[Column], limit: usize) -> Vec<u32> {
    let ([(order, bar), later_bars @ ..], [key, later_keys @ ..]) = (bars, keys) else { return Vec::new() };
    let contenders = set_rows(&!&precedes(*order, bar, key));
    if contenders.is_empty() {
        return contenders;
    }
    let is_ahead = precedes(*order, &key.take(&contenders), bar);
    let [mut ahead, tied] = [is_ahead.clone(), !&is_ahead].map(|bits| values_at(&contenders, &set_rows(&bits)));
    if ahead.len() / 2 > limit {
        keep_leaders(&key.take(&ahead), &mut ahead, limit, order.descending);
    }
    if tied.is_empty() {
        return ahead;
    }
    let later_keys: Vec<Column> = later_keys.iter().map(|key| key.take(&tied)).collect();
    let mut passes = vec![false; key.len()];
    for row in ahead.into_iter().chain(values_at(&tied, &select(later_bars, &later_keys, limit))) {
        passes[row as usize] = true;
    }
    contenders.into_iter().filter(|&row| passes[row as usize]).collect()
}

/// The rows in which `left` sorts before `right`. Either may have one row for all.
fn precedes(order: Order, left: &Column, right: &Column) -> BooleanBuffer {
    let (lesser, greater) = if order.descending { (right, left) } else { (left, right) };
    let by_value = test(Ordering::Less, lesser, greater, order.storage);
    if left.nulls().is_none() && right.nulls().is_none() {
        return by_value;
    }
    let [has_left, has_right] = [left, right].map(|column| broadcast(validity(column), by_value.len()));
    let by_null = if order.nulls_first { &!&has_left & &has_right } else { &has_left & &!&has_right };
    &(&by_value & &(&has_left & &has_right)) | &by_null
}

/// Drops the rows that this key of theirs puts behind `limit` others. It helps when the input keeps improving.
fn keep_leaders(key: &Column, rows: &mut Vec<u32>, limit: usize, descending: bool) {
    let Some(ranks) = ranks(key).filter(|_| key.nulls().is_none()) else { return };
    // As unsigned words, for which the sorting code exists already.
    let place = |rank: &i64| (rank ^ if descending { i64::MAX } else { i64::MIN }) as u64;
    let mut places: Vec<u64> = ranks.iter().map(place).collect();
    places.sort_unstable();
    let mut ranks = ranks.iter();
    rows.retain(|_| ranks.next().is_some_and(|rank| place(rank) <= places[limit]));
}
