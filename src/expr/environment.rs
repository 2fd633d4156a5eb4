//! The state of a statement, as its expressions see it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ColumnId;
use crate::model::Random;
use crate::types::{Error, Result, Value};

/// What an expression may read besides its batch: parameters, the random sequence and the statement's time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// An error stands for an InitPlan that failed, and is raised only if the value is needed.
    parameters: RefCell<BTreeMap<ColumnId, Result<Value>>>,
    /// The state of `random()`.
    pub random: Cell<u64>,
    /// `now()`, in microseconds since 1970.
    pub now: i64,
}

impl Environment {
    pub fn new(random: u64, now: i64) -> Self {
        Environment { parameters: RefCell::default(), random: random.into(), now }
    }

    pub fn set(&self, id: ColumnId, value: Result<Value>) {
        self.parameters.borrow_mut().insert(id, value);
    }

    pub fn get(&self, id: ColumnId) -> Result<Value> {
        let value = self.parameters.borrow().get(&id).cloned();
        value.unwrap_or_else(|| Err(Error::internal(format!("no value for column {} of the plan", id.0))))
    }

    /// The next of the random sequence.
    pub(super) fn next_random(&self) -> u64 {
        let mut sequence = Random(self.random.get());
        let bits = sequence.draw();
        self.random.set(sequence.0);
        bits
    }
}
