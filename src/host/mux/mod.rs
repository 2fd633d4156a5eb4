//! Many links on one carrier: a thread, a web worker, a WebSocket or a series of HTTP requests.
//!
//! Browsers allow few connections and start workers slowly, so 64 shards at one address share one [`Multiplexer`].
//! Each [`Packet`] names its link, and at the far end [`demultiplex`] gives each link a server of its own. Latency is
//! added above the link, so the sharing does not show in an experiment.

mod address;
mod credentials;
mod demux;
pub(super) mod fetch;
mod inbox;
mod packet;

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

pub(super) use address::{Address, Scheme};
pub(super) use credentials::{Credentials, Gateway, ServerToken};
pub(super) use demux::{Role, demultiplex};
pub(super) use inbox::Inbox;
pub use packet::{Content, LinkId, Packet};

use litemap::LiteMap;

use crate::runtime::{ChannelEnd, Frame, Link};
use crate::types::{Error, Result, SqlState};
use crate::wire;

/// The near end of a carrier. It stays open as long as one of its links does.
pub(super) struct Multiplexer {
    routes: Routes,
    carry: Box<dyn Fn(Packet)>,
    hand_over: Box<dyn Fn(ChannelEnd)>,
}

impl Multiplexer {
    /// The carrier sends with `carry`, receives into `routes`, and closes when `carry` is dropped.
    pub fn new(routes: Routes, carry: impl Fn(Packet) + 'static) -> Rc<Multiplexer> {
        Multiplexer::with_channels(routes, Box::new(carry), Box::new(drop))
    }

    /// The same for a carrier that can also take the end of a channel to a worker.
    pub fn with_channels(
        routes: Routes,
        carry: Box<dyn Fn(Packet)>,
        hand_over: Box<dyn Fn(ChannelEnd)>,
    ) -> Rc<Multiplexer> {
        Rc::new(Multiplexer { routes, carry, hand_over })
    }

    pub fn has_failed(&self) -> bool {
        lock(&self.routes.0).failure.is_some()
    }

    pub fn open_link(self: &Rc<Self>) -> Rc<dyn Link> {
        self.open_link_with(None)
    }

    fn open_link_with(self: &Rc<Self>, credentials: Option<Credentials>) -> Rc<dyn Link> {
        let (id, inbox) = self.routes.add();
        (self.carry)(Packet { link: id, content: Content::Open(credentials) });
        Rc::new(NearLink { mux: self.clone(), id, inbox })
    }
}

struct NearLink {
    mux: Rc<Multiplexer>,
    id: LinkId,
    inbox: Inbox,
}

impl Link for NearLink {
    fn send(&self, bytes: Vec<u8>) {
        (self.mux.carry)(Packet { link: self.id, content: Content::Frame(bytes) });
    }

    fn hand_over(&self, end: ChannelEnd) {
        (self.mux.hand_over)(end);
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.inbox.poll(cx)
    }
}

impl Drop for NearLink {
    fn drop(&mut self) {
        lock(&self.mux.routes.0).inboxes.remove(&self.id);
        (self.mux.carry)(Packet::close(self.id, ""));
    }
}

/// Where a carrier puts what arrives, from any thread.
#[derive(Clone, Default)]
pub(super) struct Routes(Arc<Mutex<RouteTable>>);

#[derive(Default)]
struct RouteTable {
    inboxes: LiteMap<LinkId, Inbox>,
    links_opened: LinkId,
    failure: Option<Error>,
}

impl Routes {
    fn add(&self) -> (LinkId, Inbox) {
        let mut table = lock(&self.0);
        let link = table.links_opened;
        table.links_opened += 1;
        let inbox = Inbox::default();
        if let Some(error) = &table.failure {
            inbox.close(error.clone());
        }
        table.inboxes.insert(link, inbox.clone());
        (link, inbox)
    }

    /// Hands a packet to its link, unless that has been dropped.
    pub fn deliver(&self, packet: Packet, arrived: Duration) {
        let table = lock(&self.0);
        // To pass over such a packet would leave its true owner waiting for ever.
        if packet.link >= table.links_opened || matches!(packet.content, Content::Open(_)) {
            drop(table);
            return self.fail(wire::corrupt());
        }
        match (table.inboxes.get(&packet.link), packet.content) {
            (Some(inbox), Content::Frame(bytes)) => inbox.push(Frame { bytes, arrived }),
            (Some(inbox), Content::Close(reason)) => inbox.close(Error::new(SqlState::CONNECTION_FAILURE, reason)),
            _ => {}
        }
    }

    /// Delivers every packet of an encoded message.
    pub fn deliver_message(&self, message: Vec<u8>, arrived: Duration) {
        self.deliver_all(Packet::decode(message), arrived, |packets| packets > 0);
    }

    /// The same for a response, which must answer each frame of its request.
    pub fn deliver_answers(&self, message: Vec<u8>, arrived: Duration, frames: usize) {
        self.deliver_all(Packet::decode(message), arrived, |packets| packets == frames);
    }

    fn deliver_all(&self, packets: Result<Vec<Packet>>, arrived: Duration, is_whole: impl Fn(usize) -> bool) {
        match packets {
            Ok(packets) if is_whole(packets.len()) => packets.into_iter().for_each(|it| self.deliver(it, arrived)),
            Ok(_) => self.fail(wire::corrupt()),
            Err(error) => self.fail(error),
        }
    }

    /// Ends every link, present and future. The first cause is the one that is kept.
    pub fn fail(&self, error: Error) {
        let table = &mut *lock(&self.0);
        let error = table.failure.get_or_insert(error);
        table.inboxes.values().for_each(|inbox| inbox.close(error.clone()));
    }
}

/// A host's multiplexers to shards.
#[derive(Default)]
pub(super) struct ShardMultiplexers {
    /// Kept while no link uses it, so that the next shard starts at once.
    own: RefCell<Option<Rc<Multiplexer>>>,
    remote: RefCell<LiteMap<Address, Weak<Multiplexer>>>,
}

impl ShardMultiplexers {
    /// A link to the shards that the host runs itself. `start` is called if they are not running.
    pub fn own_link(&self, start: impl FnOnce() -> Result<Rc<Multiplexer>>) -> Result<Rc<dyn Link>> {
        let mux = self.own.take().filter(|mux| !mux.has_failed()).map_or_else(start, Ok)?;
        Ok(self.own.borrow_mut().insert(mux).open_link())
    }

    /// A link to a server, or with credentials to one of its real shards. `dial` is called if no working multiplexer leads there.
    pub fn remote_link(
        &self,
        address: &Address,
        credentials: Option<Credentials>,
        dial: impl FnOnce() -> Result<Rc<Multiplexer>>,
    ) -> Result<Rc<dyn Link>> {
        let mut remote = self.remote.borrow_mut();
        let existing = remote.get(address).and_then(Weak::upgrade);
        let mux = existing.filter(|mux| !mux.has_failed()).map_or_else(dial, Ok)?;
        remote.insert(address.clone(), Rc::downgrade(&mux));
        Ok(mux.open_link_with(credentials))
    }
}

/// Ignores poisoning, so that a thread that has panicked can still be reported on its links.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
