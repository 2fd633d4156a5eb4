//! A table's rows, as immutable row groups. A write makes new groups, so a copy of an old one is never stale.

mod computed;
mod footprint;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub use computed::{ComputedKey, KeyRows};
pub use footprint::{datum_width, pages};

use litemap::LiteMap;

use crate::batch::{Batch, Column, share_offsets};
use crate::types::Result;

/// The most rows in a group, which is the unit that a worker is given and a shard is sent.
pub const GROUP_ROWS: usize = 32_768;

/// A group stops growing at this size, so that wide rows do not make huge messages.
const GROUP_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub struct RowGroup {
    /// Never reused within a database, and the same on every run of a script.
    pub id: u64,
    pub batch: Batch,
    pub cache: GroupCache,
    bytes: u64,
}

impl RowGroup {
    pub fn new(id: u64, batch: Batch) -> RowGroup {
        RowGroup { id, bytes: batch.bytes(), batch, cache: GroupCache::default() }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

/// What is worked out from a group's rows when it is first needed. The keys are column positions.
#[derive(Debug, Default)]
pub struct GroupCache {
    /// Row numbers sorted by these columns: the group's part of an index.
    pub orders: RefCell<LiteMap<Vec<usize>, Rc<[u32]>>>,
    /// Sorted hashes of a unique key, each with its row number in the low bits.
    pub key_hashes: RefCell<LiteMap<Vec<usize>, Rc<[u64]>>>,
    computed: RefCell<Vec<(ComputedKey, Rc<KeyRows>)>>,
    pages: OnceCell<f64>,
}

/// Numbers row groups. Copies share one counter, so an id is not reused even after a rollback.
#[derive(Clone, Debug, Default)]
pub struct GroupIds(pub Rc<Cell<u64>>);

impl GroupIds {
    pub fn group(&self, batch: Batch) -> Rc<RowGroup> {
        self.0.set(self.0.get() + 1);
        Rc::new(RowGroup::new(self.0.get(), batch))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub groups: Vec<Rc<RowGroup>>,
}

impl Heap {
    pub fn rows(&self) -> u64 {
        self.groups.iter().map(|group| group.batch.rows as u64).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.groups.iter().map(|group| group.bytes).sum()
    }

    /// The heap pages that the rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        let pages = |group: &Rc<RowGroup>| *group.cache.pages.get_or_init(|| footprint::pages(&group.batch));
        // Rounding errors must not add a page to a table that fills its last one exactly.
        (self.groups.iter().map(pages).sum::<f64>() - 1e-6).ceil().max(0.0)
    }

    /// Adds a group. It absorbs neighbours that are not much larger, so that many small writes leave few groups and
    /// copy each row only a logarithmic number of times.
    pub fn push(&mut self, group: Rc<RowGroup>, ids: &GroupIds) -> Result<()> {
        let (mut rows, mut bytes, mut kept) = (group.batch.rows, group.bytes, self.groups.len());
        while let Some(before) = self.groups[..kept].last()
            && before.batch.rows < 2 * rows
            && before.batch.rows + rows <= GROUP_ROWS
            && before.bytes + bytes <= GROUP_BYTES
        {
            rows += before.batch.rows;
            bytes += before.bytes;
            kept -= 1;
        }
        if kept == self.groups.len() {
            self.groups.push(group);
        } else {
            let parts: Vec<_> = self.groups.drain(kept..).chain([group]).map(|group| group.batch.clone()).collect();
            self.groups.push(ids.group(Batch::concat(&parts)?));
        }
        Ok(())
    }
}

/// Gathers batches of any size into full row groups.
#[derive(Default)]
pub struct GroupWriter {
    full: Vec<Rc<RowGroup>>,
    parts: Vec<Batch>,
    rows: usize,
    bytes: u64,
}

impl GroupWriter {
    pub fn write(&mut self, batch: &Batch, ids: &GroupIds) -> Result<()> {
        let mut start = 0;
        while start < batch.rows {
            let part = batch.slice(start, (batch.rows - start).min(GROUP_ROWS - self.rows));
            start += part.rows;
            self.rows += part.rows;
            self.bytes += part.bytes();
            self.parts.push(part);
            if self.rows == GROUP_ROWS || self.bytes >= GROUP_BYTES {
                self.seal(ids)?;
            } else {
                self.merge_slivers()?;
            }
        }
        Ok(())
    }

    /// A batch that is spread over many partitions leaves each a few rows, whose headers outweigh them.
    fn merge_slivers(&mut self) -> Result<()> {
        const SLIVERS: usize = 16;
        if let Some(first) = self.parts.len().checked_sub(SLIVERS)
            && self.parts[first..].iter().all(|part| part.rows < 64)
        {
            let merged = Batch::concat(&self.parts.split_off(first))?;
            self.parts.push(merged);
        }
        Ok(())
    }

    fn seal(&mut self, ids: &GroupIds) -> Result<()> {
        if self.rows > 0 {
            let mut batch = Batch::concat(&std::mem::take(&mut self.parts))?;
            for pair in batch.columns.iter_mut().zip(self.full.last().iter().flat_map(|group| &group.batch.columns)) {
                if let (Column::Text(array), Column::Text(before)) = pair {
                    share_offsets(array, before);
                }
            }
            self.full.push(ids.group(batch));
            (self.rows, self.bytes) = (0, 0);
        }
        Ok(())
    }

    pub fn finish(mut self, ids: &GroupIds) -> Result<Vec<Rc<RowGroup>>> {
        self.seal(ids)?;
        Ok(self.full)
    }
}
