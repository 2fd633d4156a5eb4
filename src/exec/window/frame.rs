//! Where each row stands: its partition, its peers and its frame. Frames only ever move forwards.

use std::ops::Range;

use super::range;
use crate::bail;
use crate::batch::{Batch, Column, set_rows};
use crate::exec::NodeContext;
use crate::exec::expressions::Attachments;
use crate::expr::{Evaluator, Exclusion, Expr, FrameBound, FrameUnit, SortKey, Window};
use crate::kernel::{Order, compare_cells, mark_changes};
use crate::runtime::Work;
use crate::types::{Error, Result, Value};

/// A window's definition. Keys are positions in the batches.
pub struct Frame {
    partition: Vec<usize>,
    partition_orders: Vec<Order>,
    order: Vec<usize>,
    orders: Vec<Order>,
    unit: FrameUnit,
    /// The start and the end.
    edges: [Edge; 2],
}

enum Edge {
    PartitionStart,
    PartitionEnd,
    /// So many rows, or groups of peers, away. The current row is at no distance.
    Steps {
        distance: Option<Expr>,
        backwards: bool,
    },
    /// Under RANGE: where the key passes `bound`, which is the row's own key moved by `distance`.
    Value {
        distance: Expr,
        key: usize,
        bound: usize,
    },
}

impl Frame {
    pub fn new(window: &Window, attachments: &mut Attachments) -> Result<Frame> {
        Ok(Frame {
            partition: window.partition.iter().map(|key| attachments.add(key)).collect::<Result<_>>()?,
            partition_orders: window.partition.iter().map(|key| Order::ascending(key.ty())).collect(),
            order: window.order.iter().map(|key| attachments.add(&key.expr)).collect::<Result<_>>()?,
            orders: window.order.iter().map(Order::of).collect(),
            unit: window.unit,
            edges: [
                Edge::new(&window.start, true, window, attachments)?,
                Edge::new(&window.end, false, window, attachments)?,
            ],
        })
    }

    pub fn partition_keys(&self, batch: &Batch) -> Vec<Column> {
        batch.project(&self.partition).columns
    }
}

impl Edge {
    fn new(bound: &FrameBound, is_start: bool, window: &Window, attachments: &mut Attachments) -> Result<Edge> {
        let (distance, backwards) = match bound {
            FrameBound::UnboundedPreceding => return Ok(Edge::PartitionStart),
            FrameBound::UnboundedFollowing => return Ok(Edge::PartitionEnd),
            FrameBound::CurrentRow => return Ok(Edge::Steps { distance: None, backwards: false }),
            FrameBound::Preceding(distance) => (distance.clone(), true),
            FrameBound::Following(distance) => (distance.clone(), false),
        };
        if window.unit != FrameUnit::Range {
            return Ok(Edge::Steps { distance: Some(distance), backwards });
        }
        let [SortKey { expr: key, descending, .. }] = &window.order[..] else {
            return Err(Error::internal("a RANGE frame with an offset has no single sort key"));
        };
        let (key, distance, bound) = range::bound(key, distance, backwards != *descending, is_start != *descending)?;
        Ok(Edge::Value { distance, key: attachments.add(&key)?, bound: attachments.add(&bound)? })
    }

    /// Checks the distance, and gives it as a signed count if it is one.
    fn steps(&self, name: &str, ctx: &NodeContext) -> Result<i64> {
        let (Edge::Steps { distance: Some(distance), .. } | Edge::Value { distance, .. }) = self else { return Ok(0) };
        let distance = Evaluator::scalar(distance, ctx.environment())?;
        let is_negative = match distance {
            Value::Null => bail!(NULL_VALUE_NOT_ALLOWED, "frame {name} offset must not be null"),
            Value::Int(distance) => distance < 0,
            Value::Float(distance) => distance < 0.0 || distance.is_nan(),
            Value::Numeric(ref distance) => distance.signum() < 0 || distance.is_nan(),
            Value::Interval(distance) => distance.key() < 0,
            _ => false,
        };
        Ok(match (self, distance) {
            (Edge::Value { .. }, _) if is_negative => {
                bail!(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "invalid preceding or following size in window function")
            }
            _ if is_negative => bail!(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "frame {name} offset must not be negative"),
            (Edge::Steps { backwards: true, .. }, Value::Int(steps)) => -steps,
            (_, Value::Int(steps)) => steps.min(u32::MAX.into()),
            _ => 0,
        })
    }
}

/// Row numbers are within the block.
pub struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    pub peers: Range<usize>,
    /// How many groups of peers come before this row's in its partition.
    pub peer_group: usize,
    pub frame: Range<usize>,
}

