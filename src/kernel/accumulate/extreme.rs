//! `min` and `max`, and so `bool_and` and `bool_or`.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Fold, Groups, patched_integers};
use crate::batch::Column;
use crate::kernel::compare::{ranks, span, text_at};
use crate::types::text::compare_bytes;
use crate::types::{Numeric, Result, Storage, Type, Value, short};

pub struct Extreme {
    ty: Type,
    greatest: bool,
    best: Best,
}

enum Best {
    /// Integers that order as the values do, inverted for a minimum, so that the greatest always wins.
    Ranks { ranks: Vec<i64>, scale: Option<u8> },
    /// For text, intervals, and numerics that do not share a scale.
    Values { values: Vec<Value>, text_bytes: u64 },
}

/// Turns a float's bits into an integer of the same order, and back. Unlike a sort key, it keeps the sign of zero.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

fn float_rank(value: f64) -> i64 {
    if value.is_nan() { 0x7FF8 << 48 } else { flip_negative(value.to_bits() as i64) }
}

fn keep_greatest<T: Copy + Ord + Into<i64>>(best: &mut [i64], groups: &Groups, values: &[T], greatest: bool) {
    let invert = if greatest { 0 } else { -1 };
    let mut offer = |group: usize, value: T| best[group] = best[group].max(value.into() ^ invert);
    match groups.ids() {
        Some(ids) => ids.iter().zip(values).for_each(|(&id, &value)| offer(id as usize, value)),
        None if greatest => offer(0, values.iter().copied().fold(values[0], T::max)),
        None => offer(0, values.iter().copied().fold(values[0], T::min)),
    }
}

impl Extreme {
    pub fn new(greatest: bool, ty: Type) -> Extreme {
        Extreme { ty, greatest, best: Best::Ranks { ranks: Vec::new(), scale: None } }
    }

    fn winning(&self) -> Ordering {
        if self.greatest { Ordering::Greater } else { Ordering::Less }
    }

    fn try_ranks(&mut self, groups: &Groups, column: &Column) -> bool {
        let Best::Ranks { ranks: best, scale } = &mut self.best else { return false };
        let values = match column {
            Column::Int32(array) => {
                keep_greatest(best, groups, array.values(), self.greatest);
                return true;
            }
            Column::Float32(array) => Some(array.values().iter().map(|&value| float_rank(value.into())).collect()),
            Column::Float64(array) => Some(array.values().iter().map(|&value| float_rank(value)).collect()),
            Column::Decimal(_, other) if scale.get_or_insert(*other) != other => None,
            _ => ranks(column),
        };
        values.map(|values| keep_greatest(best, groups, &values, self.greatest)).is_some()
    }

    fn unrank(&self, ranks: &[i64], scale: Option<u8>) -> Column {
        let values = ranks.iter().map(|&rank| if self.greatest { rank } else { !rank });
        let float = |rank| f64::from_bits(flip_negative(rank) as u64);
        match self.ty.storage() {
            Storage::Float32 | Storage::Float64 => Column::from_floats(values.map(float).collect(), None, self.ty),
            Storage::Numeric => Column::Decimal(values.collect::<Vec<_>>().into(), scale.unwrap_or(0)),
            Storage::Bool | Storage::Int16 | Storage::Int32 | Storage::Int64 => {
                Column::from_ints(values.collect(), None, self.ty)
            }
            _ => Column::nulls_of(self.ty, ranks.len()),
        }
    }

    fn leave_ranks(&mut self, filled: &[bool]) {
        if let Best::Ranks { ranks, scale } = &self.best {
            let column = self.unrank(ranks, *scale);
            let value = |(group, &filled)| if filled { column.value(group) } else { Value::Null };
            self.best = Best::Values { values: filled.iter().enumerate().map(value).collect(), text_bytes: 0 };
        }
    }
}

fn text_length(value: &Value) -> u64 {
    if let Value::Text(text) = value { text.len() as u64 } else { 0 }
}

fn replace(best: &mut Value, value: Value, text_bytes: &mut u64) {
    *text_bytes = *text_bytes + text_length(&value) - text_length(best);
    *best = value;
}

impl Fold for Extreme {
    fn resize(&mut self, groups: usize) {
        match &mut self.best {
            Best::Ranks { ranks, .. } => ranks.resize(groups, i64::MIN),
            Best::Values { values, text_bytes } => {
                *text_bytes -= values.iter().skip(groups).map(text_length).sum::<u64>();
                values.resize(groups, Value::Null);
            }
        }
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], filled: &[bool]) -> Result<()> {
        let column = &arguments[0];
        if self.try_ranks(groups, column) {
            return Ok(());
        }
        self.leave_ranks(filled);
        let (ty, winning, storage) = (self.ty, self.winning(), self.ty.storage());
        if let Best::Values { values, text_bytes } = &mut self.best {
            for row in 0..groups.rows() {
                let best = &mut values[groups.get(row)];
                let ordering = match (column, &*best) {
                    (_, Value::Null) => winning,
                    (Column::Text(array), Value::Text(best)) => {
                        compare_bytes(text_at(array, row, storage), storage.compared(best).as_bytes())
                    }
                    (Column::Numeric(digits, scales), &Value::Numeric(Numeric::Short { digits: best, scale })) => {
                        short::compare((digits.values()[row], scales[row]), (best, scale))
                    }
                    (Column::Interval(array), Value::Interval(best)) => span(array.values()[row]).cmp(&best.key()),
                    (_, best) => column.value(row).compare(best, ty),
                };
                if ordering == winning {
                    replace(best, column.value(row), text_bytes);
                }
            }
        }
        Ok(())
    }

    fn update_past_nulls(&mut self, groups: &Groups, column: &Column, nulls: &[u32]) -> Result<bool> {
        let loser = if self.greatest { i64::MIN } else { i64::MAX };
        Ok(patched_integers(column, nulls, loser).is_some_and(|column| self.try_ranks(groups, &column)))
    }

    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        let winning = self.winning();
        match &mut self.best {
            Best::Ranks { ranks, .. } => ranks[target] = ranks[target].max(ranks[source]),
            Best::Values { values, text_bytes } => {
                if values[target] == Value::Null || values[source].compare(&values[target], self.ty) == winning {
                    let value = values[source].clone();
                    replace(&mut values[target], value, text_bytes);
                }
            }
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        Ok(match &self.best {
            Best::Ranks { ranks, scale } => self.unrank(&ranks[groups], *scale),
            Best::Values { values, .. } => Column::from_values(&values[groups], self.ty),
        })
    }

    fn bytes(&self) -> u64 {
        match &self.best {
            Best::Ranks { ranks, .. } => ranks.len() as u64 * 8,
            Best::Values { values, text_bytes } => values.len() as u64 * 48 + text_bytes,
        }
    }
}
