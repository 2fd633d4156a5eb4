//! A `numeric` column whose values each fit in 128 bits, as a loop reads and makes it without a call.

use arrow_array::PrimitiveArray;
use arrow_buffer::NullBuffer;

use super::Column;
use crate::types::Short;

#[derive(Clone, Copy)]
pub enum Shorts<'a> {
    OneScale(&'a [i64], u8),
    OwnScales(&'a [i128], &'a [u8]),
}

impl Shorts<'_> {
    /// A column of one row stands for a constant.
    #[inline(always)]
    pub fn get(self, row: usize) -> Short {
        match self {
            Shorts::OneScale(digits, scale) => (digits[row.min(digits.len() - 1)].into(), scale),
            Shorts::OwnScales(digits, scales) => {
                let row = row.min(digits.len() - 1);
                (digits[row], scales[row])
            }
        }
    }
}

impl Column {
    /// `None` unless it is a `numeric` column in one of the two faster forms.
    pub fn shorts(&self) -> Option<Shorts<'_>> {
        match self {
            Column::Decimal(array, scale) => Some(Shorts::OneScale(array.values(), *scale)),
            Column::Numeric(array, scales) => Some(Shorts::OwnScales(array.values(), scales)),
            _ => None,
        }
    }

    /// A column of each row's digits and scale, in the fastest form that they allow. It gives up if a row has none.
    #[inline]
    pub fn from_shorts(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut value: impl FnMut(usize) -> Option<Short>,
    ) -> Option<Column> {
        let (mut digits, mut scales) = (vec![0; rows], vec![0; rows]);
        let mut last = None;
        for (row, slots) in digits.iter_mut().zip(&mut scales).enumerate() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                (*slots.0, *slots.1) = value(row)?;
                last = Some(*slots.1);
            }
        }
        Some(narrowed(digits, scales, last.unwrap_or(0), nulls))
    }
}

/// `scale` is that of some row which is not NULL.
fn narrowed(digits: Vec<i128>, mut scales: Vec<u8>, scale: u8, nulls: Option<NullBuffer>) -> Column {
    nulls.iter().for_each(|nulls| (!nulls.inner()).set_indices().for_each(|row| scales[row] = scale));
    let is_uniform = scale <= Column::MAX_DECIMAL_SCALE && scales.iter().fold(true, |all, &own| all & (own == scale));
    if is_uniform && digits.iter().all(|&digits| i64::try_from(digits).is_ok()) {
        return Column::Decimal(
            PrimitiveArray::new(digits.iter().map(|&digits| digits as i64).collect(), nulls),
            scale,
        );
    }
    Column::Numeric(PrimitiveArray::new(digits.into(), nulls), scales.into())
}
