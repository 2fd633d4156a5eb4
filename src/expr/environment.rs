//! The state of a statement, as its expressions see it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ColumnId;
use crate::model::Random;
use crate::types::{Error, Formats, Result, SqlState, Value};

/// What an expression may read besides its batch: parameters, the random sequence and the statement's time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Environment {
    /// An error stands for an InitPlan that failed, and is raised only if the value is needed.
    parameters: RefCell<BTreeMap<ColumnId, Result<Value>>>,
    /// The state of `random()`.
    pub random: Cell<u64>,
    /// A number that differs from one statement to the next. Its size in a message must not, or times would too.
    #[serde(with = "postcard::fixint::le")]
    pub seed: u64,
    /// `now()`, in microseconds since 1970.
    pub now: i64,
    pub formats: Formats,
    /// How much text a function may make for several rows at once. More is made a few rows at a time.
    pub most_text_bytes: Option<u64>,
    /// A worker has none, and is given no volatile function.
    #[serde(skip)]
    pub sequences: Option<Rc<dyn Sequences>>,
    #[serde(skip)]
    pub requests: RefCell<Requests>,
}

/// The database's sequences, by their ids.
pub trait Sequences {
    fn next(&self, id: u32, count: usize) -> Result<Vec<i64>>;
    fn set(&self, id: u32, value: i64, is_called: bool) -> Result<()>;
    /// The value that the session last drew from a sequence, or from any.
    fn current(&self, id: Option<u32>) -> Result<i64>;
}

/// What functions have asked the session to do, once their batch is computed.
#[derive(Clone, Default)]
pub struct Requests {
    pub sleep: Duration,
    /// Names and values, and whether each lasts only for the transaction.
    pub settings: Vec<(String, String, bool)>,
    /// Calls such as `create_distributed_table`: the function's name, and then each argument's name and value.
    pub cluster_calls: Vec<Vec<Value>>,
}

impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}

impl Environment {
    pub fn new(random: u64, now: i64, formats: Formats) -> Self {
        Environment { random: random.into(), now, formats, ..Environment::default() }
    }

    pub fn with_sequences(&self, sequences: Rc<dyn Sequences>) -> Environment {
        Environment { sequences: Some(sequences), ..self.clone() }
    }

    pub(super) fn sequences(&self) -> Result<&dyn Sequences> {
        self.sequences.as_deref().ok_or_else(|| Error::unsupported("a sequence outside a session's own statement"))
    }

    pub fn set(&self, id: ColumnId, value: Result<Value>) {
        self.parameters.borrow_mut().insert(id, value);
    }

    pub fn get(&self, id: ColumnId) -> Result<Value> {
        let value = self.parameters.borrow().get(&id).cloned();
        value.unwrap_or_else(|| Err(Error::internal(format!("no value for column {} of the plan", id.0))))
    }

    /// Fails if this much text is too much for so many rows.
    #[inline(always)]
    pub(super) fn check_text(&self, bytes: u64, rows: usize) -> Result<()> {
        match self.most_text_bytes.filter(|most| bytes > *most && rows > 1) {
            None => Ok(()),
            Some(_) => Err(too_much_text()),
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

#[cold]
fn too_much_text() -> Error {
    Error::new(SqlState::OUT_OF_MEMORY, "out of memory")
        .with_detail("The text that an expression makes does not fit.")
        .with_hint("Raise fanin.memory_limit.")
}
