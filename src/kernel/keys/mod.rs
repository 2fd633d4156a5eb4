//! The table behind grouping, DISTINCT, set operations and hash joins: it numbers distinct keys as it first sees them.
//!
//! A key goes through two steps. `encode` turns each of its values into one 64-bit word, such that equal values, and
//! only they, get equal words. `table` then numbers rows of words, and never needs to know a type.

mod encode;
mod filter;
mod probe;
mod ranked;
mod slots;
mod table;

pub(super) use encode::hash_bytes;
use encode::{Encoder, Words};
pub use filter::KeyFilter;
pub(super) use ranked::RankTable;
use slots::Growth;
pub(super) use slots::mix;
use table::WordTable;

use crate::batch::Column;
use crate::types::{Storage, Type};

/// NULL is a key like any other here.
pub struct KeyTable {
    encoders: Vec<Encoder>,
    table: WordTable,
    /// Of the table's slots, or of those of one column's dictionary.
    growth: Option<(Option<usize>, Growth)>,
}

pub struct Inserted {
    /// The number of each row's key.
    pub ids: Vec<u32>,
    /// The rows whose keys had not been seen, in the order of their numbers.
    pub new_rows: Vec<u32>,
}

impl KeyTable {
    pub fn new(types: &[Type]) -> KeyTable {
        KeyTable::of_storage(&types.iter().map(|ty| ty.storage()).collect::<Vec<_>>())
    }

    pub fn of_storage(keys: &[Storage]) -> KeyTable {
        KeyTable {
            encoders: keys.iter().copied().map(Encoder::new).collect(),
            table: WordTable::new(keys.len()),
            growth: None,
        }
    }

    /// Tells it how many distinct keys there will probably be.
    pub fn expect(&mut self, keys: usize) {
        self.table.expected = keys;
    }

    /// How many distinct keys there are.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[allow(dead_code, reason = "clippy asks for it beside a public `len`, where the kernels are a crate of their own")]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that the table needs, with room to double.
    pub fn bytes(&self) -> u64 {
        2 * (self.table.bytes() + self.encoders.iter().map(Encoder::bytes).sum::<u64>())
    }

    /// Takes one step of the growth that so many more rows would cause in a large table, and tells whether there was
    /// one. It lets an operator yield in between, and must be called until there is none. `insert` grows all at once.
    pub fn grow(&mut self, rows: usize) -> bool {
        const LARGE: usize = 1 << 19;
        if self.growth.is_none() && self.len() > LARGE {
            let of_dictionary = |(column, encoder): (usize, &mut Encoder)| {
                let (slots, entries) = encoder.slots();
                (entries > LARGE && !slots.has_room(entries + rows)).then_some((Some(column), entries + rows))
            };
            let due = self.encoders.iter_mut().enumerate().find_map(of_dictionary);
            let due = due.or_else(|| Some((None, self.table.growth_due(rows)?)));
            self.growth = due.map(|(column, entries)| (column, Growth::new(entries)));
        }
        let Some((column, growth)) = &mut self.growth else { return false };
        let slots = column.map_or(self.table.slots(), |column| Some(self.encoders[column].slots().0));
        if slots.is_none_or(|slots| growth.step(slots)) {
            self.growth = None;
        }
        true
    }

    pub fn insert(&mut self, keys: &[Column], rows: usize) -> Inserted {
        let words = self.encode(keys, true);
        self.table.insert(&words, rows)
    }

    /// The number of each row's key, or `NO_ROW` if it was never inserted.
    pub fn find(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        let words = self.encode(keys, false);
        self.table.find(&words, rows)
    }

    /// A filter for the values of one key column, which must hold integers.
    pub fn filter(&self, column: usize) -> Option<KeyFilter> {
        let words_are_values = self.encoders[column].bytes() == 0;
        words_are_values.then(|| KeyFilter::new(self.table.words(column).filter(|word| *word != encode::NULL)))?
    }

    fn encode(&mut self, keys: &[Column], learn: bool) -> Vec<Words> {
        self.encoders.iter_mut().zip(keys).map(|(encoder, key)| encoder.encode(key, learn)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::NO_ROW;
    use crate::kernel::testing::{Sampler, alike, columns};

    #[test]
    fn numbers_keys_as_a_linear_search_does() {
        for seed in 0..300 {
            let mut random = Sampler::new(seed);
            let types = random.types(0..4);
            let mut table = KeyTable::new(&types);
            let mut seen: Vec<Vec<_>> = Vec::new();
            for _ in 0..6 {
                let rows = random.rows(&types, 60);
                let position = |seen: &[Vec<_>], row| seen.iter().position(|other| alike(other, row, &types));
                let expected: Vec<_> =
                    rows.iter().map(|row| position(&seen, row).map_or(NO_ROW, |id| id as u32)).collect();
                assert_eq!(table.find(&columns(&rows, &types), rows.len()), expected, "seed {seed}");

                let inserted = table.insert(&columns(&rows, &types), rows.len());
                let mut new_rows = Vec::new();
                for (number, row) in rows.iter().enumerate() {
                    let id = position(&seen, row).unwrap_or_else(|| {
                        new_rows.push(number as u32);
                        seen.push(row.clone());
                        seen.len() - 1
                    });
                    assert_eq!(inserted.ids[number], id as u32, "seed {seed}");
                }
                assert_eq!(inserted.new_rows, new_rows, "seed {seed}");
            }
        }
    }

    #[test]
    fn keeps_its_numbers_as_it_grows_in_steps() {
        let (mut table, mut steps) = (KeyTable::new(&[Type::Int8, Type::Text]), 0);
        let columns = |batch: i64| {
            let numbers: Vec<i64> = (batch * 10_000..).take(10_000).map(|number| number << 20).collect();
            let texts: Vec<String> = numbers.iter().map(|number| format!("key number {number}")).collect();
            [Column::Int64(numbers.into()), Column::Text(texts.into())]
        };
        for batch in 0..110 {
            steps += std::iter::repeat_with(|| table.grow(10_000)).take_while(|has_grown| *has_grown).count();
            assert_eq!(table.insert(&columns(batch), 10_000).new_rows.len(), 10_000);
        }
        assert!(steps > 8, "{steps}");
        assert!((0..110).flat_map(|batch| table.find(&columns(batch), 10_000)).eq(0..1_100_000));
    }

    #[test]
    fn keeps_its_numbers_as_keys_turn_from_sparse_to_dense_and_back() {
        let mut table = KeyTable::new(&[Type::Int4]);
        let column = |keys: &[i32]| [Column::Int32(keys.to_vec().into())];
        let keys: Vec<i32> = (0..50_000).map(|n| n * 7919 % 200_003).chain([i32::MAX, i32::MIN]).collect();
        for chunk in keys.chunks(1000) {
            assert_eq!(table.insert(&column(chunk), chunk.len()).new_rows.len(), chunk.len());
        }
        assert!(table.find(&column(&keys), keys.len()).into_iter().eq(0..keys.len() as u32));
    }
}
