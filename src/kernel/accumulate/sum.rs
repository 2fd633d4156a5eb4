//! Sums of integers and numerics, which are exact, and of floats, which are added in the order of their rows.

use std::ops::Range;

use arrow_buffer::ScalarBuffer;

use super::groups::{FEW_GROUPS, total_among_few};
use super::{Fold, Groups, patched, patched_integers};
use crate::batch::Column;
use crate::kernel::compare::expect_ranks;
use crate::types::{Error, Numeric, Result, Type};

pub struct ExactSum {
    ty: Type,
    sums: Sums,
}

/// Sums stay narrow until one overflows, or a value of another scale comes.
enum Sums {
    Narrow { digits: Vec<i64>, scale: Option<u8> },
    Wide(Vec<Numeric>),
}

impl ExactSum {
    pub fn new(ty: Type) -> ExactSum {
        ExactSum { ty, sums: Sums::Narrow { digits: Vec::new(), scale: None } }
    }

    /// The sums, even if they are beyond the limits of a `numeric`.
    pub(super) fn column(&self, groups: Range<usize>) -> Result<Column> {
        Ok(match (&self.sums, self.ty) {
            (Sums::Narrow { digits, .. }, Type::Int8) => Column::Int64(digits[groups].to_vec().into()),
            (Sums::Narrow { digits, scale }, _) => Column::Decimal(digits[groups].to_vec().into(), scale.unwrap_or(0)),
            (Sums::Wide(sums), Type::Int8) => {
                let narrow: Option<Vec<_>> = sums[groups].iter().map(Numeric::to_i64).collect();
                Column::Int64(narrow.ok_or_else(|| Error::out_of_range(Type::Int8))?.into())
            }
            (Sums::Wide(sums), _) => Column::from_numerics(&sums[groups], None)?,
        })
    }

    /// Adds the column if the sums can stay narrow, and otherwise changes nothing.
    fn try_narrow(&mut self, groups: &Groups, column: &Column) -> bool {
        let Sums::Narrow { digits, scale } = &mut self.sums else { return false };
        let column_scale = match column {
            Column::Numeric(..) | Column::LongNumeric(_) => return false,
            Column::Decimal(_, scale) => *scale,
            _ => 0,
        };
        if *scale.get_or_insert(column_scale) != column_scale {
            return false;
        }
        match (column, groups.ids()) {
            (Column::Int32(array), Some(ids)) => scatter(digits, ids, array.values()),
            (_, Some(ids)) => scatter(digits, ids, &expect_ranks(column)),
            (_, None) => i64::try_from(total(column) + i128::from(digits[0])).map(|sum| digits[0] = sum).is_ok(),
        }
    }
}

impl Sums {
    #[inline(never)]
    fn absorb_widely(&mut self, target: usize, source: usize, filled: &[bool]) {
        let sums = self.widen(filled);
        sums[target] = sums[target].plus(&sums[source]);
    }

    /// An empty group must not inherit the others' scale.
    fn widen(&mut self, filled: &[bool]) -> &mut [Numeric] {
        loop {
            match self {
                Sums::Wide(sums) => return sums,
                Sums::Narrow { digits, scale } => {
                    let widen = |(&digits, &filled): (&i64, &bool)| {
                        Numeric::new(digits.into(), scale.filter(|_| filled).unwrap_or(0))
                    };
                    *self = Sums::Wide(digits.iter().zip(filled).map(widen).collect());
                }
            }
        }
    }
}

/// Adds each value to its group's sum. If any overflows, it takes them all away again.
fn scatter<T: Copy + Into<i64>>(sums: &mut [i64], ids: &[u32], values: &[T]) -> bool {
    if scatter_among_few(sums, ids, values) {
        return true;
    }
    let mut overflows = 0;
    for (&id, &value) in ids.iter().zip(values) {
        let (sum, value) = (&mut sums[id as usize], value.into());
        let new = sum.wrapping_add(value);
        overflows |= (new ^ *sum) & (new ^ value);
        *sum = new;
    }
    if overflows < 0 {
        for (&id, &value) in ids.iter().zip(values) {
            sums[id as usize] = sums[id as usize].wrapping_sub(value.into());
        }
    }
    overflows >= 0
}

/// `scatter` for few groups and modest values; otherwise it changes nothing.
fn scatter_among_few<T: Copy + Into<i64>>(sums: &mut [i64], ids: &[u32], values: &[T]) -> bool {
    const MODEST: i64 = 1 << 46;
    let has_room = |sum: &i64| sum.unsigned_abs() < 1 << 62;
    if sums.len() > FEW_GROUPS || !(FEW_GROUPS..=1 << 16).contains(&ids.len()) || !sums.iter().all(has_room) {
        return false;
    }
    let mut bits = 0;
    let totals = total_among_few(ids, values, |value| {
        bits |= value.into().wrapping_add(MODEST);
        value.into()
    });
    let is_modest = (0..2 * MODEST).contains(&bits);
    if is_modest {
        sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
    }
    is_modest
}

/// The sum of a column's digits. The halves of each value are summed apart, so that no lane can overflow.
fn total(column: &Column) -> i128 {
    if let Column::Int32(array) = column {
        return array.values().chunks(1 << 15).map(total_of_block).sum::<i64>().into();
    }
    let values = expect_ranks(column);
    let (high, low) =
        values.iter().fold((0, 0), |(high, low), value| (high + (value >> 32), low + (value & 0xFFFF_FFFF)));
    (i128::from(high) << 32) + i128::from(low)
}

