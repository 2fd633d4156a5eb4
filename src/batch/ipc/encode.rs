//! Writes record batch messages.

use std::cell::RefCell;

use arrow_buffer::{BooleanBuffer, NullBuffer, ToByteSlice};
use arrow_ipc::{FieldNode, Message, MessageArgs, MessageHeader, MetadataVersion, RecordBatch, RecordBatchArgs};
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};

use super::{ALIGNMENT, CONTINUATION, form};
use crate::batch::{Batch, Column, visible_bytes};

thread_local! {
    /// Kept between messages, because for a small batch its allocations would be most of the work.
    static BUILDER: RefCell<FlatBufferBuilder<'static>> = RefCell::new(FlatBufferBuilder::new());
}

/// Appends the batch as an Arrow IPC record batch message, after a tag for each column's form.
///
/// The length of `out` must be a multiple of 16, and is one again afterwards.
pub fn encode(batch: &Batch, out: &mut Vec<u8>) {
    let mut body = Body::new(batch);
    batch.columns.iter().for_each(|column| body.add(column));
    out.reserve(body.length + 160 + 96 * batch.columns.len());
    out.extend_from_slice(&(batch.columns.len() as u32).to_le_bytes());
    batch.columns.iter().for_each(|column| out.extend_from_slice(&tag(column)));
    pad(out);
    body.write(out);
}

pub(super) fn tag(column: &Column) -> [u8; 2] {
    match column {
        Column::Bool(_) => [form::BOOL, 0],
        Column::Int16(_) => [form::INT16, 0],
        Column::Int32(_) => [form::INT32, 0],
        Column::Int64(_) => [form::INT64, 0],
        Column::Float32(_) => [form::FLOAT32, 0],
        Column::Float64(_) => [form::FLOAT64, 0],
        Column::Decimal(_, scale) => [form::DECIMAL, *scale],
        Column::Numeric(..) => [form::NUMERIC, 0],
        Column::LongNumeric(_) => [form::LONG_NUMERIC, 0],
        Column::Text(_) => [form::TEXT, 0],
        Column::Interval(_) => [form::INTERVAL, 0],
    }
}

fn pad(out: &mut Vec<u8>) {
    out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
}

/// Appends the framing and metadata of a message.
pub(super) fn write_header(
    builder: &mut FlatBufferBuilder<'_>,
    header_type: MessageHeader,
    header: WIPOffset<UnionWIPOffset>,
    body_length: usize,
    out: &mut Vec<u8>,
) {
    let arguments = MessageArgs {
        version: MetadataVersion::V5,
        header_type,
        header: Some(header),
        bodyLength: body_length as i64,
        custom_metadata: None,
    };
    let message = Message::create(builder, &arguments);
    builder.finish_minimal(message);
    let metadata = builder.finished_data();
    out.extend_from_slice(&CONTINUATION);
    out.extend_from_slice(&(((metadata.len() + 8).next_multiple_of(ALIGNMENT) - 8) as u32).to_le_bytes());
    out.extend_from_slice(metadata);
    pad(out);
}

