//! A table's rows, as immutable row groups. A write makes new groups, so a copy of an old one is never stale.
#![allow(unused_variables)]

use std::rc::Rc;

use crate::batch::Batch;

/// The most rows in a group, which is the unit that a worker is given and a shard is sent.
pub const GROUP_ROWS: usize = 32_768;

#[derive(Debug)]
pub struct RowGroup {
    /// Never reused within a session, and the same on every run of a script.
    pub id: u64,
    pub batch: Batch,
}

#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub groups: Vec<Rc<RowGroup>>,
}

impl Heap {
    pub fn rows(&self) -> u64 {
        self.groups.iter().map(|group| group.batch.rows as u64).sum()
    }
}
