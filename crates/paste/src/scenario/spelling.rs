//! The comments, knobs and figures that every kind of scenario is written with.

use fanin_model::format::{decimals, duration};

/// The editor's width.
const COMMENT_WIDTH: usize = 54;

/// The directives, and the list of guesses.
pub fn heading(execution_ms: Option<f64>, sweep: &str, guesses: &[String]) -> String {
    let took =
        execution_ms.map(|ms| format!("The pasted plan’s Execution Time, before COMMIT, was {}. ", duration(ms)));
    let note =
        format!("@note {}The script lists its guesses. Pin this run, then turn a knob.", took.unwrap_or_default());
    let directives =
        ["@title A scenario like the pasted plan", &note, &format!("@sweep {sweep}")].map(comment).concat();
    guesses.iter().fold(directives + "\n-- Guesses\n", |text, guess| text + &comment(&format!("* {guess}")))
}

/// Wrapped, with the indentation that continues a directive.
pub fn comment(text: &str) -> String {
    let mut lines = vec!["--".to_owned()];
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < COMMENT_WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("--   {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// Three significant digits.
pub fn figure(value: f64) -> String {
    decimals(value, (2.0 - value.max(1e-6).log10().floor()).max(0.0) as usize)
}

/// A slider that has the plan's own value among its stops.
pub fn knob(label: &str, stops: &[f64], value: f64, line: &str) -> String {
    let mut stops: Vec<_> = stops.iter().copied().chain([value]).collect();
    stops.sort_by(f64::total_cmp);
    let mut stops: Vec<_> = stops.iter().map(f64::to_string).collect();
    stops.dedup();
    format!("{}{}\n", comment(&format!("@knob {label}: {}", stops.join(", "))), line.replace("{}", &value.to_string()))
}

pub fn switch(label: &str, setting: &str, is_on: bool) -> String {
    format!("-- @knob {label}: off, on\nSET {setting} = {};\n", if is_on { "on" } else { "off" })
}

/// Makes work free where a figure from the plan holds its time already.
pub fn included_above(prices: &[&str]) -> String {
    prices.iter().fold("-- The plan’s figures include these.\n".to_owned(), |sql, name| {
        sql + &format!("SET fanin.price_{name} = 0;\n")
    })
}

pub fn round_trip_knob(rtt_ms: f64) -> String {
    let rtt = figure(rtt_ms).parse().unwrap_or(0.0);
    knob("Round trip (ms)", &[0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 40.0, 100.0], rtt, "\\set rtt {}")
}