/// One of Arrow's buffers, as it lies in a column that may be a slice.
enum Part<'a> {
    Bytes(&'a [u8]),
    Bits(&'a BooleanBuffer),
    Offsets(&'a [i32]),
}

/// The arrays of a record batch, laid out but not yet copied.
pub(super) struct Body<'a> {
    rows: usize,
    nodes: Vec<FieldNode>,
    places: Vec<arrow_ipc::Buffer>,
    parts: Vec<Part<'a>>,
    length: usize,
}

impl<'a> Body<'a> {
    pub fn new(batch: &Batch) -> Body<'a> {
        let columns = batch.columns.len();
        let (places, parts) = (Vec::with_capacity(3 * columns), Vec::with_capacity(3 * columns));
        Body { rows: batch.rows, nodes: Vec::with_capacity(columns), places, parts, length: 0 }
    }

    pub fn add(&mut self, column: &'a Column) {
        self.add_digits_only(column);
        if let Column::Numeric(_, scales) = column {
            self.nodes.push(FieldNode::new(self.rows as i64, 0));
            self.push(Part::Bytes(&[]));
            self.push(Part::Bytes(scales));
        }
    }

    /// Adds one array, leaving out the scales of a `numeric`.
    pub fn add_digits_only(&mut self, column: &'a Column) {
        self.add_node(column.len(), column.nulls());
        let values = match column {
            Column::Bool(array) => Part::Bits(array.values()),
            Column::Int16(array) => Part::Bytes(array.values().inner()),
            Column::Int32(array) => Part::Bytes(array.values().inner()),
            Column::Int64(array) | Column::Decimal(array, _) => Part::Bytes(array.values().inner()),
            Column::Float32(array) => Part::Bytes(array.values().inner()),
            Column::Float64(array) => Part::Bytes(array.values().inner()),
            Column::Numeric(array, _) => Part::Bytes(array.values().inner()),
            Column::Interval(array) => Part::Bytes(array.values().inner()),
            Column::Text(array) | Column::LongNumeric(array) => {
                self.push(Part::Offsets(array.value_offsets()));
                Part::Bytes(visible_bytes(array))
            }
        };
        self.push(values);
    }

    /// Adds an array of values of varying length. Without bytes it is a list, whose elements must be added next.
    pub fn add_ranges(&mut self, offsets: &'a [i32], nulls: Option<&'a NullBuffer>, bytes: Option<&'a [u8]>) {
        self.add_node(offsets.len() - 1, nulls);
        self.push(Part::Offsets(offsets));
        bytes.into_iter().for_each(|bytes| self.push(Part::Bytes(bytes)));
    }

    fn add_node(&mut self, rows: usize, nulls: Option<&'a NullBuffer>) {
        self.nodes.push(FieldNode::new(rows as i64, nulls.map_or(0, |nulls| nulls.null_count() as i64)));
        self.push(nulls.map_or(Part::Bytes(&[]), |nulls| Part::Bits(nulls.inner())));
    }

    fn push(&mut self, part: Part<'a>) {
        let bytes = match part {
            Part::Bytes(bytes) => bytes.len(),
            Part::Bits(bits) => bits.len().div_ceil(8),
            Part::Offsets(offsets) => size_of_val(offsets),
        };
        self.places.push(arrow_ipc::Buffer::new(self.length as i64, bytes as i64));
        self.parts.push(part);
        self.length += bytes.next_multiple_of(ALIGNMENT);
    }

    pub fn write(self, out: &mut Vec<u8>) {
        BUILDER.with_borrow_mut(|builder| {
            builder.reset();
            let arguments = RecordBatchArgs {
                length: self.rows as i64,
                nodes: Some(builder.create_vector(&self.nodes)),
                buffers: Some(builder.create_vector(&self.places)),
                ..Default::default()
            };
            let header = RecordBatch::create(builder, &arguments).as_union_value();
            write_header(builder, MessageHeader::RecordBatch, header, self.length, out);
        });
        for part in self.parts {
            match part {
                Part::Bytes(bytes) => out.extend_from_slice(bytes),
                Part::Bits(bits) => {
                    let words = bits.bit_chunks().iter_padded().take(bits.len().div_ceil(64));
                    words.for_each(|word| out.extend_from_slice(&word.to_le_bytes()));
                }
                Part::Offsets(offsets) => {
                    let start = out.len();
                    out.extend_from_slice(offsets.to_byte_slice());
                    if offsets[0] != 0 {
                        for (bytes, offset) in out[start..].as_chunks_mut().0.iter_mut().zip(offsets) {
                            *bytes = (offset - offsets[0]).to_le_bytes();
                        }
                    }
                }
            }
            pad(out);
        }
    }
}
