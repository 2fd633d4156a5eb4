//! How many rows pass between nodes at a time and, under `fanin.trace_rows`, which rows those were.

use std::cell::RefCell;

use crate::batch::Batch;
use crate::catalog::Settings;
use crate::plan::NodeId;

/// Nobody steps through more than this.
pub const MOST_STEPS: usize = 400;

/// One row that a node handed to its parent, or that its filter dropped.
pub struct LoggedRow {
    pub node: NodeId,
    pub row: Batch,
    pub is_dropped: bool,
}

#[derive(Default)]
pub struct RowLog {
    batch_rows: u32,
    steps: Option<RefCell<Vec<LoggedRow>>>,
}

impl RowLog {
    pub fn new(settings: &Settings) -> RowLog {
        RowLog { batch_rows: settings.batch_rows, steps: settings.trace_rows.then(RefCell::default) }
    }

    /// It takes one step more than it shows, to tell whether the query went on.
    pub fn is_recording(&self) -> bool {
        self.steps.as_ref().is_some_and(|steps| steps.borrow().len() <= MOST_STEPS)
    }

    pub fn rows_at_a_time(&self) -> usize {
        match self.batch_rows {
            _ if self.is_recording() => 1,
            0 => usize::MAX,
            rows => rows as usize,
        }
    }

    /// `output` is what the node made of the one row in `input`.
    pub fn note(&self, node: NodeId, input: &Batch, output: Option<&Batch>) {
        if let Some(steps) = self.steps.as_ref().filter(|_| input.rows == 1 && self.is_recording()) {
            steps.borrow_mut().push(LoggedRow {
                node,
                row: output.unwrap_or(input).clone(),
                is_dropped: output.is_none(),
            });
        }
    }

    pub fn take(&self) -> Option<Vec<LoggedRow>> {
        self.steps.as_ref().map(RefCell::take)
    }
}
