//! A link to one shard, kept from statement to statement.

use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};

use crate::catalog::Server;
use crate::runtime::{Frame, Link};
use crate::storage::RowGroup;
use crate::types::{Error, Result};
use crate::wire::{self, Request};

pub struct ShardLink {
    link: Rc<dyn Link>,
    url: Option<String>,
    shard: Option<String>,
    /// Replies still to come, and how many of the first of those nobody wants any longer.
    unanswered: Cell<u32>,
    unwanted: Cell<u32>,
    claimed: Cell<bool>,
    is_new: Cell<bool>,
}

impl ShardLink {
    pub fn new(link: Rc<dyn Link>, server: &Server) -> ShardLink {
        let (url, shard) = (server.url.clone(), server.shard.clone());
        ShardLink {
            link,
            url,
            shard,
            unanswered: 0.into(),
            unwanted: 0.into(),
            claimed: false.into(),
            is_new: true.into(),
        }
    }

    /// A link that is claimed and never released was abandoned in the middle of something, and is not used again.
    pub fn claim(&self) {
        self.claimed.set(true);
    }

    /// Replies that are still on their way will be thrown away.
    pub fn release(&self) {
        self.unwanted.set(self.unanswered.get());
        self.claimed.set(false);
    }

    /// Whether this is the first statement to use it.
    pub fn take_newness(&self) -> bool {
        self.is_new.take()
    }

    pub fn is_the_hosts_own(&self) -> bool {
        self.url.is_none()
    }

    pub fn is_claimed(&self) -> bool {
        self.claimed.get()
    }

    pub fn can_serve(&self, server: &Server) -> bool {
        // No wanted reply is due, so anything to receive means that the link has failed.
        let quiet = || self.poll_reply(&mut Context::from_waker(Waker::noop())).is_pending();
        self.url == server.url && self.shard == server.shard && !self.is_claimed() && quiet()
    }

    pub fn send(&self, frame: Vec<u8>) {
        self.unanswered.set(self.unanswered.get() + 1);
        self.link.send(frame);
    }

    /// A shard in this process is lent a group, with its indexes. Tells whether this is one.
    pub fn lend(&self, group: &Rc<RowGroup>) -> bool {
        self.link.lend(group);
        self.link.shares_memory()
    }

    /// Sends a frame that is to get no reply, or gives it back if the link does not allow that.
    pub fn send_quietly(&self, frame: Vec<u8>) -> Result<Option<Vec<u8>>> {
        if !self.link.shares_memory() {
            return Ok(Some(frame));
        }
        self.link.send(wire::encode(&Request::Quietly, None)?);
        self.link.send(frame);
        Ok(None)
    }

    pub async fn reply(&self) -> Result<Frame> {
        poll_fn(|cx| self.poll_reply(cx)).await
    }

    fn poll_reply(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        loop {
            let frame = ready!(self.link.poll_receive(cx))?;
            self.unanswered.set(self.unanswered.get().saturating_sub(1));
            match self.unwanted.get().checked_sub(1) {
                Some(unwanted) => self.unwanted.set(unwanted),
                None => return Poll::Ready(Ok(frame)),
            }
        }
    }
}

/// Says which shard a failure belongs to.
pub(super) fn name_server(mut error: Error, server: &Server) -> Error {
    let address = server.url.as_ref().map_or(String::new(), |url| format!(" at {url}"));
    error.message = format!("server \"{}\"{address}: {}", server.name, error.message);
    error
}
