//! Finds delimiters, quotes and line feeds, sixteen bytes at a time. Fields are too short to pay for a call to `memchr`.

const BLOCK: usize = 16;

/// The places of three bytes in a text, in order.
pub struct Marks<'a> {
    text: &'a [u8],
    wanted: [u8; 3],
    block: usize,
    /// A bit for each place in the block that is still to be given.
    pending: u16,
}

impl<'a> Marks<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8], start: usize, wanted: [u8; 3]) -> Marks<'a> {
        Marks { text, wanted, block: start, pending: search(&text[start..], wanted) }
    }

    /// The next place and its byte. There must be one.
    #[inline(always)]
    pub fn take(&mut self) -> (usize, u8) {
        while self.pending == 0 {
            self.block += BLOCK;
            self.pending = search(&self.text[self.block..], self.wanted);
        }
        let place = self.block + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        (place, self.text[place])
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
fn search(text: &[u8], wanted: [u8; 3]) -> u16 {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_eq, u8x16_splat, u64x2, v128_or};
    let Some(block) = text.first_chunk::<BLOCK>() else { return search_bytes(text, wanted) };
    let halves = block.as_chunks().0;
    let block = u64x2(u64::from_le_bytes(halves[0]), u64::from_le_bytes(halves[1]));
    let matches = |byte| u8x16_eq(block, u8x16_splat(byte));
    u8x16_bitmask(v128_or(v128_or(matches(wanted[0]), matches(wanted[1])), matches(wanted[2])))
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
#[inline(always)]
fn search(text: &[u8], wanted: [u8; 3]) -> u16 {
    // A known length lets the compiler use vectors.
    text.first_chunk::<BLOCK>().map_or_else(|| search_bytes(text, wanted), |block| search_bytes(block, wanted))
}

#[inline(always)]
fn search_bytes(block: &[u8], [a, b, c]: [u8; 3]) -> u16 {
    let is_wanted = |byte: u8| (byte == a) | (byte == b) | (byte == c);
    block.iter().enumerate().fold(0, |bits, (place, byte)| bits | u16::from(is_wanted(*byte)) << place)
}
