//! Any aggregate over a moving frame, in constant time per row on average, and without ever subtracting.
//!
//! Each row starts with a state of its own. A frame is cut in two at a `pivot`. The state of a row before the pivot
//! covers everything from that row up to the pivot, and the pivot's own state covers the rest of the frame, so a
//! frame's result is two states put together. When the frame's start passes the pivot, the pivot jumps to its end.
//!
//! EXCLUDE leaves up to three pieces of a frame. Each slides in a lane of its own, with its own copy of the states.

use std::ops::Range;

use super::frame::Place;
use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::NodeContext;
use crate::exec::aggregate::{Call, Running};
use crate::expr::Exclusion;
use crate::kernel::accumulate::Groups;
use crate::runtime::Work;
use crate::types::Result;

pub struct Sliding {
    /// A state for each row in each lane, and after those one for each distinct frame of the current batch.
    states: Running,
    rows: usize,
    lanes: Vec<Lane>,
    exclusion: Exclusion,
}

/// Its numbers are those of states.
#[derive(Clone, Default)]
struct Lane {
    pivot: usize,
    /// The end of the rows that have been taken in.
    end: usize,
}

impl Sliding {
    pub async fn new(call: &Call, exclusion: Exclusion, block: &Batch, ctx: &NodeContext) -> Result<Sliding> {
        let (mut states, lanes) = (Running::new(call, ctx), if exclusion == Exclusion::NoOthers { 1 } else { 3 });
        for first in (0..lanes).map(|lane| lane * block.rows) {
            for start in (0..block.rows).step_by(BATCH_ROWS) {
                let end = block.rows.min(start + BATCH_ROWS);
                states.resize(first + end)?;
                states.add(
                    call,
                    &block.slice(start, end - start),
                    &Groups::each(((first + start) as u32..(first + end) as u32).collect()),
                )?;
                ctx.pause().await;
            }
        }
        Ok(Sliding { states, rows: block.rows, lanes: vec![Lane::default(); lanes], exclusion })
    }

    pub async fn aggregate(&mut self, places: &[Place], ctx: &NodeContext) -> Result<Column> {
        let (exclusion, first_result) = (self.exclusion, self.rows * self.lanes.len());
        let alike = || places.chunk_by(|a, b| a.frame == b.frame && exclusion == Exclusion::NoOthers);
        let results = first_result..first_result + alike().count();
        self.states.resize(results.end)?;
        let mut choices = Vec::with_capacity(places.len());
        for (result, places) in results.clone().zip(alike()) {
            choices.resize(choices.len() + places.len(), (result - first_result) as u32);
            for (number, piece) in
                places[0].pieces(exclusion).into_iter().enumerate().filter(|(_, piece)| !piece.is_empty())
            {
                let (lane, frame) =
                    (&mut self.lanes[number], number * self.rows + piece.start..number * self.rows + piece.end);
                while !lane.advance(&frame, &mut self.states)? {
                    ctx.charge(Work::Accumulate, BATCH_ROWS as u64);
                    ctx.pause().await;
                }
                if frame.start < lane.pivot {
                    self.states.absorb(result, frame.start)?;
                }
                if lane.pivot < frame.end {
                    self.states.absorb(result, lane.pivot)?;
                }
            }
        }
        ctx.charge(Work::Accumulate, 4 * places.len() as u64);
        let results = self.states.finish(results)?;
        let mut copies = ctx.reservation();
        if let Column::Text(texts) = &results {
            copies.grow(choices.iter().map(|&choice| texts.value_length(choice as usize) as u64).sum())?;
        }
        let column = results.try_take(&choices)?;
        self.states.resize(first_result)?;
        Ok(column)
    }
}

impl Lane {
    /// Takes in up to a batch more rows, and tells whether the states now cover the frame.
    fn advance(&mut self, frame: &Range<usize>, states: &mut Running) -> Result<bool> {
        if frame.start >= self.end {
            (self.pivot, self.end) = (frame.start, frame.start);
        } else if frame.start > self.pivot {
            for row in (frame.start..self.end - 1).rev() {
                states.absorb(row, row + 1)?;
            }
            self.pivot = self.end;
        }
        let end = frame.end.min(self.end + BATCH_ROWS);
        for row in self.end.max(self.pivot + 1)..end {
            states.absorb(self.pivot, row)?;
        }
        self.end = end;
        Ok(end == frame.end)
    }
}
