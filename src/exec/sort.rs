//! Sort. When only the first rows are wanted it keeps no more than twice that many, and turns most away at the door.

use async_trait::async_trait;

use super::expressions::Attachments;
use super::rows::{Held, RowBuffer, sort};
use super::work::charge_sort;
use super::{Changed, Node, NodeContext, Operator};
use crate::batch::{BATCH_ROWS, Batch};
use crate::expr::{Evaluator, Expr, SortKey};
use crate::kernel::{Order, Threshold, compare_cells, quicksort};
use crate::plan::Plan;
use crate::runtime::Work;
use crate::types::{Result, Type, Value};

/// Up to so many rows, equal ones come in PostgreSQL's order. More are sorted by a faster method.
const MOST_QUICKSORTED: usize = 256;

pub(super) struct Sort {
    ctx: NodeContext,
    children: Vec<Node>,
    parameters: Changed,
    attachments: Attachments,
    key_positions: Vec<usize>,
    orders: Vec<Order>,
    key_types: Vec<Type>,
    limit: Option<Expr>,
    sorted: Option<Sorted>,
    rows_read: usize,
}

struct Sorted {
    rows: Held,
    order: Vec<u32>,
}

impl Sort {
    pub fn new(
        plan: &Plan,
        keys: &[SortKey],
        limit: &Option<Expr>,
        children: Vec<Node>,
        ctx: NodeContext,
    ) -> Result<Sort> {
        let mut attachments = Attachments::new(plan.children[0].output_ids())?;
        Ok(Sort {
            ctx,
            children,
            parameters: plan.parameters(),
            key_positions: keys.iter().map(|key| attachments.add(&key.expr)).collect::<Result<_>>()?,
            attachments,
            orders: keys.iter().map(Order::of).collect(),
            key_types: keys.iter().map(|key| key.expr.ty()).collect(),
            limit: limit.clone(),
            sorted: None,
            rows_read: 0,
        })
    }

    fn limit(&self) -> Result<usize> {
        Ok(match self.limit.as_ref().map(|limit| Evaluator::scalar(limit, self.ctx.environment())).transpose()? {
            Some(Value::Int(limit @ 1..)) if !self.orders.is_empty() => usize::try_from(limit).unwrap_or(usize::MAX),
            _ => usize::MAX,
        })
    }

    async fn read_input(&mut self) -> Result<Option<Sorted>> {
        let limit = self.limit()?;
        let mut buffer = RowBuffer::new(&self.ctx);
        let (mut threshold, mut read) = (None::<Threshold>, 0);
        while let Some(batch) = self.children[0].next().await? {
            read += batch.rows;
            let mut batch = self.attachments.attach(batch, &self.ctx)?;
            if let Some(threshold) = &threshold {
                self.ctx.charge(Work::Expression, batch.rows as u64);
                let contenders = threshold.select(&batch.project(&self.key_positions).columns, limit);
                if contenders.is_empty() {
                    continue;
                }
                batch = batch.take(&contenders);
            }
            buffer.push(batch)?;
            if buffer.rows() / 2 >= limit
                && let Some(Sorted { rows, order }) = self.sort(&mut buffer, limit).await?
            {
                let keys = rows.batch.project(&self.key_positions);
                threshold = Some(Threshold::new(&self.orders, &keys.columns, order[limit - 1]));
                buffer.push(rows.batch.take(&order))?;
            }
        }
        let sorted = self.sort(&mut buffer, limit).await?;
        if let Some(Sorted { rows, order }) = &sorted {
            let keys = rows.batch.project(&self.key_positions);
            charge_sort(&rows.batch, &keys, &self.key_types, order, read, limit, &self.ctx).await;
        }
        Ok(sorted)
    }

    async fn sort(&self, buffer: &mut RowBuffer, limit: usize) -> Result<Option<Sorted>> {
        let Some(mut rows) = buffer.take().await? else { return Ok(None) };
        let keys = rows.batch.project(&self.key_positions);
        let mut order = sort(&keys.columns, &self.orders, keys.rows, &self.ctx).await?;
        if keys.rows <= MOST_QUICKSORTED && keys.rows / 2 < limit {
            let compare = |a: u32, b: u32| {
                let mut orders = keys
                    .columns
                    .iter()
                    .zip(&self.orders)
                    .map(|(key, order)| compare_cells(*order, key, a as usize, key, b as usize));
                orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
            };
            if order.windows(2).any(|pair| compare(pair[0], pair[1]).is_eq()) {
                order = (0..keys.rows as u32).collect();
                quicksort(&mut order, &compare);
            }
        }
        rows.reservation.grow(order.len() as u64 * 4)?;
        order.truncate(limit);
        Ok(Some(Sorted { rows, order }))
    }
}

#[async_trait(?Send)]
impl Operator for Sort {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.sorted.is_none() {
            self.sorted = self.read_input().await?;
        }
        let Some(Sorted { rows, order }) = &self.sorted else { return Ok(None) };
        let Some(chunk) = order[self.rows_read..].chunks(BATCH_ROWS).next() else { return Ok(None) };
        self.rows_read += chunk.len();
        let batch = self.attachments.detach(&rows.batch).take(chunk);
        self.ctx.charge(Work::Copy, (batch.rows * batch.columns.len()) as u64);
        Ok(Some(batch))
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.rows_read = 0;
        if self.children[0].depends_on(changed) || !self.parameters.is_disjoint(changed) {
            self.sorted = None;
            self.children[0].rescan(changed).await?;
        }
        Ok(())
    }
}
