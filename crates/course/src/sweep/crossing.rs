//! Where one line overtakes another.

use super::{Chart, Dot, Line, Measure};
use fanin_model::Clock;

/// Simulated values this close are drawn on top of each other, and neither leads.
const TIE: f64 = 0.005;
/// Measured times within this share, or this many milliseconds, have no winner.
const NOISE: (f64, f64) = (0.15, 5.0);

pub struct Crossing {
    /// As shares of the plot.
    pub place: (f64, f64),
    pub sentence: String,
}

/// Those with "before" come first. A series is not set against another series' "before".
pub fn crossings(chart: &Chart) -> Vec<Crossing> {
    let mut crossings = Vec::new();
    for with_before in [true, false] {
        for (index, line) in chart.lines.iter().enumerate().filter(|(_, line)| !line.is_before) {
            let is_rival = |other: &&Line| {
                other.is_before == with_before
                    && (!with_before || other.series.is_none() || other.series == line.series)
            };
            for other in chart.lines[index + 1..].iter().filter(is_rival) {
                crossings.extend(between(chart, line, other));
            }
        }
    }
    crossings
}

fn between(chart: &Chart, line: &Line, other: &Line) -> Vec<Crossing> {
    let rival = |dot: &Dot| other.dots.iter().find(|rival| rival.stop == dot.stop);
    let mut pairs: Vec<_> = line.dots.iter().filter_map(|dot| Some((dot, rival(dot)?))).collect();
    // A query that fails beats nothing, however soon.
    pairs.retain(|(dot, rival)| !dot.failed && !rival.failed);
    let gap = |at: usize| chart.axis.y(pairs[at].0.value) - chart.axis.y(pairs[at].1.value);
    let decided: Vec<_> =
        (0..pairs.len()).filter(|at| !is_tie(chart, pairs[*at].0.value, pairs[*at].1.value)).collect();
    let crossing = |ends: &[usize]| {
        let (from, to) = (ends[0], ends[1]);
        let at = (from..to).find(|at| gap(*at) * gap(at + 1) <= 0.0).filter(|_| gap(from) * gap(to) < 0.0)?;
        let [start, end] = [pairs[at].0, pairs[at + 1].0].map(|dot| chart.place(dot.stop, dot.value));
        let share = gap(at) / (gap(at) - gap(at + 1));
        let was_better = (pairs[from].0.value < pairs[from].1.value) != chart.measure.is_better_when_higher();
        let verb = if was_better { "stops beating" } else { "starts to beat" };
        let [from, to] = [from, to].map(|at| chart.sweep.x.stop_name(pairs[at].0.stop));
        Some(Crossing {
            place: (start.0 + (end.0 - start.0) * share, start.1 + (end.1 - start.1) * share),
            sentence: format!("“{}” {verb} “{}” between {from} and {to}.", line.name, other.name),
        })
    };
    decided.windows(2).filter_map(crossing).collect()
}

fn is_tie(chart: &Chart, one: f64, other: f64) -> bool {
    let whole = if chart.measure == Measure::Gain { 100.0 } else { one.max(other) };
    let margin = match chart.sweep.clock {
        Clock::Real if chart.measure.is_time() => (whole * NOISE.0).max(NOISE.1),
        Clock::Real if chart.measure == Measure::Gain => whole * NOISE.0,
        _ => whole * TIE,
    };
    (one - other).abs() <= margin
}
