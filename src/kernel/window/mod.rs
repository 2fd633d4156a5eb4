//! The work that a window function does for each row.

mod layout;
mod look_up;
mod slide;

pub use layout::{Edge, Layout, Place};
pub use look_up::look_up;
pub use slide::Slide;
