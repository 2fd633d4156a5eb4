//! Divides rows among processes, so that rows with equal keys meet. Every process must divide them alike.

use super::compare::{fill_nulls, ranks, span, text_at};
use super::keys::{hash_bytes, mix};
use crate::batch::Column;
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
    use crate::kernel::testing::{Sampler, alike, columns};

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
