//! Roots, logarithms and powers of numerics, at the scales that PostgreSQL chooses.
//!
//! Logarithms and exponentials are summed as series in binary fixed point, with digits to spare, and then rounded.

use std::f64::consts::{LN_10, LOG2_10, LOG10_E};

use num_bigint::BigInt;
use num_integer::Integer;

use super::numeric::{MAX_RESULT_SCALE, overflow};
use super::numeric_long::{Long, MAX_WHOLE_DIGITS, Rounding};
use super::{Error, Numeric, Result};
use crate::bail;

const SPARE_DIGITS: i32 = 16;
/// PostgreSQL raises e to no power beyond this.
const MAX_EXPONENT: f64 = 6000.0;

/// Binary fixed point with so many bits after the point.
#[derive(Clone, Copy)]
struct Fixed(u32);

impl Fixed {
    fn for_decimals(decimals: i32) -> Fixed {
        Fixed((f64::from(decimals.max(0) + SPARE_DIGITS) * LOG2_10) as u32)
    }

    fn one(self) -> BigInt {
        BigInt::from(1) << self.0
    }

    fn of(self, value: &Long) -> BigInt {
        value.multiply(&Long::new(self.one(), 0)).round(0).digits
    }

    fn round(self, value: BigInt, scale: i32) -> Long {
        Long::new(value, 0).divide(&Long::new(self.one(), 0), scale, Rounding::Nearest)
    }

    fn multiply(self, a: &BigInt, b: &BigInt) -> BigInt {
        (a * b) >> self.0
    }
}

/// `2 artanh(x)`, which is `ln((1 + x) / (1 - x))`. `next` multiplies by the square of `x`.
fn double_artanh(x: BigInt, next: &dyn Fn(&BigInt) -> BigInt) -> BigInt {
    let (mut sum, mut power, mut n) = (BigInt::ZERO, x << 1u32, 1u32);
    while power.bits() > 1 {
        sum += &(&power / n);
        (power, n) = (next(&power), n + 2);
    }
    sum
}

impl Long {
    /// Roughly the common logarithm of the magnitude, which must not be zero.
    fn rough_log10(&self) -> f64 {
        let exponent = self.exponent();
        let leading = i128::try_from(&self.rescale(15 - exponent, Rounding::TowardsZero).digits).unwrap_or(0);
        libm::log10(leading.abs() as f64 / 1e15) + f64::from(exponent)
    }

    fn rough(&self) -> f64 {
        if self.signum() == 0 { 0.0 } else { f64::from(self.signum()) * libm::pow(10.0, self.rough_log10()) }
    }

    /// The natural logarithm of a positive number. Powers of two are taken out, since the series is quick near 1.
    fn ln(&self, scale: i32) -> Long {
        let (fixed, twos) = (Fixed::for_decimals(scale), (self.rough_log10() * LOG2_10).round() as i32);
        let near = Fixed(fixed.0 + (-twos).max(0) as u32).of(self) >> twos.max(0) as u32;
        let ratio = (&(&near - &fixed.one()) << fixed.0).div_rem(&(&near + &fixed.one())).0;
        let square = fixed.multiply(&ratio, &ratio);
        let mut sum = double_artanh(ratio, &|power| fixed.multiply(power, &square));
        if twos != 0 {
            sum += &(&double_artanh(&fixed.one() / 3u32, &|power| power / 9u32) * &BigInt::from(twos));
        }
        fixed.round(sum, scale)
    }

    /// The exponent is halved until the series is quick, and the sum is squared as often.
    fn exp(&self, scale: i32) -> Result<Long> {
        let rough = self.rough();
        if rough.abs() >= MAX_EXPONENT {
            return if rough > 0.0 { Err(overflow()) } else { Ok(Long::new(BigInt::ZERO, scale)) };
        }
        let halvings = 4 + (rough.abs() as u32 + 1).ilog2();
        let fixed = Fixed(Fixed::for_decimals(scale + (rough.max(0.0) * LOG10_E) as i32).0 + halvings);
        let (small, mut sum, mut term, mut n) = (fixed.of(self) >> halvings, BigInt::ZERO, fixed.one(), 1u32);
        while term.bits() > 0 {
            sum += &term;
            (term, n) = (&fixed.multiply(&term, &small) / n, n + 1);
        }
        Ok(fixed.round((0..halvings).fold(sum, |sum, _| fixed.multiply(&sum, &sum)), scale))
    }

    /// Squares and multiplies, and keeps about so many digits at each step.
    fn whole_power(&self, exponent: u32, digits: i32) -> Long {
        let cut = |value: Long| value.round(value.scale - (value.rough_length() - digits).max(0));
        (0..u32::BITS - exponent.leading_zeros()).rev().fold(Long::one(), |power, bit| {
            let square = cut(power.multiply(&power));
            if exponent >> bit & 1 == 1 { cut(square.multiply(self)) } else { square }
        })
    }
}

