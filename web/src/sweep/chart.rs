//! A sweep's points as lines on two axes. Positions are shares of the plot, from its top left.

use super::{Point, Sweep, Times};
use crate::format::{duration, number};
use crate::timeline::scale::round_step;

/// Times that span more than this factor get a logarithmic axis.
const LOG_RANGE: f64 = 40.0;
/// The least distance between two lines' labels.
const LABEL_GAP: f64 = 0.055;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Time,
    /// How much less time "after" takes than "before", in percent.
    Gain,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    pub lines: Vec<Line>,
    pub y_title: String,
    pub y_ticks: Vec<(f64, String)>,
    /// Where a line crosses the baseline, and a sentence on it.
    pub crossings: Vec<(f64, f64, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub name: String,
    pub is_baseline: bool,
    pub dots: Vec<Dot>,
    pub label_y: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dot {
    /// An index into the sweep's points.
    pub point: usize,
    pub x: f64,
    pub y: f64,
    pub value: f64,
    pub text: String,
}

/// Stops are evenly spaced, each in the middle of its own band.
pub fn stop_x(sweep: &Sweep, stop: usize) -> f64 {
    (stop as f64 + 0.5) / sweep.x.stops.len() as f64
}

pub fn chart(sweep: &Sweep, measure: Measure) -> Chart {
    let mut lines = lines(sweep, measure);
    let axis = Axis::over(lines.iter().flat_map(|line| &line.dots).map(|dot| dot.value), measure);
    for line in &mut lines {
        line.dots.iter_mut().for_each(|dot| dot.y = axis.y(dot.value));
        line.label_y = line.dots.last().map_or(0.0, |dot| dot.y);
    }
    spread_labels(&mut lines);
    let y_title = match (measure, axis.is_log) {
        (Measure::Gain, _) => format!("% of the time saved, {}", sweep.clock.label()),
        (_, false) => format!("{} ms", sweep.clock.label()),
        (_, true) => format!("{} ms, logarithmic", sweep.clock.label()),
    };
    Chart { crossings: crossings(sweep, &lines), y_ticks: axis.ticks(), y_title, lines }
}

fn lines(sweep: &Sweep, measure: Measure) -> Vec<Line> {
    let line = |name: String, series: usize, is_baseline: bool| {
        let value = |times: &Times| match measure {
            _ if is_baseline => times.before_ms,
            Measure::Time => Some(times.after_ms),
            Measure::Gain => times.before_ms.filter(|ms| *ms > 0.0).map(|ms| (ms - times.after_ms) / ms * 100.0),
        };
        let dot = |(index, point): (usize, &Point)| {
            let value = value(point.times.as_ref()?.as_ref().ok().filter(|_| point.series == series)?)?;
            let text = if measure == Measure::Time { duration(value) } else { format!("{value:.1}%") };
            Some(Dot { point: index, x: stop_x(sweep, point.x), y: 0.0, value, text })
        };
        Line { name, is_baseline, dots: sweep.points.iter().enumerate().filter_map(dot).collect(), label_y: 0.0 }
    };
    let mut lines = match &sweep.series {
        Some(knob) => (0..knob.stops.len()).map(|stop| line(knob.stop_name(stop), stop, false)).collect(),
        None => vec![line(sweep.outline.after.as_ref().map_or("Time".into(), |after| after.label.clone()), 0, false)],
    };
    if let (Some(before), Measure::Time, true) = (&sweep.outline.before, measure, sweep.has_one_baseline()) {
        lines.push(line(before.label.clone(), 0, true));
    }
    lines.retain(|line| !line.dots.is_empty());
    lines
}

fn spread_labels(lines: &mut [Line]) {
    let mut labels: Vec<_> = lines.iter_mut().map(|line| &mut line.label_y).collect();
    labels.sort_by(|a, b| b.total_cmp(a));
    let mut lowest = 1.0;
    for y in labels {
        *y = y.min(lowest);
        lowest = *y - LABEL_GAP;
    }
}

fn crossings(sweep: &Sweep, lines: &[Line]) -> Vec<(f64, f64, String)> {
    let Some(baseline) = lines.iter().find(|line| line.is_baseline) else { return Vec::new() };
    let mut crossings = Vec::new();
    for line in lines.iter().filter(|line| !line.is_baseline) {
        let gap = |dot: &Dot| baseline.dots.iter().find(|base| base.x == dot.x).map(|base| dot.y - base.y);
        let gaps: Vec<(&Dot, f64)> = line.dots.iter().filter_map(|dot| Some((dot, gap(dot)?))).collect();
        for pair in gaps.windows(2).filter(|pair| pair[0].1 * pair[1].1 < 0.0) {
            let ((from, first), (to, second)) = (pair[0], pair[1]);
            let share = first / (first - second);
            let stop = |dot: &Dot| sweep.x.stop_name(sweep.points[dot.point].x);
            let verb = if first > 0.0 { "stops beating" } else { "starts to beat" };
            let text = format!("“{}” {verb} “{}” between {} and {}.", line.name, baseline.name, stop(from), stop(to));
            crossings.push((from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share, text));
        }
    }
    crossings
}

struct Axis {
    is_log: bool,
    /// Powers of ten, if the axis is logarithmic.
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>, measure: Measure) -> Axis {
        let (least, most) = values.fold((f64::MAX, 0.001), |(least, most): (f64, f64), v| (least.min(v), most.max(v)));
        if measure == Measure::Time && least > 0.0 && most / least > LOG_RANGE {
            return Axis { is_log: true, low: least.log10().floor(), high: most.log10().ceil(), step: 1.0 };
        }
        let least = least.min(0.0);
        let step = round_step((most - least) / 6.0);
        Axis { is_log: false, low: (least / step).floor() * step, high: (most / step).ceil() * step, step }
    }

    fn y(&self, value: f64) -> f64 {
        (self.high - if self.is_log { value.log10() } else { value }) / (self.high - self.low)
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let places =
            (0..=((self.high - self.low) / self.step).round() as u32).map(|i| self.low + f64::from(i) * self.step);
        let values = places.map(|place| if self.is_log { 10f64.powf(place) } else { place });
        values
            .map(|value| (self.y(value), format!("{}{}", if value < -1e-9 { "−" } else { "" }, number(value.abs()))))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sweep(after: [f64; 3]) -> Sweep {
        let script = "-- @knob Pass (%): 1, 10, 50\n\\set p 1\n-- @before Serial\n-- @after Parallel\n";
        let mut sweep = Sweep::plan(script, fanin_model::Clock::Virtual, 0, None).unwrap();
        for (point, after_ms) in sweep.points.iter_mut().zip(after) {
            point.times = Some(Ok(Times { before_ms: Some(100.0), after_ms, watched: false }));
        }
        sweep
    }

    #[test]
    fn a_crossing_is_found_and_told() {
        let chart = chart(&sweep([25.0, 50.0, 150.0]), Measure::Time);
        let [(x, _, text)] = &chart.crossings[..] else { panic!("{:?}", chart.crossings) };
        assert!((x - 2.0 / 3.0).abs() < 1e-9);
        assert_eq!(text, "“Parallel” stops beating “Serial” between 10% and 50%.");
        assert_eq!(chart.y_ticks[0], (1.0, "0".to_owned()));
    }

    #[test]
    fn a_loss_is_drawn_below_zero_and_a_wide_range_is_marked() {
        assert_eq!(chart(&sweep([25.0, 50.0, 150.0]), Measure::Gain).y_ticks[0].1, "−50");
        assert_eq!(chart(&sweep([1.0, 50.0, 900.0]), Measure::Time).y_title, "simulated ms, logarithmic");
    }
}
