//! The operating system's clock. One thread wakes all sleepers, since Tokio's timers are only good to a millisecond.

use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::future::{LocalBoxFuture, poll_fn};

use crate::host::mux::lock;
use crate::host::timers::{Alarm, Sleep, Timers};
use crate::runtime::Clock;

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
static NEW_DEADLINE: Condvar = Condvar::new();
static TIMERS: LazyLock<Mutex<Timers>> = LazyLock::new(|| {
    std::thread::spawn(wake_sleepers);
    Mutex::default()
});

fn wake_sleepers() {
    let mut timers = lock(&TIMERS);
    loop {
        let now = SystemClock.now();
        let wait = timers.fire(now).map_or(Duration::from_secs(3600), |deadline| deadline - now);
        (timers, _) = NEW_DEADLINE.wait_timeout(timers, wait).unwrap_or_else(PoisonError::into_inner);
    }
}

/// All threads share its origin, so a sender can stamp a frame for its receiver.
#[derive(Clone, Copy)]
pub(super) struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        ORIGIN.elapsed()
    }

    fn sleep_until(&self, deadline: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(Sleep::new(*self, deadline))
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        let mut yielded = false;
        Box::pin(poll_fn(move |cx| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        }))
    }
}

impl Alarm for SystemClock {
    fn time(&self) -> Duration {
        self.now()
    }

    fn with_timers<T>(&self, change: impl FnOnce(&mut Timers) -> T) -> T {
        change(&mut lock(&TIMERS))
    }

    fn bring_forward(&self) {
        NEW_DEADLINE.notify_one();
    }
}
