//! One connection during one statement. Replies come in the order of the requests, and whoever needs the connection
//! reads them into their owners' inboxes.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use fanin_model::{State, Trace};
use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, select};

use super::log::Log;
use super::network::Cargo;
use super::trip::{Inbox, Route, Trip};
use crate::batch::Batch;
use crate::catalog::{Protocol, Server};
use crate::exec::profile::Profile;
use crate::plan::NodeId;
use crate::runtime::Pacer;
use crate::types::{Error, Result, SqlState};
use crate::wire::{self, Request};

/// How long postgres_fdw waits for ABORT, before it gives the connection up.
const ABORT_PATIENCE: Duration = Duration::from_secs(30);

/// Wherever a method takes a `node`, that is the scan to which the waiting is booked.
pub struct Connection {
    route: Rc<Route>,
    protocol: Protocol,
    pacer: Pacer,
    profile: Rc<Profile>,
    in_flight: RefCell<VecDeque<Trip>>,
    log: RefCell<Log>,
    /// Whether the link itself has failed, so that not even ABORT can be sent.
    broken: Cell<bool>,
    /// The last error that came in place of a reply.
    failure: RefCell<Option<Error>>,
}

impl Connection {
    pub(super) fn new(route: Route, protocol: Protocol, pacer: Pacer, profile: Rc<Profile>) -> Connection {
        route.link.claim();
        let log = Log::new(profile.clone(), protocol).into();
        let (in_flight, broken, failure) = Default::default();
        Connection { route: Rc::new(route), protocol, pacer, profile, in_flight, log, broken, failure }
    }

    pub fn server(&self) -> &Server {
        &self.route.server
    }

    /// Whether a request could leave now, without waiting for a reply first.
    pub fn is_free(&self) -> bool {
        self.protocol.pipelines() || self.in_flight.borrow().is_empty()
    }

    /// Notes that a scan has a request to send. If another scan holds the connection, it is queued until that leaves.
    pub fn join_queue(&self, node: NodeId) {
        if !self.is_free() && !self.next_reply_is_for(node) {
            self.log.borrow_mut().queued(node, self.pacer.last_reading());
        }
    }

    /// Reads replies until the connection is free.
    pub async fn make_way(&self, node: Option<NodeId>) -> Result<()> {
        while !self.is_free() {
            self.read_reply(node).await?;
        }
        Ok(())
    }

    /// Sends a request as soon as the connection is free, and does not wait for its reply.
    pub async fn send(&self, request: Request, node: Option<NodeId>, inbox: Option<&Rc<Inbox>>) -> Result<()> {
        self.send_with(request, None, Cargo::default(), node, inbox).await
    }

    pub async fn send_with(
        &self,
        request: Request,
        rows: Option<&Batch>,
        cargo: Cargo,
        node: Option<NodeId>,
        inbox: Option<&Rc<Inbox>>,
    ) -> Result<()> {
        if let Some(node) = node {
            self.join_queue(node);
        }
        self.make_way(node).await?;
        let frame = wire::encode(&request, rows)?;
        if cargo.relayed.is_none() {
            self.pacer.charge_message(frame.len());
            self.pacer.spend(self.route.half_trip_ns);
        }
        let trip = Trip::new(&self.route, &request, cargo, node, inbox);
        self.route.link.send(frame);
        self.log.borrow_mut().sent(&trip);
        let mut in_flight = self.in_flight.borrow_mut();
        if let (Request::Cancel { .. }, Some(oldest)) = (request, in_flight.front()) {
            self.log.borrow_mut().cancelled(oldest, trip.sent);
        }
        in_flight.push_back(trip);
        Ok(())
    }

    /// Sends a command. Unless the protocol pipelines, that stops the whole executor for a round trip.
    pub async fn call(&self, request: Request, node: Option<NodeId>) -> Result<()> {
        self.send(request, node, None).await?;
        self.make_way(node).await
    }

    /// Sends a request and waits for its rows, whatever the protocol.
    pub async fn ask(&self, request: Request) -> Result<Option<Batch>> {
        self.send(request, None, None).await?;
        let arrival = self.in_flight.borrow().back().map(|trip| trip.arrival.clone());
        self.await_replies(0, None).await?;
        arrival.ok_or_else(|| Error::internal("no reply is due"))?.await.outcome
    }

    /// Reads replies until no more than so many are due, whatever the protocol.
    pub async fn await_replies(&self, most_due: usize, node: Option<NodeId>) -> Result<()> {
        while self.in_flight.borrow().len() > most_due {
            self.read_reply(node).await?;
        }
        Ok(())
    }

