//! The views, one a file. `App` is the root.

mod app;
mod copy_button;
mod dock;
mod editor;
mod explain;
mod header;
mod headline;
mod inspector;
mod knob;
mod knobs;
mod legend;
mod notices;
mod plan;
mod plan_card;
mod plot;
mod reasons;
mod results;
mod rows;
mod run_figure;
mod segmented;
mod stage;
mod sweep;
mod sweep_chart;
mod width;

pub use app::App;
