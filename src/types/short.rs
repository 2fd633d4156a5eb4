//! Arithmetic on numerics of at most 38 digits, small enough to be compiled into a loop over a column.
//!
//! WebAssembly multiplies 128-bit integers by a call, so each operation first looks for a way to do without that.

use std::cmp::Ordering;

use super::{Numeric, POWERS_OF_TEN};

/// The digits, and how many of them are decimals.
pub type Short = (i128, u8);

/// `None` if the product has more than 38 digits.
#[inline(always)]
fn multiply(a: i128, b: i128) -> Option<i128> {
    let (small_a, small_b) = (a as i64, b as i64);
    let spare_bits = small_a.unsigned_abs().leading_zeros() + small_b.unsigned_abs().leading_zeros();
    if (a == small_a.into()) & (b == small_b.into()) & (spare_bits > 64) {
        Some((small_a * small_b).into())
    } else {
        multiply_widely(a, b)
    }
}

#[inline(never)]
fn multiply_widely(a: i128, b: i128) -> Option<i128> {
    if a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros() >= 130 {
        return Some(a * b);
    }
    a.checked_mul(b).filter(|&product| Numeric::holds(product))
}

/// The digits at a scale no smaller than its own.
#[inline(always)]
pub fn digits_at((digits, own): Short, scale: u8) -> Option<i128> {
    match POWERS_OF_TEN.get(usize::from(scale.checked_sub(own)?)) {
        _ if scale == own => Some(digits),
        Some(&power) => multiply(digits, power),
        None => (digits == 0).then_some(0),
    }
}

#[inline(always)]
pub fn sum(a: Short, b: Short) -> Option<Short> {
    let (coarser, (digits, scale)) = if a.1 < b.1 { (a, b) } else { (b, a) };
    Some((digits.checked_add(digits_at(coarser, scale)?).filter(|&sum| Numeric::holds(sum))?, scale))
}

#[inline(always)]
pub fn product(a: Short, b: Short) -> Option<Short> {
    Some((multiply(a.0, b.0)?, a.1.checked_add(b.1)?))
}

/// If the scales differ, floats settle it, unless the two are all but equal.
#[inline(always)]
pub fn compare(a: Short, b: Short) -> Ordering {
    const POWERS: [f64; 39] = {
        let (mut powers, mut exponent) = ([0.0; 39], 0);
        while exponent < powers.len() {
            powers[exponent] = POWERS_OF_TEN[exponent] as f64;
            exponent += 1;
        }
        powers
    };
    if a.1 == b.1 {
        return a.0.cmp(&b.0);
    }
    let roughly = |digits: i128, zeros: u8| {
        let (high, low) = ((digits >> 64) as i64, digits as i64);
        let whole = high.wrapping_sub(low >> 63) as f64 * (1u128 << 64) as f64 + low as f64;
        whole * POWERS.get(usize::from(zeros)).copied().unwrap_or(f64::NAN)
    };
    let (left, right) = (roughly(a.0, b.1), roughly(b.0, a.1));
    if (left - right).abs() > left.abs() * 1e-12 {
        if left < right { Ordering::Less } else { Ordering::Greater }
    } else {
        compare_exactly(a, b)
    }
}

#[inline(never)]
fn compare_exactly(a: Short, b: Short) -> Ordering {
    Numeric::new(a.0, a.1).compare(&Numeric::new(b.0, b.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn agrees_with_long_arithmetic() {
        let mut random = Random(1);
        let mut draw = || {
            let limit = POWERS_OF_TEN[random.below(39)];
            let digits =
                [0, limit - 1, limit / 10, (i128::from(random.draw()) << 62 ^ i128::from(random.draw())) % limit];
            let sign = [1, -1][random.below(2)];
            (sign * digits[random.below(4)], random.below(45) as u8)
        };
        let long = |(digits, scale): Short| Numeric::new(digits, scale).long().into_owned();
        for _ in 0..20_000 {
            let (a, b) = (draw(), draw());
            let exact = long(a).add(&long(b)).into_numeric().short();
            assert!(sum(a, b).is_none_or(|sum| Some(sum) == exact), "{a:?} {b:?}");
            assert_eq!(product(a, b), long(a).multiply(&long(b)).into_numeric().short(), "{a:?} {b:?}");
            assert_eq!(compare(a, b), long(a).add(&long((-b.0, b.1))).signum().cmp(&0), "{a:?} {b:?}");
        }
    }
}
