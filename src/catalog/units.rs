//! Numbers with units, as settings and options are written: `10ms`, `4MB`, `100Mbit`.

use std::time::Duration;

/// Units and their sizes, from the largest down.
pub type Units = &'static [(&'static str, f64)];

pub const BYTES: Units =
    &[("TB", (1u64 << 40) as f64), ("GB", (1 << 30) as f64), ("MB", (1 << 20) as f64), ("kB", 1024.0), ("B", 1.0)];
pub const NANOSECONDS: Units =
    &[("d", 864e11), ("h", 36e11), ("min", 6e10), ("s", 1e9), ("ms", 1e6), ("us", 1e3), ("ns", 1.0)];
pub const BITS: Units = &[("Gbit", 1e9), ("Mbit", 1e6), ("kbit", 1e3), ("bit", 1.0)];

/// A finite number and one of `units`. Without a unit, it counts in `default`s.
pub fn quantity(text: &str, units: Units, default: f64) -> Option<f64> {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let size = match &text[number.len()..] {
        "" => default,
        unit => units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?.1,
    };
    Some(number.trim_end().parse::<f64>().ok()? * size).filter(|amount| amount.is_finite())
}

/// An amount in the largest unit that holds it exactly, as SHOW prints it.
pub fn show(amount: f64, units: Units) -> String {
    match units.iter().find(|(_, size)| amount != 0.0 && amount % size == 0.0) {
        Some((name, size)) => format!("{}{name}", amount / size),
        None => amount.to_string(),
    }
}

/// A time that is not negative. A bare number is in milliseconds.
pub fn duration(text: &str) -> Option<Duration> {
    let nanoseconds = quantity(text, NANOSECONDS, 1e6).filter(|amount| (0.0..1e18).contains(amount))?;
    Some(Duration::from_nanos(nanoseconds.round() as u64))
}

pub fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "on" | "true" | "t" | "yes" | "y" | "1" => Some(true),
        "off" | "false" | "f" | "no" | "n" | "0" => Some(false),
        _ => None,
    }
}
