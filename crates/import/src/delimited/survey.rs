//! The first pass over the rows, which gathers the evidence for each column's type.

use super::body::{Body, Skipped};
use super::evidence::Evidence;
use super::layout::Layout;
use super::records::Position;
use crate::OnProgress;
use crate::refusal::Result;

/// Some hundreds of rows, which can be read again without those above them.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: Position,
    pub rows: usize,
}

pub struct Survey {
    pub evidence: Vec<Evidence>,
    pub rows: u64,
    pub runs: Vec<Run>,
    pub has_short_rows: bool,
    pub notices: Vec<String>,
}

impl Survey {
    pub fn of(text: &[u8], layout: &Layout, null: &[u8], on_progress: OnProgress) -> Result<Survey> {
        let mut evidence: Vec<_> = layout.headings.iter().map(|_| Evidence::default()).collect();
        let (mut body, mut start) = (Body::new(layout), layout.start);
        let (mut runs, mut rows, mut last_line) = (Vec::new(), 0, 0);
        while body.advance(text, usize::MAX)? {
            for (field, column) in evidence.iter_mut().enumerate().filter(|(_, column)| !column.is_plainly_text()) {
                column.add(body.column(text, field).filter(|(cell, _)| *cell != null));
            }
            runs.push(Run { start, rows: body.lines.len() });
            rows += body.lines.len() as u64;
            (start, last_line) = (body.position(), body.lines[body.lines.len() - 1]);
            let share_read = (start.offset - layout.start.offset) as f64 / (layout.end - layout.start.offset) as f64;
            on_progress(rows, (rows as f64 / share_read) as u64);
        }
        let blanks = if body.blanks.first_line < last_line { body.blanks } else { Skipped::default() };
        let notice = |(skipped, what)| match skipped {
            Skipped { count: 0, .. } => None,
            Skipped { count: 1, first_line } => Some(format!("skipped the {what} on line {first_line}")),
            Skipped { count, first_line } => Some(format!("skipped {count} {what}s, from line {first_line} on")),
        };
        let skipped = [(blanks, "empty row"), (body.comments, "comment"), (body.headers, "repeated header")];
        let notices = skipped.into_iter().filter_map(notice).collect();
        Ok(Survey { evidence, rows, runs, has_short_rows: body.has_short_rows, notices })
    }
}
