//! Reads PostgreSQL's EXPLAIN output as people paste it, and says what follows from it.
//!
//! [`read`] peels the wrappers off the text (`layers`) and reads each plan in it (`formats`) into the form of
//! EXPLAIN's JSON ([`explain`]). From a plan come its [`analysis`], a [`scenario`] like it, and a [`mask`]ed copy.

pub mod analysis;
pub mod explain;
mod formats;
mod layers;
pub mod mask;
mod paste;
pub mod report;
mod scan;
pub mod scenario;
mod signs;

use layers::tabs;
pub use paste::{Line, MAX_BYTES, MAX_DEPTH, Paste, Problem, ProblemKind, Refusal};

/// Reads every plan in a text, whatever its format and whatever is wrapped around it.
pub fn read(text: &str) -> Result<Paste, Refusal> {
    if text.len() > MAX_BYTES {
        let most = MAX_BYTES / 1_000_000;
        return Err(Refusal::new(format!("the text is over {most} MB, which is the most that fanin reads")));
    }
    let lines = layers::peel(text)?;
    if !tabs::matter(&lines) {
        return formats::read(lines);
    }
    // The right width of a tab is the one that makes the soundest tree.
    let mut readings = tabs::likeliest_first(&lines).map(formats::read);
    let mut best = readings.next().expect("there is a usual width");
    let faults = |reading: &Result<Paste, Refusal>| reading.as_ref().map_or(usize::MAX, |paste| paste.problems.len());
    while let Some(other) = (faults(&best) > 0).then(|| readings.next()).flatten() {
        best = if faults(&other) < faults(&best) { other } else { best };
    }
    best
}
