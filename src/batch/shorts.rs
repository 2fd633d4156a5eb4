//! A `numeric` column whose values each fit in 128 bits, laid out for a loop that need not ask what form it has.

use arrow_array::PrimitiveArray;
use arrow_buffer::{NullBuffer, ScalarBuffer};

use super::Column;
use crate::types::Numeric;

pub struct Shorts {
    pub digits: ScalarBuffer<i128>,
    pub scales: ScalarBuffer<u8>,
}

impl Shorts {
    /// A column of one row stands for a constant.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Numeric {
        let row = row.min(self.digits.len() - 1);
        Numeric::new(self.digits[row], self.scales[row])
    }
}

impl Column {
    /// `None` unless it is a `numeric` column in one of the two faster forms.
    pub fn shorts(&self) -> Option<Shorts> {
        match self {
            Column::Decimal(array, scale) => Some(Shorts {
                digits: array.values().iter().map(|&digits| i128::from(digits)).collect(),
                scales: vec![*scale; array.len()].into(),
            }),
            Column::Numeric(array, scales) => Some(Shorts { digits: array.values().clone(), scales: scales.clone() }),
            _ => None,
        }
    }

    /// A column of each row's digits and scale, in the fastest form that they allow. It gives up if a row has none.
    #[inline]
    pub fn from_shorts(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut value: impl FnMut(usize) -> Option<(i128, u8)>,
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
