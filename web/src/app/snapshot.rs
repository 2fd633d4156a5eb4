//! The page's state as a link or a file holds it, and back.

use fanin_course::link::{Numbers, PinnedRun, Snapshot, View};
use fanin_model::Clock;
use leptos::prelude::*;

use super::navigation::Note;
use super::outcome::Choice;
use super::{Page, Pin, Scenario, Tab};
use crate::run::Run;

impl Page {
    pub fn snapshot(self) -> Snapshot {
        untrack(|| {
            let Scenario { script, clock, seed } = self.scenario();
            let pinned = self.pinned.get().map(|Pin { scenario: Scenario { script, clock, seed }, statement }| {
                PinnedRun { script, clock, seed, statement }
            });
            let view = View {
                tab: self.tab.get().map(|tab| tab.id().to_owned()),
                critical_path: self.critical_path.get(),
                step: self.outline.read().is_lesson().then(|| self.step.get()),
                vote: self.vote.get(),
                guess: self.guess.get(),
                answer_shown: self.answer_shown.get(),
                ..if self.is_settled() { self.view_of_runs() } else { View::default() }
            };
            let numbers = if self.is_settled() { self.numbers() } else { Vec::new() };
            Snapshot { script, clock, seed, pinned, view, sweep: self.sweep_view.get(), numbers, ..Snapshot::default() }
        })
    }

    /// Whether the runs on screen are those of the script as it stands.
    pub fn is_settled(self) -> bool {
        let is_current = self.outcome.get().is_some_and(|outcome| self.script.with(|script| outcome.script == *script));
        is_current && self.progress.with(Option::is_none) && self.navigation.restoring.with(Option::is_none)
    }

    /// Whether a view is waiting to be put back, so that what changes on screen is not the user's doing.
    pub fn is_restoring(self) -> bool {
        self.navigation.restoring.with_untracked(Option::is_some)
    }

    fn view_of_runs(self) -> View {
        let choice = self.choice.get();
        View {
            statement: if let Some(Choice::Statement(index)) = choice { Some(index) } else { None },
            comparison: choice == Some(Choice::Comparison),
            focus: Some(self.focus.get()),
            selected: self.selected.get(),
            cursor_ms: self.cursor_ms.get(),
            zoom: Some(self.zoom.get()),
            ..View::default()
        }
    }

    fn numbers(self) -> Vec<Numbers> {
        let simulated = self.runs.get().into_iter().filter(|run| run.record.clock == Clock::Virtual);
        simulated.map(|run| Numbers::of(&run.record)).collect()
    }

    /// Takes what a run depends on. The rest waits for that run.
    pub(super) fn restore(self, snapshot: Snapshot) {
        let pin = |PinnedRun { script, clock, seed, statement }| Pin {
            scenario: Scenario { script, clock, seed },
            statement,
        };
        let lesson = self.outline.get_untracked().lesson;
        let step = snapshot.view.step.unwrap_or(lesson.first_question()).min(lesson.steps.len().saturating_sub(1));
        let choices = lesson.steps.get(step).map_or(0, |step| step.choices.len());
        self.step.set(step);
        self.guess.set(snapshot.view.guess);
        self.clock.set(snapshot.clock);
        self.seed.set(snapshot.seed);
        self.pinned.set(snapshot.pinned.clone().map(pin));
        self.tab.set(snapshot.view.tab.as_deref().and_then(Tab::from_id));
        self.vote.set(snapshot.view.vote.filter(|vote| *vote < choices));
        self.answer_shown.set(snapshot.view.answer_shown);
        self.critical_path.set(snapshot.view.critical_path);
        self.sweep_view.set(snapshot.sweep.clone());
        self.navigation.restoring.set(Some(snapshot));
    }

    /// Puts back the view of each snapshot that is opened, when its runs arrive.
    pub(super) fn restore_views(self) {
        let restoring = self.navigation.restoring;
        Effect::new(move || {
            let Some(outcome) = self.outcome.get() else { return };
            let Some(snapshot) = restoring.get_untracked() else { return };
            let awaited = Scenario { script: snapshot.script.clone(), clock: snapshot.clock, seed: snapshot.seed };
            if outcome.scenario() != awaited {
                // Either the last script's run came late, or this one was edited before it first ran well.
                if self.scenario() != awaited {
                    restoring.set(None);
                }
                return;
            }
            let view = &snapshot.view;
            let choice = view.statement.map(Choice::Statement).or(view.comparison.then_some(Choice::Comparison));
            let is_offered = |choice: &Choice| outcome.choices().iter().any(|(offered, _)| offered == choice);
            if choice != self.choice.get_untracked() && choice.as_ref().is_some_and(is_offered) {
                self.choose(choice);
            }
            // After the timeline has reset itself for the new runs.
            leptos::task::spawn_local(async move {
                leptos::task::tick().await;
                untrack(|| self.restore_view(&snapshot));
                restoring.set(None);
            });
        });
    }

    /// A link may have been written by hand, so nothing in it is trusted to fit the runs.
    fn restore_view(self, snapshot: &Snapshot) {
        let (view, runs) = (&snapshot.view, self.runs.get());
        let total_ms = runs.iter().map(Run::total_ms).fold(0.0, f64::max);
        if let Some((focus, run)) = view.focus.and_then(|focus| Some((focus, runs.get(focus)?))) {
            self.focus.set(focus);
            self.selected.set(view.selected.iter().copied().filter(|id| run.node(*id).is_some()).collect());
        }
        if let Some(ms) = view.cursor_ms {
            self.cursor_ms.set(Some(ms.clamp(0.0, total_ms)));
        }
        if let Some(zoom) = view.zoom {
            self.zoom.set(zoom);
        }
        if let Some(sentence) = snapshot.difference(&self.numbers()) {
            self.navigation.note.set(Some(Note::NumbersChanged(sentence)));
        }
    }
}
