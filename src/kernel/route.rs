//! Divides rows among processes, so that rows with equal keys meet. Every process must divide them alike.

use super::compare::{fill_nulls, ranks, span, text_at};
use super::keys::{hash_bytes, mix};
use super::{Order, Threshold, sort_rows};
use crate::batch::{Batch, Column, pack_slice, set_rows, values_at};
use crate::types::Type;

/// The numbers of the rows that go to each of so many parts.
pub fn route(keys: &[Column], types: &[Type], rows: usize, parts: usize) -> Vec<Vec<u32>> {
    let mut hashes = vec![0; rows];
    for (key, ty) in keys.iter().zip(types) {
        let mut words = words(key, *ty);
        fill_nulls(&mut words, key, 0);
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = mix(*hash, word));
    }
    let mut routes = vec![Vec::with_capacity(rows / parts + rows / 16); parts];
    // A hash table goes by other bits, so each part still fills the whole of its table.
    (0..).zip(hashes).for_each(|(row, hash)| routes[(((hash >> 32) * parts as u64) >> 32) as usize].push(row));
    routes
}

/// Bounds that cut keys into ranges, each with about as many of a sample's rows.
pub struct Ranges(Vec<Threshold>);

impl Ranges {
    /// The sample must have a row.
    pub fn new(sample: &Batch, orders: &[Order], parts: usize) -> Ranges {
        let sorted = sort_rows(&sample.columns, orders, sample.rows);
        let bound = |part: usize| Threshold::new(orders, &sample.columns, sorted[part * sample.rows / parts]);
        Ranges((1..parts).map(bound).collect())
    }

    /// The numbers of the rows in each range.
    pub fn route(&self, keys: &Batch) -> Vec<Vec<u32>> {
        let mut routes = Vec::new();
        bisect(&self.0, keys, (0..keys.rows as u32).collect(), &mut routes);
        routes
    }
}

fn bisect(bounds: &[Threshold], keys: &Batch, mut rows: Vec<u32>, routes: &mut Vec<Vec<u32>>) {
    let (lower, [middle, upper @ ..]) = bounds.split_at(bounds.len() / 2) else { return routes.push(rows) };
    let before = if rows.is_empty() { Vec::new() } else { middle.select(&keys.take(&rows).columns, usize::MAX) };
    bisect(lower, keys, values_at(&rows, &before), routes);
    before.iter().for_each(|&at| rows[at as usize] = u32::MAX);
    bisect(upper, keys, values_at(&rows, &set_rows(&pack_slice(&rows, |row| row != u32::MAX))), routes);
}

/// A word for each row, which is the same for equal values in whatever form their column has.
fn words(key: &Column, ty: Type) -> Vec<u64> {
    let rows = 0..key.len();
    match key {
        Column::Text(array) => rows.map(|row| hash_bytes(text_at(array, row, ty.storage()))).collect(),
        Column::Interval(array) => array.values().iter().map(|value| span(*value) as u64).collect(),
        Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_) => {
            rows.map(|row| key.numeric(row).normalize().short().map_or(0, |(digits, _)| digits as u64)).collect()
        }
        _ => ranks(key).unwrap_or_default().iter().map(|&rank| rank as u64).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::testing::{Sampler, alike, columns, ordering};

    #[test]
    fn ranges_take_every_row_and_follow_each_other() {
        for seed in 0..200 {
            let mut random = Sampler::new(seed);
            let types = random.types(1..3);
            let (orders, rows) = (random.orders(&types), random.rows(&types, 60));
            let keys = Batch::new(columns(&rows, &types), rows.len());
            if keys.rows < 2 {
                continue;
            }
            let routes = Ranges::new(&keys.slice(0, keys.rows / 2), &orders, 5).route(&keys);
            let mut all = routes.concat();
            all.sort_unstable();
            assert!(routes.len() == 5 && all.into_iter().eq(0..rows.len() as u32), "seed {seed}");
            for (at, route) in routes.iter().enumerate() {
                let precedes =
                    |a: &u32, b: &u32| ordering(&rows[*a as usize], &rows[*b as usize], &types, &orders).is_lt();
                assert!(route.iter().all(|a| routes[at + 1..].concat().iter().all(|b| precedes(a, b))), "seed {seed}");
            }
        }
    }

    #[test]
    fn equal_keys_meet_whatever_batch_they_are_in() {
        for seed in 0..300 {
            let mut random = Sampler::new(seed);
            let types = random.types(1..3);
            let rows = random.rows(&types, 60);
            let mut parts = Vec::new();
            for batch in rows.chunks(7) {
                let routes = route(&columns(batch, &types), &types, batch.len(), 5);
                parts
                    .extend((0..batch.len() as u32).map(|row| routes.iter().position(|it| it.contains(&row)).unwrap()));
            }
            for (a, b) in (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                assert!(!alike(&rows[a], &rows[b], &types) || parts[a] == parts[b], "seed {seed}");
            }
        }
    }
}
