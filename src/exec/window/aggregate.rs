//! An aggregate over the frames of a block of rows.

use std::ops::Range;

use crate::batch::{BATCH_ROWS, Batch, Column};
use crate::exec::NodeContext;
use crate::exec::aggregate::{Call, Running};
use crate::expr::Exclusion;
use crate::kernel::accumulate::Groups;
use crate::kernel::window::{Layout, Place, Slide};
use crate::runtime::Work;
use crate::types::Result;

pub struct FrameAggregate {
    states: Running,
    /// `None` if each frame is a whole partition, which then has the only states.
    slide: Option<Slide>,
}

impl FrameAggregate {
    pub async fn new(
        call: &Call,
        exclusion: Exclusion,
        block: &Batch,
        layout: &Layout,
        ctx: &NodeContext,
    ) -> Result<FrameAggregate> {
        let slides = exclusion != Exclusion::NoOthers || !layout.frames_are_partitions();
        let (mut states, slide) = (Running::new(call, ctx), slides.then(|| Slide::new(block.rows, exclusion)));
        for first in (0..slide.as_ref().map_or(1, Slide::lanes)).map(|lane| lane * block.rows) {
            for start in (0..block.rows).step_by(BATCH_ROWS) {
                let end = block.rows.min(start + BATCH_ROWS);
                let (needed, groups) = if slides {
                    (first + end, Groups::apart(first + start..first + end))
                } else {
                    let (partitions, choices) = layout.partitions_of(start..end);
                    (partitions.end, Groups::after(partitions.start, choices))
                };
                states.resize(needed)?;
                states.add(call, &block.slice(start, end - start), &groups)?;
                ctx.pause().await;
            }
        }
        Ok(FrameAggregate { states, slide })
    }

    pub fn needs_places(&self) -> bool {
        self.slide.is_some()
    }

    pub async fn evaluate(
        &mut self,
        rows: Range<usize>,
        layout: &Layout,
        places: &[Place],
        ctx: &NodeContext,
    ) -> Result<Column> {
        let Some(slide) = &mut self.slide else {
            let (partitions, choices) = layout.partitions_of(rows);
            return spread(&self.states.finish(partitions)?, &choices, ctx);
        };
        let mut frames = slide.frames(places);
        self.states.resize(frames.results.end)?;
        while let Some(steps) = slide.steps(&mut frames) {
            self.states.absorb(&steps)?;
            ctx.charge(Work::Accumulate, steps.len() as u64);
            ctx.pause().await;
        }
        let results = self.states.finish(frames.results.clone())?;
        self.states.resize(frames.results.start)?;
        spread(&results, &frames.choices, ctx)
    }
}

/// Gives each row a copy of its frame's result.
fn spread(results: &Column, choices: &[u32], ctx: &NodeContext) -> Result<Column> {
    let mut copies = ctx.reservation();
    if let Column::Text(texts) = results {
        copies.grow(choices.iter().map(|&choice| texts.value_length(choice as usize) as u64).sum())?;
    }
    results.try_take(choices)
}
