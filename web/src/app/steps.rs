//! Moving through a lesson, and on through the course.

use fanin_course::script::Outline;
use fanin_course::script::lesson::{Stage, Step};
use leptos::prelude::*;

use super::Page;
use super::examples::{self, FRONT};

/// An edit may have left a lesson with fewer steps.
pub fn step_at(outline: &Outline, place: usize) -> Option<&Step> {
    outline.lesson.steps.get(place).or(outline.lesson.steps.last())
}

impl Page {
    /// The current step, in the script as it ran or as it stands.
    pub fn step_of(self, outline: &Outline) -> Option<&Step> {
        step_at(outline, self.step.get())
    }

    pub fn stage(self) -> Stage {
        self.shown_step.read().as_ref().map_or(Stage::Timeline, |step| step.stage)
    }

    /// Whether a question is waiting for its prediction.
    pub fn is_asking(self) -> bool {
        !self.answer_shown.get() && self.shown_step.read().as_ref().is_some_and(Step::asks)
    }

    /// Whether this is the front page, and no other script has been put in the place of its own.
    pub fn is_front(self) -> bool {
        self.source.with(|(id, original)| id == FRONT && self.script.read().lines().next() == original.lines().next())
    }

    /// The front page shows its lesson's end, which is a finished comparison.
    pub(super) fn begin_lesson(self) {
        self.hide_answer();
        self.answer_shown.set(self.is_front());
        self.step.set(if self.is_front() { self.outline.read().lesson.steps.len().saturating_sub(1) } else { 0 });
    }

    pub fn hide_answer(self) {
        self.vote.set(None);
        self.guess.set(None);
        self.answer_shown.set(false);
    }

    /// The step that is so many places on, if this lesson has it.
    pub fn step_after(self, places: isize) -> Option<usize> {
        let count = self.outline.read().lesson.steps.len();
        self.step.get().min(count.checked_sub(1)?).checked_add_signed(places).filter(|step| *step < count)
    }

    /// Goes to the next step or the one before, which may be in another lesson.
    pub fn move_on(self, places: isize) {
        let id = self.source.get_untracked().0;
        match untrack(|| self.step_after(places)) {
            Some(step) => {
                self.hide_answer();
                self.step.set(step);
                self.cursor_ms.set(None);
                let is_short = window().location().hash().is_ok_and(|hash| !hash.is_empty() && !hash.contains('='));
                if let Some(fragment) = self.short_fragment().filter(|_| is_short) {
                    self.navigation.visit.get_value().move_to(&fragment);
                }
            }
            None => examples::in_course_after(&id, places).into_iter().for_each(|next| self.go_to(&next.id)),
        }
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
}
