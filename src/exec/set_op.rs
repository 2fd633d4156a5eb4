//! HashSetOp: INTERSECT and EXCEPT, by counting each distinct row of the first child in both.

use async_trait::async_trait;

use super::distinct::DistinctKeys;
use super::rows::{Held, RowBuffer, rows_per_batch};
use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::plan::{Plan, SetOperation};
use crate::runtime::Work;
use crate::types::{Result, Type};

pub(super) struct SetOp {
    ctx: NodeContext,
    children: Vec<Node>,
    types: Vec<Type>,
    operation: SetOperation,
    all: bool,
    result: Option<Counted>,
}

struct Counted {
    rows: Held,
    /// How many more times each row is to be given.
    copies: Vec<u64>,
    next: usize,
    rows_per_batch: usize,
}

impl SetOp {
    pub fn new(plan: &Plan, operation: SetOperation, all: bool, children: Vec<Node>, ctx: NodeContext) -> SetOp {
        SetOp { ctx, children, types: plan.columns.iter().map(|(_, ty)| *ty).collect(), operation, all, result: None }
    }

    async fn count(&mut self) -> Result<Option<Counted>> {
        let mut keys = DistinctKeys::new(&self.types, &self.ctx);
        let mut distinct = RowBuffer::new(&self.ctx);
        let mut counts: Vec<[u64; 2]> = Vec::new();
        let mut reservation = self.ctx.reservation();
        while let Some(batch) = self.children[0].next().await? {
            keys.make_room(batch.rows).await;
            let inserted = keys.insert(&batch.columns, batch.rows)?;
            reservation.resize(keys.len() as u64 * 32)?;
            counts.resize(keys.len(), [0, 0]);
            inserted.ids.iter().for_each(|&id| counts[id as usize][0] += 1);
            if !inserted.new_rows.is_empty() {
                distinct.push(batch.take(&inserted.new_rows))?;
            }
        }
        let Some(mut rows) = distinct.take().await? else { return Ok(None) };
        while let Some(batch) = self.children[1].next().await? {
            for id in keys.find(&batch.columns, batch.rows) {
                if let Some(count) = counts.get_mut(id as usize) {
                    count[1] += 1;
                }
            }
        }
        rows.reservation.grow(counts.len() as u64 * 8)?;
        Ok(Some(Counted {
            rows_per_batch: rows_per_batch(&rows.batch.columns),
            rows,
            copies: counts.iter().map(|count| self.copies(*count)).collect(),
            next: 0,
        }))
    }

    fn copies(&self, [first, second]: [u64; 2]) -> u64 {
        let first = if self.all { first } else { 1 };
        match self.operation {
            SetOperation::Intersect => first.min(second),
            SetOperation::Except => first.saturating_sub(second),
        }
    }
}

#[async_trait(?Send)]
impl Operator for SetOp {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if self.result.is_none() {
            self.result = self.count().await?;
        }
        let Some(Counted { rows, copies, next, rows_per_batch: most }) = &mut self.result else { return Ok(None) };
        let mut chosen = Vec::new();
        while chosen.len() < *most && *next < copies.len() {
            if copies[*next] == 0 {
                *next += 1;
            } else {
                copies[*next] -= 1;
                chosen.push(*next as u32);
            }
        }
        self.ctx.charge(Work::Copy, (chosen.len() * self.types.len()) as u64);
        (!chosen.is_empty()).then(|| rows.batch.try_take(&chosen)).transpose()
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }

    fn reset(&mut self) {
        self.result = None;
    }
}
