//! What `nextval` and its relatives see of the database and of the session.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use litemap::LiteMap;

use crate::bail;
use crate::catalog::{Catalog, ObjectId, Sequence};
use crate::expr::Sequences;
use crate::types::Result;

/// What a session has drawn.
#[derive(Clone, Default)]
pub struct Drawn {
    /// The last value from each sequence, and under `None` the last from any.
    values: RefCell<LiteMap<Option<u32>, i64>>,
    /// Whether the current statement has moved a sequence.
    pub has_moved: Cell<bool>,
}

pub struct SessionSequences {
    pub catalog: Catalog,
    pub drawn: Rc<Drawn>,
    pub is_read_only: bool,
}

impl SessionSequences {
    fn to_move(&self, id: u32, function: &str) -> Result<&Sequence> {
        let sequence = self.catalog.sequence(ObjectId(id))?;
        if self.is_read_only && !sequence.schema.starts_with("pg_temp") {
            bail!(READ_ONLY_SQL_TRANSACTION, "cannot execute {function}() in a read-only transaction");
        }
        self.drawn.has_moved.set(true);
        Ok(sequence)
    }
}

impl Sequences for SessionSequences {
    fn next(&self, id: u32, count: usize) -> Result<Vec<i64>> {
        let sequence = self.to_move(id, "nextval")?;
        let values = (0..count).map(|_| sequence.next()).collect::<Result<Vec<_>>>()?;
        if let Some(last) = values.last() {
            self.drawn.values.borrow_mut().insert(Some(id), *last);
            self.drawn.values.borrow_mut().insert(None, *last);
        }
        Ok(values)
    }

    fn set(&self, id: u32, value: i64, is_called: bool) -> Result<()> {
        let Sequence { name, min, max, state, .. } = self.to_move(id, "setval")?;
        if !(*min..=*max).contains(&value) {
            bail!(
                NUMERIC_VALUE_OUT_OF_RANGE,
                "setval: value {value} is out of bounds for sequence \"{name}\" ({min}..{max})"
            );
        }
        state.set((value, is_called));
        if is_called {
            self.drawn.values.borrow_mut().insert(Some(id), value);
        }
        Ok(())
    }

    fn current(&self, id: Option<u32>) -> Result<i64> {
        match (self.drawn.values.borrow().get(&id), id) {
            (Some(value), _) => Ok(*value),
            (_, None) => bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "lastval is not yet defined in this session"),
            (_, Some(id)) => bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "currval of sequence \"{}\" is not yet defined in this session",
                self.catalog.sequence(ObjectId(id))?.name
            ),
        }
    }
}
