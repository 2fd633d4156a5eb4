//! A chart in sentences.

use super::{Chart, Dot, Line, Measure};
use fanin_model::Clock;
use fanin_model::format::{counted, duration};

/// The rest are counted.
const MOST_CROSSINGS: usize = 4;

impl Chart<'_> {
    /// `Time by Shards, with a line for each Protocol`
    pub fn title(&self) -> String {
        let series = self.sweep.series.as_ref().map(|knob| format!(", with a line for each stop of {}", knob.label));
        format!("{} by {}{}", self.measure.label(), self.sweep.x.label, series.unwrap_or_default())
    }

    /// What a listener gets in place of the picture.
    pub fn summary(&self) -> String {
        let end = |dot: &Dot| format!("{} at {}", self.measure.text(dot.value), self.sweep.x.stop_name(dot.stop));
        let course = |line: &Line| match &line.dots[..] {
            [first, .., last] => format!(" “{}” goes from {} to {}.", line.name, end(first), end(last)),
            dots => format!(" “{}” is {}.", line.name, dots.iter().map(end).collect::<String>()),
        };
        format!("{}, {}.{}", self.title(), self.sweep.clock.label(), self.lines.iter().map(course).collect::<String>())
    }

    /// What there is to notice, and what the marks mean.
    pub fn remarks(&self) -> Vec<String> {
        let crossings = self.crossings.iter().take(MOST_CROSSINGS);
        let mut remarks: Vec<_> = crossings.map(|crossing| format!("○ {}", crossing.sentence)).collect();
        if self.crossings.len() > MOST_CROSSINGS {
            let rest = (self.crossings.len() - MOST_CROSSINGS) as u64;
            remarks.push(format!("○ And {}.", counted(rest, "more crossing")));
        }
        remarks.extend(self.gap_to_postgres());
        for line in &self.lines {
            let failed = line.dots.iter().filter(|dot| dot.failed).count() as u64;
            if failed > 0 {
                let (name, points) = (&line.name, counted(failed, "point"));
                remarks.push(format!("“{name}” ends in an error at {points}, and is counted up to that error."));
            }
        }
        if let Some(watch) = &self.sweep.outline.watch {
            let meaning = watch.label.split_once(':').map_or(&*watch.label, |(_, meaning)| meaning.trim());
            let is_shaded = self.shaded_stops().next().is_some();
            remarks.push(format!("{}: {meaning}.", if is_shaded { "Shaded" } else { "At no point" }));
        }
        let is_left_out =
            self.sweep.compares() && !self.lines.is_empty() && self.lines.iter().all(|line| !line.is_before);
        if is_left_out {
            remarks
                .push(format!("“{}” differs from line to line, and is only in the table.", self.sweep.run_names()[0]));
        }
        let mut failures = self.sweep.points.iter().filter_map(|point| point.reading.as_ref()?.as_ref().err());
        if let Some(first) = failures.next() {
            let failed = counted(1 + failures.count() as u64, "run");
            remarks.push(format!("{failed} failed and cannot be drawn. The first said: {first}"));
        }
        remarks
    }

    /// What made the numbers.
    pub fn caption(&self) -> String {
        let sweep = self.sweep;
        let clock = match sweep.clock {
            Clock::Virtual => "simulated on the virtual clock",
            Clock::Real => "measured on the real clock, one run for each point",
        };
        let runs = format!("{} of {}", sweep.points_done(), counted(sweep.points.len() as u64, "run"));
        let query = sweep.query.map(|seat| format!(" of the query on line {}", seat.line)).unwrap_or_default();
        let mut owners: Vec<&str> = Vec::new();
        for figures in sweep.readings().flat_map(|(_, reading)| reading.before.into_iter().chain([reading.after])) {
            owners.extend(Some(figures.whose).filter(|whose| !whose.is_empty() && !owners.contains(whose)));
        }
        let owners =
            if owners.is_empty() { String::new() } else { format!("Times for {}. ", owners.join(", and for ")) };
        format!("{owners}{runs}{query}, {clock}. fanin {}, seed {}.", env!("CARGO_PKG_VERSION"), sweep.seed)
    }

    /// The stops at which the first series had the node that `-- @watch` names.
    pub(super) fn shaded_stops(&self) -> impl Iterator<Item = usize> {
        let watched = self.sweep.readings().filter(|(_, reading)| reading.watched);
        watched.map(|(point, _)| &self.sweep.points[point]).filter(|point| point.series == 0).map(|point| point.x)
    }

    fn gap_to_postgres(&self) -> Option<String> {
        let dots = self.lines.iter().flat_map(|line| &line.dots).filter(|_| self.measure == Measure::Time);
        let pairs: Vec<_> = dots.filter_map(|dot| Some((dot.value, dot.postgres_ms?))).collect();
        let share = |(ms, postgres_ms): &&(f64, f64)| ms / postgres_ms;
        let lowest = pairs.iter().min_by(|a, b| share(a).total_cmp(&share(b)))?;
        let highest = pairs.iter().max_by(|a, b| share(a).total_cmp(&share(b)))?;
        let [lowest, highest] = [lowest, highest].map(|(ms, postgres_ms)| gap(*ms, *postgres_ms));
        let range =
            if lowest == highest { format!("is {lowest}") } else { format!("ranges from {lowest} to {highest}") };
        Some(format!(
            "◇ Real PostgreSQL 18, measured on another machine, at {}. Against it, the {} time {range}.",
            counted(pairs.len() as u64, "point"),
            self.sweep.clock.label(),
        ))
    }
}

/// `14% less (63 ms)`: how fanin's time stands to PostgreSQL's.
pub(super) fn gap(ms: f64, postgres_ms: f64) -> String {
    let difference = (ms - postgres_ms).abs();
    let direction = if ms < postgres_ms { "less" } else { "more" };
    format!("{:.0}% {direction} ({})", difference / postgres_ms * 100.0, duration(difference))
}
