//! Broadcast Exchange: sends all its child's rows to some shards, so that each can join them with its own.

use std::rc::Rc;

use async_trait::async_trait;

use super::statement::Coordinator;
use super::{Node, NodeContext, Operator};
use crate::batch::Batch;
use crate::plan::{EXCHANGE_SCHEMA, Plan};
use crate::storage::{GroupIds, GroupWriter};
use crate::types::{Result, Type};
use crate::wire::Request;

pub(super) struct Exchange {
    children: Vec<Node>,
    ctx: NodeContext,
    coordinator: Rc<Coordinator>,
    servers: Vec<String>,
    table: String,
    columns: Vec<(String, Type)>,
}

impl Exchange {
    pub fn new(
        plan: &Plan,
        number: u32,
        servers: &[String],
        children: Vec<Node>,
        coordinator: Rc<Coordinator>,
        ctx: NodeContext,
    ) -> Exchange {
        let columns =
            plan.children[0].output.iter().zip(1..).map(|((_, expr), at)| (format!("c{at}"), expr.ty())).collect();
        Exchange { children, ctx, coordinator, servers: servers.to_vec(), table: format!("x{number}"), columns }
    }
}

#[async_trait(?Send)]
impl Operator for Exchange {
    async fn next(&mut self) -> Result<Option<Batch>> {
        let (mut rows, ids, mut held) = (GroupWriter::default(), GroupIds::default(), self.ctx.reservation());
        while let Some(batch) = self.children[0].next().await? {
            held.grow(batch.bytes())?;
            self.ctx.charge_sending(batch.rows, self.columns.iter().map(|(_, ty)| *ty));
            rows.write(&batch, &ids)?;
        }
        let (Coordinator { transaction, catalog, .. }, node) = (&*self.coordinator, Some(self.ctx.node()));
        let (groups, mut connections) = (rows.finish(&ids)?, Vec::new());
        for server in &self.servers {
            connections.push(transaction.connection(catalog, server, node).await?);
        }
        for (number, group) in groups.iter().enumerate() {
            for connection in &connections {
                // A shard's credit is two groups.
                connection.await_replies(if number == 0 { usize::MAX } else { 1 }, node).await?;
                connection.send_rows(Request::Group { id: group.id }, &group.batch, node).await?;
            }
        }
        let groups: Vec<u64> = groups.iter().map(|group| group.id).collect();
        for connection in &connections {
            let (table, columns, groups) = (self.table.clone(), self.columns.clone(), groups.clone());
            connection.call(Request::Schema { name: EXCHANGE_SCHEMA.into() }, node).await?;
            connection.call(Request::Store { table, columns, groups }, node).await?;
        }
        Ok(None)
    }

    fn children(&mut self) -> &mut [Node] {
        &mut self.children
    }
}
