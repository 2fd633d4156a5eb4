//! The views, one a file. `App` is the root.

mod app;
mod cluster;
mod compare;
mod contents;
pub mod copy_button;
pub mod course;
mod dock;
mod editor;
mod explain;
pub mod focus;
mod header;
mod headline;
mod knob;
mod knobs;
pub mod load;
mod notices;
pub mod parts;
pub mod plan;
mod presenter;
pub mod results;
mod row_by_row;
pub mod rows;
pub mod segmented;
mod stage;
mod tables;
pub mod width;

pub use app::App;
