//! Threads that serve links: one for each worker, and one for a whole set of shards.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::thread;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::executor::block_on;

use super::{STACK_BYTES, SystemClock};
use crate::host::trunk::{Parcel, Role, Routes, Trunk, switchboard};
use crate::runtime::Clock;
use crate::types::{Error, Result, SqlState};

/// Starts a switchboard on a thread, which ends when the sender is dropped. If it panics, `on_crash` is told.
pub(super) fn spawn(
    role: Role,
    reply: impl Fn(Parcel) + Send + 'static,
    on_crash: impl FnOnce(Error) + Send + 'static,
) -> Result<UnboundedSender<Parcel>> {
    let name = role.name();
    let (sender, incoming) = unbounded();
    let serve = move || block_on(switchboard(role, incoming, Rc::new(reply), Rc::new(SystemClock)));
    let body = move || {
        if catch_unwind(AssertUnwindSafe(serve)).is_err() {
            on_crash(Error::internal(format!("a {name} thread crashed")));
        }
    };
    thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body).map_err(no_thread)?;
    Ok(sender)
}

/// A trunk to a new thread.
pub(super) fn trunk(role: Role) -> Result<Rc<Trunk>> {
    let routes = Routes::default();
    let (replies, crashes) = (routes.clone(), routes.clone());
    let sender =
        spawn(role, move |parcel| replies.deliver(parcel, SystemClock.now()), move |error| crashes.fail(error))?;
    Ok(Trunk::new(routes, move |parcel| drop(sender.unbounded_send(parcel))))
}

pub(super) fn no_thread(cause: std::io::Error) -> Error {
    Error::new(SqlState::INSUFFICIENT_RESOURCES, format!("could not start a thread: {cause}"))
}
