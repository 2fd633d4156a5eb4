//! How the participants of one Gather pass rows to each other. They share no memory, so the leader relays them.

use async_trait::async_trait;

use super::NodeContext;
use crate::batch::Batch;
use crate::types::Result;
use crate::wire::Audience;

#[async_trait(?Send)]
pub trait Peers {
    /// Passes on a part of this participant's rows, ahead of [`Peers::exchange`]. It waits if it has no credit.
    async fn offer(&self, ctx: &NodeContext, rows: Batch) -> Result<()>;

    /// Contributes the last of its rows at a plan node. If it is in the audience, it gets everyone's, in an order
    /// that is the same for all.
    async fn exchange(&self, ctx: &NodeContext, rows: Option<Batch>, audience: Audience) -> Result<Option<Vec<Batch>>>;
}
