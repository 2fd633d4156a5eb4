//! Exact decimals, each with a scale of its own, and PostgreSQL's arithmetic on them.
//!
//! An operation is first tried in 128 bits. What does not fit there goes to [`Long`].

use std::cmp::Ordering;
use std::sync::Arc;

use super::numeric_long::{Long, MAX_SCALE, MAX_WHOLE_DIGITS, Rounding};
use super::{Error, Result, SqlState, Type, compare_floats, short};

pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The most decimals that PostgreSQL gives to a result that is not exact.
pub(super) const MAX_RESULT_SCALE: i32 = 1000;

/// A number is short whenever it can be, so `==` tells whether two print alike.
#[derive(Clone, Debug, PartialEq)]
pub enum Numeric {
    /// `digits / 10^scale`, with at most 38 digits.
    Short {
        digits: i128,
        scale: u8,
    },
    Long(Arc<Long>),
    Infinity {
        negative: bool,
    },
    NaN,
}

use Numeric::Short;

impl Default for Numeric {
    fn default() -> Numeric {
        Numeric::ZERO
    }
}

impl From<i64> for Numeric {
    fn from(value: i64) -> Numeric {
        Numeric::new(value.into(), 0)
    }
}

/// The quotient and remainder. 128-bit division is a slow call, which most values can do without.
#[inline(always)]
fn split(digits: i128, unit: i128) -> (i128, i128) {
    match (i64::try_from(digits), i64::try_from(unit)) {
        (Ok(digits @ -0x7FFF_FFFF_FFFF_FFFF..), Ok(unit)) => ((digits / unit).into(), (digits % unit).into()),
        _ => {
            let quotient = digits / unit;
            (quotient, digits - quotient * unit)
        }
    }
}

/// The quotient and remainder of a dividend with so many zeros after it. They are brought down as many at a time as fit.
#[inline]
fn long_division(dividend: u128, mut zeros: usize, divisor: u128) -> Option<(i128, u128)> {
    let (mut quotient, mut rest) = (0u128, dividend);
    loop {
        let step = zeros.min(rest.leading_zeros() as usize * 3 / 10);
        let power = POWERS_OF_TEN[step] as u128;
        let shifted = rest * power;
        let part = match (u64::try_from(shifted), u64::try_from(divisor)) {
            (Ok(shifted), Ok(divisor)) => (shifted / divisor).into(),
            _ => shifted / divisor,
        };
        if step == 0 && part == 0 && zeros > 0 {
            return None;
        }
        quotient = if quotient == 0 { part } else { quotient.checked_mul(power)?.checked_add(part)? };
        (rest, zeros) = (shifted - part * divisor, zeros - step);
        if zeros == 0 {
            return Some((i128::try_from(quotient).ok().filter(|&digits| Numeric::holds(digits))?, rest));
        }
    }
}

/// The decimals that give a quotient sixteen digits, going by the [`Numeric::leading_group`] of each side.
#[inline]
pub(super) fn quotient_scale((weight, first): (i32, i128), (divisor_weight, divisor_first): (i32, i128)) -> i32 {
    16 - 4 * (weight - divisor_weight - i32::from(first <= divisor_first))
}

/// [`Numeric::try_div`] for digits of 32 bits, such as prices and counts, by divisions that the processor has.
fn small_quotient((a, a_scale): (i128, u8), (b, b_scale): (i128, u8)) -> Option<(i128, u8)> {
    let (dividend, divisor) = (u32::try_from(a.unsigned_abs()).ok()?, u32::try_from(b.unsigned_abs()).ok()?);
    let power = |exponent: i32| POWERS_OF_TEN[exponent as usize] as u64;
    #[inline(always)]
    fn leading_group(digits: u32, scale: u8) -> Option<(i32, i128)> {
        let power = |exponent: i32| POWERS_OF_TEN[exponent as usize] as u32;
        let weight = (digits.checked_ilog10()? as i32 - i32::from(scale)) >> 2;
        let below = weight * 4 + i32::from(scale);
        Some((weight, i128::from(if below < 0 { digits * power(-below) } else { digits / power(below) })))
    }
    let scale = quotient_scale(leading_group(dividend, a_scale).unwrap_or((0, 0)), leading_group(divisor, b_scale)?);
    let scale = u8::try_from(scale).ok()?.max(a_scale).max(b_scale);
    let zeros = i32::from(scale) + i32::from(b_scale) - i32::from(a_scale);
    // A remainder of 32 bits has room for nine more digits, and the power of ten for nineteen.
    let (early, late) = (zeros.min(19), Some(zeros - zeros.min(19)).filter(|late| *late <= 9)?);
    let (dividend, divisor) = (u64::from(dividend), u64::from(divisor));
    let (whole, rest) = (power(early) / divisor, power(early) % divisor * dividend);
    let mut quotient = u128::from(dividend) * u128::from(whole);
    if rest > 0 {
        let last = (rest % divisor * power(late) + divisor / 2) / divisor;
        quotient = (quotient + u128::from(rest / divisor)) * u128::from(power(late)) + u128::from(last);
    } else if late > 0 {
        quotient *= u128::from(power(late));
    }
    Some((if (a < 0) == (b < 0) { quotient as i128 } else { -(quotient as i128) }, scale))
}

