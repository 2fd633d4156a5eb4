//! `fanin sweep`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use fanin_course::script::{Assignment, Knob, Outline};
use fanin_course::sweep::{Chart, Measure, Reading, Sweep};
use unicode_width::UnicodeWidthStr;

use crate::database::{Clock, Statements};
use crate::report;
use crate::script::{Script, Source};

#[derive(clap::Args)]
pub struct Arguments {
    /// The variable or setting to turn, through the stops of its knob or those given [default: the script's @sweep]
    #[arg(long, short, value_name = "NAME[=STOP,...]")]
    x: Option<String>,
    /// Another, with a line for each of its stops
    #[arg(long, value_name = "NAME[=STOP,...]")]
    by: Option<String>,
    /// What the table and the chart show; CSV has it all
    #[arg(long, default_value = "time", value_parser = measures())]
    measure: Measure,
    /// How the points are printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// Whether times are measured, in one run for each point, or simulated
    #[arg(long, default_value = "virtual")]
    clock: Clock,
    /// Decides random() and jitter
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A row for each point, and where the lines cross
    Table,
    /// A line for each query of each point, printed as it finishes
    Csv,
    /// The chart that the page exports
    Svg,
}

fn measures() -> impl TypedValueParser<Value = Measure> {
    PossibleValuesParser::new(Measure::ALL.map(Measure::id)).map(|id| Measure::from_id(&id).expect("it is in the list"))
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let mut script = arguments.source.read()?;
    let (text, variables) = with_variables(&script.text, &script.variables, [&arguments.x, &arguments.by]);
    script.variables = variables;
    let (x, series) = knobs(&text, arguments.x.as_deref(), arguments.by.as_deref()).map_err(io::Error::other)?;
    let mut sweep = Sweep::plan(&text, arguments.clock.into(), arguments.seed, x, series).map_err(io::Error::other)?;

    let mut output = io::stdout();
    let shows_progress = arguments.format != Format::Csv && io::stderr().is_terminal();
    if arguments.format == Format::Csv {
        output.write_all(sweep.csv_heading().as_bytes())?;
    }
    for point in 0..sweep.points.len() {
        if shows_progress {
            report::to_stderr(&format!("\r\x1b[KRun {} of {}", point + 1, sweep.points.len()));
        }
        sweep.points[point].reading = Some(run(&sweep, point, &script));
        if arguments.format == Format::Csv {
            output.write_all(sweep.csv_lines(point).as_bytes())?;
        }
    }
    if shows_progress {
        report::to_stderr("\r\x1b[K");
    }
    let chart = Chart::of(&sweep, arguments.measure);
    match arguments.format {
        Format::Table => output.write_all(table(&chart).as_bytes())?,
        Format::Svg => output.write_all(chart.figure().as_bytes())?,
        Format::Csv => {}
    }
    Ok(report_failures(&sweep))
}

/// Puts `-v` into the script's own `\set` line, which would otherwise undo it, and gives the variables that have none.
/// A swept variable without a line gets one.
fn with_variables(
    script: &str,
    variables: &[(String, String)],
    swept: [&Option<String>; 2],
) -> (String, Vec<(String, String)>) {
    let (mut script, mut others) = (script.to_owned(), Vec::new());
    for (name, value) in variables {
        match assignment(&script, name).filter(|line| !line.is_setting) {
            Some(line) => script = line.write(&script, value),
            None => others.push((name.clone(), value.clone())),
        }
    }
    for (name, _) in swept.into_iter().flatten().filter_map(|option| option.split_once('=')) {
        let is_used = [":", ":'", ":\""].iter().any(|colon| script.contains(&format!("{colon}{name}")));
        if is_used && assignment(&script, name).is_none() {
            script = format!("\\set {name} ''\n{script}");
        }
    }
    (script, others)
}

/// The first line that sets a variable or setting.
fn assignment(script: &str, name: &str) -> Option<Assignment> {
    let mut offset = 0;
    script.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        Assignment::read(line.trim_end(), offset - line.len()).filter(|assignment| assignment.name == name)
    })
}

