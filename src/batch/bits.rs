//! Bitmaps of rows: packing 64 tests into each word, and listing the rows that passed.

use arrow_buffer::{BooleanBuffer, Buffer};

/// Tests write a byte each, in a loop that vectorises; this then gathers the bytes' low bits.
#[inline(always)]
fn pack_word(bytes: &[u8; 64]) -> u64 {
    let mut word = 0;
    for (position, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        word |= (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * position);
    }
    word
}

/// `fill` is given the first row of a word and sets a byte for each of the word's rows.
#[inline(always)]
fn pack(rows: usize, mut fill: impl FnMut(usize, &mut [u8])) -> BooleanBuffer {
    let mut words = vec![0u64; rows.div_ceil(64)];
    for (index, word) in words.iter_mut().enumerate() {
        let mut bytes = [0; 64];
        fill(index * 64, &mut bytes[..(rows - index * 64).min(64)]);
        *word = pack_word(&bytes).to_le();
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, rows)
}

/// A bit for each row number.
#[inline]
pub fn pack_bits(rows: usize, mut test: impl FnMut(usize) -> bool) -> BooleanBuffer {
    pack(rows, |start, bytes| {
        for (offset, byte) in bytes.iter_mut().enumerate() {
            *byte = test(start + offset).into();
        }
    })
}

/// A bit for each value.
#[inline]
pub fn pack_slice<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    pack(values.len(), |start, bytes| {
        for (byte, &value) in bytes.iter_mut().zip(&values[start..]) {
            *byte = test(value).into();
        }
    })
}

/// A bit for each pair of values.
#[inline]
pub fn pack_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    pack(left.len(), |start, bytes| {
        for (byte, (&left, &right)) in bytes.iter_mut().zip(left[start..].iter().zip(&right[start..])) {
            *byte = test(left, right).into();
        }
    })
}

/// The numbers of the rows whose bits are set.
pub fn set_rows(bits: &BooleanBuffer) -> Vec<u32> {
    let mut rows = Vec::with_capacity(bits.count_set_bits());
    for (index, mut word) in bits.bit_chunks().iter_padded().enumerate() {
        let start = index as u32 * 64;
        if word == u64::MAX {
            rows.extend(start..start + 64);
            continue;
        }
        rows.extend((0..word.count_ones()).map(|_| {
            let row = start + word.trailing_zeros();
            word &= word.wrapping_sub(1);
            row
        }));
    }
    rows
}
