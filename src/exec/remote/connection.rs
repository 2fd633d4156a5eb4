//! One connection during one statement. As in postgres_fdw, it has at most one request in flight.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{Lane, LaneKind, Span, State};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

use super::network::{Exchange, Network};
use super::shards::{ShardLink, name_server};
use crate::batch::Batch;
use crate::catalog::{FaultKind, Server};
use crate::exec::profile::Profile;
use crate::plan::NodeId;
use crate::runtime::{Clock, LaneRecorder, Pacer, milliseconds, receive};
use crate::types::{Error, Result, SqlState};
use crate::wire::{self, Reply, Request};

/// Where the reply to a FETCH is put for the scan that sent it, whoever reads it off the connection.
pub type Inbox = Rc<RefCell<VecDeque<Option<Batch>>>>;

pub struct Connection {
    pub server: Rc<Server>,
    shard: Rc<ShardLink>,
    network: Rc<RefCell<Network>>,
    pacer: Pacer,
    profile: Rc<Profile>,
    in_flight: RefCell<Option<Trip>>,
    lane: RefCell<LaneRecorder>,
    traffic: Cell<Traffic>,
    /// Whether the link itself has failed, so that not even ABORT can be sent.
    broken: Cell<bool>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub round_trips: u64,
    pub rows: u64,
    pub bytes: u64,
}

struct Trip {
    command: &'static str,
    state: State,
    node: Option<NodeId>,
    sent: Duration,
    inbox: Option<Inbox>,
    arrival: Shared<LocalBoxFuture<'static, Arrival>>,
}

#[derive(Clone)]
struct Arrival {
    at: Duration,
    outcome: Result<Option<Batch>>,
    link_failed: bool,
    shard_work: Duration,
    bytes: usize,
}

impl Connection {
    pub(super) fn new(server: Rc<Server>, shard: Rc<ShardLink>, seed: u64, pacer: Pacer, profile: Rc<Profile>) -> Self {
        shard.in_use.set(true);
        Connection {
            network: Rc::new(Network::new(server.clone(), seed, profile.origin()).into()),
            server,
            shard,
            pacer,
            profile,
            in_flight: RefCell::default(),
            lane: RefCell::default(),
            traffic: Cell::default(),
            broken: Cell::default(),
        }
    }

    /// Sends a command and waits for its reply, which stops the whole executor for a round trip.
    pub async fn call(&self, request: Request, node: Option<NodeId>) -> Result<()> {
        self.send(request, node, None).await?;
        self.settle(node).await
    }

    /// Sends a command without waiting for its reply. An earlier reply has to be read first.
    pub async fn send(&self, request: Request, node: Option<NodeId>, inbox: Option<Inbox>) -> Result<()> {
        self.settle(node).await?;
        let frame = wire::encode(&request, None)?;
        self.pacer.charge_message(frame.len());
        let sent = self.pacer.now();
        self.shard.link.send(frame);
        let state = match request {
            Request::Start | Request::Declare { .. } => State::Starting,
            Request::Fetch { .. } => State::InFlight,
            _ => State::Closing,
        };
        let (shard, server, network) = (self.shard.clone(), self.server.clone(), self.network.clone());
        let arrival = arrive(shard, server, network, self.pacer.clock().clone(), sent).boxed_local().shared();
        self.in_flight.replace(Some(Trip { command: request.command(), state, node, sent, inbox, arrival }));
        Ok(())
    }

