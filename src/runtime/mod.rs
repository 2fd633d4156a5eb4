//! The small traits through which the world enters, and the bookkeeping that every query shares.

mod host;
mod interface;
mod memory;
mod on_demand;
mod pacer;
mod prices;
mod queues;
mod recorder;
mod sharing;
mod work;

pub use host::{ChannelEnd, Client, Clock, Frame, Host, Link, Machine, Usage, receive, until};
pub use interface::Interface;
pub use memory::{Memory, Reservation};
pub(crate) use on_demand::on_demand;
pub use on_demand::outside_time;
pub use pacer::Pacer;
pub use prices::Prices;
pub use queues::{Gauge, QueueRecorder};
pub use recorder::{LaneRecorder, milliseconds};
pub use sharing::{COORDINATOR, Resources, Sharing};
pub use work::Work;
