//! Turns values of any type into 64-bit words that are equal exactly when SQL says that the values are.
//!
//! Most values are their own word: integers, floats, text of up to eight bytes, numerics at a common scale. The rest
//! are numbered in a dictionary, and take their words from a reserved range at the bottom of `i64`.

use arrow_array::{Array, StringArray};
use arrow_buffer::ScalarBuffer;

use super::slots::{STRETCH, Slots, UNSURE, mix, tag};
use crate::batch::{Column, NO_ROW, outgrows_cache, prefetch, visible_bytes};
use crate::kernel::compare::{expect_ranks, fill_nulls, span};
use crate::types::text::{same_bytes, unpad_bytes};
use crate::types::{Short, Storage};

pub const NULL: i64 = i64::MIN;
pub const NARROW_NULL: i32 = i32::MIN;
/// A value that is not in the dictionary, and so equals nothing that was inserted.
const UNKNOWN: i64 = NULL + 1;
/// With room below, so that the entries can be laid on a grid.
const FIRST_ENTRY: i64 = NULL + (1 << 32);
/// No float has a rank below this, and no word below it is UTF-8.
const FIRST_PLAIN: i64 = NULL + (1 << 33);

pub enum Words {
    /// Integers without NULLs, which need no copy.
    Narrow(ScalarBuffer<i32>),
    /// Integers with [`NARROW_NULL`] for NULL.
    NarrowOrNull(ScalarBuffer<i32>),
    Wide(ScalarBuffer<i64>),
}

impl Words {
    #[inline]
    pub fn get(&self, row: usize) -> i64 {
        match self {
            Words::Narrow(words) => words[row].into(),
            Words::NarrowOrNull(words) => widen(words[row]),
            Words::Wide(words) => words[row],
        }
    }

    pub fn wide(&self) -> ScalarBuffer<i64> {
        match self {
            Words::Narrow(words) => words.iter().map(|&word| i64::from(word)).collect(),
            Words::NarrowOrNull(words) => words.iter().map(|&word| widen(word)).collect(),
            Words::Wide(words) => words.clone(),
        }
    }
}

#[inline]
fn widen(word: i32) -> i64 {
    if word == NARROW_NULL { NULL } else { word.into() }
}

pub struct Encoder {
    storage: Storage,
    /// The scale at which numerics are their own words: that of the first one seen.
    scale: Option<u8>,
    dictionary: Dictionary,
}

impl Encoder {
    pub fn new(storage: Storage) -> Encoder {
        Encoder { storage, scale: None, dictionary: Dictionary::default() }
    }

    pub fn bytes(&self) -> u64 {
        self.dictionary.bytes()
    }

    /// The dictionary's slots, and how many entries they hold.
    pub fn slots(&mut self) -> (&mut Slots, usize) {
        (&mut self.dictionary.slots, self.dictionary.entries.len())
    }

    /// Unless it is to `learn` them, values that are missing from the dictionary all get one word.
    pub fn encode(&mut self, column: &Column, learn: bool) -> Words {
        let mut words: Vec<i64> = match column {
            Column::Int32(array) if array.null_count() == 0 => return Words::Narrow(array.values().clone()),
            Column::Int32(array)
                if !array.values().iter().fold(false, |found, &word| found | (word == NARROW_NULL)) =>
            {
                let mut words = array.values().to_vec();
                fill_nulls(&mut words, column, NARROW_NULL);
                return Words::NarrowOrNull(words.into());
            }
            Column::Text(array) if self.storage == Storage::Text && holds_single_bytes(array) => {
                return Words::Narrow(visible_bytes(array).iter().map(|&byte| i32::from(byte) | !0xFF).collect());
            }
            Column::Text(array) => self.texts(array, learn),
            Column::Interval(array) => array.values().iter().map(|value| self.integer(span(*value), learn)).collect(),
            Column::Numeric(..) | Column::LongNumeric(_) => self.numerics(column, learn),
            Column::Decimal(_, scale) if *self.scale.get_or_insert(*scale) != *scale => self.numerics(column, learn),
            _ => {
                let ranks = expect_ranks(column);
                if ranks.iter().fold(false, |reserved, &rank| reserved | (rank < FIRST_PLAIN)) {
                    ranks.iter().map(|&rank| self.integer(rank.into(), learn)).collect()
                } else if column.nulls().is_some() {
                    ranks.into()
                } else {
                    return Words::Wide(ranks);
                }
            }
        };
        fill_nulls(&mut words, column, NULL);
        Words::Wide(words.into())
    }

