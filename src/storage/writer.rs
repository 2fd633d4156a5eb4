//! Gathers batches of any size into full row groups.

use std::rc::Rc;

use super::group::GROUP_BYTES;
use super::{GROUP_ROWS, GroupIds, RowGroup};
use crate::batch::{Batch, Column, share_offsets};
use crate::types::Result;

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