pub(super) fn overflow() -> Error {
    Error::out_of_range(Type::Numeric(None))
}

impl Numeric {
    pub const ZERO: Numeric = Numeric::new(0, 0);
    pub const ONE: Numeric = Numeric::new(1, 0);

    /// For digits that it [holds](Numeric::holds).
    pub const fn new(digits: i128, scale: u8) -> Numeric {
        Short { digits, scale }
    }

    /// Whether these are at most 38 digits.
    #[inline(always)]
    pub fn holds(digits: i128) -> bool {
        digits.unsigned_abs() < POWERS_OF_TEN[38] as u128
    }

    /// The digits and the scale, if it is short.
    #[inline]
    pub fn short(&self) -> Option<(i128, u8)> {
        if let Short { digits, scale } = *self { Some((digits, scale)) } else { None }
    }

    pub fn is_finite(&self) -> bool {
        matches!(self, Short { .. } | Numeric::Long(_))
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Numeric::NaN)
    }

    /// -1, 0 or 1. NaN is above every number, and so has 1.
    pub fn signum(&self) -> i32 {
        match self {
            Short { digits, .. } => digits.signum() as i32,
            Numeric::Long(long) => long.signum(),
            Numeric::Infinity { negative: true } => -1,
            _ => 1,
        }
    }

    /// How many decimals it prints with.
    pub fn scale(&self) -> i32 {
        match self {
            Short { scale, .. } => (*scale).into(),
            Numeric::Long(long) => long.scale,
            _ => 0,
        }
    }

    /// The power of ten of the first digit that is not zero, for a number that has one.
    #[inline]
    pub fn exponent(&self) -> i32 {
        let Short { digits, scale } = *self else { return self.long().exponent() };
        // 1233 / 4096 is just under log10(2), so the guess from the bits is right or one short.
        let guess = ((128 - digits.unsigned_abs().leading_zeros()) * 1233) >> 12;
        guess as i32 - i32::from(digits.abs() < POWERS_OF_TEN[guess as usize]) - i32::from(scale)
    }

    /// The digits at a scale no smaller than its own, if they are at most 38.
    pub fn digits_at(&self, scale: u8) -> Option<i128> {
        short::digits_at(self.short()?, scale)
    }

    /// The digits of both at the greater of their scales, and that scale.
    #[inline]
    fn aligned(&self, other: &Numeric) -> Option<(i128, i128, u8)> {
        let scale = self.short()?.1.max(other.short()?.1);
        Some((self.digits_at(scale)?, other.digits_at(scale)?, scale))
    }

    /// A float of the same kind and sign. NaN and the infinities then follow the rules of floats.
    pub(super) fn stand_in(&self) -> f64 {
        if self.is_finite() { self.signum().into() } else { self.to_f64() }
    }

    /// The number for a float that is NaN, infinite or whole.
    pub(super) fn of_stand_in(value: f64) -> Numeric {
        match value {
            _ if value.is_nan() => Numeric::NaN,
            _ if value.is_infinite() => Numeric::Infinity { negative: value < 0.0 },
            _ => (value as i64).into(),
        }
    }

    #[cold]
    fn combine(&self, other: &Numeric, special: fn(f64, f64) -> f64, finite: &dyn Fn(&Long, &Long) -> Long) -> Numeric {
        if self.is_finite() && other.is_finite() {
            finite(&self.long(), &other.long()).into_numeric()
        } else {
            Numeric::of_stand_in(special(self.stand_in(), other.stand_in()))
        }
    }

    #[inline]
    pub fn negate(&self) -> Numeric {
        match self {
            Short { digits, scale } => Numeric::new(-digits, *scale),
            Numeric::Long(long) => Numeric::Long(Long::new(-&long.digits, long.scale).into()),
            _ => Numeric::of_stand_in(-self.stand_in()),
        }
    }

    pub fn abs(&self) -> Numeric {
        if self.signum() < 0 { self.negate() } else { self.clone() }
    }

    /// The same number without trailing zeros: equal numbers become identical.
    pub fn normalize(&self) -> Numeric {
        let Short { mut digits, mut scale } = *self else {
            let needed = self.to_string().split_once('.').map_or(0, |parts| parts.1.trim_end_matches('0').len());
            return self.trunc(needed as i32).unwrap_or_else(|_| self.clone());
        };
        while let (1.., (shorter, 0)) = (scale, split(digits, 10)) {
            (digits, scale) = (shorter, scale - 1);
        }
        Short { digits, scale }
    }

    #[inline]
    pub fn compare(&self, other: &Numeric) -> Ordering {
        self.aligned(other).map_or_else(|| self.compare_slowly(other), |(a, b, _)| a.cmp(&b))
    }

    #[cold]
    fn compare_slowly(&self, other: &Numeric) -> Ordering {
        if self.is_finite() && other.is_finite() {
            self.long().add(&other.negate().long()).signum().cmp(&0)
        } else {
            compare_floats(self.stand_in(), other.stand_in())
        }
    }

    #[inline]
    pub fn try_add(&self, other: &Numeric) -> Result<Numeric> {
        self.plus(other).limited()
    }

    /// The sum, even if it is beyond the limits. It is for a step towards a result, as is [`Numeric::times`].
    pub fn plus(&self, other: &Numeric) -> Numeric {
        match self.short().zip(other.short()).and_then(|(a, b)| short::sum(a, b)) {
            Some((digits, scale)) => Short { digits, scale },
            None => self.combine(other, |a, b| a + b, &Long::add),
        }
    }

    /// [`Numeric::plus`] in place, which is quicker for a running total.
    #[inline(always)]
    pub fn increase(&mut self, (more, its_scale): short::Short) {
        // One branch for the whole test, since zeros of another scale come at random.
        if let Short { digits, scale } = self
            && (*scale == its_scale) | (more == 0) & (its_scale < *scale)
            && let Some(sum) = digits.checked_add(more).filter(|&sum| Numeric::holds(sum))
        {
            *digits = sum;
        } else {
            self.increase_slowly(more, its_scale);
        }
    }

    #[inline(never)]
    fn increase_slowly(&mut self, digits: i128, scale: u8) {
        *self = self.plus(&Short { digits, scale });
    }

    pub fn try_sub(&self, other: &Numeric) -> Result<Numeric> {
        self.try_add(&other.negate())
    }

    pub fn try_mul(&self, other: &Numeric) -> Result<Numeric> {
        self.times(other).limited()
    }

    pub fn times(&self, other: &Numeric) -> Numeric {
        match self.short().zip(other.short()).and_then(|(a, b)| short::product(a, b)) {
            Some((digits, scale)) => Short { digits, scale },
            None => self.combine(other, |a, b| a * b, &Long::multiply),
        }
    }

    /// The place and the value of the first digit in base 10,000, in which PostgreSQL keeps a numeric.
    #[inline]
    pub(super) fn leading_group(&self) -> (i32, i128) {
        if self.signum() == 0 || !self.is_finite() {
            return (0, 0);
        }
        let weight = self.exponent().div_euclid(4);
        let Short { digits, scale } = *self else {
            return (
                weight,
                self.abs().long().rescale(-4 * weight, Rounding::TowardsZero).digits.try_into().unwrap_or(0),
            );
        };
        let below = weight * 4 + i32::from(scale);
        let power = POWERS_OF_TEN[below.unsigned_abs() as usize];
        (weight, if below < 0 { digits.abs() * power } else { split(digits.abs(), power).0 })
    }

    /// The quotient, with at least sixteen significant digits.
    pub fn try_div(&self, divisor: &Numeric) -> Result<Numeric> {
        if let Some((digits, scale)) = self.short().zip(divisor.short()).and_then(|(a, b)| small_quotient(a, b)) {
            return Ok(Short { digits, scale });
        }
        let scale =
            quotient_scale(self.leading_group(), divisor.leading_group()).max(self.scale()).max(divisor.scale());
        self.divide(divisor, scale.min(MAX_RESULT_SCALE), Rounding::Nearest)
    }

    /// The same quotient, if there is one and it is short.
    pub fn short_quotient(a: short::Short, b: short::Short) -> Option<short::Short> {
        small_quotient(a, b).or_else(|| Numeric::new(a.0, a.1).try_div(&Numeric::new(b.0, b.1)).ok()?.short())
    }

    /// The whole part of the quotient.
    pub fn div_trunc(&self, divisor: &Numeric) -> Result<Numeric> {
        self.divide(divisor, 0, Rounding::TowardsZero)
    }

    fn divide(&self, divisor: &Numeric, scale: i32, rounding: Rounding) -> Result<Numeric> {
        if divisor.signum() == 0 && !self.is_nan() {
            return Err(Error::division_by_zero());
        }
        let short = || {
            let ((dividend, own_scale), (divisor, divisor_scale)) = (self.short()?, divisor.short()?);
            let scale = u8::try_from(scale).ok()?;
            let zeros = scale.checked_add(divisor_scale)?.checked_sub(own_scale)?;
            let (quotient, rest) = long_division(dividend.unsigned_abs(), zeros.into(), divisor.unsigned_abs())?;
            let quotient = quotient + i128::from(rounding == Rounding::Nearest && 2 * rest >= divisor.unsigned_abs());
            Numeric::holds(quotient)
                .then(|| Numeric::new(if (dividend < 0) == (divisor < 0) { quotient } else { -quotient }, scale))
        };
        short().map_or_else(|| self.combine(divisor, |a, b| a / b, &|a, b| a.divide(b, scale, rounding)).limited(), Ok)
    }

    /// The remainder, which has the dividend's sign.
    pub fn try_rem(&self, divisor: &Numeric) -> Result<Numeric> {
        match self.aligned(divisor) {
            _ if divisor.signum() == 0 && !self.is_nan() => Err(Error::division_by_zero()),
            Some((a, b, scale)) => Ok(Numeric::new(a % b, scale)),
            None if self.is_finite() && matches!(divisor, Numeric::Infinity { .. }) => Ok(self.clone()),
            None => Ok(self.combine(divisor, |_, _| f64::NAN, &Long::remainder)),
        }
    }

    /// Rounds halves away from zero. A negative scale rounds to tens, hundreds and so on.
    pub fn round(&self, scale: i32) -> Result<Numeric> {
        self.rescale(scale, Rounding::Nearest)
    }

    pub fn trunc(&self, scale: i32) -> Result<Numeric> {
        self.rescale(scale, Rounding::TowardsZero)
    }

    pub fn rescale(&self, scale: i32, rounding: Rounding) -> Result<Numeric> {
        match self.short().and_then(|value| Numeric::short_rescale(value, scale.try_into().ok()?, rounding)) {
            Some((digits, scale)) => Ok(Short { digits, scale }),
            None if !self.is_finite() => Ok(self.clone()),
            None => self.long().rescale(scale.clamp(-MAX_WHOLE_DIGITS - 1, MAX_SCALE), rounding).finish(),
        }
    }

    pub fn short_rescale((digits, own): short::Short, scale: u8, rounding: Rounding) -> Option<short::Short> {
        if scale >= own {
            return Some((short::digits_at((digits, own), scale)?, scale));
        }
        let unit = *POWERS_OF_TEN.get(usize::from(own - scale))?;
        let (kept, rest) = split(digits, unit);
        Some((kept + i128::from(rounding.carry(rest.signum() as i32, rest.abs() >= unit >> 1)), scale))
    }

    /// The value as a `numeric(precision, scale)` holds it.
    pub fn fit(&self, precision: i32, scale: i32) -> Result<Numeric> {
        let (rounded, whole_digits) = (self.round(scale)?, precision - scale);
        let complaint = match rounded {
            Numeric::Infinity { .. } => "cannot hold an infinite value".to_owned(),
            _ if rounded.is_nan() || rounded.signum() == 0 || rounded.exponent() < whole_digits => return Ok(rounded),
            _ if whole_digits == 0 => "must round to an absolute value less than 1".to_owned(),
            _ => format!("must round to an absolute value less than 10^{whole_digits}"),
        };
        Err(Error::new(SqlState::NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
            .with_detail(format!("A field with precision {precision}, scale {scale} {complaint}.")))
    }

    /// The nearest integer, if 64 bits hold it.
    pub fn to_i64(&self) -> Option<i64> {
        self.round(0).ok()?.short()?.0.try_into().ok()
    }
}
