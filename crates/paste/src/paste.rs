//! What reading gives: the plans, what was wrong with them, and the text that was not part of any.

use std::fmt;

use serde::Serialize;

use crate::explain::Object;

pub const MAX_BYTES: usize = 50_000_000;
pub const MAX_LINES: usize = 1_000_000;
pub const MAX_NODES: usize = 100_000;
/// Whatever prints or draws a plan may recurse this far.
pub const MAX_DEPTH: usize = 300;
/// A level of the plan is an object inside a list, and a node's own fields nest a little further.
pub const MAX_NESTING: usize = 2 * MAX_DEPTH + 16;

#[derive(Clone, Debug, Default)]
pub struct Paste {
    /// Each is an element of the array that `EXPLAIN (FORMAT JSON)` returns.
    pub plans: Vec<Object>,
    pub problems: Vec<Problem>,
    /// Lines outside every plan, such as the query or the mail around it.
    pub surroundings: Vec<Line>,
}

/// A line's text may have been unwrapped or decoded. Its number is always that of the paste.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    #[serde(rename = "line")]
    pub number: u32,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub line: u32,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    NotUnderstood,
    /// Nodes are missing, or may be.
    CutOff,
    /// A node may have another parent than the one that it was given.
    Ambiguous,
}

impl Paste {
    /// Counting from 0.
    pub fn plan(&self, index: usize) -> Result<&Object, Refusal> {
        let held = fanin_model::format::counted(self.plans.len() as u64, "plan");
        self.plans.get(index).ok_or_else(|| Refusal::new(format!("there is no such plan: the text holds {held}")))
    }

    pub(crate) fn report(&mut self, kind: ProblemKind, line: u32, message: impl Into<String>) {
        self.problems.push(Problem { kind, line, message: message.into() });
    }

    pub(crate) fn not_understood(&mut self, line: u32, text: &str) {
        let message = format!("not understood: {}", fanin_model::format::excerpt(text, 200));
        self.report(ProblemKind::NotUnderstood, line, message);
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.message)
    }
}

/// Why nothing was read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Refusal {
    pub line: Option<u32>,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(message: impl Into<String>) -> Refusal {
        Refusal { line: None, message: message.into() }
    }

    pub(crate) fn at(line: u32, message: impl fmt::Display) -> Refusal {
        Refusal { line: Some(line), message: format!("line {line}: {message}") }
    }

    pub(crate) fn too_deep(line: u32) -> Refusal {
        Refusal::at(line, format!("the plan is more than {MAX_DEPTH} nodes deep, which is the most that fanin reads"))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
