//! A sweep runs a script at every stop of one knob, once for each stop of another.
//!
//! This plans the runs and draws what they gave. The page and `fanin sweep` each do the running.

mod across;
mod axis;
mod chart;
mod crossing;
mod reading;
mod recorded;
mod summary;
mod svg;
mod table;

pub use chart::{Chart, Dot, Line};
pub use reading::{Figures, Load, Measure, Reading};
pub use svg::Frame;
pub use table::csv_field;

use crate::script::counterpart::Seat;
use crate::script::{Knob, Marker, Outline};
use fanin_model::Clock;

const MOST_POINTS: usize = 1000;
/// For the scripts of all the points together.
const MOST_BYTES: usize = 100_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub outline: Outline,
    pub clock: Clock,
    pub seed: u64,
    pub x: Knob,
    pub series: Option<Knob>,
    /// The query that is plotted, if the user picked another than the script's comparison or its last.
    pub query: Option<Seat>,
    /// In the order in which they run: left to right, so that all the lines grow together.
    pub points: Vec<Point>,
    script: String,
}

/// One run of the script.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Which stop of each knob.
    pub x: usize,
    pub series: usize,
    /// Absent until the point has run; the error's message if it failed.
    pub reading: Option<Result<Reading, String>>,
}

impl Sweep {
    /// The knobs must have been read from this script.
    pub fn plan(script: &str, clock: Clock, seed: u64, x: Knob, series: Option<Knob>) -> Result<Sweep, String> {
        if series.as_ref().is_some_and(|series| series.assignment.range.start == x.assignment.range.start) {
            return Err(format!("{} cannot be swept by itself.", x.label));
        }
        let lines = series.as_ref().map_or(1, |knob| knob.stops.len());
        let count = x.stops.len().saturating_mul(lines);
        let most = MOST_POINTS.min(MOST_BYTES / script.len().max(1));
        if count > most {
            return Err(format!(
                "This sweep would take {count} runs, and the most is {most}. Give the knobs fewer stops."
            ));
        }
        let points = (0..count).map(|at| Point { x: at / lines, series: at % lines, reading: None }).collect();
        Ok(Sweep {
            outline: Outline::of(script),
            clock,
            seed,
            x,
            series,
            query: None,
            points,
            script: script.to_owned(),
        })
    }

    /// The script with both knobs at a point's stops.
    pub fn script_at(&self, point: usize) -> String {
        let Point { x, series, .. } = self.points[point];
        let mut turns = vec![(&self.x, x)];
        turns.extend(self.series.as_ref().map(|knob| (knob, series)));
        // The later line first, so that the other keeps its place.
        if turns.last().is_some_and(|(knob, _)| knob.assignment.range.start > self.x.assignment.range.start) {
            turns.reverse();
        }
        let turn =
            |script: String, (knob, stop): (&Knob, usize)| knob.assignment.write(&script, &knob.stops[stop].value);
        turns.into_iter().fold(self.script.clone(), turn)
    }

    /// Whether `script` would give these points too: it differs in nothing but the swept knobs.
    pub fn holds_for(&self, script: &str) -> bool {
        let knobs = Outline::of(script).knobs;
        let twin = |knob: &Knob| {
            let place = self.outline.knobs.iter().position(|own| own.assignment == knob.assignment)?;
            knobs.get(place).filter(|twin| twin.stops == knob.stops).cloned()
        };
        let other =
            twin(&self.x).map(|x| Sweep::plan(script, self.clock, self.seed, x, self.series.as_ref().and_then(twin)));
        matches!(other, Some(Ok(other)) if other.points.len() == self.points.len() && other.script_at(0) == self.script_at(0))
    }

    /// Whether two sweeps of one script turn the same knobs.
    pub fn turns_as(&self, other: &Sweep) -> bool {
        self.places() == other.places()
    }

    /// The point at whose stops the knobs of `script` stand.
    pub fn point_of(&self, script: &str) -> Option<usize> {
        let knobs = Outline::of(script).knobs;
        let stop = |place: usize| {
            let knob = knobs.get(place)?;
            knob.stops.iter().position(|stop| stop.value == knob.assignment.value)
        };
        let [x, series] = self.places();
        let (x, series) = (stop(x?)?, series.map_or(Some(0), stop)?);
        self.points.iter().position(|point| (point.x, point.series) == (x, series))
    }

    /// Where the two knobs stand among the script's.
    fn places(&self) -> [Option<usize>; 2] {
        let place = |knob: &Knob| self.outline.knobs.iter().position(|own| own.assignment == knob.assignment);
        [place(&self.x), self.series.as_ref().and_then(place)]
    }

    pub fn points_done(&self) -> usize {
        self.points.iter().filter(|point| point.reading.is_some()).count()
    }

    /// Whether the script compares two queries.
    pub fn compares(&self) -> bool {
        self.readings().any(|(_, reading)| reading.before.is_some())
    }

    /// Whether its runs are workloads.
    pub fn has_load(&self) -> bool {
        self.readings().any(|(_, reading)| reading.after.load.is_some())
    }

    /// The points that ran well, by their index.
    fn readings(&self) -> impl Iterator<Item = (usize, &Reading)> {
        self.points
            .iter()
            .enumerate()
            .filter_map(|(index, point)| Some((index, point.reading.as_ref()?.as_ref().ok()?)))
    }

    /// What the script calls "before" and "after".
    fn run_names(&self) -> [&str; 2] {
        fn label(marker: &Option<Marker>) -> &str {
            marker.as_ref().map_or("", |marker| &marker.label)
        }
        if self.compares() {
            [label(&self.outline.before), label(&self.outline.after)]
        } else {
            ["", if self.has_load() { "The workload" } else { "The query" }]
        }
    }
}

/// `Round trip (ms)`
fn titled(knob: &Knob) -> String {
    if knob.unit.is_empty() { knob.label.clone() } else { format!("{} ({})", knob.label, knob.unit) }
}

#[cfg(test)]
mod tests;
