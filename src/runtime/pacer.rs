//! Keeps a busy process polite: it accounts for work, and yields when its time slice is spent.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::{Clock, Link, Prices, Work};

#[derive(Clone)]
pub struct Pacer {
    clock: Rc<dyn Clock>,
    times: Rc<Times>,
    prices: Rc<RefCell<Prices>>,
}

struct Times {
    slice_start: Cell<Duration>,
    last_reading: Cell<Duration>,
    /// A reading at which the slice was found not to be spent. Most calls see the same one again.
    unspent_at: Cell<Duration>,
    is_free: Cell<bool>,
}

impl Pacer {
    pub fn new(clock: Rc<dyn Clock>) -> Pacer {
        let now = clock.now();
        let times = Rc::new(Times {
            slice_start: now.into(),
            last_reading: now.into(),
            unspent_at: now.into(),
            is_free: false.into(),
        });
        Pacer { clock, times, prices: Rc::new(Prices::fanin().into()) }
    }

    pub fn clock(&self) -> &Rc<dyn Clock> {
        &self.clock
    }

    pub fn now(&self) -> Duration {
        let now = self.clock.now();
        self.times.last_reading.set(now);
        now
    }

    /// What [`Pacer::now`] last gave, for bookkeeping that is not worth a reading of its own.
    pub fn last_reading(&self) -> Duration {
        self.times.last_reading.get()
    }

    /// See [`Clock::recent`].
    pub fn recent(&self) -> Duration {
        let recent = self.clock.recent();
        self.times.last_reading.set(recent);
        recent
    }

    pub fn prices(&self) -> Prices {
        self.prices.borrow().clone()
    }

    pub fn set_prices(&self, prices: Prices) {
        self.prices.replace(prices);
    }

    /// For work that fanin does and the engine which it simulates would not.
    pub fn set_free(&self, is_free: bool) {
        self.times.is_free.set(is_free);
    }

    /// In nanoseconds.
    pub fn price(&self, work: Work) -> f64 {
        self.prices.borrow().of(work)
    }

    pub fn charge(&self, work: Work, units: u64) {
        self.spend(self.price(work) * units as f64);
    }

    /// Accounts for work that has been priced already.
    pub fn spend(&self, nanoseconds: f64) {
        /// A year, so that no sum of charges can overflow a clock.
        const MOST: f64 = 3e16;
        if nanoseconds >= 1.0 && !self.times.is_free.get() {
            self.clock.charge(Duration::from_nanos(nanoseconds.min(MOST) as u64));
        }
    }

    /// Accounts for sending or receiving one message.
    pub fn charge_message(&self, bytes: usize) {
        self.charge_transfer(false, bytes);
    }

    /// Sends a message, and accounts for it.
    pub fn send(&self, link: &dyn Link, frame: Vec<u8>) {
        self.charge_message(frame.len());
        link.send(frame);
    }

    /// Accounts for what a worker sends, which may go through a ring instead.
    pub fn charge_transfer(&self, ring: bool, bytes: usize) {
        let each = if ring { Work::RingMessage } else { Work::Message };
        self.spend(self.price(each) + self.price(Work::Byte) * bytes as f64);
    }

    /// Lets messages, timers and a cancel in, if the time slice is spent.
    pub async fn pause(&self) {
        if self.is_slice_spent() {
            self.clock.yield_now().await;
            self.renew(self.now());
        }
    }

    fn is_slice_spent(&self) -> bool {
        let recent = self.recent();
        if recent == self.times.unspent_at.get() {
            return false;
        }
        let is_spent = recent >= self.times.slice_start.get() + self.clock.time_slice();
        self.times.unspent_at.set(if is_spent { Duration::MAX } else { recent });
        is_spent
    }

    /// Starts a new time slice, after the process has waited.
    pub fn renew(&self, now: Duration) {
        self.times.slice_start.set(now);
    }
}
