//! Foreign Scan: reads a shard through a cursor. When each FETCH leaves is up to the protocol's [`Demand`].

use std::rc::Rc;

use async_trait::async_trait;
use fanin_model::{LaneKind, Queue};

use super::remote::{Cargo, Connection, Demand, Inbox};
use super::statement::Coordinator;
use super::work::writing;
use super::{Answer, Changed, NodeContext, Operator};
use crate::bail;
use crate::batch::Batch;
use crate::expr::{Evaluator, Expr};
use crate::plan::{self, NodeId, Plan};
use crate::types::{Error, Result, Type};
use crate::wire::{self, Request, WriteCommand};

/// The text on a real server may be of any length, so its rows are taken to be wide until some have been seen.
const UNSEEN_ROW_BYTES: u32 = 2048;

pub(super) struct ForeignScan {
    ctx: NodeContext,
    coordinator: Rc<Coordinator>,
    scan: plan::ForeignScan,
    types: Vec<Type>,
    row_bytes: u32,
    number: u32,
    /// Set by `start`.
    connection: Option<Rc<Connection>>,
    /// Declared at the first pull.
    cursor: Option<Cursor>,
}

struct Cursor {
    demand: Demand,
    inbox: Rc<Inbox>,
    /// The latest batch taken from the inbox, and whether it has yet to be handed up.
    buffer: Option<Batch>,
    unread: bool,
    batches_taken: u64,
    exhausted: bool,
}

impl ForeignScan {
    pub fn new(plan: &Plan, scan: &plan::ForeignScan, coordinator: Rc<Coordinator>, ctx: NodeContext) -> ForeignScan {
        ForeignScan {
            ctx,
            number: coordinator.transaction.new_cursor(),
            coordinator,
            scan: scan.clone(),
            types: plan.columns.iter().map(|(_, ty)| *ty).collect(),
            row_bytes: plan.estimate.width,
            connection: None,
            cursor: None,
        }
    }

    fn node(&self) -> Option<NodeId> {
        Some(self.ctx.node())
    }

    fn connection(&self) -> Result<Rc<Connection>> {
        self.connection.clone().ok_or_else(|| Error::internal("a foreign scan was read before it was started"))
    }

    /// Refills an empty buffer from the inbox, and says whether `next` can now answer without the shard.
    fn can_answer(&mut self) -> Result<bool> {
        let Some(cursor) = &mut self.cursor else { return Ok(false) };
        if !cursor.unread
            && !cursor.exhausted
            && let Some(mut rows) = cursor.inbox.take(self.ctx.pacer().last_reading())?
        {
            if let Some(batch) = &mut rows {
                if self.scan.modified_rows.as_ref().is_none_or(|(_, returns)| *returns) {
                    self.ctx.charge_receiving(batch.rows);
                }
                // A scan that needs no column selects NULL.
                batch.columns.truncate(self.types.len());
                if !wire::has_types(batch, &self.types) {
                    bail!(DATATYPE_MISMATCH, "server \"{}\" sent other types than the table has", self.scan.server);
                }
                if self.connection.as_ref().is_some_and(|connection| connection.server().is_real()) {
                    cursor.demand.weigh(batch.bytes() / batch.rows.max(1) as u64);
                }
            }
            let is_last = cursor.demand.answered(rows.as_ref().map_or(0, |batch| batch.rows));
            cursor.exhausted = is_last || self.scan.modified_rows.is_some();
            cursor.batches_taken += 1;
            cursor.unread = rows.is_some();
            cursor.buffer = rows;
        }
        Ok(cursor.unread || cursor.exhausted)
    }

    /// Sends whatever FETCHes the protocol wants now. The first has to follow a DECLARE, even in an asynchronous scan.
    async fn fetch(&mut self, connection: &Connection) -> Result<()> {
        let node = self.node();
        if self.cursor.is_none() {
            self.cursor = Some(self.declare(connection).await?);
        }
        let fetches = self.scan.modified_rows.is_none();
        while let Some(cursor) =
            self.cursor.as_mut().filter(|it| fetches && !it.exhausted && it.demand.wants_more(!it.unread))
        {
            let request = Request::Fetch { cursor: self.number, rows: cursor.demand.request() };
            let cargo = Cargo { relayed: self.scan.relayed, ..Cargo::default() };
            connection.send_with(request, None, cargo, node, Some(&cursor.inbox)).await?;
        }
        Ok(())
    }

