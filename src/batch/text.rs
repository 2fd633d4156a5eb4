//! Text columns: building them, and copying their rows.
//!
//! Checking UTF-8 costs as much as copying it, so the arrays made here, from text already checked, skip the check.

use arrow_array::{Array, StringArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};

use super::NO_ROW;
use crate::types::{Error, Result, SqlState};

/// PostgreSQL's limit for one value, which is here the limit for what a function makes of one batch.
const MAX_COMPUTED_BYTES: u64 = (1 << 30) - 1;
/// Short values are copied in blocks of this size, which is one instruction rather than a call.
const BLOCK: usize = 16;

#[cold]
fn too_large() -> Error {
    Error::new(SqlState::PROGRAM_LIMIT_EXCEEDED, "text is too large")
        .with_detail("The values of one column in one batch of rows must fit in 2 GB.")
}

#[cold]
fn out_of_memory(bytes: u64) -> Error {
    Error::new(SqlState::OUT_OF_MEMORY, "out of memory").with_detail(format!("Failed on request of size {bytes}."))
}

/// Makes room for text whose size the user chose, or refuses.
pub fn reserve_text(out: &mut String, bytes: u64) -> Result<()> {
    if bytes.saturating_add(out.len() as u64) > MAX_COMPUTED_BYTES {
        return Err(Error::new(SqlState::PROGRAM_LIMIT_EXCEEDED, "requested length too large"));
    }
    out.try_reserve(bytes as usize).map_err(|_| out_of_memory(bytes))
}

/// Room for the bytes of a whole column, and for one block more.
fn allocate(bytes: u64) -> Result<Vec<u8>> {
    if bytes > i32::MAX as u64 - BLOCK as u64 {
        return Err(too_large());
    }
    let mut data = Vec::new();
    data.try_reserve_exact(bytes as usize + BLOCK).map_err(|_| out_of_memory(bytes))?;
    Ok(data)
}

/// The bytes of all the rows, end to end.
pub fn visible_bytes(array: &StringArray) -> &[u8] {
    &array.value_data()[array.offsets().first() as usize..array.offsets().last() as usize]
}

/// # Safety
/// The offsets must rise from 0 to the length of the data, and mark off whole UTF-8 strings.
unsafe fn assemble(offsets: Vec<i32>, data: Vec<u8>, nulls: Option<NullBuffer>) -> StringArray {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() + 1 == offsets.len()));
    // SAFETY: by the caller's promise, and the assertion.
    unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), Buffer::from_vec(data), nulls) }
}

pub(super) fn with_nulls(array: &StringArray, nulls: Option<NullBuffer>) -> StringArray {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == array.len()));
    // SAFETY: the offsets and data are those of a valid array.
    unsafe { StringArray::new_unchecked(array.offsets().clone(), array.values().clone(), nulls) }
}

/// Builds a text column in one buffer.
pub struct TextBuilder {
    offsets: Vec<i32>,
    data: String,
}

impl TextBuilder {
    pub fn with_capacity(rows: usize) -> TextBuilder {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        TextBuilder { offsets, data: String::new() }
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        self.push_with(|out| {
            out.try_reserve(text.len()).map_err(|_| out_of_memory(text.len() as u64))?;
            out.push_str(text);
            Ok(())
        })
    }

    /// Adds as one row whatever `write` appends to the buffer. It must leave the earlier rows alone.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String) -> Result<()>) -> Result<()> {
        write(&mut self.data)?;
        self.offsets.push(i32::try_from(self.data.len()).map_err(|_| too_large())?);
        Ok(())
    }

    pub fn finish(self, nulls: Option<NullBuffer>) -> StringArray {
        let end = self.offsets[self.offsets.len() - 1] as usize;
        assert!(self.offsets.is_sorted() && self.offsets.iter().all(|&at| self.data.is_char_boundary(at as usize)));
        let mut data = self.data.into_bytes();
        data.truncate(end);
        // SAFETY: the data was a `String`, and the offsets were checked just above.
        unsafe { assemble(self.offsets, data, nulls) }
    }
}

/// Copies rows. [`NO_ROW`] gives an empty string.
pub(super) fn take(array: &StringArray, rows: &[u32], nulls: Option<NullBuffer>) -> Result<StringArray> {
    let (source_offsets, source) = (array.value_offsets(), array.value_data());
    let mut starts = vec![0; rows.len()];
    let mut offsets = vec![0; rows.len() + 1];
    let mut total = 0u64;
    for ((&row, start), end) in rows.iter().zip(&mut starts).zip(&mut offsets[1..]) {
        if row != NO_ROW {
            let span = &source_offsets[row as usize..row as usize + 2];
            *start = span[0];
            total += (span[1] - span[0]) as u64;
        }
        *end = total as i32;
    }
    let mut data = allocate(total)?;
    data.resize(total as usize + BLOCK, 0);
    for (&start, span) in starts.iter().zip(offsets.windows(2)) {
        let (from, to, length) = (start as usize, span[0] as usize, (span[1] - span[0]) as usize);
        if length <= 4 * BLOCK && from + length + BLOCK <= source.len() {
            // The last block runs past the value; the next value overwrites the excess.
            let mut done = 0;
            loop {
                data[to + done..to + done + BLOCK].copy_from_slice(&source[from + done..from + done + BLOCK]);
                done += BLOCK;
                if done >= length {
                    break;
                }
            }
        } else {
            data[to..to + length].copy_from_slice(&source[from..from + length]);
        }
    }
    data.truncate(total as usize);
    // SAFETY: each span holds a whole value of a valid array.
    Ok(unsafe { assemble(offsets, data, nulls) })
}

pub(super) fn concat(parts: &[&StringArray], nulls: Option<NullBuffer>) -> Result<StringArray> {
    let mut data = allocate(parts.iter().map(|part| visible_bytes(part).len() as u64).sum())?;
    let mut offsets = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
    offsets.push(0);
    for part in parts {
        let shift = data.len() as i32 - part.offsets().first();
        offsets.extend(part.value_offsets()[1..].iter().map(|offset| offset + shift));
        data.extend_from_slice(visible_bytes(part));
    }
    // SAFETY: each part's values and offsets moved together.
    Ok(unsafe { assemble(offsets, data, nulls) })
}
