//! The playground's page. It draws what the engine recorded, and reaches the engine only through its JavaScript API.

mod advice;
mod app;
mod components;
mod data;
mod deferred;
mod link;
mod package;
mod paste;
mod share;
mod sweep;

use fanin_model::format;
use fanin_picture::{cluster, diagram, load, row_flow, run, timeline, verdict};

fn main() {
    leptos::mount::mount_to_body(components::App);
}
