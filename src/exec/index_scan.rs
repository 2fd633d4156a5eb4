//! Index Scan and Bitmap Heap Scan. Each row group has an index of its own, so an ordered scan merges the groups.

mod bitmaps;

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use arrow_buffer::BooleanBuffer;
use async_trait::async_trait;
pub(super) use bitmaps::CombinedBitmapScan;

use super::merge_append::charge_merge;
use super::scan::{GroupFeed, row_ids};
use super::work::Fetches;
use super::{NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch, ColumnBuilder, set_rows, values_at};
use crate::expr::{Comparison, Evaluator, Expr};
use crate::kernel::index::{Restriction, order_of, search};
use crate::kernel::{Merger, Order};
use crate::plan::{Access, IndexLookup, KeyCondition, Plan, Scan};
use crate::runtime::Work;
use crate::storage::{ComputedKey, KeyRows, RowGroup};
use crate::types::{Array, Result, Type};

/// An ordered scan starts by reading so many rows of each group, since a Limit above may want no more.
const FIRST_STRIDE: usize = 16;

pub(super) struct IndexScan {
    ctx: NodeContext,
    feed: GroupFeed,
    positions: Vec<usize>,
    row_id: bool,
    key: Vec<usize>,
    computed: Option<ComputedKey>,
    orders: Vec<Order>,
    conditions: Vec<KeyTest>,
    ordered: bool,
    backward: bool,
    /// For a bitmap scan, the child that shows the index's half of the work.
    bitmap: Option<NodeContext>,
    /// The conditions with today's parameters.
    restrictions: Option<Vec<Restriction>>,
    cursors: Vec<Cursor>,
    merger: Option<Merger>,
    fetches: Fetches,
}

struct KeyTest {
    column: usize,
    ty: Type,
    comparison: Comparison,
    values: Vec<Expr>,
}

/// The rows of one group that are yet to be read.
struct Cursor {
    group: Rc<RowGroup>,
    /// If the keys are computed, the rows are numbered among these.
    computed: Option<Rc<KeyRows>>,
    order: Rc<[u32]>,
    ranges: VecDeque<Range<usize>>,
    stride: usize,
}

impl Cursor {
    /// An index keeps its entries for deleted rows until the group is rewritten.
    fn drop_deleted(&self, rows: &mut Vec<u32>) {
        if !self.group.deleted.is_empty() {
            let source = |row: u32| self.computed.as_ref().map_or(row, |computed| computed.sources[row as usize]);
            rows.retain(|row| self.group.is_live(source(*row)));
        }
    }

    /// It gives no rows only at the end.
    fn advance(&mut self, backward: bool) -> Vec<u32> {
        let mut rows = Vec::new();
        while rows.is_empty() && !self.ranges.is_empty() {
            rows = self.next_stride(backward);
            self.drop_deleted(&mut rows);
        }
        rows
    }

    fn next_stride(&mut self, backward: bool) -> Vec<u32> {
        let mut rows = Vec::new();
        while rows.len() < self.stride
            && let Some(range) = if backward { self.ranges.back_mut() } else { self.ranges.front_mut() }
        {
            let taken = range.len().min(self.stride - rows.len());
            if backward {
                range.end -= taken;
                rows.extend(self.order[range.end..][..taken].iter().rev());
            } else {
                rows.extend(&self.order[range.start..][..taken]);
                range.start += taken;
            }
            if range.start == range.end {
                if backward {
                    self.ranges.pop_back()
                } else {
                    self.ranges.pop_front()
                };
            }
        }
        self.stride = (self.stride * 4).min(BATCH_ROWS);
        rows
    }
}

impl IndexScan {
    pub fn new(plan: &Plan, scan: &Scan, lookup: &IndexLookup, ctx: NodeContext) -> IndexScan {
        let mut conditions = Vec::new();
        for (column, (tests, &(_, ty))) in lookup.conditions.iter().zip(&lookup.key).enumerate() {
            conditions.extend(tests.iter().map(|test| {
                let (comparison, values) = match test {
                    KeyCondition::Compare(comparison, value) => (*comparison, vec![value.clone()]),
                    KeyCondition::In(values) => (Comparison::Eq, values.clone()),
                    KeyCondition::AnyOf(array) => (Comparison::Eq, vec![array.clone()]),
                    KeyCondition::IsNull => (Comparison::NotDistinctFrom, vec![Expr::null(ty)]),
                };
                KeyTest { column, ty, comparison, values }
            }));
        }
        IndexScan {
            feed: GroupFeed::new(scan, ctx.clone()),
            positions: scan.positions.clone(),
            row_id: scan.row_id,
            key: lookup.key.iter().map(|(position, _)| *position).collect(),
            computed: lookup.computed.clone(),
            orders: lookup.key.iter().map(|(_, ty)| Order::ascending(*ty)).collect(),
            conditions,
            ordered: matches!(scan.access, Access::Index { ordered: true, .. }),
            backward: matches!(scan.access, Access::Index { backward: true, .. }),
            bitmap: matches!(scan.access, Access::Bitmap(_)).then(|| ctx.of(plan.children.first().unwrap_or(plan).id)),
            restrictions: None,
            cursors: Vec::new(),
            merger: None,
            fetches: Fetches::default(),
            ctx,
        }
    }

    fn restrictions(&self) -> Result<Vec<Restriction>> {
        let restriction = |test: &KeyTest| {
            let mut values = ColumnBuilder::new(test.ty);
            for value in &test.values {
                match (Evaluator::scalar(value, self.ctx.environment())?, value.ty()) {
                    (array, ty) if !array.is_null() && ty.element().is_some() && test.ty.element().is_none() => {
                        Array::load(&array, ty)?.elements.iter().for_each(|element| values.push(element))
                    }
                    (value, _) => values.push(&value),
                }
            }
            Ok(Restriction::new(test.column, test.ty, test.comparison, values.finish()?))
        };
        self.conditions.iter().map(restriction).collect()
    }

