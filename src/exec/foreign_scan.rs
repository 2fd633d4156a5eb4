//! Foreign Scan: reads a shard through a cursor, `fetch_size` rows to a round trip, as postgres_fdw does.

use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;

use super::remote::{Connection, Inbox};
use super::statement::Coordinator;
use super::{Answer, Changed, Operator, Site};
use crate::bail;
use crate::batch::Batch;
use crate::expr::{ColumnId, Evaluator, Expr};
use crate::plan::{self, Plan};
use crate::runtime::Reservation;
use crate::types::{Error, Result, Type};
use crate::wire::{self, Request};

pub(super) struct ForeignScan {
    site: Site,
    coordinator: Rc<Coordinator>,
    scan: plan::ForeignScan,
    types: Vec<Type>,
    /// Set by `start`.
    connection: Option<Rc<Connection>>,
    cursor: u32,
    declared: bool,
    inbox: Inbox,
    /// The last batch fetched, and whether it has yet to be handed up.
    buffer: Option<Batch>,
    unread: bool,
    reservation: Reservation,
    fetches: u64,
    /// A batch shorter than `fetch_size` is the last, so a count that it divides exactly costs an empty FETCH.
    exhausted: bool,
}

impl ForeignScan {
    pub fn new(plan: &Plan, scan: &plan::ForeignScan, coordinator: Rc<Coordinator>, site: Site) -> ForeignScan {
        ForeignScan {
            reservation: site.reservation(),
            site,
            cursor: coordinator.transaction.new_cursor(),
            coordinator,
            scan: scan.clone(),
            types: plan.columns.iter().map(|(_, ty)| *ty).collect(),
            connection: None,
            declared: false,
            inbox: Inbox::default(),
            buffer: None,
            unread: false,
            fetches: 0,
            exhausted: false,
        }
    }

    fn connection(&self) -> Result<Rc<Connection>> {
        self.connection.clone().ok_or_else(|| Error::internal("a foreign scan was read before it was started"))
    }

    /// Takes in a reply that has been delivered, and says whether `next` can now answer without the shard.
    fn can_answer(&mut self) -> Result<bool> {
        let delivered = self.inbox.borrow_mut().pop_front();
        if let Some(rows) = delivered {
            self.fetches += 1;
            self.exhausted = rows.as_ref().is_none_or(|batch| batch.rows < self.scan.fetch_size as usize);
            self.reservation.resize(rows.as_ref().map_or(0, Batch::bytes))?;
            self.buffer = rows.map(|batch| self.check(batch)).transpose()?;
            self.unread = self.buffer.is_some();
        }
        Ok(self.unread || self.exhausted)
    }

    fn check(&self, mut batch: Batch) -> Result<Batch> {
        // A scan that needs no column selects NULL.
        batch.columns.truncate(self.types.len());
        if !wire::has_types(&batch, &self.types) {
            bail!(
                DATATYPE_MISMATCH,
                "server \"{}\" sent columns that do not match the foreign table",
                self.scan.server
            );
        }
        Ok(batch)
    }

    /// Sends FETCH. The first one has to wait for a DECLARE, even in an asynchronous scan.
    async fn send_fetch(&mut self, connection: &Connection) -> Result<()> {
        let (cursor, node) = (self.cursor, Some(self.site.node()));
        if !self.declared {
            let value = |expr: &Expr| Ok((Evaluator::scalar(expr, self.site.environment())?, expr.ty()));
            let parameters = self.scan.parameters.iter().map(value).collect::<Result<_>>()?;
            connection.call(Request::Declare { cursor, sql: self.scan.sql.clone(), parameters }, node).await?;
            self.declared = true;
        }
        connection.send(Request::Fetch { cursor, rows: self.scan.fetch_size }, node, Some(self.inbox.clone())).await
    }

    async fn close_cursor(&mut self) -> Result<()> {
        if std::mem::take(&mut self.declared) {
            self.connection()?.call(Request::Close { cursor: self.cursor }, Some(self.site.node())).await?;
        }
        self.inbox.borrow_mut().clear();
        (self.buffer, self.unread, self.fetches, self.exhausted) = (None, false, 0, false);
        self.reservation.free();
        Ok(())
    }
}

#[async_trait(?Send)]
impl Operator for ForeignScan {
    async fn start(&mut self) -> Result<()> {
        let Coordinator { transaction, catalog, .. } = &*self.coordinator;
        self.connection = Some(transaction.connection(catalog, &self.scan.server, self.site.node()).await?);
        Ok(())
    }

    async fn ask(&mut self) -> Result<Answer> {
        let connection = self.connection()?;
        loop {
            if self.can_answer()? {
                return Ok(Answer::Ready);
            }
            // Whether the request in flight is this scan's or a sibling's, nothing can be done until its reply is in.
            if let Some(reply) = connection.awaited() {
                return Ok(Answer::Later(reply));
            }
            if connection.is_fetching_for(&self.inbox) {
                connection.settle(Some(self.site.node())).await?;
            } else {
                self.send_fetch(&connection).await?;
            }
        }
    }

    async fn next(&mut self) -> Result<Option<Batch>> {
        while !self.can_answer()? {
            let connection = self.connection()?;
            if !connection.is_fetching_for(&self.inbox) {
                self.send_fetch(&connection).await?;
            }
            connection.settle(Some(self.site.node())).await?;
        }
        let batch = self.buffer.clone().filter(|_| std::mem::take(&mut self.unread));
        self.coordinator.digest(batch.as_ref()).await;
        Ok(batch)
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        let connection = self.connection()?;
        if connection.is_fetching_for(&self.inbox) {
            connection.settle(Some(self.site.node())).await?;
        }
        self.can_answer()?;
        let parameters: BTreeSet<ColumnId> = self.scan.parameters.iter().flat_map(Expr::columns).collect();
        if self.fetches > 1 || !parameters.is_disjoint(changed) {
            return self.close_cursor().await;
        }
        // The buffer still holds the first batch, so the scan starts again for free.
        self.unread = self.buffer.is_some();
        Ok(())
    }

    async fn close(&mut self) -> Result<()> {
        self.close_cursor().await
    }
}
