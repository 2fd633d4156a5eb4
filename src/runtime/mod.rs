//! The small traits through which the world enters, and the bookkeeping that every query shares.

mod host;

pub use host::{Clock, Frame, Host, Link};
