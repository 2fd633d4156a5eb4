//! Rounds whole columns of `numeric`. Each function gives `None` where the rows must be taken one by one.

use arrow_array::PrimitiveArray;

use super::lanes::rescale;
use crate::batch::Column;
use crate::types::{Numeric, POWERS_OF_TEN, Rounding};

/// To so many decimals.
pub fn round(column: &Column, decimals: i64, rounding: Rounding) -> Option<Column> {
    let (decimals, nulls) = (u8::try_from(decimals).ok()?, column.nulls().cloned());
    let (Column::Decimal(array, scale), ..=Column::MAX_DECIMAL_SCALE) = (column, decimals) else {
        let values = column.shorts()?;
        return Column::from_shorts(column.len(), nulls, |row| {
            Numeric::short_rescale(values.get(row), decimals, rounding)
        });
    };
    let Some(dropped @ 1..) = scale.checked_sub(decimals) else {
        return Some(Column::Decimal(PrimitiveArray::new(rescale(array.values(), *scale, decimals)?, nulls), decimals));
    };
    let unit = i64::try_from(POWERS_OF_TEN[usize::from(dropped)]).ok()? as u64;
    // What is added to a magnitude before it is cut, above zero and below.
    let bias = match rounding {
        Rounding::Nearest => [unit / 2; 2],
        Rounding::TowardsZero => [0; 2],
        Rounding::Down => [0, unit - 1],
        Rounding::Up => [unit - 1, 0],
    };
    let round =
        |&digits: &i64| digits.signum() * ((digits.unsigned_abs() + bias[usize::from(digits < 0)]) / unit) as i64;
    Some(Column::Decimal(PrimitiveArray::new(array.values().iter().map(round).collect(), nulls), decimals))
}

/// As a `numeric(precision, scale)` holds it.
pub fn fit(column: &Column, precision: i64, scale: i64) -> Option<Column> {
    let rounded = round(column, scale, Rounding::Nearest)?;
    let Column::Decimal(array, _) = &rounded else { return None };
    let limit = POWERS_OF_TEN[precision.min(19) as usize] as u64;
    array.values().iter().fold(true, |fits, digits| fits & (digits.unsigned_abs() < limit)).then_some(rounded)
}
