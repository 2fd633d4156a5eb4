//! Sort keys as strings of bits. A key becomes a few fields, each as narrow as the range of its values allows.

use arrow_array::{Array, StringArray};
use arrow_buffer::ScalarBuffer;

use super::bits_in;
use crate::batch::Column;
use crate::kernel::Order;
use crate::kernel::compare::{expect_ranks, fill_nulls, span, text_at};
use crate::types::{Storage, Type, key as sort_key};

pub enum Field {
    /// The distance of each integer from the one that sorts first, in so many bits.
    Narrow {
        values: ScalarBuffer<i32>,
        first: i64,
        bits: u32,
    },
    Wide {
        values: ScalarBuffer<i64>,
        first: i64,
        bits: u32,
    },
    /// The bytes, and then zeros, which text never holds.
    Text {
        values: StringArray,
        order: Order,
    },
}

/// A place in the string of bits.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub field: usize,
    /// How much of the field lies behind: bits, or for text bytes.
    offset: usize,
}

impl Cursor {
    /// Where to go on for rows that tied with these key bits: past a text field, if the bits show that it has ended.
    pub fn after(self, fields: &[Field], key_bits: u64) -> Cursor {
        match &fields[self.field] {
            Field::Text { order, .. } if self.offset > 0 && key_bits as u8 == text_filler(*order) => {
                Cursor { field: self.field + 1, offset: 0 }
            }
            _ => self,
        }
    }
}

fn text_filler(order: Order) -> u8 {
    if order.descending { 0xFF } else { 0 }
}

/// Appends the fields of one key.
pub fn describe(key: &Column, order: Order, fields: &mut Vec<Field>) {
    let rows = 0..key.len();
    if key.nulls().is_some() {
        fields.extend(wide(rows.clone().map(|row| i64::from(key.is_null(row))).collect(), order.nulls_first));
    }
    let mut push = |mut values: ScalarBuffer<i64>| {
        if key.nulls().is_some() {
            // NULLs must tie with each other, and should not widen the range.
            let filler = rows.clone().find(|row| !key.is_null(*row)).map_or(0, |row| values[row]);
            let mut filled: Vec<i64> = values.into();
            fill_nulls(&mut filled, key, filler);
            values = filled.into();
        }
        fields.extend(wide(values, order.descending));
    };
    let mut push_halves = |values: Vec<i128>| {
        push(values.iter().map(|value| (value >> 64) as i64).collect());
        push(values.iter().map(|value| *value as i64 ^ i64::MIN).collect());
    };
    match key {
        Column::Text(values) => fields.push(Field::Text { values: values.clone(), order }),
        Column::Int32(array) if array.null_count() == 0 => {
            let (low, high) = array.values().iter().fold((i32::MAX, i32::MIN), |(a, b), &v| (a.min(v), b.max(v)));
            let extent = extent(low.into(), high.into(), order.descending);
            fields.extend(extent.map(|(first, bits)| Field::Narrow { values: array.values().clone(), first, bits }));
        }
        Column::Interval(array) => push_halves(array.values().iter().map(|value| span(*value)).collect()),
        Column::LongNumeric(_) => {
            let keys = rows.clone().map(|row| {
                let mut text = String::new();
                sort_key::push(&key.value(row), Type::Numeric(None), &mut text);
                text
            });
            fields.push(Field::Text {
                values: StringArray::from_iter_values(keys),
                order: Order { storage: Storage::Text, ..order },
            });
        }
        Column::Numeric(digits, scales) => {
            let (exponents, mantissas) = rows.clone().map(|row| scientific(digits.value(row), scales[row])).unzip();
            push_halves(exponents);
            push_halves(mantissas);
        }
        _ => push(expect_ranks(key)),
    }
}

/// A pair that orders as the number does: its magnitude's exponent with its sign, and its digits made up to 38.
fn scientific(digits: i128, scale: u8) -> (i128, i128) {
    let Some(log) = digits.unsigned_abs().checked_ilog10() else { return (0, 0) };
    let exponent = i128::from(log) + 256 - i128::from(scale);
    (exponent * digits.signum(), digits * 10_i128.pow(37_u32.saturating_sub(log)))
}

/// `None` if all the values are the same, so that the field decides nothing.
fn wide(values: ScalarBuffer<i64>, descending: bool) -> Option<Field> {
    let (low, high) = values.iter().fold((i64::MAX, i64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    extent(low, high, descending).map(|(first, bits)| Field::Wide { values, first, bits })
}

fn extent(low: i64, high: i64, descending: bool) -> Option<(i64, u32)> {
    (low < high).then(|| (if descending { high } else { low }, bits_in(high.abs_diff(low))))
}

/// Replaces the key bits of each entry with those that follow the cursor, and returns where they end.
pub fn load(fields: &[Field], mut cursor: Cursor, entries: &mut [u64], row_bits: u32) -> Cursor {
    let row_mask = (1 << row_bits) - 1;
    entries.iter_mut().for_each(|entry| *entry &= row_mask);
    let mut free = 64 - row_bits;
    while let Some(field) = fields.get(cursor.field).filter(|_| free > 0) {
        let bits = match field {
            Field::Narrow { bits, .. } | Field::Wide { bits, .. } => *bits,
            // Text has a round to itself, so that `Cursor::after` can tell where it ends.
            Field::Text { .. } if free < 64 - row_bits => break,
            Field::Text { values, order } => {
                let bytes = free as usize / 8;
                load_text(values, *order, cursor.offset, bytes, entries, row_bits);
                return Cursor { offset: cursor.offset + bytes, ..cursor };
            }
        };
        let left = bits - cursor.offset as u32;
        let taken = left.min(free);
        free -= taken;
        let place = |distance: u64| (distance >> (left - taken) & ((1 << taken) - 1)) << (row_bits + free);
        let row = |entry: u64| (entry & row_mask) as usize;
        match field {
            Field::Narrow { values, first, .. } => {
                entries.iter_mut().for_each(|entry| *entry |= place(i64::from(values[row(*entry)]).abs_diff(*first)));
            }
            Field::Wide { values, first, .. } => {
                entries.iter_mut().for_each(|entry| *entry |= place(values[row(*entry)].abs_diff(*first)));
            }
            Field::Text { .. } => {}
        }
        cursor.offset += taken as usize;
        if taken == left {
            cursor = Cursor { field: cursor.field + 1, offset: 0 };
        }
    }
    cursor
}

fn load_text(values: &StringArray, order: Order, offset: usize, bytes: usize, entries: &mut [u64], row_bits: u32) {
    let flip = if order.descending { u64::MAX } else { 0 };
    for entry in entries {
        let row = *entry as usize;
        let text = if values.is_null(row) { &[] } else { text_at(values, row, order.storage) };
        let rest = text.get(offset..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(chunk) => u64::from_be_bytes(*chunk),
            None => rest.iter().enumerate().fold(0, |word, (at, &byte)| word | u64::from(byte) << (56 - 8 * at)),
        };
        *entry |= (word ^ flip) >> (64 - 8 * bytes) << row_bits;
    }
}
