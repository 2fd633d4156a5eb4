//! The vertical axis. It starts at zero, unless its values lie so far apart that it is logarithmic.

use fanin_model::format::number;

/// Values that span more than this factor get a logarithmic axis.
const LOG_RANGE: f64 = 40.0;
const MOST_STEPS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub is_log: bool,
    /// The values that get a grid line, from the bottom to the top.
    ticks: Vec<f64>,
}

impl Axis {
    pub fn over(values: &[f64], may_be_log: bool) -> Axis {
        let least = values.iter().copied().fold(f64::MAX, f64::min);
        let most = values.iter().copied().fold(0.0, f64::max);
        let is_log = may_be_log && least > 0.0 && most / least > LOG_RANGE;
        Axis { is_log, ticks: if is_log { logarithmic(least, most) } else { linear(least.min(0.0), most) } }
    }

    /// As a share of the plot's height, from its top.
    pub fn y(&self, value: f64) -> f64 {
        let place = |value: f64| if self.is_log { value.ln() } else { value };
        let (low, high) = (place(self.ticks[0]), place(self.ticks[self.ticks.len() - 1]));
        (high - place(value)) / (high - low)
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        let text = |value: f64| format!("{}{}", if value < 0.0 { "−" } else { "" }, number(value.abs()));
        self.ticks.iter().map(|value| (self.y(*value), text(*value))).collect()
    }
}

/// Each of the digits times each power of ten, upwards from a thousandth.
fn round_numbers(digits: &[f64]) -> impl Iterator<Item = f64> {
    (-3..30).flat_map(move |power| digits.iter().map(move |digit| digit * 10f64.powi(power)))
}

fn linear(least: f64, most: f64) -> Vec<f64> {
    let most = if most == least { least + 1.0 } else { most };
    let step = round_numbers(&[1.0, 2.0, 5.0]).find(|step| step * (MOST_STEPS - 1) as f64 >= most - least);
    let step = step.unwrap_or(most - least);
    ((least / step).floor() as i32..=(most / step).ceil() as i32).map(|index| f64::from(index) * step).collect()
}

fn logarithmic(least: f64, most: f64) -> Vec<f64> {
    let covering = |digits: &[f64]| {
        let all: Vec<_> = round_numbers(digits).collect();
        let low = all.partition_point(|tick| *tick <= least).saturating_sub(1);
        let high = all.partition_point(|tick| *tick < most).max(low + 1);
        all.into_iter().take(high + 1).skip(low).collect::<Vec<_>>()
    };
    let mut finer = [covering(&[1.0, 2.0, 5.0]), covering(&[1.0, 3.0])].into_iter();
    finer.find(|ticks| ticks.len() <= MOST_STEPS + 1).unwrap_or_else(|| covering(&[1.0]))
}
