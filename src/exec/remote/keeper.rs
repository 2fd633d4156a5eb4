//! The link over which the host's own shards are handed their rows. Unlike a query's, a cancel never closes it.

use std::cell::Cell;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use async_trait::async_trait;
use futures::lock::Mutex;

use crate::batch::Batch;
use crate::runtime::{Link, Memory, receive};
use crate::storage::{DepotRequest, Keeper};
use crate::types::Result;
use crate::wire::{self, Reply, Request};

const CREDIT_BYTES: usize = 16 << 20;

pub struct DepotLink {
    link: Rc<dyn Link>,
    /// Held by whoever waits for a reply.
    turn: Mutex<()>,
    /// Replies that are due. All but the last are for callers that have been cancelled.
    unanswered: Cell<u32>,
    /// What has been sent since the last request that gets a reply.
    unconfirmed_bytes: Cell<usize>,
    held_bytes: Cell<u64>,
}

impl DepotLink {
    pub fn open(link: Rc<dyn Link>) -> Result<Rc<dyn Keeper>> {
        link.send(wire::encode(&Request::OpenDepot, None)?);
        let (turn, unanswered, unconfirmed_bytes, held_bytes) = Default::default();
        Ok(Rc::new(DepotLink { link, turn, unanswered, unconfirmed_bytes, held_bytes }))
    }
}

#[async_trait(?Send)]
impl Keeper for DepotLink {
    fn tell(&self, request: &DepotRequest, rows: Option<&Batch>) -> Result<()> {
        let frame = wire::encode(request, rows)?;
        if !matches!(request, DepotRequest::Free { .. }) {
            self.unconfirmed_bytes.set(self.unconfirmed_bytes.get() + frame.len());
        }
        self.link.send(frame);
        Ok(())
    }

    async fn ask(&self, request: &DepotRequest, rows: Option<&Batch>) -> Result<Option<Batch>> {
        let _turn = self.turn.lock().await;
        self.link.send(wire::encode(request, rows)?);
        self.unconfirmed_bytes.set(0);
        self.unanswered.set(self.unanswered.get() + 1);
        loop {
            let frame = receive(&*self.link).await.map_err(|_| wire::rows_lost())?;
            if self.unanswered.replace(self.unanswered.get() - 1) == 1 {
                let (Reply { error, .. }, rows) = wire::decode(frame.bytes)?;
                return error.map_or(Ok(rows), Err);
            }
        }
    }

    async fn settle(&self) -> Result<()> {
        if self.unconfirmed_bytes.get() > 0 || self.unanswered.get() > 0 {
            self.ask(&DepotRequest::Sync, None).await?;
        }
        Ok(())
    }

    async fn await_credit(&self) -> Result<()> {
        if self.unconfirmed_bytes.get() > CREDIT_BYTES { self.settle().await } else { Ok(()) }
    }

    fn check_room(&self, bytes: u64) -> Result<()> {
        let budget = Memory::new(u64::MAX);
        budget.configure(u64::MAX, self.held_bytes.get());
        budget.reservation().grow(bytes)
    }

    fn count_bytes(&self, change: i64) {
        self.held_bytes.set(self.held_bytes.get().saturating_add_signed(change));
    }

    fn has_failed(&self) -> bool {
        let Some(_turn) = self.turn.try_lock() else { return false };
        loop {
            match self.link.poll_receive(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(Ok(_)) => self.unanswered.set(self.unanswered.get().saturating_sub(1)),
                outcome => return outcome.is_ready(),
            }
        }
    }
}
