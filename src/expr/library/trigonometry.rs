//! Trigonometry in degrees, and the error and gamma functions.
//!
//! As in PostgreSQL, an angle is brought into the first quadrant, and results are scaled by the library's own values at
//! 30, 45 and 60 degrees. That makes `sind(30)` exactly 0.5.

use libm::{acos, asin, atan, atan2, cos, sin};

use super::Kernel::Float;
use super::math::{in_range, of_float, within};
use super::types::*;
use super::{Overload, Row, overload};
use crate::types::{Error, Result};

pub(super) const OVERLOADS: &[Overload] = &[
    of_float("sind", |row| sine_and_cosine(row).map(|(sine, _)| sine)),
    of_float("cosd", |row| sine_and_cosine(row).map(|(_, cosine)| cosine)),
    // Adding zero turns -0 into 0.
    of_float("tand", |row| sine_and_cosine(row).map(|(sine, cosine)| sine / cosine / tangent_of_45() + 0.0)),
    of_float("cotd", |row| sine_and_cosine(row).map(|(sine, cosine)| cosine / sine / tangent_of_45() + 0.0)),
    of_float("asind", |row| within(row, -1.0, 1.0).map(|x| arcsine(x.abs()).copysign(x))),
    of_float("acosd", |row| within(row, -1.0, 1.0).map(|x| if x < 0.0 { 90.0 + arcsine(-x) } else { arccosine(x) })),
    of_float("atand", |row| Ok(atan(row.float(0)) / atan(1.0) * 45.0)),
    overload(
        "atan2d",
        &[FLOAT8, FLOAT8],
        FLOAT8,
        Float(|row| Ok(atan2(row.float(0), row.float(1)) / atan(1.0) * 45.0)),
    ),
    of_float("erf", |row| Ok(libm::erf(row.float(0)))),
    of_float("erfc", |row| Ok(libm::erfc(row.float(0)))),
    of_float("gamma", gamma),
    of_float("lgamma", |row| match libm::lgamma(row.float(0)) {
        result if result.is_infinite() && row.float(0).is_finite() => Err(Error::out_of_range(FLOAT8)),
        result => Ok(result),
    }),
];

fn sine_and_cosine(row: &Row) -> Result<(f64, f64)> {
    let whole = within(row, f64::MIN, f64::MAX)? % 360.0;
    let (mut angle, mut sine_sign, mut cosine_sign) = (whole, 1.0, 1.0);
    if angle < 0.0 {
        (angle, sine_sign) = (-angle, -sine_sign);
    }
    if angle > 180.0 {
        (angle, sine_sign) = (360.0 - angle, -sine_sign);
    }
    if angle > 90.0 {
        (angle, cosine_sign) = (180.0 - angle, -cosine_sign);
    }
    Ok((sine_sign * sine(angle), cosine_sign * cosine(angle)))
}

/// Of 0 to 90 degrees, as is the next.
fn sine(angle: f64) -> f64 {
    if angle > 30.0 { cosine(90.0 - angle) } else { sin(angle.to_radians()) / sin(30f64.to_radians()) / 2.0 }
}

fn cosine(angle: f64) -> f64 {
    let fall = |angle: f64| 1.0 - cos(angle.to_radians());
    if angle > 60.0 { sine(90.0 - angle) } else { 1.0 - fall(angle) / fall(60.0) / 2.0 }
}

fn tangent_of_45() -> f64 {
    sine(45.0) / cosine(45.0)
}

/// Of 0 to 1, as is the next.
fn arcsine(x: f64) -> f64 {
    if x > 0.5 { 90.0 - arccosine(x) } else { asin(x) / asin(0.5) * 30.0 }
}

fn arccosine(x: f64) -> f64 {
    if x <= 0.5 { 90.0 - arcsine(x) } else { acos(x) / acos(0.5) * 60.0 }
}

fn gamma(row: &Row) -> Result<f64> {
    match libm::tgamma(row.float(0)) {
        result if result.is_nan() && !row.float(0).is_nan() => Err(Error::out_of_range(FLOAT8)),
        result => in_range(result, row.float(0).is_finite()),
    }
}
