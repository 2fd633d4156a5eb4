//! Typed columns, filled a cell at a time and sent to the engine as Arrow's arrays.

use arrow_array::{ArrayRef, RecordBatch, UInt32Array, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_ipc::writer::{DictionaryTracker, IpcDataGenerator, IpcWriteOptions, write_message};
use arrow_schema::ArrowError;
use chrono::DateTime;

use crate::cell::MICROS_PER_DAY;
use crate::protocol::Kind;

/// A batch ends early at this many cells or this much text, so that wide rows do not make huge messages.
const MOST_CELLS: usize = 1 << 20;
const MOST_TEXT_BYTES: usize = 16 << 20;

pub struct Batch {
    pub columns: Vec<Column>,
    pub lines: Vec<u32>,
    most_rows: usize,
}

impl Batch {
    pub fn new(kinds: impl ExactSizeIterator<Item = Kind>, wanted: usize) -> Batch {
        let rows = wanted.min(MOST_CELLS / kinds.len().max(1));
        Batch { columns: kinds.map(|kind| Column::new(kind, rows)).collect(), lines: Vec::new(), most_rows: rows }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    /// How many more rows it should take.
    pub fn room(&self) -> usize {
        let text: usize = self.columns.iter().map(|column| column.text.len()).sum();
        if text < MOST_TEXT_BYTES { self.most_rows - self.rows() } else { 0 }
    }

    /// Appends the rows as one of Arrow's record batch messages.
    pub fn write(self, out: &mut Vec<u8>) -> Result<(), ArrowError> {
        let lines = if self.lines.is_empty() { UInt32Array::new_null(self.rows()) } else { self.lines.into() };
        let mut arrays = self.columns.into_iter().map(Column::finish).collect::<Result<Vec<_>, _>>()?;
        arrays.push(make_array(lines.into()));
        let batch = RecordBatch::try_from_iter(arrays.into_iter().map(|array| ("", array)))?;
        let (options, mut dictionaries) = (IpcWriteOptions::default(), DictionaryTracker::new(false));
        let (_, message) =
            IpcDataGenerator::default().encode(&batch, &mut dictionaries, &options, &mut Default::default())?;
        write_message(out, message, &options).map(drop)
    }
}

pub struct Column {
    pub kind: Kind,
    /// The bytes of one slot.
    pub width: usize,
    nulls: NullBufferBuilder,
    slots: Vec<u8>,
    text: Vec<u8>,
}

impl Column {
    pub fn new(kind: Kind, rows: usize) -> Column {
        // Text has offsets of four bytes, of which the first is 0. A boolean takes a byte until it is sent.
        let mut slots = vec![0; if kind.carrier() == Kind::Text { 4 } else { 0 }];
        let width = kind.in_arrow().primitive_width().unwrap_or(slots.len().max(1));
        slots.reserve(rows * width);
        Column { kind, width, nulls: NullBufferBuilder::new(rows), slots, text: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    fn finish(mut self) -> Result<ArrayRef, ArrowError> {
        let buffers = match self.kind.carrier() {
            Kind::Boolean => vec![BooleanBuffer::from_iter(self.slots.iter().map(|byte| *byte != 0)).into_inner()],
            Kind::Text => vec![Buffer::from_vec(self.slots), Buffer::from_vec(self.text)],
            _ => vec![Buffer::from_vec(self.slots)],
        };
        let array = ArrayData::builder(self.kind.in_arrow()).len(self.nulls.len()).nulls(self.nulls.finish());
        array.buffers(buffers).align_buffers(true).build().map(make_array)
    }

    pub fn push_null(&mut self) {
        self.nulls.append_null();
        match self.kind.carrier() {
            Kind::Text => self.slots.extend_from_slice(&(self.text.len() as u32).to_le_bytes()),
            _ => self.slots.resize(self.slots.len() + self.width, 0),
        }
    }

    #[inline(always)]
    pub fn push<const WIDTH: usize>(&mut self, slot: [u8; WIDTH]) {
        debug_assert_eq!(WIDTH, self.width);
        self.nulls.append_non_null();
        self.slots.extend_from_slice(&slot);
    }

    /// Adds a whole number, or the digits of a numeric, unless the slot is too small for it.
    #[inline(always)]
    pub fn push_integer(&mut self, value: i128) -> Option<()> {
        match self.width {
            4 => self.push(i32::try_from(value).ok()?.to_le_bytes()),
            8 => self.push(i64::try_from(value).ok()?.to_le_bytes()),
            _ => self.push(value.to_le_bytes()),
        }
        Some(())
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
        self.push((self.text.len() as u32).to_le_bytes());
    }

    /// A row as text, for a preview.
    pub fn show(&self, row: usize) -> Option<String> {
        let slot = |row: usize| signed(self.slots[row * self.width..][..self.width].iter().rev());
        let moment = |micros: i128| {
            let moment = DateTime::from_timestamp_micros(micros.try_into().ok()?)?;
            Some(moment.naive_utc())
        };
        let value = self.nulls.is_valid(row).then(|| slot(row))?;
        let is_extreme = [i32::MIN, i32::MAX].map(i128::from).contains(&value) && self.kind == Kind::Date
            || [i64::MIN, i64::MAX].map(i128::from).contains(&value);
        let shown = match self.kind {
            Kind::Date | Kind::Timestamp | Kind::TimestampTz if is_extreme => {
                Some(if value < 0 { "-infinity" } else { "infinity" }.into())
            }
            Kind::Boolean => Some(if value == 0 { "f" } else { "t" }.into()),
            Kind::Integer | Kind::Bigint => None,
            Kind::Numeric(_, scale) => Some(decimal(value, scale.into())),
            Kind::Real => Some(format!("{:?}", f32::from_bits(value as u32))),
            Kind::Double => Some(format!("{:?}", f64::from_bits(value as u64))),
            Kind::Date => moment(value * i128::from(MICROS_PER_DAY)).map(|moment| moment.date().to_string()),
            Kind::Timestamp => moment(value).map(|moment| moment.to_string()),
            Kind::TimestampTz => moment(value).map(|moment| format!("{moment}+00")),
            _ => Some(String::from_utf8_lossy(&self.text[value as usize..slot(row + 1) as usize]).into_owned()),
        };
        shown.or_else(|| Some(value.to_string()))
    }
}

/// The two's complement number whose bytes these are, the highest first.
pub fn signed<'a>(mut bytes: impl Iterator<Item = &'a u8>) -> i128 {
    let highest = bytes.next().map_or(0, |byte| i128::from(*byte as i8));
    bytes.fold(highest, |value, byte| value << 8 | i128::from(*byte))
}

pub fn decimal(digits: i128, scale: usize) -> String {
    let mut text = format!("{:0width$}", digits.unsigned_abs(), width = scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    if digits < 0 { format!("-{text}") } else { text }
}