    async fn declare(&self, connection: &Connection) -> Result<Cursor> {
        let value = |expr: &Expr| Ok((Evaluator::scalar(expr, self.ctx.environment())?, expr.ty()));
        let parameters = self.scan.parameters.iter().map(value).collect::<Result<_>>()?;
        let Coordinator { settings, transaction, catalog, .. } = &*self.coordinator;
        let is_unseen = connection.server().is_real() && self.types.iter().any(|ty| ty.is_text());
        let row_bytes = if is_unseen { self.row_bytes.max(UNSEEN_ROW_BYTES) } else { self.row_bytes };
        let demand = Demand::new(settings, self.scan.fetch_size, row_bytes, transaction.cursors());
        let queue = Queue::new(self.ctx.node(), LaneKind::Connection, self.scan.server.clone());
        let gauge = self.coordinator.gauge(Queue { limit_rows: Some(demand.limit_rows().into()), ..queue }, &self.ctx);
        let inbox = Inbox::new(self.ctx.reservation(), gauge, self.ctx.meter().map(|meter| meter.tariff.scale));
        let (cursor, sql) = (self.number, self.scan.sql.clone());
        match self.scan.modified_rows.clone() {
            None => {
                connection
                    .call(Request::Declare { cursor, sql, parameters, types: self.types.clone() }, self.node())
                    .await?
            }
            Some((finding, returns)) => {
                let command = if sql.starts_with("UPDATE") { WriteCommand::Update } else { WriteCommand::Delete };
                let table = catalog.backing(catalog.table(self.scan.tables[0].0.id)?);
                let row_ns = writing(self.ctx.pacer(), table) * catalog.row_growth(table);
                let request = Request::Modify { command, cursor, sql: finding, parameters, row_ns };
                let cargo = Cargo { returns_nothing: !returns, ..Cargo::default() };
                connection.send_with(request, None, cargo, self.node(), Some(&inbox)).await?
            }
        }
        Ok(Cursor { demand, inbox, buffer: None, unread: false, batches_taken: 0, exhausted: false })
    }

    /// Without a pipeline nothing is cancelled: CLOSE waits its turn behind an outstanding FETCH.
    async fn close_cursor(&mut self) -> Result<()> {
        let Some(open) = self.cursor.take().filter(|_| self.scan.modified_rows.is_none()) else { return Ok(()) };
        let (cursor, cancels) = (self.number, self.coordinator.settings.protocol.pipelines() && !open.exhausted);
        let request = if cancels { Request::Cancel { cursor } } else { Request::Close { cursor } };
        self.connection()?.call(request, self.node()).await
    }
}

#[async_trait(?Send)]
impl Operator for ForeignScan {
    async fn start(&mut self) -> Result<()> {
        let Coordinator { transaction, catalog, .. } = &*self.coordinator;
        self.connection = Some(transaction.connection(catalog, &self.scan.server, self.node()).await?);
        Ok(())
    }

    async fn ask(&mut self) -> Result<Answer> {
        let connection = self.connection()?;
        while self.scan.asynchronous && !self.can_answer()? {
            if connection.is_free() {
                self.fetch(&connection).await?;
            }
            if let Some(event) = connection.awaited() {
                connection.join_queue(self.ctx.node());
                // Until a sibling's reply is in, this scan can neither send nor receive.
                return Ok(match connection.next_reply_is_for(self.ctx.node()) {
                    true => Answer::Later(event),
                    false => Answer::Queued { resource: Rc::as_ptr(&connection).addr(), event },
                });
            }
            connection.read_reply(self.node()).await?;
        }
        Ok(Answer::Ready)
    }

    async fn next(&mut self) -> Result<Option<Batch>> {
        let connection = self.connection()?;
        while !self.can_answer()? {
            self.fetch(&connection).await?;
            connection.read_reply(self.node()).await?;
        }
        // A protocol that reads ahead does so here, so that the shard works while the coordinator does.
        if connection.is_free() {
            self.fetch(&connection).await?;
        }
        let unread = self.cursor.as_mut().filter(|cursor| cursor.unread);
        let batch = unread.and_then(|cursor| {
            cursor.unread = false;
            cursor.buffer.clone()
        });
        match self.scan.relayed {
            Some(_) => self.coordinator.last_relayed.set(Some(connection)),
            None => self.coordinator.digest(batch.as_ref(), &self.ctx).await,
        }
        Ok(batch)
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        let connection = self.connection()?;
        if self.cursor.as_ref().is_some_and(|cursor| connection.is_fetching_for(&cursor.inbox)) {
            connection.make_way(self.node()).await?;
            self.can_answer()?;
        }
        let same_query = self.scan.parameters.iter().all(|parameter| parameter.columns().is_disjoint(changed));
        match &mut self.cursor {
            // The buffer still holds the first batch, so the scan starts again for free.
            Some(cursor) if same_query && cursor.batches_taken <= 1 => cursor.unread = cursor.buffer.is_some(),
            _ => self.close_cursor().await?,
        }
        Ok(())
    }

    async fn close(&mut self) -> Result<()> {
        self.close_cursor().await
    }
}
