//! Text columns: building them, and copying their rows.
//!
//! Checking UTF-8 costs as much as copying it, so the arrays made here, from text already checked, skip the check.

use arrow_array::{Array, StringArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};

use super::prefetch;
use crate::types::text::{fill, push};
use crate::types::{Error, Result, SqlState};

/// What a function may make of one value. It is under PostgreSQL's 1 GB, since a result is copied several times on its
/// way out and WebAssembly has 4 GB in all.
const MAX_COMPUTED_VALUE: u64 = 64 << 20;
/// Values up to this size are copied without a call.
const BLOCK: usize = 64;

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
    if bytes > MAX_COMPUTED_VALUE {
        return Err(Error::new(SqlState::PROGRAM_LIMIT_EXCEEDED, "requested length too large")
            .with_detail("A function may make 64 MB of text for one row."));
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

/// A text column's values, for a loop that reads them without a call.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    offsets: &'a [i32],
    data: &'a [u8],
}

impl<'a> Texts<'a> {
    #[inline(always)]
    pub fn of(array: &'a StringArray) -> Texts<'a> {
        Texts { offsets: array.value_offsets(), data: array.value_data() }
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> &'a str {
        // SAFETY: neighbouring offsets of a valid array mark off a whole value.
        unsafe { str::from_utf8_unchecked(&self.data[self.offsets[row] as usize..self.offsets[row + 1] as usize]) }
    }
}

/// # Safety
/// The offsets must rise from 0 to the length of the data, and mark off whole UTF-8 strings.
unsafe fn assemble(offsets: Vec<i32>, data: Vec<u8>, nulls: Option<NullBuffer>) -> StringArray {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() + 1 == offsets.len()));
    // SAFETY: by the caller's promise, and the assertion.
    unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), Buffer::from_vec(data), nulls) }
}

/// An array of parts that came from outside, if they make one. ASCII, the usual case, is checked in loops that vectorise.
pub(super) fn checked(offsets: ScalarBuffer<i32>, data: Buffer, nulls: Option<NullBuffer>) -> Option<StringArray> {
    let (&first, later) = offsets.split_first()?;
    let rises = offsets.iter().zip(later).fold(true, |all, (start, end)| all & (start <= end));
    let has_rows = nulls.as_ref().is_none_or(|nulls| nulls.len() == later.len());
    if first != 0 || !rises || offsets[later.len()] as usize != data.len() || !has_rows {
        return None;
    }
    if data.iter().fold(0, |bits, byte| bits | byte) >= 0x80 {
        let text = str::from_utf8(&data).ok()?;
        offsets.iter().all(|&at| text.is_char_boundary(at as usize)).then_some(())?;
    }
    // SAFETY: all of it was checked just above.
    Some(unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets), data, nulls) })
}

pub(super) fn with_nulls(array: &StringArray, nulls: Option<NullBuffer>) -> StringArray {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == array.len()));
    // SAFETY: the offsets and data are those of a valid array.
    unsafe { StringArray::new_unchecked(array.offsets().clone(), array.values().clone(), nulls) }
}

/// Changes the case of ASCII letters, in all the values at once.
pub fn with_case(array: &StringArray, upper: bool) -> StringArray {
    let (mut data, first) = (visible_bytes(array).to_vec(), array.offsets().first());
    if upper {
        data.make_ascii_uppercase()
    } else {
        data.make_ascii_lowercase()
    }
    let offsets = array.value_offsets().iter().map(|offset| offset - first).collect();
    // SAFETY: the values and their offsets moved together, and only ASCII letters changed.
    unsafe { assemble(offsets, data, array.nulls().cloned()) }
}

