//! A stable sort for short lists, such as a plan's conditions. Rows are sorted by `kernel::sort`.
//!
//! The standard library's sort is compiled anew for each caller, at about 5 kB of the download each time. This one is
//! compiled once.

use std::cmp::Ordering;

pub fn sort_by<T>(items: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) {
    let order = order_of(items.len(), &|a, b| compare(&items[a], &items[b]));
    arrange(items, order);
}

/// Each key is computed once.
pub fn sort_by_key<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let keys: Vec<_> = items.iter().map(key).collect();
    arrange(items, order_of(keys.len(), &|a, b| keys[a].cmp(&keys[b])));
}

fn arrange<T>(items: &mut Vec<T>, order: Vec<usize>) {
    let mut unsorted: Vec<_> = items.drain(..).map(Some).collect();
    items.extend(order.into_iter().filter_map(|at| unsorted[at].take()));
}

#[inline(never)]
fn order_of(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|a, b| compare(*a, *b));
    order
}
