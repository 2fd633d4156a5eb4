//! Decimals of any length, for the numerics that 128 bits cannot hold and for the steps towards a result.

use std::borrow::Cow;

use num_bigint::BigInt;
use num_integer::Integer;

use super::numeric::overflow;
use super::{Numeric, Result, wrong_type};

/// PostgreSQL's limits on the digits before the point and after it.
pub(super) const MAX_WHOLE_DIGITS: i32 = 131_072;
pub(super) const MAX_SCALE: i32 = 16_383;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Halves go away from zero.
    Nearest,
    TowardsZero,
    Down,
    Up,
}

impl Rounding {
    /// What to add to a truncated quotient, given the sign of what was dropped and whether that was a half or more.
    #[inline]
    pub fn carry(self, sign: i32, is_half: bool) -> i32 {
        match self {
            Rounding::Nearest if is_half => sign,
            Rounding::Down => sign.min(0),
            Rounding::Up => sign.max(0),
            _ => 0,
        }
    }
}

/// `digits / 10^scale`. Outside a [`Numeric`], the scale may be negative and there are no limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Long {
    pub(super) digits: BigInt,
    pub(super) scale: i32,
}

pub(super) fn power_of_ten(exponent: i32) -> BigInt {
    BigInt::from(10).pow(exponent.max(0) as u32)
}

fn sign(value: &BigInt) -> i32 {
    value.sign() as i32 - 1
}

impl Numeric {
    /// The number, with no more decimals than a numeric may have. Too many digits before the point are an error.
    #[inline]
    pub fn limited(self) -> Result<Numeric> {
        match &self {
            // The rough length settles most cases, and the exact one takes long to find.
            Numeric::Long(long) if long.rough_length() - long.scale > MAX_WHOLE_DIGITS => Err(overflow()),
            Numeric::Long(long) if long.scale > MAX_SCALE => long.round(MAX_SCALE).finish(),
            Numeric::Long(long)
                if long.rough_length() - long.scale == MAX_WHOLE_DIGITS && long.exponent() >= MAX_WHOLE_DIGITS =>
            {
                Err(overflow())
            }
            _ => Ok(self),
        }
    }

    pub(super) fn long(&self) -> Cow<'_, Long> {
        match self {
            Numeric::Short { digits, scale } => Cow::Owned(Long::new((*digits).into(), (*scale).into())),
            Numeric::Long(long) => Cow::Borrowed(long),
            _ => wrong_type("a finite number"),
        }
    }
}

impl Long {
    pub(super) fn new(digits: BigInt, scale: i32) -> Long {
        Long { digits, scale }
    }

    pub(super) fn one() -> Long {
        Long::new(1.into(), 0)
    }

    /// The numeric, if it is within the limits.
    #[inline(never)]
    pub(super) fn finish(self) -> Result<Numeric> {
        self.into_numeric().limited()
    }

    pub(super) fn into_numeric(self) -> Numeric {
        let long = if self.scale < 0 { self.round(0) } else { self };
        match (i128::try_from(&long.digits), u8::try_from(long.scale)) {
            (Ok(digits), Ok(scale)) if Numeric::holds(digits) => Numeric::new(digits, scale),
            _ => Numeric::Long(long.into()),
        }
    }

    pub(super) fn signum(&self) -> i32 {
        sign(&self.digits)
    }

    /// The number of digits, or one fewer.
    pub(super) fn rough_length(&self) -> i32 {
        (self.digits.bits() as f64 * std::f64::consts::LOG10_2) as i32
    }

    /// The power of ten of the first digit.
    pub(super) fn exponent(&self) -> i32 {
        let guess = self.rough_length();
        guess - i32::from(self.digits.magnitude() < power_of_ten(guess).magnitude()) - self.scale
    }

    /// The digits at a scale no smaller than its own.
    fn digits_at(&self, scale: i32) -> BigInt {
        if self.signum() == 0 { BigInt::ZERO } else { &self.digits * &power_of_ten(scale - self.scale) }
    }

    fn aligned(&self, other: &Long, operation: fn(&BigInt, &BigInt) -> BigInt) -> Long {
        let scale = self.scale.max(other.scale);
        Long::new(operation(&self.digits_at(scale), &other.digits_at(scale)), scale)
    }

    pub(super) fn add(&self, other: &Long) -> Long {
        self.aligned(other, |a, b| a + b)
    }

    pub(super) fn remainder(&self, divisor: &Long) -> Long {
        self.aligned(divisor, |a, b| a.div_rem(b).1)
    }

    pub(super) fn multiply(&self, other: &Long) -> Long {
        Long::new(&self.digits * &other.digits, self.scale + other.scale)
    }

    /// The divisor must not be zero.
    pub(super) fn divide(&self, divisor: &Long, scale: i32, rounding: Rounding) -> Long {
        let common = self.scale.max(scale + divisor.scale);
        let (dividend, divisor) = (self.digits_at(common), divisor.digits_at(common - scale));
        let (quotient, rest) = dividend.div_rem(&divisor);
        let is_half = rest.magnitude() << 1u32 >= *divisor.magnitude();
        Long::new(&quotient + &BigInt::from(rounding.carry(sign(&rest) * sign(&divisor), is_half)), scale)
    }

    pub(super) fn rescale(&self, scale: i32, rounding: Rounding) -> Long {
        if scale >= self.scale {
            Long::new(self.digits_at(scale), scale)
        } else {
            self.divide(&Long::one(), scale, rounding)
        }
    }

    pub(super) fn round(&self, scale: i32) -> Long {
        self.rescale(scale, Rounding::Nearest)
    }
}
