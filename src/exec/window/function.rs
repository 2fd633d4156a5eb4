//! The window functions, each worked out for a batch of rows whose places are known.

use std::ops::Range;

use super::aggregate::FrameAggregate;
use crate::batch::{Batch, Column};
use crate::exec::NodeContext;
use crate::exec::aggregate::Call;
use crate::exec::expressions::Attachments;
use crate::expr::{ColumnId, Exclusion, WindowCall, WindowFunction};
use crate::kernel::window::{Layout, Place, look_up};
use crate::types::Result;

pub struct Function {
    function: WindowFunction,
    /// Positions in the batches.
    arguments: Vec<usize>,
    aggregate: Option<Call>,
    exclusion: Exclusion,
}

/// What an aggregate has worked out so far in a block. The other functions need no memory.
pub struct Progress(Option<FrameAggregate>);

impl Progress {
    pub fn needs_places(&self) -> bool {
        self.0.as_ref().is_none_or(FrameAggregate::needs_places)
    }
}

impl Function {
    pub fn new(
        call: &WindowCall,
        exclusion: Exclusion,
        layout: &[ColumnId],
        attachments: &mut Attachments,
    ) -> Result<Function> {
        Ok(Function {
            exclusion,
            function: call.function.clone(),
            arguments: call.arguments.iter().map(|argument| attachments.add(argument)).collect::<Result<_>>()?,
            aggregate: match &call.function {
                WindowFunction::Aggregate(call) => Some(Call::new(call, layout)?),
                _ => None,
            },
        })
    }

    pub async fn prepare(&self, block: &Batch, layout: &Layout, ctx: &NodeContext) -> Result<Progress> {
        Ok(Progress(match &self.aggregate {
            Some(call) => Some(FrameAggregate::new(call, self.exclusion, block, layout, ctx).await?),
            None => None,
        }))
    }

    pub async fn evaluate(
        &self,
        progress: &mut Progress,
        block: &Batch,
        rows: Range<usize>,
        layout: &Layout,
        places: &[Place],
        ctx: &NodeContext,
    ) -> Result<Column> {
        match &mut progress.0 {
            Some(aggregate) => aggregate.evaluate(rows, layout, places, ctx).await,
            None => look_up(&self.function, self.exclusion, &block.project(&self.arguments).columns, places),
        }
    }
}
