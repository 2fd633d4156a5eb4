//! Looks up a batch of rows of words in a hashed table.
//!
//! Most rows are settled by short loops, whose reads of memory overlap: one guesses each row's entry
//! from the slots, and one for each column checks the guess. Only the rest are searched for one by one.

use arrow_buffer::ScalarBuffer;

use super::Inserted;
use super::encode::Words;
use super::slots::{STRETCH, Slots, UNSURE, mix, tag};
use crate::batch::{NO_ROW, pack_slice, prefetch, set_rows};

pub struct Probe {
    columns: Vec<ScalarBuffer<i64>>,
    tags: Vec<u32>,
}

impl Probe {
    pub fn new(words: &[Words], rows: usize) -> Probe {
        let columns: Vec<_> = words.iter().map(Words::wide).collect();
        let mut hashes = vec![0; rows];
        for column in &columns {
            hashes.iter_mut().zip(column.iter()).for_each(|(hash, word)| *hash = mix(*hash, *word as u64));
        }
        Probe { columns, tags: hashes.into_iter().map(tag).collect() }
    }

    /// `keys` holds the distinct rows, of which there are `count`.
    pub fn insert(&self, slots: &mut Slots, keys: &mut Vec<i64>, count: usize) -> Inserted {
        let (mut all_ids, mut new_rows) = (Vec::with_capacity(self.tags.len()), Vec::new());
        for first in (0..self.tags.len()).step_by(STRETCH) {
            let mut ids = self.settle(first, slots, keys);
            for offset in set_rows(&pack_slice(&ids, |id| id >= UNSURE)) {
                let row = first + offset as usize;
                let tag = self.tags[row];
                ids[offset as usize] = slots.search(tag, |id| self.equals(row, keys, id)).unwrap_or_else(|vacancy| {
                    let id = (count + new_rows.len()) as u32;
                    slots.fill(vacancy, tag, id);
                    self.columns.iter().for_each(|column| keys.push(column[row]));
                    new_rows.push(row as u32);
                    id
                });
            }
            all_ids.append(&mut ids);
        }
        Inserted { ids: all_ids, new_rows }
    }

    pub fn find(&self, slots: &Slots, keys: &[i64]) -> Vec<u32> {
        let mut all_ids = Vec::with_capacity(self.tags.len());
        for first in (0..self.tags.len()).step_by(STRETCH) {
            let mut ids = self.settle(first, slots, keys);
            for offset in set_rows(&pack_slice(&ids, |id| id == UNSURE)) {
                let row = first + offset as usize;
                ids[offset as usize] = slots.search(self.tags[row], |id| self.equals(row, keys, id)).unwrap_or(NO_ROW);
            }
            all_ids.append(&mut ids);
        }
        all_ids
    }

    /// For each row of the stretch that begins at `first`: its entry, `NO_ROW`, or `UNSURE`.
    fn settle(&self, first: usize, slots: &Slots, keys: &[i64]) -> Vec<u32> {
        let mut ids = slots.guess(&self.tags[first..self.tags.len().min(first + STRETCH)]);
        let (width, guessed) = (self.columns.len(), set_rows(&pack_slice(&ids, |id| id < UNSURE)));
        let entries: Vec<usize> = guessed.iter().map(|&row| ids[row as usize] as usize * width).collect();
        for (position, column) in self.columns.iter().enumerate() {
            let (words, held) = (&column[first..], entries.iter().map(|entry| keys[entry + position]));
            prefetch(keys.len() as u64 * 8, held.clone().map(|word| word as u64));
            for (&row, word) in guessed.iter().zip(held) {
                if word != words[row as usize] {
                    ids[row as usize] = UNSURE;
                }
            }
        }
        ids
    }

    #[inline(always)]
    fn equals(&self, row: usize, keys: &[i64], id: u32) -> bool {
        self.columns.iter().zip(&keys[id as usize * self.columns.len()..]).all(|(column, key)| column[row] == *key)
    }
}