    /// Reads replies until no more than so many bytes of rows are on their way to the shard.
    pub async fn await_credit(&self, bytes: u64, node: Option<NodeId>) -> Result<()> {
        while self.in_flight.borrow().iter().map(|trip| trip.cargo.bytes).sum::<u64>() > bytes {
            self.read_reply(node).await?;
        }
        Ok(())
    }

    /// Lets every request through, whatever the `fail` option says.
    pub fn spend_fault(&self) {
        self.route.network.borrow_mut().spend_fault();
    }

    /// The arrival of the next reply, if that is still on its way.
    pub fn awaited(&self) -> Option<LocalBoxFuture<'static, ()>> {
        let mut arrival = self.in_flight.borrow().front()?.arrival.clone();
        (&mut arrival).now_or_never().is_none().then(|| arrival.map(drop).boxed_local())
    }

    pub fn next_reply_is_for(&self, node: NodeId) -> bool {
        self.in_flight.borrow().front().is_some_and(|trip| trip.node == Some(node))
    }

    pub fn is_fetching_for(&self, inbox: &Rc<Inbox>) -> bool {
        self.in_flight.borrow().iter().flat_map(|trip| &trip.inbox).any(|owner| owner.as_ptr() == Rc::as_ptr(inbox))
    }

    /// Waits for the next reply, and hands its rows to their owner.
    pub async fn read_reply(&self, node: Option<NodeId>) -> Result<()> {
        let oldest = self.in_flight.borrow().front().map(|trip| (trip.state, trip.arrival.clone()));
        let Some((state, arrival)) = oldest else {
            return Err(self.failure.borrow().clone().unwrap_or_else(|| Error::internal("no reply is due")));
        };
        let waiting = if state == State::InFlight || self.protocol.pipelines() { State::Waiting } else { state };
        let arrival = self.profile.wait(waiting, node, arrival).await;
        let Some(trip) = self.in_flight.borrow_mut().pop_front() else { return Ok(()) };
        if trip.cargo.relayed.is_none() {
            self.pacer.charge_message(arrival.bytes);
            self.pacer.spend(self.route.half_trip_ns * (arrival.trips - 1.0));
        }
        self.log.borrow_mut().answered(&trip, &arrival);
        self.broken.set(arrival.link_failed);
        // FETCHes that were sent behind a failed command find no cursor. That only repeats the failure.
        let has_no_cursor = arrival.outcome.as_ref().is_err_and(|error| error.state == SqlState::INVALID_CURSOR_NAME);
        let repeated = self.failure.borrow().clone().filter(|_| has_no_cursor);
        let outcome = repeated.clone().map_or(arrival.outcome, Err);
        if let Err(error) = &outcome {
            self.failure.replace(Some(error.clone()));
        }
        match trip.inbox.map(|inbox| inbox.upgrade()) {
            Some(Some(inbox)) => {
                inbox.put(outcome, arrival.at).or_else(|error| repeated.map_or(Err(error), |_| Ok(())))
            }
            Some(None) if !arrival.link_failed => Ok(()),
            _ => outcome.map(drop),
        }
    }

    /// Ends the remote transaction after an error. A link that is still busy is closed, which cancels its command.
    pub async fn abort(&self) {
        while !self.broken.get() && self.awaited().is_none() && !self.in_flight.borrow().is_empty() {
            // Only the statement's first error is reported.
            let _ = self.read_reply(None).await;
        }
        if self.broken.get() {
            return;
        }
        if !self.in_flight.borrow().is_empty() {
            return self.give_up();
        }
        self.spend_fault();
        let deadline = self.pacer.clock().sleep_until(self.pacer.now() + ABORT_PATIENCE);
        match select(pin!(self.call(Request::Abort, None)), deadline).await {
            Either::Left((Ok(()), _)) => self.release(),
            _ => self.give_up(),
        }
    }

    /// Stops waiting for the replies that are due.
    pub fn give_up(&self) {
        if let Some(oldest) = self.in_flight.take().front() {
            self.log.borrow_mut().cancelled(oldest, self.pacer.now());
        }
    }

    /// Lets the next statement use the link, without waiting for replies that are still due.
    pub fn release(&self) {
        self.in_flight.borrow_mut().clear();
        self.route.link.release();
    }

    pub fn write_to(&self, trace: &mut Trace, simulated: bool) {
        let transport = match self.server().url.as_deref() {
            _ if simulated => "simulated",
            _ if self.server().is_real() => "postgres",
            None => "in-page",
            Some(url) if url.starts_with("ws") => "websocket",
            Some(_) => "fetch",
        };
        self.log.borrow_mut().write_to(trace, self.server(), transport);
    }
}
