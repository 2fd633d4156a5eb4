//! Real PostgreSQL servers as shards. Each link has a thread, which turns its requests into PostgreSQL's commands.

mod backend;
mod interpreter;
mod password;
mod rows;
mod stopwatch;
mod target;
mod tls;

use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

pub use stopwatch::Stopwatch;
pub use target::Target;

use super::SystemClock;
use super::threads::no_thread;
use crate::host::mux::Inbox;
use crate::runtime::{Clock, Frame, Link};
use crate::shard::Requests;
use crate::types::{Error, Result, SqlState};

/// Opens a link to `target`, which connects at its first request. With an `idle_time`, a connection that is left
/// unused is closed. `held` is dropped once the server has been told that the link is gone.
pub(super) fn open(target: Target, idle_time: Option<Duration>, held: impl Send + 'static) -> Result<Rc<dyn Link>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(no_thread)?;
    let (near, far) = Pipe::pair();
    let serve = move || {
        runtime.block_on(interpreter::serve(Requests::new(Rc::new(far)), target, idle_time));
        drop(held);
    };
    std::thread::Builder::new().name("postgres".into()).spawn(serve).map_err(no_thread)?;
    Ok(Rc::new(near))
}

/// One end of a link between two threads.
struct Pipe {
    incoming: Inbox,
    outgoing: Inbox,
}

impl Pipe {
    fn pair() -> (Pipe, Pipe) {
        let (there, back) = (Inbox::default(), Inbox::default());
        (Pipe { incoming: back.clone(), outgoing: there.clone() }, Pipe { incoming: there, outgoing: back })
    }
}

impl Link for Pipe {
    fn send(&self, bytes: Vec<u8>) {
        self.outgoing.push(Frame { bytes, arrived: SystemClock.now() });
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.incoming.poll(cx)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.outgoing.close(Error::new(SqlState::CONNECTION_FAILURE, "the connection to PostgreSQL was closed"));
    }
}
