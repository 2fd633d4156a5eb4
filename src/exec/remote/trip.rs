//! One request on its way to a shard, and its reply on the way back.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use fanin_model::State;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

use super::link::{ShardLink, name_server};
use super::network::{Cargo, Exchange, Network};
use crate::batch::Batch;
use crate::catalog::{FaultKind, Server};
use crate::plan::{NodeId, Scale};
use crate::runtime::{Clock, Gauge, Reservation};
use crate::types::{Error, Result, SqlState};
use crate::wire::{self, Reply, Request, WriteCommand};

/// Where the replies to FETCHes are put for the scan that sent them, whoever reads them off the connection.
pub struct Inbox {
    replies: RefCell<VecDeque<Option<Batch>>>,
    reservation: RefCell<Reservation>,
    gauge: Gauge,
    /// Why a reply is missing. Whoever read it may be an InitPlan that puts the error off, so the owner must learn too.
    failure: OnceCell<Error>,
    scale: Scale,
}

impl Inbox {
    pub fn new(reservation: Reservation, gauge: Gauge, scale: Option<Scale>) -> Rc<Inbox> {
        let (replies, failure) = Default::default();
        Rc::new(Inbox { replies, reservation: reservation.into(), gauge, failure, scale: scale.unwrap_or_default() })
    }

    pub(super) fn put(&self, reply: Result<Option<Batch>>, arrived: Duration) -> Result<()> {
        reply.and_then(|rows| self.keep(rows, arrived)).inspect_err(|error| drop(self.failure.set(error.clone())))
    }

    fn keep(&self, rows: Option<Batch>, arrived: Duration) -> Result<()> {
        if let Some(batch) = &rows {
            let bytes = batch.bytes();
            self.reservation.borrow_mut().grow(bytes)?;
            self.gauge.arrived(arrived, batch.rows as u64, bytes);
        }
        self.replies.borrow_mut().push_back(rows);
        Ok(())
    }

    /// The oldest reply, which may have no rows. Its memory stays reserved until the next one is taken.
    pub fn take(&self, now: Duration) -> Result<Option<Option<Batch>>> {
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        let mut replies = self.replies.borrow_mut();
        if !replies.is_empty() {
            self.reservation.borrow_mut().resize(replies.iter().flatten().map(Batch::bytes).sum())?;
        }
        if let Some(Some(batch)) = replies.front() {
            self.gauge.taken(now, batch.rows as u64, batch.bytes());
        }
        Ok(replies.pop_front())
    }
}

/// The way to one shard.
pub(super) struct Route {
    pub server: Rc<Server>,
    pub link: Rc<ShardLink>,
    pub network: RefCell<Network>,
    pub clock: Rc<dyn Clock>,
    /// What a command costs each end.
    pub half_trip_ns: f64,
}

pub(super) struct Trip {
    pub command: &'static str,
    pub state: State,
    pub node: Option<NodeId>,
    pub sent: Duration,
    pub cargo: Cargo,
    /// For a FETCH. A scan that is closed lets go of its inbox, and the reply is then thrown away.
    pub inbox: Option<Weak<Inbox>>,
    /// Shared, since every scan on the connection may be waiting for it. Only the oldest trip's may be polled.
    pub arrival: Shared<LocalBoxFuture<'static, Arrival>>,
}

#[derive(Clone)]
pub(super) struct Arrival {
    pub at: Duration,
    pub outcome: Result<Option<Batch>>,
    pub link_failed: bool,
    pub shard_work: Duration,
    pub bytes: usize,
    /// How many round trips it stands for, and how many rows each of its rows does.
    pub trips: f64,
    pub growth: f64,
}