/// The sum of up to 2^15 integers. That of their low halves follows from the other two, since it fits in 32 bits.
fn total_of_block(values: &[i32]) -> i64 {
    // As many lanes as four SIMD registers have.
    let (mut wrapped, mut high) = ([0i32; 16], [0i32; 16]);
    let (rows, rest) = values.as_chunks::<16>();
    for row in rows {
        for lane in 0..16 {
            wrapped[lane] = wrapped[lane].wrapping_add(row[lane]);
            high[lane] += row[lane] >> 16;
        }
    }
    let lane = |(wrapped, high): (&i32, &i32)| (i64::from(*high) << 16) + i64::from(wrapped.wrapping_sub(high << 16));
    wrapped.iter().zip(&high).map(lane).chain(rest.iter().map(|&value| i64::from(value))).sum()
}

impl Fold for ExactSum {
    fn resize(&mut self, groups: usize) {
        match &mut self.sums {
            Sums::Narrow { digits, .. } => digits.resize(groups, 0),
            Sums::Wide(sums) => sums.resize(groups, Numeric::ZERO),
        }
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], filled: &[bool]) -> Result<()> {
        let column = &arguments[0];
        if self.try_narrow(groups, column) {
            return Ok(());
        }
        let sums = self.sums.widen(filled);
        if groups.ids().is_none() && !matches!(column, Column::Numeric(..) | Column::LongNumeric(_)) {
            sums[0] = sums[0].plus(&Numeric::new(total(column), column.numeric(0).scale() as u8));
            return Ok(());
        }
        if let Some(values) = column.shorts() {
            for row in 0..groups.rows() {
                sums[groups.get(row)].increase(values.get(row));
            }
            return Ok(());
        }
        for row in 0..groups.rows() {
            let sum = &mut sums[groups.get(row)];
            *sum = sum.plus(&column.numeric(row));
        }
        Ok(())
    }

    fn update_past_nulls(&mut self, groups: &Groups, column: &Column, nulls: &[u32]) -> Result<bool> {
        Ok(patched_integers(column, nulls, 0).is_some_and(|column| self.try_narrow(groups, &column)))
    }

    #[inline(always)]
    fn absorb(&mut self, target: usize, source: usize, filled: &[bool]) -> Result<()> {
        if let Sums::Narrow { digits, .. } = &mut self.sums
            && let Some(sum) = digits[target].checked_add(digits[source])
        {
            digits[target] = sum;
            return Ok(());
        }
        self.sums.absorb_widely(target, source, filled);
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        if let Sums::Wide(sums) = &self.sums {
            sums[groups.clone()]
                .iter()
                .filter(|sum| sum.short().is_none())
                .try_for_each(|sum| sum.clone().limited().map(drop))?;
        }
        self.column(groups)
    }

    fn bytes(&self) -> u64 {
        match &self.sums {
            Sums::Narrow { digits, .. } => digits.len() as u64 * 8,
            Sums::Wide(sums) => sums.len() as u64 * 32,
        }
    }
}

pub struct FloatSum {
    /// Whether each step is rounded to a `real`.
    single: bool,
    sums: Vec<f64>,
}

impl FloatSum {
    pub fn new(ty: Type) -> FloatSum {
        FloatSum { single: ty == Type::Float4, sums: Vec::new() }
    }
}

#[inline(always)]
fn add_floats(sum: f64, value: f64, single: bool) -> Result<f64> {
    let new = if single { f64::from(sum as f32 + value as f32) } else { sum + value };
    if new.is_infinite() && sum.is_finite() && value.is_finite() {
        Err(Error::out_of_range(Type::Float8))
    } else {
        Ok(new)
    }
}

impl Fold for FloatSum {
    fn resize(&mut self, groups: usize) {
        self.sums.resize(groups, -0.0);
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], _: &[bool]) -> Result<()> {
        let values: ScalarBuffer<f64> = match &arguments[0] {
            Column::Float64(array) => array.values().clone(),
            Column::Float32(array) => array.values().iter().map(|&value| f64::from(value)).collect(),
            _ => return Err(Error::internal("a sum of floats was given another type")),
        };
        let (sums, single) = (self.sums.as_mut_slice(), self.single);
        // Values this small are lost in the rounding of a sum that is about to overflow, so they need no check.
        let is_safe = !single && values.iter().fold(true, |safe, value| safe & (value.abs() < 1e290));
        match groups.ids() {
            None if is_safe => sums[0] = values.iter().fold(sums[0], |sum, value| sum + value),
            Some(ids) if is_safe => ids.iter().zip(values.iter()).for_each(|(&id, value)| sums[id as usize] += value),
            _ => {
                for (row, &value) in values.iter().enumerate() {
                    let sum = &mut sums[groups.get(row)];
                    *sum = add_floats(*sum, value, single)?;
                }
            }
        }
        Ok(())
    }

    fn update_past_nulls(&mut self, groups: &Groups, column: &Column, nulls: &[u32]) -> Result<bool> {
        let Column::Float64(array) = column else { return Ok(false) };
        self.update(groups, &[Column::Float64(patched(array, nulls, -0.0))], &[]).map(|()| true)
    }

    #[inline(always)]
    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        self.sums[target] = add_floats(self.sums[target], self.sums[source], self.single)?;
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let sums = &self.sums[groups];
        Ok(match self.single {
            true => Column::Float32(sums.iter().map(|&sum| sum as f32).collect::<Vec<_>>().into()),
            false => Column::Float64(sums.to_vec().into()),
        })
    }

    fn bytes(&self) -> u64 {
        self.sums.len() as u64 * 8
    }
}