    /// Opens the next group that has a matching row.
    async fn open(&mut self) -> Result<Option<Cursor>> {
        let restrictions = self.restrictions.as_deref().unwrap_or_default();
        while let Some(group) = self.feed.next().await? {
            // Building the index is not booked: in PostgreSQL that was done by CREATE INDEX.
            let computed = self.computed.as_ref().map(|key| key.of(&group)).transpose()?;
            let keys = computed.as_ref().map_or(&group, |computed| &computed.keys);
            let (order, is_new) = order_of(keys, &self.key, &self.orders);
            if is_new {
                self.ctx.pause().await;
            }
            let ranges = search(keys, &self.key, &order, restrictions);
            let searches: usize = restrictions.iter().map(Restriction::value_count).sum();
            self.ctx.charge(Work::Compare, searches as u64 * u64::from((order.len() + 1).ilog2()));
            if !ranges.is_empty() {
                let stride = if self.ordered { FIRST_STRIDE } else { BATCH_ROWS };
                let cursor = Cursor { group, computed, order, ranges: ranges.into(), stride };
                return Ok(Some(self.bitmap.iter().fold(cursor, in_table_order)));
            }
        }
        Ok(None)
    }

    fn fetch(&self, Cursor { group, computed, .. }: &Cursor, rows: &[u32]) -> Batch {
        let sources = computed.as_ref().map(|computed| values_at(&computed.sources, rows));
        let rows = sources.as_deref().unwrap_or(rows);
        self.fetches.add(group, rows, &self.ctx);
        self.ctx.charge(Work::Copy, (rows.len() * self.positions.len()) as u64);
        let mut columns: Vec<_> = self.positions.iter().map(|&at| group.batch.columns[at].take(rows)).collect();
        columns.extend(self.row_id.then(|| row_ids(group, rows.iter().copied())));
        Batch::new(columns, rows.len())
    }

    async fn next_unordered(&mut self) -> Result<Option<Batch>> {
        loop {
            let mut cursor = match self.cursors.pop() {
                Some(cursor) => cursor,
                None => match self.open().await? {
                    Some(cursor) => cursor,
                    None => return Ok(None),
                },
            };
            let rows = cursor.advance(false);
            if !rows.is_empty() {
                let batch = self.fetch(&cursor, &rows);
                self.cursors.extend((!cursor.ranges.is_empty()).then_some(cursor));
                return Ok(Some(batch));
            }
        }
    }

    async fn next_ordered(&mut self) -> Result<Option<Batch>> {
        let mut merger = match self.merger.take() {
            Some(merger) => merger,
            None => {
                while let Some(cursor) = self.open().await? {
                    self.cursors.push(cursor);
                }
                let orders = self.orders.iter().map(|order| if self.backward { order.reversed() } else { *order });
                Merger::new(orders.collect(), self.cursors.len())
            }
        };
        while let Some(source) = merger.needs() {
            let rows = self.cursors[source].advance(self.backward);
            let cursor = &self.cursors[source];
            let keys = cursor.computed.as_ref().map_or(&cursor.group, |computed| &computed.keys);
            match rows.is_empty() {
                true => merger.end(source),
                false => {
                    merger.push(source, self.fetch(cursor, &rows), keys.batch.project(&self.key).take(&rows).columns)
                }
            }
        }
        let merged = self.merger.insert(merger).pop()?;
        Ok(merged.inspect(|merged| charge_merge(&self.ctx, merged, self.cursors.len())))
    }
}

/// Puts a group's matches in the order in which they are stored, by way of a bitmap.
fn in_table_order(cursor: Cursor, ctx: &NodeContext) -> Cursor {
    let mut words = vec![0u64; cursor.order.len().div_ceil(64)];
    for &row in cursor.ranges.iter().flat_map(|range| &cursor.order[range.clone()]) {
        words[row as usize / 64] |= 1 << (row % 64);
    }
    let mut rows = set_rows(&BooleanBuffer::new(words.into(), 0, cursor.order.len()));
    cursor.drop_deleted(&mut rows);
    ctx.charge(Work::Copy, rows.len() as u64);
    ctx.count(|actual| actual.rows += rows.len() as u64);
    Cursor { ranges: std::iter::once(0..rows.len()).collect(), order: rows.into(), ..cursor }
}

#[async_trait(?Send)]
impl Operator for IndexScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.restrictions.is_none() {
            let restrictions = self.restrictions()?;
            self.fetches.begin(restrictions.iter().map(Restriction::value_count).max().unwrap_or(1), &self.ctx);
            self.restrictions = Some(restrictions);
            self.bitmap.iter().for_each(|ctx| ctx.count(|actual| actual.loops += 1));
        }
        let batch = if self.ordered { self.next_ordered().await } else { self.next_unordered().await }?;
        Ok(batch.inspect(|batch| self.fetches.yielding(batch.rows, &self.ctx)))
    }

    fn reset(&mut self) {
        self.feed.rewind();
        self.cursors.clear();
        (self.restrictions, self.merger) = (None, None);
    }
}

/// Stands in the tree for the index half of a bitmap scan, which its parent does.
pub(super) struct BitmapIndexScan;

#[async_trait(?Send)]
impl Operator for BitmapIndexScan {
    async fn next(&mut self) -> Result<Option<Batch>> {
        Ok(None)
    }
}
