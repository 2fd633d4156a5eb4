//! A Bitmap Heap Scan over BitmapAnd and BitmapOr: several indexes each mark rows of a group, and the marks are combined.

use std::rc::Rc;

use arrow_buffer::BooleanBuffer;
use async_trait::async_trait;

use super::IndexScan;
use crate::batch::{BATCH_ROWS, Batch, pack_slice, set_rows};
use crate::exec::scan::{GroupFeed, row_ids};
use crate::exec::work::Fetches;
use crate::exec::{NodeContext, Operator};
use crate::kernel::index::{order_of, search};
use crate::plan::{Operation, Plan, Scan};
use crate::runtime::Work;
use crate::storage::RowGroup;
use crate::types::Result;

pub(in crate::exec) struct CombinedBitmapScan {
    ctx: NodeContext,
    feed: GroupFeed,
    positions: Vec<usize>,
    row_id: bool,
    bitmap: Bitmap,
    has_begun: bool,
    fetches: Fetches,
    /// The group being read, and its marked rows that are left.
    current: Option<(Rc<RowGroup>, std::vec::IntoIter<u32>)>,
}

enum Bitmap {
    Index(Box<IndexScan>),
    Combined { is_and: bool, parts: Vec<Bitmap>, ctx: NodeContext },
}

impl Bitmap {
    fn new(plan: &Plan, scan: &Scan, ctx: &NodeContext) -> Bitmap {
        let ctx = ctx.of(plan.id);
        match &plan.operation {
            Operation::BitmapIndexScan(lookup) => Bitmap::Index(Box::new(IndexScan::new(plan, scan, lookup, ctx))),
            operation => Bitmap::Combined {
                is_and: matches!(operation, Operation::BitmapAnd),
                parts: plan.children.iter().map(|child| Bitmap::new(child, scan, &ctx)).collect(),
                ctx,
            },
        }
    }

    /// Takes today's parameters.
    fn begin(&mut self) -> Result<()> {
        let ctx = match self {
            Bitmap::Index(index) => {
                index.restrictions = Some(index.restrictions()?);
                index.fetches.begin(1, &index.ctx);
                &index.ctx
            }
            Bitmap::Combined { parts, ctx, .. } => {
                parts.iter_mut().try_for_each(Bitmap::begin)?;
                ctx
            }
        };
        ctx.count(|actual| actual.loops += 1);
        Ok(())
    }

    fn marks(&self, group: &RowGroup) -> Result<BooleanBuffer> {
        let index = match self {
            Bitmap::Index(index) => index,
            Bitmap::Combined { is_and, parts, .. } => {
                return parts[1..].iter().try_fold(parts[0].marks(group)?, |all, part| {
                    part.marks(group).map(|marks| if *is_and { &all & &marks } else { &all | &marks })
                });
            }
        };
        let computed = index.computed.as_ref().map(|key| key.of(group)).transpose()?;
        let keys = computed.as_ref().map_or(group, |computed| &computed.keys);
        let (order, _) = order_of(keys, &index.key, &index.orders);
        let (mut marks, mut found) = (vec![false; group.batch.rows], 0);
        for range in search(keys, &index.key, &order, index.restrictions.as_deref().unwrap_or_default()) {
            for &row in &order[range] {
                let row = computed.as_ref().map_or(row, |computed| computed.sources[row as usize]);
                marks[row as usize] = group.is_live(row);
                found += u64::from(marks[row as usize]);
            }
        }
        index.ctx.charge(Work::Compare, u64::from((order.len() + 1).ilog2()));
        index.ctx.charge(Work::Copy, found);
        index.ctx.report(Work::BitmapTuple, found as f64 / 2.0);
        index.ctx.count(|actual| actual.rows += found);
        Ok(pack_slice(&marks, |mark| mark))
    }
}

impl CombinedBitmapScan {
    pub fn new(plan: &Plan, scan: &Scan, ctx: NodeContext) -> CombinedBitmapScan {
        CombinedBitmapScan {
            feed: GroupFeed::new(scan, ctx.clone()),
            positions: scan.positions.clone(),
            row_id: scan.row_id,
            bitmap: Bitmap::new(&plan.children[0], scan, &ctx),
            has_begun: false,
            fetches: Fetches::default(),
            current: None,
            ctx,
        }
    }
}

#[async_trait(?Send)]
impl Operator for CombinedBitmapScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.bitmap.begin()?;
        }
        let (group, mut marked) = match self.current.take() {
            Some(current) => current,
            None => {
                let Some(group) = self.feed.next().await? else { return Ok(None) };
                let marked = set_rows(&self.bitmap.marks(&group)?);
                (group, marked.into_iter())
            }
        };
        let rows: Vec<u32> = marked.by_ref().take(BATCH_ROWS).collect();
        self.ctx.charge(Work::Copy, (rows.len() * self.positions.len()) as u64);
        self.fetches.add(&group, &rows, &self.ctx);
        self.fetches.yielding(rows.len(), &self.ctx);
        let mut batch = group.batch.project(&self.positions).take(&rows);
        batch.columns.extend(self.row_id.then(|| row_ids(&group, rows.iter().copied())));
        self.current = (marked.len() > 0).then_some((group, marked));
        Ok(Some(batch))
    }

    fn reset(&mut self) {
        self.feed.rewind();
        (self.has_begun, self.current) = (false, None);
    }
}
