//! A plan and what follows from it, for a terminal.

use fanin_model::format::{duration, percent};

use crate::analysis::Analysis;

const WIDTH: usize = 100;

/// What `fanin explain` prints below a plan.
pub fn text(analysis: &Analysis) -> String {
    let basis = if analysis.stretches.is_empty() { "" } else { "Inferred from the plan’s totals: " };
    let mut lines = wrap(&format!("{basis}{}", analysis.headline), 0);
    for stretch in &analysis.stretches {
        let (least, most) = (duration(stretch.least_ms), duration(stretch.most_ms));
        let share = percent(stretch.least_ms, analysis.total_ms.unwrap_or(0.0));
        let range = if stretch.most_ms > stretch.least_ms { format!(" (up to {most})") } else { String::new() };
        lines.push(format!("{least:>11} {share:>4}  {}{range}", stretch.label));
        lines.extend(wrap(&stretch.note, 20));
    }
    for (hypothesis, number) in analysis.hypotheses.iter().zip(1..) {
        lines.extend([String::new(), format!("Hypothesis {number}. {}", hypothesis.title)]);
        lines.extend(wrap(&hypothesis.evidence, 2));
        lines.extend(wrap(&format!("To check it, on the real server: {}", hypothesis.check), 2));
        lines.extend(hypothesis.sql.lines().map(|line| format!("    {line}")));
    }
    if analysis.hypotheses.is_empty() {
        lines.extend([String::new(), "Nothing that fanin looks for stands out.".to_owned()]);
    }
    lines.join("\n").replace('\u{a0}', " ") + "\n"
}

fn wrap(text: &str, indent: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{:indent$}{word}", "")),
        }
    }
    lines
}
