//! Random numbers and hashes. The distributions are pgbench's, but not the draws.

use fanin_model::Random;

use crate::Result;

/// From 0 up to 1, without 1.
pub fn unit(random: &mut Random) -> f64 {
    (random.draw() >> 11) as f64 / (1u64 << 53) as f64
}

/// From the standard normal distribution, by the method of Box and Muller.
pub fn normal(random: &mut Random) -> f64 {
    libm::sqrt(-2.0 * libm::log(1.0 - unit(random))) * libm::cos(std::f64::consts::TAU * unit(random))
}

/// One of `count` values, from 0 on, by the function of this name.
pub fn draw(name: &str, count: u64, parameter: f64, random: &mut Random) -> Result<u64> {
    let scaled = |share: f64| ((count as f64 * share) as u64).min(count - 1);
    match name {
        "random" => Ok(((u128::from(random.draw()) * u128::from(count)) >> 64) as u64),
        "random_exponential" if parameter > 0.0 => {
            let cut = libm::exp(-parameter);
            Ok(scaled(-libm::log(cut + (1.0 - cut) * (1.0 - unit(random))) / parameter))
        }
        "random_exponential" => Err(format!("exponential parameter must be greater than zero (not {parameter})")),
        "random_gaussian" if parameter >= 2.0 => loop {
            let deviations = normal(random);
            if deviations.abs() < parameter {
                break Ok(scaled((deviations / parameter + 1.0) / 2.0));
            }
        },
        "random_gaussian" => Err(format!("gaussian parameter must be at least 2 (not {parameter})")),
        _ if (1.001..=1000.0).contains(&parameter) => Ok(zipfian(count, parameter, random) - 1),
        _ => Err(format!("zipfian parameter must be in range [1.001, 1000] (not {parameter})")),
    }
}

/// From 1 to `count`. It draws from the continuous curve `x^-s`, and rejects what the steps of the real one lack.
fn zipfian(count: u64, s: f64, random: &mut Random) -> u64 {
    let area_beyond = |x: f64| libm::pow(x, 1.0 - s);
    // The area over each step, against that step's own height. It is least at 1.
    let surplus = |x: f64| -x * libm::expm1((1.0 - s) * libm::log1p(1.0 / x));
    let cut = area_beyond(count as f64 + 1.0);
    loop {
        let x = libm::floor(libm::pow(1.0 - unit(random) * (1.0 - cut), 1.0 / (1.0 - s))).clamp(1.0, count as f64);
        if unit(random) * surplus(x) <= surplus(1.0) {
            return (x as u64).min(count);
        }
    }
}

/// Austin Appleby's MurmurHash64A of the value's eight bytes.
pub fn murmur2(value: u64, seed: u64) -> u64 {
    const FACTOR: u64 = 0xC6A4_A793_5BD1_E995;
    let fold = |bits: u64| bits ^ (bits >> 47);
    let mixed = fold(value.wrapping_mul(FACTOR)).wrapping_mul(FACTOR);
    fold(fold((seed ^ FACTOR.wrapping_mul(8) ^ mixed).wrapping_mul(FACTOR)).wrapping_mul(FACTOR))
}

pub fn fnv1a(value: u64, seed: u64) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01B3);
    value.to_le_bytes().iter().fold(0xCBF2_9CE4_8422_2325 ^ seed, step)
}

/// Shuffles the numbers below `size`: a Feistel network on enough bits, repeated until it lands among them.
pub fn permute(mut value: u64, size: u64, seed: u64) -> u64 {
    let half = (u64::BITS - size.leading_zeros()).div_ceil(2);
    let mask = (1 << half) - 1;
    loop {
        let round = |(left, right): (u64, u64), number: u64| (right, left ^ murmur2(right, seed ^ number << 56) & mask);
        let (left, right) = (0..4).fold((value >> half, value & mask), round);
        value = left << half | right;
        if value < size {
            return value;
        }
    }
}
