//! Seq Scan, and the supply of row groups that every kind of scan reads from.

use std::rc::Rc;

use arrow_array::Int64Array;
use async_trait::async_trait;

use super::rows::no_rows;
use super::runtime_filter::RuntimeFilter;
use super::skipping::Skipping;
use super::{NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::catalog::ObjectId;
use crate::plan::{Plan, Scan};
use crate::storage::RowGroup;
use crate::types::Result;

/// Where a process gets row groups: the coordinator from its catalog, a worker from its leader.
///
/// A worker's copy of a group has only the columns that its scans read. The others are empty.
#[async_trait(?Send)]
pub trait Tables {
    /// Every group of the scan's table.
    async fn whole(&self, ctx: &NodeContext, table: ObjectId) -> Result<Vec<Rc<RowGroup>>>;

    /// A group of a parallel scan that no other participant will get.
    async fn share(&self, ctx: &NodeContext) -> Result<Option<Rc<RowGroup>>>;
}

/// The row groups that one scan has to read.
pub struct GroupFeed {
    ctx: NodeContext,
    table: ObjectId,
    parallel: bool,
    groups: Option<Vec<Rc<RowGroup>>>,
    groups_read: usize,
}

impl GroupFeed {
    pub fn new(scan: &Scan, ctx: NodeContext) -> GroupFeed {
        GroupFeed { ctx, table: scan.table.id, parallel: scan.parallel, groups: None, groups_read: 0 }
    }

    pub async fn next(&mut self) -> Result<Option<Rc<RowGroup>>> {
        let tables = &self.ctx.context().tables;
        if self.parallel {
            return tables.share(&self.ctx).await;
        }
        let groups = match &mut self.groups {
            Some(groups) => groups,
            None => self.groups.insert(tables.whole(&self.ctx, self.table).await?),
        };
        self.groups_read += 1;
        Ok(groups.get(self.groups_read - 1).cloned())
    }

    /// A parallel scan is rewound by its Gather instead.
    pub fn rewind(&mut self) {
        self.groups_read = 0;
    }
}

/// What UPDATE and DELETE know these rows of a group by.
pub fn row_ids(group: &RowGroup, rows: impl Iterator<Item = u32>) -> Column {
    Column::Int64(Int64Array::from_iter_values(rows.map(|row| (group.id << 32 | u64::from(row)) as i64)))
}

pub(super) struct SeqScan {
    feed: GroupFeed,
    positions: Vec<usize>,
    row_id: bool,
    skipping: Option<Skipping>,
    /// The group being read, and its first unread row.
    current: Option<(Rc<RowGroup>, usize)>,
}

impl SeqScan {
    pub fn new(plan: &Plan, scan: &Scan, ctx: NodeContext) -> SeqScan {
        SeqScan {
            skipping: (!ctx.is_watched()).then(|| Skipping::new(plan, scan)),
            feed: GroupFeed::new(scan, ctx),
            positions: scan.positions.clone(),
            row_id: scan.row_id,
            current: None,
        }
    }
}

#[async_trait(?Send)]
impl Operator for SeqScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let (group, start) = match self.current.take() {
            Some(current) => current,
            None => match self.feed.next().await? {
                Some(group) if self.skipping.as_ref().is_some_and(|it| it.skips(&group, &self.feed.ctx)) => {
                    return Ok(Some(no_rows()));
                }
                Some(group) => (group, 0),
                None => return Ok(None),
            },
        };
        let end = group.batch.rows.min(start + BATCH_ROWS);
        let mut columns: Vec<Column> =
            self.positions.iter().map(|&position| group.batch.columns[position].slice(start, end - start)).collect();
        if self.row_id {
            columns.push(row_ids(&group, start as u32..end as u32));
        }
        let (batch, live) = (Batch::new(columns, end - start), group.live_among(start, end));
        if end < group.batch.rows {
            self.current = Some((group, end));
        }
        Ok(Some(if let Some(live) = live { batch.filter(&live) } else { batch }))
    }

    /// The node must still apply the filter to the groups that are read.
    fn pass_on(&mut self, column: usize, filter: &Rc<RuntimeFilter>) -> bool {
        if let (Some(skipping), Some(position)) = (&mut self.skipping, self.positions.get(column)) {
            skipping.runtime_filters.push((*position, filter.clone()));
        }
        false
    }

    fn reset(&mut self) {
        self.current = None;
        self.feed.rewind();
    }
}
