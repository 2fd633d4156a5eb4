//! Open addressing over one-word slots, each of which holds 32 bits of hash and the number of an entry.
//!
//! Most misses are settled by the hash bits without a look at the entry, and the table grows without rehashing.

use std::hint::select_unpredictable;

use crate::batch::{NO_ROW, pack_slice, prefetch, set_rows};

const EMPTY: u64 = u64::MAX;

/// How many rows are looked up together. What is prefetched for them must stay in the cache until they are done.
pub const STRETCH: usize = 1024;

/// In place of an entry's number: only a search can tell.
pub const UNSURE: u32 = NO_ROW - 1;

/// Folds a word into a hash, using only what wasm does quickly: it has no 128-bit product.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 32)
}

/// The 32 bits of a hash that are kept.
#[inline]
pub fn tag(hash: u64) -> u32 {
    (hash.wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32) as u32
}

#[derive(Default)]
pub struct Slots {
    slots: Vec<u64>,
    /// A tag's home is its top bits.
    shift: u32,
}

/// Larger slots that are being made. That is done in steps, since for millions of entries it takes long.
pub struct Growth {
    larger: Slots,
    size: usize,
    /// How many of the old slots have been read.
    moved: usize,
}

impl Growth {
    pub fn new(entries: usize) -> Growth {
        let size = (entries * 2 + 16).next_power_of_two();
        Growth { larger: Slots { slots: Vec::with_capacity(size), shift: 32 - size.trailing_zeros() }, size, moved: 0 }
    }

    /// Tells whether that was the last, after which the larger slots have taken the place of the old.
    pub fn step(&mut self, old: &mut Slots) -> bool {
        const STEP: usize = 1 << 20;
        if self.larger.slots.len() < self.size {
            self.larger.slots.resize(self.size.min(self.larger.slots.len() + STEP), EMPTY);
            return false;
        }
        for &slot in old.slots[self.moved..].iter().take(STEP).filter(|slot| **slot != EMPTY) {
            self.larger.add((slot >> 32) as u32, slot as u32);
        }
        self.moved += STEP;
        let is_done = self.moved >= old.slots.len();
        if is_done {
            *old = std::mem::take(&mut self.larger);
        }
        is_done
    }
}

impl Slots {
    pub fn bytes(&self) -> u64 {
        self.slots.len() as u64 * 8
    }

    #[inline]
    pub fn has_room(&self, entries: usize) -> bool {
        entries < self.slots.len() / 2
    }

    /// Makes room for so many entries in all.
    #[inline]
    pub fn reserve(&mut self, entries: usize) {
        if !self.has_room(entries) {
            let mut growth = Growth::new(entries);
            while !growth.step(self) {}
        }
    }

    /// For each tag, the first entry that has it, or `NO_ROW`. The first two slots usually tell, without a branch.
    pub fn guess(&self, tags: &[u32]) -> Vec<u32> {
        let (slots, shift) = (self.slots.as_slice(), self.shift);
        let Some(last) = slots.len().checked_sub(1) else { return vec![NO_ROW; tags.len()] };
        prefetch(self.bytes(), tags.iter().map(|tag| slots[(tag >> shift) as usize & last]));
        let guess = |&tag: &u32| {
            // The low half of an empty slot is `NO_ROW`.
            let tells = |slot: u64| (slot == EMPTY) | ((slot >> 32) as u32 == tag);
            let home = (tag >> shift) as usize;
            let (first, second) = (slots[home & last], slots[(home + 1) & last]);
            select_unpredictable(tells(first), first as u32, select_unpredictable(tells(second), second as u32, UNSURE))
        };
        let mut entries: Vec<u32> = tags.iter().map(guess).collect();
        for row in set_rows(&pack_slice(&entries, |entry| entry == UNSURE)) {
            entries[row as usize] = self.search(tags[row as usize], |_| true).unwrap_or(NO_ROW);
        }
        entries
    }

    /// The entry that has this tag and passes the test, or else the vacancy where it belongs.
    #[inline(always)]
    pub fn search(&self, tag: u32, is_it: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut position = (tag >> self.shift) as usize;
        loop {
            let slot = self.slots[position];
            if slot == EMPTY {
                return Err(position);
            }
            if (slot >> 32) as u32 == tag && is_it(slot as u32) {
                return Ok(slot as u32);
            }
            position = (position + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn fill(&mut self, vacancy: usize, tag: u32, entry: u32) {
        self.slots[vacancy] = u64::from(tag) << 32 | u64::from(entry);
    }

    /// Adds an entry that is known to be new.
    #[inline]
    pub fn add(&mut self, tag: u32, entry: u32) {
        if let Err(vacancy) = self.search(tag, |_| false) {
            self.fill(vacancy, tag, entry);
        }
    }
}
