//! Threads that serve links: one for each worker, and one for a whole set of shards.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::thread;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::executor::block_on;

use super::{STACK_BYTES, SystemClock};
use crate::host::mux::{Multiplexer, Packet, Role, Routes, demultiplex};
use crate::runtime::Clock;
use crate::types::{Error, Result, SqlState};

/// Starts a demultiplexer on a thread, which ends when the sender is dropped. If it panics, `on_crash` is told.
pub(super) fn spawn(
    role: Role,
    reply: impl Fn(Packet) + Send + 'static,
    on_crash: impl FnOnce(Error) + Send + 'static,
) -> Result<UnboundedSender<Packet>> {
    let name = role.name();
    let (sender, incoming) = unbounded();
    let serve = move || block_on(demultiplex(role, incoming, Rc::new(reply), Rc::new(SystemClock)));
    let body = move || {
        if catch_unwind(AssertUnwindSafe(serve)).is_err() {
            on_crash(Error::internal(format!("a {name} thread crashed")));
        }
    };
    thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body).map_err(no_thread)?;
    Ok(sender)
}

/// A multiplexer to a new thread.
pub(super) fn mux(role: Role) -> Result<Rc<Multiplexer>> {
    let routes = Routes::default();
    let (replies, crashes) = (routes.clone(), routes.clone());
    let sender =
        spawn(role, move |packet| replies.deliver(packet, SystemClock.now()), move |error| crashes.fail(error))?;
    Ok(Multiplexer::new(routes, move |packet| drop(sender.unbounded_send(packet))))
}

pub(super) fn no_thread(cause: std::io::Error) -> Error {
    Error::new(SqlState::INSUFFICIENT_RESOURCES, format!("could not start a thread: {cause}"))
}
