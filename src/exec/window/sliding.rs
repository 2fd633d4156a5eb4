//! An aggregate over the frames of a block of rows.

use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::NodeContext;
use crate::exec::aggregate::{Call, Running};
use crate::expr::Exclusion;
use crate::kernel::accumulate::Groups;
use crate::kernel::window::{Place, Slide};
use crate::runtime::Work;
use crate::types::Result;

pub struct Sliding {
    states: Running,
    slide: Slide,
}

impl Sliding {
    pub async fn new(call: &Call, exclusion: Exclusion, block: &Batch, ctx: &NodeContext) -> Result<Sliding> {
        let (mut states, slide) = (Running::new(call, ctx), Slide::new(block.rows, exclusion));
        for first in (0..slide.lanes()).map(|lane| lane * block.rows) {
            for start in (0..block.rows).step_by(BATCH_ROWS) {
                let end = block.rows.min(start + BATCH_ROWS);
                states.resize(first + end)?;
                states.add(call, &block.slice(start, end - start), &Groups::apart(first + start..first + end))?;
                ctx.pause().await;
            }
        }
        Ok(Sliding { states, slide })
    }

    pub async fn aggregate(&mut self, places: &[Place], ctx: &NodeContext) -> Result<Column> {
        let mut frames = self.slide.frames(places);
        self.states.resize(frames.results.end)?;
        while let Some(steps) = self.slide.steps(&mut frames) {
            self.states.absorb(&steps)?;
            ctx.charge(Work::Accumulate, steps.len() as u64);
            ctx.pause().await;
        }
        let results = self.states.finish(frames.results.clone())?;
        let mut copies = ctx.reservation();
        if let Column::Text(texts) = &results {
            copies.grow(frames.choices.iter().map(|&choice| texts.value_length(choice as usize) as u64).sum())?;
        }
        let column = results.try_take(&frames.choices)?;
        self.states.resize(frames.results.start)?;
        Ok(column)
    }
}
