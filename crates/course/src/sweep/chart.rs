//! A sweep's points as lines on two axes.

use super::across::Across;
use super::axis::Axis;
use super::crossing::{Crossing, crossings};
use super::{Measure, Sweep, titled};
use crate::script::Knob;
use fanin_model::Clock;

/// With more series than this, a "before" line for each would hide the rest.
const MOST_BASELINES: usize = 4;
/// The ideal line has the colour of this series, which few sweeps reach.
const IDEAL_COLOUR: usize = 3;
pub(super) const PERCENTILES: [Measure; 3] = [Measure::P50, Measure::P95, Measure::P99];

pub struct Chart<'a> {
    pub sweep: &'a Sweep,
    pub measure: Measure,
    pub lines: Vec<Line>,
    pub(super) across: Across,
    pub(super) axis: Axis,
    pub(super) crossings: Vec<Crossing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub name: String,
    /// Its stop of the series' knob. A "before" that holds for every series has none.
    pub series: Option<usize>,
    pub is_before: bool,
    pub dots: Vec<Dot>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dot {
    /// An index into the sweep's points, and the stop that it has across.
    pub point: usize,
    pub stop: usize,
    pub value: f64,
    pub postgres_ms: Option<f64>,
    pub failed: bool,
}

impl<'a> Chart<'a> {
    /// A measure that the sweep lacks gives way to one that it has: without a comparison, there is no gain.
    pub fn of(sweep: &'a Sweep, measure: Measure) -> Chart<'a> {
        let measure = match measure {
            _ if sweep.has_load() && !measure.is_of_a_workload() => Measure::Throughput,
            Measure::Gain if !sweep.compares() => Measure::Time,
            Measure::Percentiles if sweep.compares() || sweep.series.is_some() => Measure::P99,
            _ => measure,
        };
        let percentile = |(place, part): (usize, Measure)| {
            lines(sweep, part).pop().map(|line| Line { name: part.label().into(), series: Some(place), ..line })
        };
        let lines = match measure {
            Measure::Percentiles => PERCENTILES.into_iter().enumerate().filter_map(percentile).collect(),
            _ => lines(sweep, measure),
        };
        let ideal = ideal(sweep, measure);
        let dots = lines.iter().chain(&ideal).flat_map(|line| &line.dots);
        let values: Vec<_> = dots.flat_map(|dot| [Some(dot.value), dot.postgres_ms]).flatten().collect();
        let axis = Axis::over(&values, measure != Measure::Gain);
        let mut chart = Chart { sweep, measure, lines, across: Across::of(&sweep.x), axis, crossings: Vec::new() };
        chart.crossings = crossings(&chart);
        chart.lines.extend(ideal);
        chart
    }

    /// Where a value at a stop lies, as shares of the plot from its top left.
    pub(super) fn place(&self, stop: usize, value: f64) -> (f64, f64) {
        (self.across.places[stop], self.axis.y(value))
    }

    /// `Time (ms, simulated)`
    pub fn quantity(&self) -> String {
        let label = self.measure.label();
        match self.measure.unit() {
            "" => label.to_owned(),
            "kB" => format!("{label} (kB)"),
            unit => format!("{label} ({unit}, {})", self.sweep.clock.label()),
        }
    }

    pub fn y_title(&self) -> String {
        self.quantity() + if self.axis.is_log { ", logarithmic" } else { "" }
    }

    pub fn x_title(&self) -> String {
        titled(&self.sweep.x) + self.across.remark
    }

    /// `Async Append, Shards 4: 371 ms`
    pub fn describe(&self, line: &Line, dot: &Dot) -> String {
        let (x, value) = (&self.sweep.x, self.measure.text(dot.value));
        let recorded = dot.postgres_ms.map(|ms| format!("; PostgreSQL took {}", self.measure.text(ms)));
        format!("{}, {} {}: {value}{}", line.name, x.label, x.stop_name(dot.stop), recorded.unwrap_or_default())
    }
}

/// "Before" divided by the knob across, as if its work could be shared out with no loss.
fn ideal(sweep: &Sweep, measure: Measure) -> Option<Line> {
    let name = sweep.outline.ideal.clone()?;
    let dots = sweep.readings().filter(|(point, _)| sweep.points[*point].series == 0).filter_map(|(point, reading)| {
        let stop = sweep.points[point].x;
        let divisor = sweep.x.stops[stop].value.parse::<f64>().ok().filter(|divisor| *divisor > 0.0)?;
        let value = match measure {
            Measure::Time => reading.before?.total_ms / divisor,
            Measure::Gain => divisor,
            _ => return None,
        };
        Some(Dot { point, stop, value, postgres_ms: None, failed: false })
    });
    Some(Line { name, series: Some(IDEAL_COLOUR), is_before: true, dots: dots.collect() })
        .filter(|line| !line.dots.is_empty())
}

/// A stop that says nothing alone, such as `4` or `on`, gets its knob's label.
fn line_name(knob: &Knob, stop: usize) -> String {
    let is_bare = knob.is_switch() || knob.is_slider() && knob.unit.is_empty();
    if is_bare { format!("{} {}", knob.label, knob.stop_name(stop)) } else { knob.stop_name(stop) }
}

fn lines(sweep: &Sweep, measure: Measure) -> Vec<Line> {
    let dots = |series: usize, is_before: bool| -> Vec<Dot> {
        let readings = sweep.readings().filter(|(point, _)| sweep.points[*point].series == series);
        let dots = readings.filter_map(|(point, reading)| {
            let run = if is_before { reading.before? } else { reading.after };
            let postgres_ms = run.postgres_ms.filter(|_| measure == Measure::Time);
            let value = measure.value(&run, reading)?;
            Some(Dot { point, stop: sweep.points[point].x, value, postgres_ms, failed: run.failed })
        });
        let mut dots: Vec<_> = dots.collect();
        // A run that the knob leaves alone has one recorded time, not one for each stop.
        for at in (1..dots.len()).rev() {
            if dots[at].postgres_ms == dots[at - 1].postgres_ms {
                dots[at].postgres_ms = None;
            }
        }
        dots
    };
    let [before_name, after_name] = sweep.run_names();
    let count = sweep.series.as_ref().map_or(1, |knob| knob.stops.len());
    let series_name = |series| sweep.series.as_ref().map_or(after_name.to_owned(), |knob| line_name(knob, series));
    let line = |name, series, is_before| Line { name, series: Some(series), is_before, dots: dots(series, is_before) };

    let mut lines: Vec<_> = (0..count).map(|series| line(series_name(series), series, false)).collect();
    let shared = Line { series: None, ..line(before_name.to_owned(), 0, true) };
    let is_alike = |dot: &Dot| shared.dots.iter().all(|other| other.stop != dot.stop || other.value == dot.value);
    // Measured runs are never quite alike, but a knob that is set after "before" has run cannot have changed it.
    let is_set_late = sweep.series.as_ref().zip(sweep.outline.after.as_ref());
    let is_set_late = is_set_late.is_some_and(|(knob, after)| knob.assignment.range.start > after.offset);
    if sweep.clock == Clock::Real && is_set_late || (1..count).all(|series| dots(series, true).iter().all(is_alike)) {
        lines.push(shared);
    } else if count <= MOST_BASELINES {
        lines.iter_mut().for_each(|line| line.name = format!("{after_name}, {}", line.name));
        lines.extend((0..count).map(|series| line(format!("{before_name}, {}", series_name(series)), series, true)));
    }
    lines.retain(|line| !line.dots.is_empty());
    lines
}