/// The scale for sixteen significant digits, if the first has this power of ten, but no less than any operand's.
fn result_scale(weight: i32, operands: &[&Numeric]) -> i32 {
    operands.iter().fold(16 - weight, |scale, operand| scale.max(operand.scale())).min(MAX_RESULT_SCALE)
}

impl Numeric {
    pub fn sqrt(&self) -> Result<Numeric> {
        self.sqrt_to_scale(result_scale(2 * self.leading_group().0 + 1, &[self]))
    }

    /// The square root rounded to this many decimals.
    pub fn sqrt_to_scale(&self, scale: i32) -> Result<Numeric> {
        if self.signum() < 0 {
            bail!(INVALID_ARGUMENT_FOR_POWER, "cannot take square root of a negative number");
        }
        if !self.is_finite() {
            return Ok(self.clone());
        }
        if let Some(root) = self.short_sqrt(scale) {
            return Ok(root);
        }
        // The root is taken with a decimal to spare, and then rounded.
        let square = self.long().rescale(2 * (scale + 1), Rounding::TowardsZero);
        Long::new(square.digits.sqrt(), scale + 1).round(scale).finish()
    }

    /// Newton's method from a float's root. The square does not fit in 128 bits, but its small distance from the target does.
    fn short_sqrt(&self, scale: i32) -> Option<Numeric> {
        let ((digits, own), scale) = (self.short()?, u8::try_from(scale).ok()?);
        let zeros = (2 * u32::from(scale)).checked_sub(own.into())?;
        let (square, rough) =
            (digits.wrapping_mul(10i128.wrapping_pow(zeros)), (0..zeros).fold(digits as f64, |rough, _| rough * 10.0));
        let mut root = Some(rough.sqrt()).filter(|root| (1.0..1e25).contains(root))? as i128;
        loop {
            let excess = square.wrapping_sub(root.wrapping_mul(root));
            if -root < excess && excess <= root {
                return Some(Numeric::new(root, scale));
            }
            let step = (excess as f64 / (2.0 * root as f64)) as i128;
            root += if step == 0 { excess.signum() } else { step };
        }
    }

    fn check_logarithm(&self) -> Result<()> {
        match self.signum() {
            0 => bail!(INVALID_ARGUMENT_FOR_LOGARITHM, "cannot take logarithm of zero"),
            ..0 => bail!(INVALID_ARGUMENT_FOR_LOGARITHM, "cannot take logarithm of a negative number"),
            _ => Ok(()),
        }
    }

    /// Roughly the power of ten of the logarithm's first digit.
    fn logarithm_weight(&self) -> Result<i32> {
        let excess = self.try_sub(&Numeric::ONE)?;
        Ok(match excess.abs().compare(&Numeric::new(1, 1)).is_le() {
            true if excess.signum() == 0 => 0,
            true => excess.exponent(),
            false => libm::log10((self.long().rough_log10() * LN_10).abs()) as i32,
        })
    }

    pub fn ln(&self) -> Result<Numeric> {
        self.check_logarithm()?;
        if !self.is_finite() {
            return Ok(self.clone());
        }
        self.long().ln(result_scale(self.logarithm_weight()?, &[self])).finish()
    }

    pub fn log(&self, base: &Numeric) -> Result<Numeric> {
        if self.is_nan() || base.is_nan() {
            return Ok(Numeric::NaN);
        }
        base.check_logarithm().and(self.check_logarithm())?;
        if !self.is_finite() || !base.is_finite() {
            return Ok(Numeric::of_stand_in(self.stand_in() / base.stand_in()));
        }
        if base.compare(&Numeric::ONE).is_eq() {
            return Err(Error::division_by_zero());
        }
        let base_weight = base.logarithm_weight()?;
        let weight = self.logarithm_weight()? - base_weight;
        let scale = result_scale(weight, &[self, base]);
        let decimals = scale - base_weight + SPARE_DIGITS;
        self.long().ln(decimals).divide(&base.long().ln(decimals + weight.max(0)), scale, Rounding::Nearest).finish()
    }

    pub fn exp(&self) -> Result<Numeric> {
        if !self.is_finite() {
            return Ok(Numeric::of_stand_in(libm::exp(self.stand_in())));
        }
        self.long().exp(result_scale((self.to_f64() * LOG10_E).clamp(-2000.0, 2000.0) as i32, &[self]))?.finish()
    }

