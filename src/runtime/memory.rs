//! The memory budget. Memory is reserved before it is used, so a query that is too large ends in an SQL error.

use std::cell::Cell;
use std::rc::Rc;

use crate::types::{Error, Result, SqlState};

/// The budget of one process. Clones share it.
#[derive(Clone)]
pub struct Memory(Rc<Budget>);

struct Budget {
    limit: Cell<u64>,
    stored: Cell<u64>,
    reserved: Cell<u64>,
    peak: Cell<u64>,
}

impl Memory {
    pub fn new(limit: u64) -> Memory {
        Memory(Rc::new(Budget { limit: limit.into(), stored: 0.into(), reserved: 0.into(), peak: 0.into() }))
    }

    /// Sets the limit, and how much of it the tables take.
    pub fn configure(&self, limit: u64, stored_bytes: u64) {
        self.0.limit.set(limit);
        self.0.stored.set(stored_bytes);
    }

    pub fn reservation(&self) -> Reservation {
        Reservation { memory: self.clone(), bytes: 0, peak: None }
    }

    pub fn reserved(&self) -> u64 {
        self.0.reserved.get()
    }

    pub fn available(&self) -> u64 {
        self.0.limit.get().saturating_sub(self.0.stored.get() + self.reserved())
    }

    /// The most that was reserved at once since the last call.
    pub fn take_peak(&self) -> u64 {
        self.0.peak.replace(self.reserved())
    }

    fn exhausted(&self, wanted: u64) -> Error {
        let kilobytes = |bytes: u64| bytes.div_ceil(1024);
        Error::new(SqlState::OUT_OF_MEMORY, "out of memory")
            .with_detail(format!(
                "The limit is {} kB. Tables take {} kB, and the statement holds {} kB and needs {} kB more.",
                kilobytes(self.0.limit.get()),
                kilobytes(self.0.stored.get()),
                kilobytes(self.reserved()),
                kilobytes(wanted),
            ))
            .with_hint("Use fewer rows, or raise fanin.memory_limit.")
    }
}

/// A share of the budget, given back when dropped.
pub struct Reservation {
    memory: Memory,
    bytes: u64,
    peak: Option<Rc<Cell<u64>>>,
}

impl Reservation {
    /// Also keeps the largest size that this reservation reaches in `peak`.
    pub fn reporting_to(mut self, peak: Rc<Cell<u64>>) -> Reservation {
        self.peak = Some(peak);
        self
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn grow(&mut self, bytes: u64) -> Result<()> {
        self.resize(self.bytes.saturating_add(bytes))
    }

    pub fn resize(&mut self, bytes: u64) -> Result<()> {
        let wanted = bytes.saturating_sub(self.bytes);
        if wanted > self.memory.available() {
            return Err(self.memory.exhausted(wanted));
        }
        self.set(bytes);
        Ok(())
    }

    pub fn free(&mut self) {
        self.set(0);
    }

    fn set(&mut self, bytes: u64) {
        let budget = &self.memory.0;
        budget.reserved.set(budget.reserved.get() - self.bytes + bytes);
        budget.peak.set(budget.peak.get().max(budget.reserved.get()));
        if let Some(peak) = &self.peak {
            peak.set(peak.get().max(bytes));
        }
        self.bytes = bytes;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.free();
    }
}