    fn integer(&mut self, value: i128, learn: bool) -> i64 {
        match i64::try_from(value) {
            Ok(word) if word >= FIRST_PLAIN => word,
            _ => self.dictionary.word(&value.to_le_bytes(), learn),
        }
    }

    fn numerics(&mut self, column: &Column, learn: bool) -> Vec<i64> {
        let (mut words, mut wide) = (vec![NULL; column.len()], Vec::new());
        for row in (0..column.len()).filter(|row| !column.is_null(*row)) {
            let value = column.numeric(row);
            // A long number may be a short one with many zeros after it.
            words[row] = match value.short().or_else(|| value.normalize().short()).map(|it| self.nearest_form(it)) {
                // The padding makes it longer than the entry of any short one.
                None => self.dictionary.word(format!("{:18}", value.normalize().to_string()).as_bytes(), learn),
                Some((digits, scale)) if Some(scale) == self.scale && i64::try_from(digits).is_ok() => {
                    self.integer(digits, learn)
                }
                Some((digits, scale)) => {
                    let mut bytes = [scale; 17];
                    bytes[..16].copy_from_slice(&digits.to_le_bytes());
                    wide.push((row, bytes));
                    continue;
                }
            };
        }
        self.dictionary.fill_words(
            &Vec::from_iter(wide.iter().map(|(row, bytes)| (*row, &bytes[..]))),
            &mut words,
            learn,
        );
        words
    }

    /// The same number at a scale as near to the common one as it can be, so that equal values have equal forms.
    fn nearest_form(&mut self, (mut digits, mut scale): Short) -> Short {
        let common = *self.scale.get_or_insert(scale);
        // The test of the scale stands apart, or the compiler would divide first.
        if scale == common {
            return (digits, scale);
        }
        while scale > common && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        while let Some(more) = (scale < common).then(|| digits.checked_mul(10)).flatten() {
            (digits, scale) = (more, scale + 1);
        }
        (digits, scale)
    }

    fn texts(&mut self, array: &StringArray, learn: bool) -> Vec<i64> {
        let (offsets, data) = (array.value_offsets(), array.value_data());
        let text = |ends: &[i32]| {
            let text = &data[ends[0] as usize..ends[1] as usize];
            match self.storage {
                Storage::Text => text,
                Storage::PaddedText => unpad_bytes(text),
                _ => &text[..memchr::memchr(0, text).unwrap_or(0)],
            }
        };
        let mut long = Vec::with_capacity(array.len());
        let word = |(row, ends): (usize, &[i32])| {
            let text = text(ends);
            if text.len() > 8 {
                long.push((row, text));
            }
            // Short text is padded with 0xFF, which UTF-8 never uses.
            let padding = if text.len() < 8 { u64::MAX << (8 * text.len()) } else { 0 };
            (eight_bytes(&data[ends[0] as usize..]) | padding) as i64
        };
        let mut words: Vec<i64> = offsets.windows(2).enumerate().map(word).collect();
        self.dictionary.fill_words(&long, &mut words, learn);
        words
    }
}

#[inline]
pub fn hash_bytes(bytes: &[u8]) -> u64 {
    if bytes.len() > 8 { tag_of(bytes).into() } else { bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)) }
}

/// For more than eight bytes.
#[inline]
fn tag_of(bytes: &[u8]) -> u32 {
    // Two chains of products, since each product waits for the one before it.
    let (pairs, rest) = bytes.as_chunks::<16>();
    let start = (bytes.len() as u64, mix(0, eight_bytes(&bytes[bytes.len() - 8..])));
    let (even, odd) =
        pairs.iter().fold(start, |(even, odd), pair| (mix(even, eight_bytes(pair)), mix(odd, eight_bytes(&pair[8..]))));
    tag(mix(mix(even, if rest.len() > 8 { eight_bytes(rest) } else { 0 }), odd))
}

