//! The small traits through which the world enters, and the bookkeeping that every query shares.

mod host;
mod memory;
mod pacer;
mod prices;
mod queues;
mod recorder;
mod work;

pub use host::{Clock, Frame, Host, Link, Machine, receive, until};
pub use memory::{Memory, Reservation};
pub use pacer::Pacer;
pub use prices::Prices;
pub use queues::{Gauge, QueueRecorder};
pub use recorder::{LaneRecorder, milliseconds};
pub use work::Work;
