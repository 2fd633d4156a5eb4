//! The scripts in the menu, and the user's edits of them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{glue, storage};

/// The id under which a script from a link is open, so that it overwrites no draft of an example.
pub const LINKED: &str = "linked";
/// The example that the page opens on. The build embeds a run of it.
pub const HOME: &str = "layout-e";

#[derive(Deserialize)]
pub struct Example {
    pub id: String,
    pub group: String,
    pub title: String,
    pub script: String,
}

pub static EXAMPLES: LazyLock<Vec<Example>> =
    LazyLock::new(|| serde_json::from_str(&glue::embedded_json("examples")).expect("the build embeds the examples"));

pub fn find(id: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.id == id)
}

pub fn draft(id: &str) -> Option<String> {
    storage::read(&format!("draft.{id}"))
}

pub fn save_draft(id: &str, script: Option<&str>) {
    storage::write(&format!("draft.{id}"), script);
}
