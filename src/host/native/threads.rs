//! Threads that serve links: one for each worker, and one for a whole set of shards.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc;
use std::task::{Context, Poll};
use std::thread;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::executor::block_on;

use super::{STACK_BYTES, SystemClock};
use crate::host::mux::{Inbox, Multiplexer, Packet, Role, Routes, demultiplex};
use crate::runtime::{ChannelEnd, Clock, Frame, Link};
use crate::types::{Error, Result, SqlState};

/// Starts a demultiplexer on a thread, which ends when the sender is dropped. If it panics, `on_crash` is told.
pub(super) fn spawn(
    role: Role,
    reply: impl Fn(Packet) + Send + 'static,
    on_crash: impl FnOnce(Error) + Send + 'static,
) -> Result<UnboundedSender<Packet>> {
    spawn_with_channels(role, reply, on_crash, mpsc::channel().1)
}

fn spawn_with_channels(
    role: Role,
    reply: impl Fn(Packet) + Send + 'static,
    on_crash: impl FnOnce(Error) + Send + 'static,
    handed: mpsc::Receiver<Channel>,
) -> Result<UnboundedSender<Packet>> {
    let name = role.name();
    let (sender, incoming) = unbounded();
    let take_over = move || Some(Rc::new(handed.try_recv().ok()?) as Rc<dyn Link>);
    let serve = move || block_on(demultiplex(role, incoming, Rc::new(reply), Rc::new(take_over), Rc::new(SystemClock)));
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
    let (ends, handed) = mpsc::channel();
    let reply = move |packet| replies.deliver(packet, SystemClock.now());
    let sender = spawn_with_channels(role, reply, move |error| crashes.fail(error), handed)?;
    let hand_over = move |end: ChannelEnd| drop(end.downcast().map(|channel| ends.send(*channel)));
    Ok(Multiplexer::with_channels(
        routes,
        Box::new(move |packet| drop(sender.unbounded_send(packet))),
        Box::new(hand_over),
    ))
}

/// One end of a channel between two threads.
struct Channel {
    incoming: Inbox,
    outgoing: Inbox,
}

pub(super) fn channel() -> [ChannelEnd; 2] {
    let (there, back) = (Inbox::default(), Inbox::default());
    [
        Box::new(Channel { incoming: back.clone(), outgoing: there.clone() }),
        Box::new(Channel { incoming: there, outgoing: back }),
    ]
}

impl Link for Channel {
    fn send(&self, bytes: Vec<u8>) {
        self.outgoing.push(Frame { bytes, arrived: SystemClock.now() });
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.incoming.poll(cx)
    }
}

pub(super) fn no_thread(cause: std::io::Error) -> Error {
    Error::new(SqlState::INSUFFICIENT_RESOURCES, format!("could not start a thread: {cause}"))
}
