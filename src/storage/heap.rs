//! A table's row groups, and how a write adds to them and deletes from them.

use std::rc::Rc;

use super::group::GROUP_BYTES;
use super::{GROUP_ROWS, GroupIds, Keeper, RowGroup};
use crate::types::Result;

/// A group is rewritten once more than one row in so many is deleted. Until then its indexes stay as they are.
const ROWS_PER_MARK: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub groups: Vec<Rc<RowGroup>>,
}

impl Heap {
    pub fn rows(&self) -> u64 {
        self.groups.iter().map(|group| group.rows() as u64).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.groups.iter().map(|group| group.bytes()).sum()
    }

    /// Those that this process holds.
    pub fn bytes_here(&self) -> u64 {
        self.groups.iter().filter(|group| group.deposit.is_none()).map(|group| group.bytes()).sum()
    }

    /// The heap pages that the rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        // Rounding errors must not add a page to a table that fills its last one exactly.
        (self.groups.iter().map(|group| group.pages()).sum::<f64>() - 1e-6).ceil().max(0.0)
    }

    /// The way to the shard that holds its rows, if one does.
    pub fn keeper(&self) -> Option<&Rc<dyn Keeper>> {
        self.groups.iter().find_map(|group| Some(&group.deposit.as_ref()?.keeper))
    }

    /// The same groups, once a shard has all their rows.
    pub async fn hand_over(groups: &[Rc<RowGroup>], keeper: &Rc<dyn Keeper>) -> Result<Heap> {
        let mut heap = Heap::default();
        for group in groups {
            heap.groups.push(group.hand_over(keeper).await?);
        }
        Ok(heap)
    }

    /// Adds a group. It absorbs neighbours that are not much larger, so that many small writes leave few groups and
    /// copy each row only a logarithmic number of times.
    pub fn push(&mut self, group: Rc<RowGroup>, ids: &GroupIds) -> Result<()> {
        let (mut rows, mut bytes, mut kept) = (group.rows(), group.bytes(), self.groups.len());
        while let Some(before) = self.groups[..kept].last()
            && before.rows() < 2 * rows
            && before.rows() + rows <= GROUP_ROWS
            && before.bytes() + bytes <= GROUP_BYTES
            && before.deposit.is_some() == group.deposit.is_some()
        {
            rows += before.rows();
            bytes += before.bytes();
            kept -= 1;
        }
        if kept == self.groups.len() {
            self.groups.push(group);
        } else {
            let parts: Vec<_> = self.groups.drain(kept..).chain([group]).collect();
            self.groups.push(Rc::new(RowGroup::merged(ids.draw(), &parts, None)?));
        }
        Ok(())
    }

    /// Adds what is left of a group without these rows, which are live. Tells how many rows it had to copy.
    pub fn push_without(&mut self, group: &Rc<RowGroup>, rows: &[u32], ids: &GroupIds) -> Result<usize> {
        if rows.is_empty() {
            return self.push(group.clone(), ids).map(|()| 0);
        }
        let mut deleted = [&group.deleted, rows].concat();
        deleted.sort_unstable();
        let left = Rc::new(group.marked(ids.draw(), deleted));
        if left.rows() == 0 {
            Ok(0)
        } else if left.deleted.len() * ROWS_PER_MARK <= left.batch.rows {
            self.push(left, ids).map(|()| 0)
        } else {
            let rewritten = RowGroup::merged(left.id, std::slice::from_ref(&left), None)?;
            self.push(Rc::new(rewritten), ids).map(|()| left.rows())
        }
    }
}