/// Whether every value is one byte long, as in a column of flags. The words can then be had without the offsets.
fn holds_single_bytes(array: &StringArray) -> bool {
    let offsets = array.value_offsets();
    array.null_count() == 0
        && visible_bytes(array).len() == array.len()
        && offsets.iter().zip(&offsets[1..]).fold(true, |all, (start, end)| all & (start != end))
}

/// The first eight bytes, with zeros for any that are missing.
#[inline(always)]
fn eight_bytes(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => fewer_bytes(bytes),
    }
}

#[cold]
fn fewer_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Numbers strings of more than eight bytes.
#[derive(Default)]
struct Dictionary {
    slots: Slots,
    /// One buffer would need twice its size in order to grow.
    blocks: Vec<Vec<u8>>,
    data_bytes: u64,
    /// Each entry's block, and where it starts and ends there.
    entries: Vec<[u32; 3]>,
}

const BLOCK_BYTES: usize = 4 << 20;

impl Dictionary {
    fn bytes(&self) -> u64 {
        self.slots.bytes() + self.data_bytes + self.entries.len() as u64 * 16
    }

    /// Sets the word of each of these rows. They are looked up together, so that the reads of memory overlap.
    fn fill_words(&mut self, rows: &[(usize, &[u8])], words: &mut [i64], learn: bool) {
        for rows in rows.chunks(STRETCH) {
            let tags: Vec<u32> = rows.iter().map(|(_, bytes)| tag_of(bytes)).collect();
            let guesses = self.guess(&tags);
            for ((&(row, bytes), tag), guess) in rows.iter().zip(tags).zip(guesses) {
                words[row] = match guess {
                    NO_ROW if !learn => UNKNOWN,
                    _ if guess < UNSURE && self.holds(guess, bytes) => FIRST_ENTRY + i64::from(guess),
                    _ => self.tagged_word(bytes, tag, learn),
                };
            }
        }
    }

    /// See [`Slots::guess`]. The entries are then in the cache.
    fn guess(&self, tags: &[u32]) -> Vec<u32> {
        let guesses = self.slots.guess(tags);
        if outgrows_cache(self.bytes()) {
            let entries: Vec<[u32; 3]> =
                guesses.iter().filter_map(|&at| self.entries.get(at as usize).copied()).collect();
            let ends = |&[block, start, end]: &[u32; 3]| {
                let block = &self.blocks[block as usize];
                u64::from(block[start as usize] | block[end as usize - 1])
            };
            prefetch(self.bytes(), entries.iter().map(ends));
        }
        guesses
    }

    #[inline(always)]
    fn holds(&self, entry: u32, bytes: &[u8]) -> bool {
        let [block, start, end] = self.entries[entry as usize].map(|number| number as usize);
        same_bytes(&self.blocks[block][start..end], bytes)
    }

    fn add(&mut self, bytes: &[u8]) {
        match self.blocks.last() {
            None => self.blocks.push(Vec::new()),
            Some(last) if last.len() + bytes.len() > BLOCK_BYTES => self.blocks.push(Vec::with_capacity(BLOCK_BYTES)),
            Some(_) => {}
        }
        let number = self.blocks.len() - 1;
        let block = &mut self.blocks[number];
        self.entries.push([number, block.len(), block.len() + bytes.len()].map(|number| number as u32));
        block.extend_from_slice(bytes);
        self.data_bytes += bytes.len() as u64;
    }

    fn word(&mut self, bytes: &[u8], learn: bool) -> i64 {
        self.tagged_word(bytes, tag_of(bytes), learn)
    }

    fn tagged_word(&mut self, bytes: &[u8], tag: u32, learn: bool) -> i64 {
        self.slots.reserve(self.entries.len() + 1);
        let entry = match self.slots.search(tag, |entry| self.holds(entry, bytes)) {
            Ok(entry) => entry,
            Err(_) if !learn => return UNKNOWN,
            Err(vacancy) => {
                let entry = self.entries.len() as u32;
                self.slots.fill(vacancy, tag, entry);
                self.add(bytes);
                entry
            }
        };
        FIRST_ENTRY + i64::from(entry)
    }
}
