//! Any aggregate over a moving frame, in constant time per row on average, and without ever subtracting.
//!
//! Each row starts with a state of its own. A frame is cut in two at a `pivot`. The state of a row before the pivot
//! covers everything from that row up to the pivot, and the pivot's own state covers the rest of the frame, so a
//! frame's result is two states put together. When the frame's start passes the pivot, the pivot jumps to its end.

use std::ops::Range;

use super::frame::Place;
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::NodeContext;
use crate::exec::aggregate::{Call, Running};
use crate::kernel::accumulate::Groups;
use crate::runtime::Work;
use crate::types::Result;

pub struct Sliding {
    /// A state for each row, and after those one for each distinct frame of the current batch.
    states: Running,
    rows: usize,
    pivot: usize,
    /// The end of the rows that have been taken in.
    end: usize,
}

impl Sliding {
    pub async fn new(call: &Call, block: &Batch, ctx: &NodeContext) -> Result<Sliding> {
        let mut states = Running::new(call, ctx);
        for start in (0..block.rows).step_by(BATCH_ROWS) {
            let end = block.rows.min(start + BATCH_ROWS);
            states.resize(end)?;
            states.add(call, &block.slice(start, end - start), &Groups::each((start as u32..end as u32).collect()))?;
            ctx.pause().await;
        }
        Ok(Sliding { states, rows: block.rows, pivot: 0, end: 0 })
    }

    pub async fn aggregate(&mut self, places: &[Place], ctx: &NodeContext) -> Result<Column> {
        let alike = || places.chunk_by(|a, b| a.frame == b.frame);
        let results = self.rows..self.rows + alike().count();
        self.states.resize(results.end)?;
        let mut choices = Vec::with_capacity(places.len());
        for (result, places) in results.clone().zip(alike()) {
            choices.resize(choices.len() + places.len(), (result - self.rows) as u32);
            let frame = &places[0].frame;
            while !self.advance(frame)? {
                ctx.charge(Work::Accumulate, BATCH_ROWS as u64);
                ctx.pause().await;
            }
            if frame.start < self.pivot && !frame.is_empty() {
                self.states.absorb(result, frame.start)?;
            }
            if self.pivot < frame.end && !frame.is_empty() {
                self.states.absorb(result, self.pivot)?;
            }
        }
        ctx.charge(Work::Accumulate, 4 * places.len() as u64);
        let results = self.states.finish(results)?;
        let mut copies = ctx.reservation();
        if let Column::Text(texts) = &results {
            copies.grow(choices.iter().map(|&choice| texts.value_length(choice as usize) as u64).sum())?;
        }
        let column = results.try_take(&choices)?;
        self.states.resize(self.rows)?;
        Ok(column)
    }

    /// Takes in up to a batch more rows, and tells whether the states now cover the frame.
    fn advance(&mut self, frame: &Range<usize>) -> Result<bool> {
        if frame.start >= self.end {
            (self.pivot, self.end) = (frame.start, frame.start);
        } else if frame.start > self.pivot {
            for row in (frame.start..self.end - 1).rev() {
                self.states.absorb(row, row + 1)?;
            }
            self.pivot = self.end;
        }
        let end = frame.end.min(self.end + BATCH_ROWS);
        for row in self.end.max(self.pivot + 1)..end {
            self.states.absorb(self.pivot, row)?;
        }
        self.end = end;
        Ok(end == frame.end)
    }
}
