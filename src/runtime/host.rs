//! Time, links and workers. The engine knows these traits, and only `host` knows what is behind them.

use std::any::Any;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;

use super::Sharing;
use crate::storage::RowGroup;
use crate::types::{Error, Result};

/// The time of one process: a coordinator, a worker or a shard.
pub trait Clock {
    /// Time since some origin, which other processes need not share.
    fn now(&self) -> Duration;

    /// The time, or an earlier reading if only microseconds of work have been charged since, and nothing has waited.
    /// It is for clocks that are slow to read.
    fn recent(&self) -> Duration {
        self.now()
    }

    /// Ends at `deadline`, and as little after it as the platform allows. Dropping it cancels the timer.
    fn sleep_until(&self, deadline: Duration) -> LocalBoxFuture<'static, ()>;

    /// Lets messages and timers in.
    fn yield_now(&self) -> LocalBoxFuture<'static, ()>;

    /// How long a process may compute between yields.
    fn time_slice(&self) -> Duration {
        Duration::from_millis(1)
    }

    /// Accounts for work just done. That moves a virtual clock on; a real one has moved by itself.
    fn charge(&self, _cost: Duration) {}

    /// How long the process has waited for a core, since this was last asked.
    fn take_queued(&self) -> Duration {
        Duration::ZERO
    }
}

/// One message, and when it arrived by the receiver's clock.
pub struct Frame {
    pub bytes: Vec<u8>,
    pub arrived: Duration,
}

/// One end of a [`Host::channel`], on its way to a worker. Only the host knows what it is.
pub type ChannelEnd = Box<dyn Any>;

/// One end of a reliable, ordered channel of messages. Dropping it closes the channel.
///
/// A link never pushes back, so whoever uses it bounds what is in flight. A shard answers each frame with exactly
/// one, in order, which is what lets `fetch` carry a link.
pub trait Link {
    /// Sends without waiting, even while the link is still opening. A failure shows up in `poll_receive`.
    fn send(&self, bytes: Vec<u8>);

    /// Whether both ends are in one process, and so can lend each other row groups.
    fn shares_memory(&self) -> bool {
        false
    }

    fn lend(&self, _group: &Rc<RowGroup>) {}

    /// The oldest of those that the other end has lent.
    fn borrow_group(&self) -> Option<Rc<RowGroup>> {
        None
    }

    /// Gives the worker at the other end one end of a channel, ahead of the next frame.
    fn hand_over(&self, _end: ChannelEnd) {}

    /// The oldest of those that the other end has handed over, as a link.
    fn take_over(&self) -> Option<Rc<dyn Link>> {
        None
    }

    /// The next frame. Once the link has closed or failed, an error that gives the cause, on every call.
    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>>;
}

/// Waits for a link's next frame.
pub async fn receive(link: &dyn Link) -> Result<Frame> {
    std::future::poll_fn(|cx| link.poll_receive(cx)).await
}

/// Waits for something that a message brings about. It takes no waker, so the task must be listening on that link.
pub fn until<T>(mut check: impl FnMut() -> Option<T>) -> impl Future<Output = T> {
    std::future::poll_fn(move |_| check().map_or(Poll::Pending, Poll::Ready))
}

/// Where a simulated shard runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Machine {
    /// On a machine that nothing else uses.
    Own,
    Coordinators,
    /// With the other shards that name this host.
    Named {
        host: String,
        cores: u32,
    },
}

/// What a process of a workload does, given a host of its own.
pub type Client = Box<dyn FnOnce(Rc<dyn Host>) -> LocalBoxFuture<'static, ()>>;

/// How much a simulated machine's cores have worked.
pub struct Usage {
    pub machine: Machine,
    pub busy: Duration,
}

/// Everything that a coordinator needs from its platform.
pub trait Host {
    fn clock(&self) -> Rc<dyn Clock>;

    /// Opens a link to a new, empty shard session (`shard::serve`): at `url`, or else one that the host runs itself.
    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>>;

    /// The same, for a host that can choose where its shards run.
    fn connect_on(&self, url: Option<&str>, _machine: &Machine) -> Result<Rc<dyn Link>> {
        self.connect(url)
    }

    /// Opens a link to a real PostgreSQL server: a `shard` of a `fanin serve`, or else the one at a `postgres://` url.
    fn connect_real(&self, _url: Option<&str>, _shard: Option<&str>) -> Result<Rc<dyn Link>> {
        Err(Error::unsupported("reading a real PostgreSQL server on the virtual clock")
            .with_detail("There are no rows here to simulate it with.")
            .with_hint("Run the script on the real clock, with measured times."))
    }

    /// Starts a worker (`worker::serve`), which ends when its link is dropped.
    fn start_worker(&self) -> Result<Rc<dyn Link>>;

    /// Starts a worker that answers through shared memory. Threads always do.
    fn start_ring_worker(&self) -> Result<Rc<dyn Link>> {
        self.start_worker()
    }

    /// Starts a worker that stands for one of PostgreSQL's. It pays for its own start, with each job.
    fn start_process(&self) -> Result<Rc<dyn Link>> {
        self.start_worker()
    }

    /// A channel for two workers. Without one, what they say to each other goes through their leader.
    fn channel(&self) -> Option<[ChannelEnd; 2]> {
        None
    }

    /// The contents of a file that COPY names, in pieces that each end where a record ends.
    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>>;

    /// The text of a file that `\i` names.
    fn read_script(&self, _name: &str) -> LocalBoxFuture<'static, Result<String>> {
        Box::pin(std::future::ready(Err(Error::unsupported("\\i on a host without files"))))
    }

    /// Has the importer read a file. The request and the pieces are those of `fanin_import`, encoded.
    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>>;

    fn cores(&self) -> u32;

    /// Follows `fanin.cores`. A real machine keeps the cores it has.
    fn simulate_cores(&self, _cores: u32) {}

    fn is_simulated(&self) -> bool {
        false
    }

    /// A simulation keeps `work`, to do it between two slices. A real host gives it back.
    fn run_outside_time(&self, work: LocalBoxFuture<'static, ()>) -> LocalBoxFuture<'static, ()> {
        work
    }

    /// Starts another process on the coordinator's machine. Only a simulation can.
    fn start_client(&self, _sharing: Rc<Sharing>, _client: Client) {}

    /// Set in the host of such a process.
    fn sharing(&self) -> Option<&Rc<Sharing>> {
        None
    }

    /// Ends when every other process has ended, or waits for something that will never happen.
    fn standstill(&self) -> LocalBoxFuture<'static, ()> {
        Box::pin(std::future::ready(()))
    }

    fn has_idle_core(&self) -> bool {
        false
    }

    /// Since this was last asked.
    fn take_usage(&self) -> Vec<Usage> {
        Vec::new()
    }

    /// The date and time, in microseconds since 1970.
    fn wall_time(&self) -> i64;
}