/// Makes an array use another's offsets in place of its own, if they are the same, as for values of one length.
pub fn share_offsets(array: &mut StringArray, other: &StringArray) {
    if array.value_offsets() == other.value_offsets() {
        // SAFETY: the offsets are equal to those of a valid array with this data.
        *array = unsafe {
            StringArray::new_unchecked(other.offsets().clone(), array.values().clone(), array.nulls().cloned())
        };
    }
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
        TextBuilder { offsets, data: String::with_capacity(rows * 8) }
    }

    pub fn bytes(&self) -> u64 {
        self.data.len() as u64
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        self.push_with(|out| {
            if out.capacity() - out.len() < text.len() {
                out.try_reserve(text.len()).map_err(|_| out_of_memory(text.len() as u64))?;
            }
            push(out, text);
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

/// Copies rows. [`super::NO_ROW`] gives an empty string.
pub(super) fn take(array: &StringArray, rows: &[u32], nulls: Option<NullBuffer>) -> Result<StringArray> {
    let (source_offsets, source) = (array.value_offsets(), array.value_data());
    let is_dense = rows.len() >= array.len() / 8;
    if is_dense && nulls.is_none() && visible_bytes(array).len() == array.len() && uniform_width(array) == Some(1) {
        let flags = visible_bytes(array);
        let data = rows.iter().map(|&row| flags[row as usize]).collect();
        // SAFETY: each byte was a whole value.
        return Ok(unsafe { assemble((0..=rows.len() as i32).collect(), data, None) });
    }
    let span = |&row: &u32| {
        source_offsets
            .get(row as usize..)
            .and_then(<[i32]>::first_chunk)
            .map_or([0; 2], |&[start, end]| [start, end - start])
    };
    let spans: Vec<[i32; 2]> = rows.iter().map(span).collect();
    prefetch(source.len() as u64, spans.iter().map(|span| source.get(span[0] as usize).map_or(0, |&byte| byte.into())));
    let (mut offsets, mut total, mut longest) = (vec![0; rows.len() + 1], 0u64, 0);
    for (offset, &[_, length]) in offsets[1..].iter_mut().zip(&spans) {
        (total, longest) = (total + length as u64, longest.max(length));
        *offset = total as i32;
    }
    let mut data = allocate(total)?;
    // One size of block for all the rows leaves the processor no branch to guess.
    match longest {
        ..=16 => append_spans::<16>(&mut data, source, &spans),
        17..=32 => append_spans::<32>(&mut data, source, &spans),
        _ => append_spans::<BLOCK>(&mut data, source, &spans),
    }
    // SAFETY: each span holds a whole value of a valid array.
    Ok(unsafe { assemble(offsets, data, nulls) })
}

/// The bytes in each value, if all have the same, as in most `char(n)` columns.
pub fn uniform_width(array: &StringArray) -> Option<usize> {
    let offsets = array.value_offsets();
    let width = offsets.get(1)? - offsets[0];
    let is_uniform = || offsets.iter().zip(&offsets[1..]).fold(true, |all, (start, end)| all & (end - start == width));
    (visible_bytes(array).len() as u64 == width as u64 * array.len() as u64 && is_uniform()).then_some(width as usize)
}

/// Each span is a start and a length. It copies whole blocks and overwrites the excess, since a copy of known size is a
/// few instructions, and one of unknown size a call. `data` must be empty, with room for the spans and one block more.
#[inline(never)]
fn append_spans<const N: usize>(data: &mut Vec<u8>, source: &[u8], spans: &[[i32; 2]]) {
    let (room, mut end) = (data.spare_capacity_mut(), 0);
    for &[start, length] in spans {
        let (rest, length) = (&source[start as usize..], length as usize);
        if length <= N && N <= rest.len() {
            fill(&mut room[end..][..N], &rest[..N]);
        } else if length <= 2 * N && N <= length {
            fill(&mut room[end..][..N], &rest[..N]);
            fill(&mut room[end + length - N..][..N], &rest[length - N..][..N]);
        } else {
            fill(&mut room[end..][..length], &rest[..length]);
        }
        end += length;
    }
    // SAFETY: the copies have covered all the bytes up to there.
    unsafe { data.set_len(end) }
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
