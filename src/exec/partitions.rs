//! The children of an Append or a Merge Append, with the pruning that has to wait for parameters.

use super::{Changed, Node, NodeContext};
use crate::plan::Pruning;
use crate::types::Result;

pub struct Partitions {
    ctx: NodeContext,
    pub nodes: Vec<Node>,
    pruning: Option<Pruning>,
    /// Children that were not removed when the executor started. The others cost nothing, not even a START.
    started: Vec<usize>,
}

impl Partitions {
    pub fn new(nodes: Vec<Node>, pruning: &Option<Pruning>, ctx: NodeContext) -> Partitions {
        Partitions { ctx, started: (0..nodes.len()).collect(), nodes, pruning: pruning.clone() }
    }

    pub async fn start(&mut self) -> Result<()> {
        if self.pruning.as_ref().is_some_and(|pruning| pruning.at_start) {
            self.started = self.survivors()?;
            self.pruning = None;
            self.ctx.count(|actual| actual.subplans_removed = (self.nodes.len() - self.started.len()) as u32);
        }
        for &child in &self.started {
            self.nodes[child].start().await?;
        }
        Ok(())
    }

    /// The children that may hold a matching row, given today's parameters.
    pub fn survivors(&self) -> Result<Vec<usize>> {
        let Some(pruning) = &self.pruning else { return Ok(self.started.clone()) };
        let survives = pruning.survivors(self.ctx.environment())?;
        Ok(self.started.iter().copied().filter(|&child| survives[child]).collect())
    }

    pub async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        for &child in &self.started {
            self.nodes[child].rescan(changed).await?;
        }
        Ok(())
    }

    pub async fn close(&mut self) -> Result<()> {
        for &child in &self.started {
            self.nodes[child].close().await?;
        }
        Ok(())
    }
}
