//! Whole addresses. `fanin_course::link` reads and writes their fragments and queries.

use fanin_course::link::{Snapshot, pack};
use leptos::prelude::window;

/// Firefox opens no longer address.
const MOST_CHARACTERS: usize = 1_000_000;

/// The page's address, without query or fragment.
pub fn base() -> String {
    let here = window().location().href().unwrap_or_default();
    here.split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// The fragment that holds a snapshot, or why there can be none.
pub fn fragment(snapshot: &Snapshot) -> Result<String, String> {
    let fragment = pack(snapshot).ok().filter(|fragment| fragment.len() <= MOST_CHARACTERS);
    fragment.ok_or_else(|| "This is too large for a link. Send it as a file.".to_owned())
}

/// The whole address that opens a pasted plan, or why there can be none.
pub fn to_plan(text: &str) -> Result<String, String> {
    Ok(base() + &fragment(&Snapshot { plan: Some(text.to_owned()), ..Snapshot::default() })?)
}
