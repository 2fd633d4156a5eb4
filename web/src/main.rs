//! The playground's page. It draws what the engine recorded, and reaches the engine only through its JavaScript API.

mod app;
mod components;
mod data;
mod deferred;
mod diagram;
mod link;
mod paste;
mod run;
mod share;
mod sweep;
mod timeline;
mod verdict;

use fanin_model::format;

fn main() {
    leptos::mount::mount_to_body(components::App);
}
