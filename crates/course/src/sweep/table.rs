//! A sweep's numbers: as a table for people, and as CSV for programs.

use super::chart::PERCENTILES;
use super::summary::gap;
use super::{Chart, Figures, Measure, Point, Sweep, titled};
use fanin_model::format::{decimals, duration};

const CSV_COLUMNS: &str = "query,clock,total_ms,first_row_ms,round_trips,rows_shipped,peak_memory_bytes,\
    postgres_ms,error,seed,fanin_version";
/// They follow the others, if the script has a workload.
const LOAD_COLUMNS: &str = ",tps,p50_ms,p95_ms,p99_ms,failed_share";

impl Chart<'_> {
    /// The headings, and then a row for each point that has run.
    pub fn table(&self) -> Vec<Vec<String>> {
        let sweep = self.sweep;
        let [before, after] = sweep.run_names();
        let mut runs = vec![(after, false, self.measure)];
        if self.measure == Measure::Percentiles {
            runs = PERCENTILES.map(|measure| (measure.label(), false, measure)).into();
        } else if sweep.compares() && self.measure != Measure::Gain {
            runs.insert(0, (before, true, self.measure));
        }
        let recorded = |(_, reading): (usize, &super::Reading)| {
            reading.after.postgres_ms.or(reading.before.and_then(|before| before.postgres_ms))
        };
        let has_recorded = self.measure == Measure::Time && sweep.readings().find_map(recorded).is_some();

        let mut headings: Vec<_> = [Some(&sweep.x), sweep.series.as_ref()].into_iter().flatten().map(titled).collect();
        for (name, ..) in &runs {
            headings.push((*name).to_owned());
            headings.extend(has_recorded.then(|| "On PostgreSQL 18".to_owned()));
        }
        let mut table = vec![headings];
        for point in &sweep.points {
            let Some(outcome) = &point.reading else { continue };
            let mut row: Vec<_> = sweep.stops(point).map(|stop| stop.caption.clone()).collect();
            for (_, is_before, measure) in &runs {
                let reading = outcome.as_ref().ok();
                let run = reading.and_then(|reading| if *is_before { reading.before } else { Some(reading.after) });
                let value = run.zip(reading).and_then(|(run, reading)| measure.value(&run, reading));
                let missing = if outcome.is_err() { "failed" } else { "none" };
                row.push(value.map_or(missing.to_owned(), |value| self.measure.text(value)));
                row.extend(has_recorded.then(|| run.and_then(on_postgres).unwrap_or_default()));
            }
            table.push(row);
        }
        table
    }
}

fn on_postgres(run: Figures) -> Option<String> {
    run.postgres_ms.map(|ms| format!("{}; fanin {}", duration(ms), gap(run.total_ms, ms)))
}

impl Sweep {
    /// The first line of the CSV. The knobs go by their names in the script.
    pub fn csv_heading(&self) -> String {
        let knobs = [Some(&self.x), self.series.as_ref()].into_iter().flatten();
        knobs.map(|knob| csv_field(&knob.assignment.name) + ",").collect::<String>()
            + CSV_COLUMNS
            + if self.outline.has_workload { LOAD_COLUMNS } else { "" }
            + "\n"
    }

    /// A line for each query of a point that has run.
    pub fn csv_lines(&self, point: usize) -> String {
        let point = &self.points[point];
        let line = |query: &str, run: Option<&Figures>, error: &str| {
            let figures = run.map_or([None; 6], |run| {
                let [trips, rows, bytes] =
                    [run.round_trips, run.rows_shipped, run.peak_memory_bytes].map(|n| Some(n as f64));
                [Some(run.total_ms), run.first_row_ms, trips, rows, bytes, run.postgres_ms]
            });
            let mut fields: Vec<_> = self.stops(point).map(|stop| csv_field(&stop.value)).collect();
            fields.extend([csv_field(query), self.clock.label().to_owned()]);
            fields.extend(figures.map(|figure| figure.map(|figure| decimals(figure, 6)).unwrap_or_default()));
            let error = if run.is_some_and(|run| run.failed) { "the query failed" } else { error };
            fields.extend([csv_field(error), self.seed.to_string(), env!("CARGO_PKG_VERSION").to_owned()]);
            let load = run
                .and_then(|run| run.load)
                .map(|it| [it.tps, it.latency_ms.p50, it.latency_ms.p95, it.latency_ms.p99, it.failed]);
            let load = load.map_or_else(Default::default, |figures| figures.map(|figure| decimals(figure, 6)));
            fields.extend(load.into_iter().filter(|_| self.outline.has_workload));
            fields.join(",") + "\n"
        };
        let [before, after] = self.run_names();
        match &point.reading {
            None => String::new(),
            Some(Err(message)) => line("", None, message),
            Some(Ok(reading)) => {
                reading.before.iter().map(|run| line(before, Some(run), "")).collect::<String>()
                    + &line(after, Some(&reading.after), "")
            }
        }
    }

    pub fn csv(&self) -> String {
        self.csv_heading() + &(0..self.points.len()).map(|point| self.csv_lines(point)).collect::<String>()
    }

    fn stops(&self, point: &Point) -> impl Iterator<Item = &crate::script::Stop> {
        [Some(&self.x.stops[point.x]), self.series.as_ref().map(|knob| &knob.stops[point.series])].into_iter().flatten()
    }
}

/// A spreadsheet runs a cell that starts like a formula, so such text gets an apostrophe in front.
pub fn csv_field(text: &str) -> String {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let starts_like_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    let text = if starts_like_formula && !is_number { format!("'{text}") } else { text.to_owned() };
    // Where commas are decimal points, a spreadsheet cuts cells at semicolons.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
