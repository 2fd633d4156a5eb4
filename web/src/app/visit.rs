//! What the page showed at each step of the tab's history, so that a reload or Back brings back all that a link would.
//!
//! It is stored only while the user is away from that step. A page that crashed therefore finds nothing stale here,
//! and opens its draft.

use fanin_course::link::Snapshot;
use leptos::prelude::window;

use super::storage::Store::Tab;

/// A step of the history. Its number is that step's `history.state`.
#[derive(Clone, Copy)]
pub struct Visit(u32);

impl Visit {
    pub fn current() -> Visit {
        let history = window().history().ok();
        let known = history.as_ref().and_then(|history| history.state().ok()?.as_f64());
        let visit = Visit(known.unwrap_or_else(|| js_sys::Math::random() * f64::from(u32::MAX)) as u32);
        history.inspect(|history| _ = history.replace_state(&visit.0.into(), ""));
        visit
    }

    pub fn push(fragment: &str) -> Visit {
        let _ = window().history().map(|history| history.push_state_with_url(&Default::default(), "", Some(fragment)));
        Visit::current()
    }

    pub fn move_to(self, fragment: &str) {
        let _ = window().history().map(|history| history.replace_state_with_url(&self.0.into(), "", Some(fragment)));
    }

    /// Passwords stay in it, as they do in a draft.
    pub fn keep(self, snapshot: &Snapshot) {
        Tab.write(&self.key(), serde_json::to_string(snapshot).ok().as_deref());
    }

    pub fn take(self) -> Option<Snapshot> {
        let json = Tab.read(&self.key())?;
        Tab.write(&self.key(), None);
        serde_json::from_str(&json).ok()
    }

    /// The first number is the format's version.
    fn key(self) -> String {
        format!("visit.1.{}", self.0)
    }
}