fn knobs(script: &str, x: Option<&str>, by: Option<&str>) -> Result<(Knob, Option<Knob>), String> {
    let outline = Outline::of(script);
    let named = |option: &str| knob(script, &outline, option);
    let series = by.map(named).transpose()?;
    if let Some(x) = x {
        return Ok((named(x)?, series));
    }
    let (x, suggested) = outline.suggested_sweep();
    let x = outline.knobs.get(x).ok_or("the script has no -- @knob line; say what to turn, such as -x rtt=1ms,10ms")?;
    Ok((x.clone(), series.or_else(|| suggested.map(|series| outline.knobs[series].clone()))))
}

/// From `NAME` or `NAME=STOP,STOP`.
fn knob(script: &str, outline: &Outline, option: &str) -> Result<Knob, String> {
    let Some((name, stops)) = option.split_once('=') else {
        let names: Vec<_> = outline.knobs.iter().map(|knob| knob.assignment.name.as_str()).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let missing =
            || format!("{option} has no knob (the script's knobs: {known}); give its stops, as in {option}=1,2,4");
        return outline.knob(option).cloned().ok_or_else(missing);
    };
    if stops.split(',').any(|stop| stop.trim().is_empty()) {
        return Err(format!("{option} has an empty stop"));
    }
    let own = outline.knob(name);
    let line = own.map(|knob| knob.assignment.clone()).or_else(|| assignment(script, name));
    let line = line.ok_or_else(|| format!("the script neither sets nor uses {name}"))?;
    // A knob's line keeps its unit, so a stop may be given with it or without.
    let unit = own.map_or("", |knob| knob.unit.as_str());
    let stops: Vec<_> = stops.split(',').map(|stop| stop.trim().strip_suffix(unit).unwrap_or(stop)).collect();
    let given = Knob::read(&format!("{name}: {}", stops.join(",")), line)
        .ok_or(format!("cannot read the stops of {option}"))?;
    Ok(own.map_or(given.clone(), |own| Knob { stops: given.stops, ..own.clone() }))
}

/// Each point gets an empty database.
fn run(sweep: &Sweep, point: usize, source: &Script) -> Result<Reading, String> {
    let (records, outcome) = Statements::of(&sweep.script_at(point), source, sweep.clock, sweep.seed);
    let failed_as_meant = sweep.outline.draws_failure && records.last().is_some_and(|record| record.trace.is_some());
    match outcome {
        Err(error) if !failed_as_meant => Err(error.message),
        _ => Reading::of(&sweep.outline, &records),
    }
}

fn table(chart: &Chart) -> String {
    let rows = chart.table();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, width)| format!(" {}{cell} ", " ".repeat(width - cell.width())));
        cells.collect::<Vec<_>>().join("|").trim_end().to_owned()
    };
    let mut lines = vec![chart.quantity()];
    lines.extend(rows.iter().map(line));
    lines.insert(2, widths.iter().map(|width| "-".repeat(width + 2)).collect::<Vec<_>>().join("+"));
    lines.push(String::new());
    // The marks are a key to the chart, which is not here.
    lines.extend(chart.remarks().iter().map(|remark| remark.trim_start_matches(['○', '◇', ' ']).to_owned()));
    lines.push(chart.caption());
    lines.join("\n").replace('\u{a0}', " ") + "\n"
}

fn report_failures(sweep: &Sweep) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for point in &sweep.points {
        let Some(Err(message)) = &point.reading else { continue };
        let at = |knob: &Knob, stop: usize| format!("{}={}", knob.assignment.name, knob.stops[stop].value);
        let series = sweep.series.as_ref().map(|knob| format!(", {}", at(knob, point.series)));
        report::to_stderr(&format!("ERROR:  {message} (at {}{})\n", at(&sweep.x, point.x), series.unwrap_or_default()));
        status = ExitCode::FAILURE;
    }
    status
}