impl Place {
    /// The frame's rows before those that are excluded, the current row if only its ties are, and the rows after them.
    /// Without an exclusion, all are in the first piece.
    pub fn pieces(&self, exclusion: Exclusion) -> [Range<usize>; 3] {
        let own = self.row..self.row + 1;
        let (gap, kept) = match exclusion {
            Exclusion::NoOthers => return [self.frame.clone(), 0..0, 0..0],
            Exclusion::CurrentRow => (own, 0..0),
            Exclusion::Group => (self.peers.clone(), 0..0),
            Exclusion::Ties => (self.peers.clone(), own),
        };
        [0..gap.start, kept, gap.end..usize::MAX].map(|piece| {
            let start = piece.start.max(self.frame.start);
            start..piece.end.min(self.frame.end).max(start)
        })
    }
}

/// The partitions and groups of peers in a block, and how far they have been walked.
pub struct Layout {
    /// The first row of each group of peers, and then the number of rows.
    groups: Vec<u32>,
    /// The first group of each partition, and then the number of groups.
    partitions: Vec<u32>,
    steps: [i64; 2],
    group: usize,
    partition: usize,
    /// The last frame's edges.
    edges: [usize; 2],
}

impl Layout {
    pub fn bytes(rows: usize) -> u64 {
        rows as u64 * 12
    }

    pub fn new(frame: &Frame, block: &Batch, ctx: &NodeContext) -> Result<Layout> {
        ctx.charge(Work::Expression, (block.rows * (frame.partition.len() + frame.order.len())) as u64);
        let new_partition = mark_changes(&frame.partition_orders, &frame.partition_keys(block), block.rows);
        let new_peers = mark_changes(&frame.orders, &block.project(&frame.order).columns, block.rows);
        let mut groups = [vec![0], set_rows(&(&new_partition | &new_peers))].concat();
        let starts_partition = |group: &u32| *group == 0 || new_partition.value(groups[*group as usize] as usize);
        let partitions = (0..groups.len() as u32).filter(starts_partition).chain([groups.len() as u32]).collect();
        groups.push(block.rows as u32);
        let steps = [frame.edges[0].steps("starting", ctx)?, frame.edges[1].steps("ending", ctx)?];
        Ok(Layout { groups, partitions, steps, group: 0, partition: 0, edges: [0, 0] })
    }

    /// Where the last group of peers begins.
    pub fn last_peers(&self) -> usize {
        self.first_row(self.groups.len() - 2)
    }

    /// The places of the next rows.
    pub fn places(&mut self, frame: &Frame, block: &Batch, rows: Range<usize>) -> Vec<Place> {
        let place = |row: usize| {
            self.group += usize::from(row == self.groups[self.group + 1] as usize);
            self.partition += usize::from(self.group == self.partitions[self.partition + 1] as usize);
            let groups = self.partition_groups();
            self.edges = [0, 1].map(|side| self.edge(frame, side, block, row));
            Place {
                row,
                partition: self.first_row(groups.start)..self.first_row(groups.end),
                peers: self.first_row(self.group)..self.first_row(self.group + 1),
                peer_group: self.group - groups.start,
                frame: self.edges[0]..self.edges[1].max(self.edges[0]),
            }
        };
        rows.map(place).collect()
    }

    fn first_row(&self, group: usize) -> usize {
        self.groups[group] as usize
    }

    fn partition_groups(&self) -> Range<usize> {
        self.partitions[self.partition] as usize..self.partitions[self.partition + 1] as usize
    }

    /// The first row of the frame if `side` is 0, and the first after it if 1.
    fn edge(&self, frame: &Frame, side: usize, block: &Batch, row: usize) -> usize {
        let groups = self.partition_groups();
        let rows = self.first_row(groups.start)..self.first_row(groups.end);
        let step = |from: usize, within: &Range<usize>| {
            ((from + side) as i64 + self.steps[side]).clamp(within.start as i64, within.end as i64) as usize
        };
        match frame.edges[side] {
            Edge::PartitionStart => rows.start,
            Edge::PartitionEnd => rows.end,
            Edge::Steps { .. } if frame.unit == FrameUnit::Rows => step(row, &rows),
            Edge::Steps { .. } => self.first_row(step(self.group, &groups)),
            // A NULL key has a NULL bound, so its frame's edge is that of the other NULLs.
            Edge::Value { key, bound, .. } => {
                let is_past = |other: &usize| {
                    let ordering =
                        compare_cells(frame.orders[0], &block.columns[key], *other, &block.columns[bound], row);
                    if side == 0 { ordering.is_ge() } else { ordering.is_gt() }
                };
                (self.edges[side].max(rows.start)..rows.end).find(is_past).unwrap_or(rows.end)
            }
        }
    }
}
