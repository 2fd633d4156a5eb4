//! A machine's way to the network, which all its links share.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

#[derive(Default)]
pub struct Interface {
    pub machine: String,
    bits_per_second: Option<u64>,
    /// When it will have finished with earlier requests, and with earlier replies.
    free: [Cell<Duration>; 2],
    busy: [Cell<Duration>; 2],
}

impl Interface {
    pub fn new(machine: &str, bits_per_second: Option<u64>) -> Rc<Interface> {
        Rc::new(Interface { machine: machine.into(), bits_per_second, ..Interface::default() })
    }

    /// When bytes that are ready now will have passed.
    pub fn pass(&self, is_reply: bool, ready: Duration, bytes: f64) -> Duration {
        let Some(rate) = self.bits_per_second.filter(|_| bytes > 0.0) else { return ready };
        let (free, busy) = (&self.free[usize::from(is_reply)], &self.busy[usize::from(is_reply)]);
        let length = Duration::from_nanos((8e9 * bytes / rate as f64).min(3e16) as u64);
        free.set(free.get().max(ready) + length);
        busy.set(busy.get() + length);
        free.get()
    }

    /// How long it has been in use, in its busier direction.
    pub fn busy(&self) -> Duration {
        self.busy[0].get().max(self.busy[1].get())
    }
}
