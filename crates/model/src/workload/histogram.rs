//! Counts latencies in buckets under 1% wide, so that its size does not grow with their number.

use std::collections::BTreeMap;

use super::Latency;

/// A bucket holds the numbers that agree in their exponent and in so many bits after it.
const KEPT_BITS: u32 = 7;
/// The bars of a distribution are wider: eight to each doubling.
const BAR_BITS: u32 = 3;

#[derive(Clone, Default)]
pub struct Histogram {
    /// How many each has, and their sum.
    buckets: BTreeMap<u64, (u64, f64)>,
    count: u64,
    squares: f64,
    max: f64,
}

fn dropped_bits(kept: u32) -> u32 {
    f64::MANTISSA_DIGITS - 1 - kept
}

impl Histogram {
    pub fn add(&mut self, ms: f64) {
        let (count, sum) = self.buckets.entry(ms.to_bits() >> dropped_bits(KEPT_BITS)).or_default();
        (*count, *sum) = (*count + 1, *sum + ms);
        (self.count, self.squares, self.max) = (self.count + 1, self.squares + ms * ms, self.max.max(ms));
    }

    /// The mean of the bucket in which it lies.
    fn percentile(&self, percent: u64) -> f64 {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100), 0);
        let reaches = |(count, _): &&(u64, f64)| {
            seen += count;
            seen >= rank
        };
        self.buckets.values().find(reaches).map_or(0.0, |(count, sum)| (sum / *count as f64).min(self.max))
    }

    pub fn latency(&self) -> Latency {
        let count = self.count.max(1) as f64;
        let mean = self.buckets.values().fold(0.0, |all, (_, sum)| all + sum) / count;
        let (stddev, [p50, p95, p99]) =
            ((self.squares / count - mean * mean).max(0.0).sqrt(), [50, 95, 99].map(|it| self.percentile(it)));
        Latency { mean, stddev, p50, p95, p99, max: self.max }
    }

    /// The bars that are not empty, each with its upper bound.
    pub fn bars(&self) -> Vec<(f64, u64)> {
        let mut bars: Vec<(f64, u64)> = Vec::new();
        for (bucket, (count, _)) in &self.buckets {
            let bound = f64::from_bits(((bucket >> (KEPT_BITS - BAR_BITS)) + 1) << dropped_bits(BAR_BITS));
            match bars.last_mut().filter(|(last, _)| *last == bound) {
                Some((_, all)) => *all += count,
                None => bars.push((bound, *count)),
            }
        }
        bars
    }

    /// Where the bar with this upper bound begins.
    pub fn bar_start(bound: f64) -> f64 {
        f64::from_bits(bound.to_bits().saturating_sub(1 << dropped_bits(BAR_BITS)))
    }
}