impl Trip {
    /// For a request that has just been sent.
    pub fn new(
        route: &Rc<Route>,
        request: &Request,
        cargo: Cargo,
        node: Option<NodeId>,
        inbox: Option<&Rc<Inbox>>,
    ) -> Trip {
        use WriteCommand::*;
        let (state, fetch) = match *request {
            Request::Connect | Request::Start | Request::Declare { .. } | Request::Explain { .. } => {
                (State::Starting, None)
            }
            Request::Write { command: Prepare, .. } => (State::Starting, None),
            Request::Fetch { cursor, rows } => (State::InFlight, Some((cursor, rows))),
            Request::Modify { cursor, .. } => (State::InFlight, Some((cursor, u32::MAX))),
            Request::Receive { .. } | Request::Write { command: Insert | Update | Delete, .. } => {
                (State::InFlight, None)
            }
            _ => (State::Closing, None),
        };
        let (sent, scale) = (route.clock.now(), inbox.map(|inbox| inbox.scale).unwrap_or_default());
        let arrival = arrive(route.clone(), fetch, cargo, scale, sent).boxed_local().shared();
        Trip { command: request.command(), state, node, sent, cargo, inbox: inbox.map(Rc::downgrade), arrival }
    }
}

/// Receives a reply, and holds it back until the server's options let it arrive. `fetch` is a cursor and a count of rows.
async fn arrive(route: Rc<Route>, fetch: Option<(u32, u32)>, cargo: Cargo, scale: Scale, sent: Duration) -> Arrival {
    let Route { server, link, network, clock, half_trip_ns } = &*route;
    let received = link.reply().await.and_then(|frame| {
        let (arrived, bytes) = (frame.arrived, frame.bytes.len());
        wire::decode::<Reply>(frame.bytes).map(|reply| (reply, arrived, bytes))
    });
    let ((reply, batch), arrived, bytes) = match received {
        Ok(received) => received,
        Err(error) => {
            let outcome = Err(name_server(error, server));
            return Arrival {
                at: clock.now(),
                outcome,
                link_failed: true,
                shard_work: Duration::ZERO,
                bytes: 0,
                trips: 1.0,
                growth: 1.0,
            };
        }
    };
    let rows = fetch.and(batch.as_ref()).map_or(0, |batch| batch.rows as u32);
    // With a pretend size, a full reply stands for many. A short one is the last of those that its rows would fill.
    let trips = match fetch {
        Some((_, asked)) if rows >= asked => scale.yielded,
        Some((_, asked)) => {
            (f64::from(rows) * scale.yielded / scale.loops / f64::from(asked) + 1.0).floor() * scale.loops
        }
        None => cargo.trips.max(1) as f64,
    };
    let bytes = if cargo.returns_nothing { 0 } else { bytes };
    let (cursor, growth) = (fetch.map(|(cursor, _)| cursor), scale.yielded);
    let shard_busy = reply.busy + Duration::from_nanos((half_trip_ns * (trips - 1.0)) as u64);
    let exchange = Exchange { cursor, cargo, sent, arrived, shard_busy, rows, bytes: bytes as u64, trips, growth };
    let delivery = network.borrow_mut().deliver(&exchange);
    if delivery.due > clock.now() {
        clock.sleep_until(delivery.due).await;
    }
    let outcome = match (delivery.fault, reply.error) {
        (Some(kind), _) => Err(injected_fault(kind, server).await),
        (None, Some(mut error)) => {
            // The message stays the shard's own, as in postgres_fdw. Its position is in SQL that the user never wrote.
            error.position = None;
            let origin = format!("The error came from server \"{}\".", server.name);
            error.detail = Some(error.detail.take().map_or(origin.clone(), |detail| format!("{detail} {origin}")));
            Err(error)
        }
        (None, None) => Ok(batch),
    };
    let link_failed = delivery.fault == Some(FaultKind::Disconnect);
    Arrival { at: delivery.due, outcome, link_failed, shard_work: delivery.shard_work, bytes, trips, growth }
}

/// The error that a server's `fail` option asks for. A hang never ends.
pub async fn injected_fault(kind: FaultKind, server: &Server) -> Error {
    let (state, what) = match kind {
        FaultKind::Hang => std::future::pending().await,
        FaultKind::Error => (SqlState::IO_ERROR, "the shard failed"),
        FaultKind::Disconnect => (SqlState::CONNECTION_FAILURE, "the connection was lost"),
    };
    name_server(Error::new(state, format!("{what}, as its fail option asks")), server)
}