    pub fn power(&self, exponent: &Numeric) -> Result<Numeric> {
        let is_whole = exponent.normalize().scale() == 0;
        if self.signum() == 0 && exponent.signum() < 0 {
            bail!(INVALID_ARGUMENT_FOR_POWER, "zero raised to a negative power is undefined");
        }
        if self.signum() < 0 && !is_whole {
            bail!(
                INVALID_ARGUMENT_FOR_POWER,
                "a negative number raised to a non-integer power yields a complex result"
            );
        }
        let (base, is_odd) =
            (self.abs(), is_whole && exponent.try_rem(&2.into())?.abs().compare(&Numeric::ONE).is_eq());
        let magnitude = match exponent.to_i64().and_then(|whole| i32::try_from(whole).ok()) {
            _ if !base.is_finite() || !exponent.is_finite() => {
                // All that matters of a finite base is on which side of 1 it lies.
                let side =
                    if base.is_finite() { 1.0 + f64::from(base.compare(&Numeric::ONE) as i8) } else { base.stand_in() };
                Numeric::of_stand_in(libm::pow(
                    if self.signum() < 0 && exponent.is_nan() { 2.0 } else { side },
                    exponent.stand_in(),
                ))
            }
            Some(whole) if is_whole => base.whole_power(whole, exponent)?,
            _ if base.signum() == 0 => Numeric::new(0, 16),
            _ => base.real_power(exponent)?,
        };
        Ok(if self.signum() < 0 && is_odd { magnitude.negate() } else { magnitude })
    }

    fn whole_power(&self, whole: i32, exponent: &Numeric) -> Result<Numeric> {
        let weight = if self.signum() == 0 { 0.0 } else { f64::from(whole) * self.long().rough_log10() };
        if weight > MAX_WHOLE_DIGITS.into() {
            return Err(overflow());
        }
        if weight + 1.0 < (-MAX_RESULT_SCALE).into() {
            return Numeric::ZERO.round(MAX_RESULT_SCALE);
        }
        let scale = result_scale(weight as i32, &[self, exponent]);
        let power = self.long().whole_power(whole.unsigned_abs(), scale + weight as i32 + 2 * SPARE_DIGITS);
        if whole < 0 { Long::one().divide(&power, scale, Rounding::Nearest) } else { power.round(scale) }.finish()
    }

    fn real_power(&self, exponent: &Numeric) -> Result<Numeric> {
        // PostgreSQL judges the size from a logarithm of eight digits. That can fall just short at a power of ten, which
        // shows in the result's scale.
        let logarithm_weight = self.logarithm_weight()?;
        let logarithm = |decimals| self.long().ln(decimals).multiply(&exponent.long()).round(decimals);
        let rough = logarithm((8 - logarithm_weight).max(0)).rough();
        if rough.abs() > MAX_EXPONENT + 20.0 {
            return if rough > 0.0 { Err(overflow()) } else { Numeric::ZERO.round(MAX_RESULT_SCALE) };
        }
        let weight = (rough * LOG10_E) as i32;
        let scale = result_scale(weight, &[self, exponent]);
        logarithm((scale + weight).max(0) - logarithm_weight.min(0) + SPARE_DIGITS).exp(scale)?.finish()
    }

    pub fn gcd(&self, other: &Numeric) -> Result<Numeric> {
        if !self.is_finite() || !other.is_finite() {
            return Ok(Numeric::NaN);
        }
        let (mut a, mut b) = (self.abs(), other.abs());
        while b.signum() != 0 {
            (b, a) = (a.try_rem(&b)?, b);
        }
        a.round(self.scale().max(other.scale()))
    }

    pub fn lcm(&self, other: &Numeric) -> Result<Numeric> {
        let divisor = self.gcd(other)?;
        if divisor.signum() == 0 {
            Ok(divisor)
        } else {
            self.div_trunc(&divisor)?.try_mul(other)?.abs().round(divisor.scale())
        }
    }

    pub fn factorial(n: i64) -> Result<Numeric> {
        match n {
            ..0 => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "factorial of a negative number is undefined"),
            // The last whose factorial is within the limit.
            0..=32_177 => {
                Long::new((2..=n as u32).fold(1.into(), |product: BigInt, factor| product * factor), 0).finish()
            }
            _ => Err(overflow()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;
    use crate::types::numeric::quotient_scale;

    fn sample(random: &mut Random) -> Numeric {
        let length = if random.below(2) == 0 { 1 + random.below(10) } else { 1 + random.below(38) };
        let digits = (0..length).fold(0, |digits, _| digits * 10 + [0, 9, random.below(10)][random.below(3)] as i128);
        Numeric::new(if random.below(4) == 0 { -digits } else { digits }, random.below(22) as u8)
    }

    #[test]
    fn short_quotients_and_roots_are_those_of_long_arithmetic() {
        let mut random = Random(1);
        for _ in 0..30_000 {
            let (a, b) = (sample(&mut random), sample(&mut random));
            if b.signum() != 0 {
                let scale = quotient_scale(a.leading_group(), b.leading_group()).max(a.scale()).max(b.scale());
                assert_eq!(
                    a.try_div(&b).unwrap(),
                    a.long().divide(&b.long(), scale, Rounding::Nearest).into_numeric(),
                    "{a} / {b}"
                );
            }
            let scale = random.below(24) as i32;
            let square = a.abs().long().rescale(2 * (scale + 1), Rounding::TowardsZero);
            let root = Long::new(square.digits.sqrt(), scale + 1).round(scale).into_numeric();
            assert_eq!(a.abs().sqrt_to_scale(scale).unwrap(), root, "the root of {a} to {scale} places");
        }
    }
}
