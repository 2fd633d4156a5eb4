//! Reads record batch messages, trusting nothing in them.

use arrow_array::{ArrowPrimitiveType, BooleanArray, Decimal128Array, PrimitiveArray, StringArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_ipc::{Message, MessageHeader, RecordBatch};
use flatbuffers::{Follow, ForwardsUOffset, InvalidFlatbuffer, VectorIter, Verifiable, Verifier};

use super::{ALIGNMENT, CONTINUATION, form};
use crate::batch::{Batch, Column, text};
use crate::types::{Error, Numeric, Result, SqlState, Type};

/// Checks and reads what `encode` wrote, without copying where alignment allows.
pub fn decode(bytes: Buffer) -> Result<Batch> {
    read(&bytes).ok_or_else(|| Error::new(SqlState::PROTOCOL_VIOLATION, "malformed batch of rows in message"))
}

fn read(bytes: &Buffer) -> Option<Batch> {
    let (count, rest) = bytes.split_first_chunk()?;
    let tags = rest.as_chunks::<2>().0.get(..u32::from_le_bytes(*count) as usize)?;
    read_message(bytes, (4 + size_of_val(tags)).next_multiple_of(ALIGNMENT), tags)
}

/// Reads a standard record batch message whose columns have these types. A `numeric` is one of Arrow's decimals, in
/// 64 bits if it has at most 18 digits.
pub fn decode_standard(bytes: &Buffer, types: &[Type]) -> Option<Batch> {
    let tag = |ty: &Type| match *ty {
        Type::Numeric(Some((..=18, scale))) => [form::DECIMAL, scale],
        Type::Numeric(Some((_, scale))) => [form::WIDE_DECIMAL, scale],
        _ => super::encode::tag(&Column::nulls_of(*ty, 0)),
    };
    read_message(bytes, 0, &types.iter().map(tag).collect::<Vec<_>>())
}

fn read_message(bytes: &Buffer, start: usize, tags: &[[u8; 2]]) -> Option<Batch> {
    let (length, rest) = bytes.get(start..)?.strip_prefix(&CONTINUATION)?.split_first_chunk()?;
    let (metadata, body) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let header = flatbuffers::root::<BatchMessage>(metadata).ok()?.filter(|header| header.compression().is_none())?;
    let rows = usize::try_from(i32::try_from(header.length()).ok()?).ok()?;
    let mut reader = Reader { bytes, body_start: bytes.len() - body.len(), rows, places: header.buffers()?.iter() };
    let mut columns = Vec::with_capacity(tags.len());
    for &[form, scale] in tags {
        columns.push(reader.column(form, scale)?);
    }
    reader.places.next().is_none().then(|| Batch::new(columns, rows))
}

/// A message that must hold a record batch. Arrow's own verifier would link those of schemas and tensors as well.
struct BatchMessage;

impl Verifiable for BatchMessage {
    fn run_verifier(verifier: &mut Verifier, position: usize) -> Result<(), InvalidFlatbuffer> {
        verifier
            .visit_table(position)?
            .visit_field::<MessageHeader>("header_type", Message::VT_HEADER_TYPE, true)?
            .visit_field::<ForwardsUOffset<RecordBatch>>("header", Message::VT_HEADER, true)?
            .finish();
        Ok(())
    }
}

impl<'a> Follow<'a> for BatchMessage {
    type Inner = Option<RecordBatch<'a>>;

    unsafe fn follow(buffer: &'a [u8], position: usize) -> Self::Inner {
        // SAFETY: the caller has run the verifier above, which covers the two fields that this reads.
        unsafe { Message::follow(buffer, position) }.header_as_record_batch()
    }
}

struct Reader<'a> {
    bytes: &'a Buffer,
    body_start: usize,
    rows: usize,
    places: VectorIter<'a, arrow_ipc::Buffer>,
}

impl Reader<'_> {
    fn column(&mut self, form: u8, scale: u8) -> Option<Column> {
        let nulls = self.nulls()?;
        Some(match form {
            form::BOOL => {
                let place = self.place()?;
                Column::Bool(BooleanArray::new(self.bits(place)?, nulls))
            }
            form::INT16 => Column::Int16(self.array(nulls)?),
            form::INT32 => Column::Int32(self.array(nulls)?),
            form::INT64 => Column::Int64(self.array(nulls)?),
            form::FLOAT32 => Column::Float32(self.array(nulls)?),
            form::FLOAT64 => Column::Float64(self.array(nulls)?),
            form::DECIMAL if scale <= Column::MAX_DECIMAL_SCALE => Column::Decimal(self.array(nulls)?, scale),
            form::INTERVAL => Column::Interval(self.array(nulls)?),
            form::NUMERIC | form::WIDE_DECIMAL => {
                let digits: Decimal128Array = self.array(nulls)?;
                let scales = match form {
                    form::NUMERIC => self.nulls().and_then(|_| self.values(self.rows))?,
                    _ => vec![scale; self.rows].into(),
                };
                let is_short = digits.iter().flatten().all(Numeric::holds);
                is_short.then_some(Column::Numeric(digits, scales))?
            }
            form::TEXT => Column::Text(self.texts(nulls)?),
            form::LONG_NUMERIC => {
                let texts = self.texts(nulls)?;
                let are_numbers = texts.iter().flatten().all(|text| Numeric::parse(text).is_ok());
                are_numbers.then_some(Column::LongNumeric(texts))?
            }
            _ => return None,
        })
    }

    fn texts(&mut self, nulls: Option<NullBuffer>) -> Option<StringArray> {
        let offsets = self.values::<i32>(self.rows + 1)?;
        let data = self.values::<u8>(offsets[self.rows].try_into().ok()?)?.into_inner();
        text::checked(offsets, data, nulls)
    }

    /// The start and length of the next buffer, if it lies within the message.
    fn place(&mut self) -> Option<(usize, usize)> {
        let place = self.places.next()?;
        let start = self.body_start.checked_add(place.offset().try_into().ok()?)?;
        let length = place.length().try_into().ok()?;
        (start.checked_add(length)? <= self.bytes.len()).then_some((start, length))
    }

    fn bits(&self, (start, length): (usize, usize)) -> Option<BooleanBuffer> {
        (length == self.rows.div_ceil(8))
            .then(|| BooleanBuffer::new(self.bytes.slice_with_length(start, length), 0, self.rows))
    }

    fn nulls(&mut self) -> Option<Option<NullBuffer>> {
        match self.place()? {
            (_, 0) => Some(None),
            place => Some(Some(NullBuffer::new(self.bits(place)?))),
        }
    }

    fn values<T: ArrowNativeType>(&mut self, count: usize) -> Option<ScalarBuffer<T>> {
        let (start, length) = self.place().filter(|place| count.checked_mul(size_of::<T>()) == Some(place.1))?;
        let buffer = self.bytes.slice_with_length(start, length);
        let is_aligned = buffer.as_ptr().cast::<T>().is_aligned();
        Some(if is_aligned { buffer } else { Buffer::from_slice_ref(buffer.as_slice()) }.into())
    }

    fn array<T: ArrowPrimitiveType>(&mut self, nulls: Option<NullBuffer>) -> Option<PrimitiveArray<T>> {
        Some(PrimitiveArray::new(self.values(self.rows)?, nulls))
    }
}
