//! A window's definition, and how it divides a block of rows.

use super::range;
use crate::bail;
use crate::batch::{Batch, Column};
use crate::exec::NodeContext;
use crate::exec::expressions::Attachments;
use crate::expr::{Evaluator, Expr, FrameBound, FrameUnit, SortKey, Window};
use crate::kernel::window::{self, Layout};
use crate::kernel::{Order, mark_changes};
use crate::runtime::Work;
use crate::types::{Error, Result, Value};

/// Keys are positions in the batches.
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

    pub fn layout(&self, block: &Batch, ctx: &NodeContext) -> Result<Layout> {
        ctx.charge(Work::Expression, (block.rows * (self.partition.len() + self.order.len())) as u64);
        let new_partition = mark_changes(&self.partition_orders, &self.partition_keys(block), block.rows);
        let new_peers = mark_changes(&self.orders, &block.project(&self.order).columns, block.rows);
        let edges = [self.edge(0, "starting", block, ctx)?, self.edge(1, "ending", block, ctx)?];
        Ok(Layout::new(&new_partition, &new_peers, edges))
    }

    fn edge(&self, side: usize, name: &str, block: &Batch, ctx: &NodeContext) -> Result<window::Edge> {
        let (steps, column) = (self.edges[side].steps(name, ctx)?, |at: usize| block.columns[at].clone());
        Ok(match self.edges[side] {
            Edge::PartitionStart => window::Edge::PartitionStart,
            Edge::PartitionEnd => window::Edge::PartitionEnd,
            Edge::Steps { .. } if self.unit == FrameUnit::Rows => window::Edge::Rows(steps),
            Edge::Steps { .. } => window::Edge::Groups(steps),
            Edge::Value { key, bound, .. } => {
                window::Edge::Value { key: column(key).into(), bound: column(bound).into(), order: self.orders[0] }
            }
        })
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