    /// The arrival of the reply that is on its way, if one is.
    pub fn awaited(&self) -> Option<LocalBoxFuture<'static, ()>> {
        let mut arrival = self.in_flight.borrow().as_ref()?.arrival.clone();
        (&mut arrival).now_or_never().is_none().then(|| arrival.map(drop).boxed_local())
    }

    /// Whether the request in flight is a FETCH for this inbox.
    pub fn is_fetching_for(&self, inbox: &Inbox) -> bool {
        self.in_flight.borrow().as_ref().and_then(|trip| trip.inbox.as_ref()).is_some_and(|it| Rc::ptr_eq(it, inbox))
    }

    /// Reads the outstanding reply, if there is one, and hands its rows to their owner. `node` is who has to wait.
    pub async fn settle(&self, node: Option<NodeId>) -> Result<()> {
        let Some((state, arrival)) = self.in_flight.borrow().as_ref().map(|trip| (trip.state, trip.arrival.clone()))
        else {
            return Ok(());
        };
        let waiting = if state == State::InFlight { State::Waiting } else { state };
        let arrival = self.profile.wait(waiting, node, arrival).await;
        let Some(trip) = self.in_flight.take() else { return Ok(()) };
        self.pacer.charge_message(arrival.bytes);
        self.record(&trip, &arrival);
        self.broken.set(arrival.link_failed);
        let rows = arrival.outcome?;
        if let Some(inbox) = trip.inbox {
            inbox.borrow_mut().push_back(rows);
        }
        Ok(())
    }

    /// Ends the remote transaction after an error. A link that is still busy is given up, which cancels its command.
    pub async fn abort(&self) {
        if self.awaited().is_some() {
            if let Some(trip) = self.in_flight.take() {
                let outcome = Err(Error::new(SqlState::QUERY_CANCELED, "cancelled"));
                let at = self.pacer.now();
                self.record(&trip, &Arrival { at, outcome, link_failed: true, shard_work: Duration::ZERO, bytes: 0 });
            }
            return;
        }
        // The first error is the one that is reported.
        let _ = self.settle(None).await;
        self.network.borrow_mut().spend_fault();
        if !self.broken.get() && self.call(Request::Abort, None).await.is_ok() {
            self.release();
        }
    }

    /// Lets the next statement use the link.
    pub fn release(&self) {
        self.shard.in_use.set(false);
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic.get()
    }

    pub fn take_lane(&self, simulated: bool) -> Lane {
        let transport = match self.server.url.as_deref() {
            _ if simulated => "simulated",
            None => "in-page",
            Some(url) if url.starts_with("ws") => "websocket",
            Some(_) => "fetch",
        };
        let lane = self.lane.take().finish(LaneKind::Connection, self.server.name.clone());
        Lane { transport: Some(transport.to_owned()), ..lane }
    }

    fn record(&self, trip: &Trip, arrival: &Arrival) {
        let (rows, bytes) = match &arrival.outcome {
            Ok(Some(batch)) => (batch.rows as u64, arrival.bytes as u64),
            _ => (0, 0),
        };
        let Traffic { round_trips, rows: all_rows, bytes: all_bytes } = self.traffic.get();
        self.traffic.set(Traffic { round_trips: round_trips + 1, rows: all_rows + rows, bytes: all_bytes + bytes });
        if let Some(node) = trip.node {
            self.profile.count(node, |actual| actual.messages += 1);
        }
        let state = if arrival.outcome.is_ok() { trip.state } else { State::Failed };
        self.lane.borrow_mut().push(Span {
            node: trip.node,
            label: Some(trip.command.to_owned()),
            rows,
            bytes,
            work_ms: milliseconds(arrival.shard_work),
            ..Span::new(state, self.profile.ms(trip.sent), self.profile.ms(arrival.at))
        });
    }
}

/// Receives the reply to a request, and holds it back until the server's options let it arrive.
async fn arrive(
    shard: Rc<ShardLink>,
    server: Rc<Server>,
    network: Rc<RefCell<Network>>,
    clock: Rc<dyn Clock>,
    sent: Duration,
) -> Arrival {
    let received = receive(&*shard.link).await.and_then(|frame| {
        let (arrived, bytes) = (frame.arrived, frame.bytes.len());
        wire::decode::<Reply>(frame.bytes).map(|reply| (reply, arrived, bytes))
    });
    let ((reply, batch), arrived, bytes) = match received {
        Ok(received) => received,
        Err(error) => {
            let outcome = Err(name_server(error, &server));
            return Arrival { at: clock.now(), outcome, link_failed: true, shard_work: Duration::ZERO, bytes: 0 };
        }
    };
    let rows = batch.as_ref().map_or(0, |batch| batch.rows as u64);
    let exchange = Exchange { sent, arrived, shard_busy: reply.busy, rows, bytes: bytes as u64 };
    let delivery = network.borrow_mut().deliver(&exchange);
    if delivery.due > clock.now() {
        clock.sleep_until(delivery.due).await;
    }
    let injected = |state, message| Err(name_server(Error::new(state, message), &server));
    let outcome = match (delivery.fault, reply.error) {
        (Some(FaultKind::Hang), _) => std::future::pending().await,
        (Some(FaultKind::Error), _) => injected(SqlState::IO_ERROR, "the shard failed, as its fail option asks"),
        (Some(FaultKind::Disconnect), _) => {
            injected(SqlState::CONNECTION_FAILURE, "the connection was lost, as the fail option asks")
        }
        (None, Some(mut error)) => {
            error.position = None;
            error.hint.get_or_insert_with(|| format!("This happened on server \"{}\".", server.name));
            Err(error)
        }
        (None, None) => Ok(batch),
    };
    let link_failed = delivery.fault == Some(FaultKind::Disconnect);
    Arrival { at: delivery.due, outcome, link_failed, shard_work: delivery.shard_work, bytes }
}
