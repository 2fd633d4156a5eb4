//! Arithmetic in loops without branches, which compile to SIMD.
//!
//! A loop only notes whether anything went wrong in any slot, NULL or not. It then gives `None`, and the caller goes
//! through the rows one by one to find out what.

use arrow_buffer::{ArrowNativeType, ScalarBuffer};

use crate::types::POWERS_OF_TEN;

/// Applies an operation that gives a result and whether it is in doubt. Either side may be a constant.
#[inline(always)]
pub fn zip<T: ArrowNativeType>(
    left: &[T],
    right: &[T],
    operation: impl Fn(T, T) -> (T, bool),
) -> Option<ScalarBuffer<T>> {
    let mut in_doubt = false;
    let mut apply = |a, b| {
        let (result, doubt) = operation(a, b);
        in_doubt |= doubt;
        result
    };
    let results: Vec<T> = match (left, right) {
        (_, &[b]) => left.iter().map(|&a| apply(a, b)).collect(),
        (&[a], _) => right.iter().map(|&b| apply(a, b)).collect(),
        _ => left.iter().zip(right).map(|(&a, &b)| apply(a, b)).collect(),
    };
    (!in_doubt).then(|| results.into())
}

/// How many bits the largest magnitude needs.
pub fn magnitude_bits(values: &[i64]) -> u32 {
    // The highest bit that differs from the one below it is the last copy of the sign. SIMD is slow to shift signs in.
    63u32.saturating_sub(values.iter().fold(0, |bits, value| bits | (value ^ (value << 1))).leading_zeros())
}

/// WebAssembly cannot see a 64-bit product overflow, so the operands' sizes are used to rule that out beforehand.
pub fn multiply_i64(left: &[i64], right: &[i64]) -> Option<ScalarBuffer<i64>> {
    if magnitude_bits(left) + magnitude_bits(right) < 63 {
        zip(left, right, |a, b| (a.wrapping_mul(b), false))
    } else {
        zip(left, right, i64::overflowing_mul)
    }
}

/// The digits of a decimal column at a scale no smaller than its own.
pub fn rescale(digits: &ScalarBuffer<i64>, from: u8, to: u8) -> Option<ScalarBuffer<i64>> {
    if from == to {
        return Some(digits.clone());
    }
    multiply_i64(digits, &[(*POWERS_OF_TEN.get(usize::from(to - from))?).try_into().ok()?])
}

/// Division by a constant, done as a multiplication by its reciprocal, since SIMD has no integer division.
#[derive(Clone, Copy)]
pub struct Divisor {
    pub value: i32,
    reciprocal: u32,
    shift: u32,
}

impl Divisor {
    /// `None` unless the divisor is 2 or more.
    pub fn new(value: i32) -> Option<Divisor> {
        let magnitude = u32::try_from(value).ok().filter(|&value| value > 1)?;
        let shift = 31 + magnitude.next_power_of_two().ilog2();
        Some(Divisor { value, reciprocal: ((1 << shift) / u64::from(magnitude) + 1) as u32, shift })
    }

    #[inline(always)]
    pub fn divide(self, dividend: i32) -> i32 {
        let quotient = ((u64::from(dividend.unsigned_abs()) * u64::from(self.reciprocal)) >> self.shift) as i32;
        if dividend < 0 { -quotient } else { quotient }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_exactly_even_at_the_limits() {
        let powers = (1..31).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        for value in (2..2000).chain(powers).chain([i32::MAX]).filter(|&value| value > 1) {
            let (divisor, last_multiple) = (Divisor::new(value).unwrap(), i32::MAX / value * value);
            for dividend in [0, 1, value - 1, value, last_multiple - 1, last_multiple, i32::MAX] {
                assert_eq!(divisor.divide(dividend), dividend / value);
                assert_eq!(divisor.divide(-dividend - 1), (-dividend - 1) / value);
            }
        }
    }
}
