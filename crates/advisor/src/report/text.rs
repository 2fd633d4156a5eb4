//! Advice for a terminal.

use fanin_model::format::{excerpt, percent};

use super::phrases;
use crate::Advice;

pub fn text(advice: &Advice) -> String {
    let headings = advice.layouts.iter().map(phrases::heading);
    let mut grid = vec![[String::new()].into_iter().chain(headings).collect::<Vec<_>>()];
    grid.extend(phrases::summary(advice).into_iter().map(|(label, texts)| [vec![label], texts].concat()));
    for (at, statement) in advice.statements.iter().enumerate() {
        let about =
            format!("   {}, {} of the time", excerpt(&statement.transaction, 24), percent(statement.time_share, 1.0));
        let mut lines = [format!("{}. {}", at + 1, excerpt(&statement.sql, 44)), about].map(|first| vec![first]);
        for layout in &advice.layouts {
            lines.iter_mut().zip(phrases::cell(layout, &layout.cells[at])).for_each(|(line, text)| line.push(text));
        }
        grid.extend((at == 0).then(Vec::new).into_iter().chain(lines));
    }
    let mut lines = vec![advice.recommendation.clone(), phrases::conditions(advice), String::new()];
    lines.extend(aligned(&grid));
    if !advice.not_run.is_empty() {
        lines.extend([String::new(), "Not run".into()]);
        lines.extend(
            advice
                .not_run
                .iter()
                .flat_map(|it| [format!("  {}", phrases::not_run(it)), format!("    {}", excerpt(&it.sql, 100))]),
        );
    }
    for layout in &advice.layouts {
        lines.extend([String::new(), phrases::heading(layout)]);
        lines.extend(phrases::facts(layout).into_iter().map(|(label, text)| format!("  {label}: {text}")));
        lines.extend(phrases::remarks(layout).into_iter().map(|(label, text)| format!("  {label}: {text}")));
    }
    lines.extend([String::new()].into_iter().chain(advice.notes.iter().cloned()));
    // A name or a value must not reach the terminal as a command.
    lines.iter().map(|line| line.replace(|c: char| c.is_control() || c == '\u{a0}', " ") + "\n").collect()
}

fn aligned(grid: &[Vec<String>]) -> impl Iterator<Item = String> {
    let width =
        |at: usize| grid.iter().filter_map(|row| row.get(at)).map(|text| text.chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..grid[0].len()).map(width).collect();
    grid.iter().map(move |row| {
        row.iter().zip(&widths).map(|(text, width)| format!("{text:width$}   ")).collect::<String>().trim_end().into()
    })
}
