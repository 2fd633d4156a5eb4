//! Changes to the open script. Each is kept as a draft at once, and whatever it wipes out goes on the shelf.

use fanin_course::link;
use leptos::prelude::*;

use super::examples::{self, Example, FRONT, HOME, LINKED};
use super::navigation::Note;
use super::{Page, drafts, glue};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Amends,
    /// The text before it is worth a copy.
    Replaces,
}

impl Page {
    pub fn edit(self, script: String) {
        self.change(script, Change::Amends);
    }

    /// Takes the user's text, and keeps it for the next visit.
    pub fn change(self, script: String, change: Change) {
        let is_kept = self.keep_draft(&script, change);
        self.script.set(script);
        let visit = self.navigation.visit.get_value();
        visit.take();
        // A reload must find the draft, rather than the link from which it came.
        if is_kept && window().location().hash().is_ok_and(|hash| !hash.is_empty()) {
            visit.move_to(&self.source.with_untracked(|(id, _)| link::to_example(id)));
        }
    }

    pub fn reset(self) {
        let (script, original) = (self.script.get_untracked(), self.source.get_untracked().1);
        let is_own = drafts::adds_to(&script, &[&original]);
        self.change(original, Change::Replaces);
        if is_own {
            let is_shelved = self.keeps_drafts() && drafts::shelved().contains(&script);
            self.navigation.note.set(Some(Note::Reset { script, is_shelved }));
        }
        self.run();
    }

    pub fn undo_reset(self) {
        let Some(Note::Reset { script, .. }) = self.navigation.note.get_untracked() else { return };
        self.navigation.note.set(None);
        self.change(script, Change::Replaces);
        self.run();
    }

    pub fn use_seed(self, seed: u32) {
        self.seed.set(seed);
        if untrack(|| self.is_edited()) {
            self.edit(self.script.get_untracked());
        }
        self.run();
    }

    /// An embed shows what its author chose, and leaves the reader's own work alone.
    pub(super) fn keeps_drafts(self) -> bool {
        self.embed.with_untracked(Option::is_none)
    }

    /// Whether it was kept. A draft that is not the one on screen, because a link or another tab came between, is shelved.
    pub(super) fn keep_draft(self, script: &str, change: Change) -> bool {
        if !self.keeps_drafts() {
            return false;
        }
        let (id, shown, navigation) = (self.source.get_untracked().0, self.script.get_untracked(), self.navigation);
        let example = &examples::find(&id).map(Example::script).unwrap_or_default();
        let displaced = drafts::unlike(&id, &[example, &shown, script]);
        if displaced.is_some() {
            navigation.note.set(Some(Note::DraftShelved));
        }
        let replaced = (change == Change::Replaces && drafts::adds_to(&shown, &[example, script])).then_some(shown);
        let is_safe = displaced.into_iter().chain(replaced).all(drafts::shelve);
        // With no draft of its own, the front page would show its lesson's.
        let is_needed = id == LINKED || script != example || id == FRONT && drafts::script(HOME).is_some();
        let is_kept = is_safe && drafts::save(&id, is_needed.then_some(script), self.seed.get_untracked());
        if !is_safe || !is_kept && !navigation.is_storage_refused.get_value() {
            navigation.note.set(Some(Note::DraftNotSaved));
        }
        navigation.is_storage_refused.set_value(!is_kept);
        if is_kept && !drafts::is_like(script, example) {
            leptos::task::spawn_local(async move {
                navigation.may_be_cleared.set(!glue::ask_for_lasting_storage().await.is_truthy());
            });
        }
        is_kept
    }
}
