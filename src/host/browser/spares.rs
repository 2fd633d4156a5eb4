//! Buffers that a worker uses again. A new one's pages must each be faulted in, which takes longer than filling them.
//!
//! The leader keeps the buffers that it has read, and hands them back along with its next message, such as a credit.

use std::cell::RefCell;

use js_sys::{ArrayBuffer, Uint8Array};

/// Smaller buffers are cheap to make, and larger ones too rare to keep.
const WORTH_KEEPING: std::ops::RangeInclusive<u32> = 32 << 10..=512 << 10;
const MOST_KEPT: usize = 8;

#[derive(Default)]
pub(super) struct Spares(RefCell<Vec<ArrayBuffer>>);

impl Spares {
    pub fn keep(&self, buffer: ArrayBuffer) {
        let mut kept = self.0.borrow_mut();
        if kept.len() < MOST_KEPT && WORTH_KEEPING.contains(&buffer.byte_length()) {
            kept.push(buffer);
        }
    }

    pub fn take_all(&self) -> Vec<ArrayBuffer> {
        self.0.take()
    }

    /// The bytes at the start of a spare buffer, if the next one suits them.
    pub fn fill(&self, bytes: &[u8]) -> Option<Uint8Array> {
        let length = u32::try_from(bytes.len()).ok().filter(|length| WORTH_KEEPING.contains(length))?;
        let buffer = self.0.borrow_mut().pop().filter(|buffer| buffer.byte_length() >= length)?;
        let view = Uint8Array::new_with_byte_offset_and_length(&buffer, 0, length);
        view.copy_from(bytes);
        Some(view)
    }
}
