//! The state of a statement, as its expressions see it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ColumnId;
use crate::model::Random;
use crate::types::{Error, Formats, Result, SqlState, Value};

/// What an expression may read besides its batch: parameters, the random sequence and the statement's time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// An error stands for an InitPlan that failed, and is raised only if the value is needed.
    parameters: RefCell<BTreeMap<ColumnId, Result<Value>>>,
    /// The state of `random()`.
    pub random: Cell<u64>,
    /// `now()`, in microseconds since 1970.
    pub now: i64,
    pub formats: Formats,
    /// How much text a function may make for several rows at once. More is made a few rows at a time.
    pub most_text_bytes: Option<u64>,
}

impl Environment {
    pub fn new(random: u64, now: i64, formats: Formats) -> Self {
        Environment { parameters: RefCell::default(), random: random.into(), now, formats, most_text_bytes: None }
    }

    pub fn set(&self, id: ColumnId, value: Result<Value>) {
        self.parameters.borrow_mut().insert(id, value);
    }

    pub fn get(&self, id: ColumnId) -> Result<Value> {
        let value = self.parameters.borrow().get(&id).cloned();
        value.unwrap_or_else(|| Err(Error::internal(format!("no value for column {} of the plan", id.0))))
    }

    /// Fails if this much text is too much for so many rows.
    pub(super) fn check_text(&self, bytes: u64, rows: usize) -> Result<()> {
        match self.most_text_bytes.filter(|most| bytes > *most && rows > 1) {
            None => Ok(()),
            Some(_) => Err(Error::new(SqlState::OUT_OF_MEMORY, "out of memory")
                .with_detail("The text that an expression makes does not fit.")
                .with_hint("Raise fanin.memory_limit.")),
        }
    }

    /// The next of the random sequence.
    pub(super) fn next_random(&self) -> u64 {
        let mut sequence = Random(self.random.get());
        let bits = sequence.draw();
        self.random.set(sequence.0);
        bits
    }
}
