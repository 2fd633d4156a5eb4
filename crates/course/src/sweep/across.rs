//! The horizontal axis: where each stop lies. Numbers lie to scale unless that would crowd them.

use crate::script::Knob;

/// The closest that two stops may come, as a share of the gap that even spacing gives.
const LEAST_GAP: f64 = 0.3;

pub struct Across {
    /// As shares of the plot's width.
    pub places: Vec<f64>,
    /// What the axis' title must add.
    pub remark: &'static str,
}

impl Across {
    pub fn of(knob: &Knob) -> Across {
        let count = knob.stops.len() as f64;
        let numbers: Vec<f64> = knob.stops.iter().filter_map(|stop| stop.value.parse().ok()).collect();
        let even = (0..knob.stops.len()).map(|stop| (stop as f64 + 0.5) / count).collect();
        if numbers.len() < knob.stops.len().max(3) || !knob.is_slider() {
            return Across { places: even, remark: "" };
        }
        let scaled = |scale: fn(f64) -> f64, remark| {
            let (first, last) = (scale(numbers[0]), scale(numbers[numbers.len() - 1]));
            let place = |number: &f64| ((scale(*number) - first) / (last - first) * (count - 1.0) + 0.5) / count;
            let places: Vec<_> = numbers.iter().map(place).collect();
            places.windows(2).all(|pair| pair[1] - pair[0] >= LEAST_GAP / count).then_some(Across { places, remark })
        };
        let to_scale = scaled(|number| number, "").or_else(|| scaled(f64::ln, ", logarithmic"));
        to_scale.unwrap_or(Across { places: even, remark: ", not to scale" })
    }

    /// From halfway to the stop before, to halfway to the next.
    pub fn band(&self, stop: usize) -> [f64; 2] {
        let halfway = |other: Option<&f64>, edge| other.map_or(edge, |other| (other + self.places[stop]) / 2.0);
        [halfway(self.places[..stop].last(), 0.0), halfway(self.places.get(stop + 1), 1.0)]
    }
}
