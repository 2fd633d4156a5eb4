//! Which runs are on screen: the script's own, or the latest against one that was pinned.

use std::rc::Rc;

use fanin_course::script::difference::differences;
use fanin_model::ErrorReport;
use leptos::prelude::*;

use super::outcome::{Choice, Outcome};
use super::{Alert, Page, Panel, Pin};
use crate::run::Run;

impl Page {
    pub fn show(self, outcome: Outcome) {
        let choice = untrack(|| self.choice_carried_to(&outcome)).or_else(|| outcome.default_choice());
        self.outcome.set(Some(Rc::new(outcome)));
        self.choose(choice);
    }

    /// What the user picked or pinned stays on screen from one run to the next.
    fn choice_carried_to(self, outcome: &Outcome) -> Option<Choice> {
        let (earlier, choice) = (self.outcome.get()?, self.choice.get()?);
        match choice {
            _ if self.pinned.with(Option::is_none) && earlier.default_choice() == Some(choice) => None,
            Choice::Statement(index) => earlier.counterpart(index, outcome).map(Choice::Statement),
            Choice::Comparison => (!outcome.statements(choice).is_empty()).then_some(choice),
        }
    }

    pub fn choose(self, choice: Option<Choice>) {
        self.selected.set(Vec::new());
        self.choice.set(choice);
        self.redraw();
    }

    /// Shows runs that are no part of the last good outcome.
    pub fn show_runs(self, runs: Vec<Run>) {
        self.selected.set(Vec::new());
        self.differences.set(Vec::new());
        self.set_runs(runs);
    }

    /// Keeps the run in focus as "before".
    pub fn pin(self) {
        let Some((outcome, choice)) = self.outcome.get_untracked().zip(self.choice.get_untracked()) else { return };
        let statements = outcome.statements(choice);
        let statement = statements.get(self.focus.get_untracked()).or(statements.last()).map(|(_, index)| *index);
        let pin = Pin { scenario: outcome.scenario(), statement };
        self.baseline.set_value(Some(outcome));
        self.pinned.set(Some(pin));
        self.choose(Some(choice));
    }

    pub fn unpin(self) {
        self.pinned.set(None);
        self.baseline.set_value(None);
        self.choose(self.choice.get_untracked());
    }

    /// Whether the runs on screen are those that the script's own words are about.
    pub fn shows_evidence(self) -> bool {
        let default = self.outcome.get().and_then(|outcome| outcome.default_choice());
        default.is_some() && default == self.choice.get() && self.pinned.with(Option::is_none)
    }

    /// Whether the first of the runs is the pinned one, which it is not for a statement that only this run has.
    pub fn shows_pinned_run(self) -> bool {
        self.pinned.with(Option::is_some) && self.runs.with(Vec::len) > 1
    }

    /// Whether a lesson keeps "after" back, for a prediction or a later step. `runs` then holds only "before".
    pub fn after_hidden(self) -> bool {
        self.choice.get() == Some(Choice::Comparison)
            && self.runs.with(Vec::len) == 1
            && self.pinned.with(Option::is_none)
    }

    /// The outcome that holds the pinned run, if that has been run.
    pub(super) fn baseline_of(self, pin: &Pin) -> Option<Rc<Outcome>> {
        self.baseline.get_value().filter(|outcome| outcome.scenario() == pin.scenario)
    }

    /// Takes the runs afresh from the outcome, and keeps the selection.
    pub(super) fn redraw(self) {
        let outcome = self.outcome.get_untracked();
        self.evidence.set(outcome.as_ref().and_then(|outcome| outcome.evidence()));
        let shown = outcome.zip(self.choice.get_untracked());
        match untrack(|| shown.map_or(Ok(Vec::new()), |(outcome, choice)| self.runs_of(&outcome, choice))) {
            Ok(runs) => self.set_runs(runs),
            Err(cause) => {
                let message = format!("The statement ran, but the page cannot show it: {cause}");
                let report = ErrorReport { message, ..ErrorReport::default() };
                self.alert.set(Some(Alert::Failed { report, run: None }));
            }
        }
    }

    fn runs_of(self, outcome: &Rc<Outcome>, choice: Choice) -> Result<Vec<Run>, String> {
        let caption = self.evidence.get().and_then(|evidence| evidence.outline.lesson.caption(&evidence.figures()));
        let pinned = self.pinned.get().and_then(|pin| {
            let baseline = self.baseline_of(&pin)?;
            let index = pin.statement.or_else(|| Some(baseline.statements(baseline.default_choice()?).pop()?.1))?;
            Some((baseline, index))
        });
        let step = self.step_of(&outcome.outline).filter(|_| outcome.outline.is_lesson() && self.shows(Panel::Lesson));
        let hides_after = step.is_some_and(|step| step.shows_only_before || step.asks() && !self.answer_shown.get());
        let sides = match (&pinned, &outcome.statements(choice)[..]) {
            (Some((baseline, pinned)), statements @ &[.., (label, last)]) => {
                // Both sides are of one statement: the pinned one if that is on screen, and else the one that is.
                let followed = baseline.counterpart(*pinned, outcome);
                let followed = followed.filter(|new| statements.iter().any(|(_, shown)| shown == new));
                match followed.map(|new| (*pinned, new)).or_else(|| Some((outcome.counterpart(last, baseline)?, last)))
                {
                    Some((old, new)) => vec![(baseline, old, "The pinned run"), (outcome, new, "This run")],
                    None => vec![(outcome, last, label)],
                }
            }
            (_, &[(before, old), (after, new)]) if !hides_after => {
                vec![(outcome, old, before), (outcome, new, caption.as_deref().unwrap_or(after))]
            }
            (_, &[(label, index), ..]) => vec![(outcome, index, label)],
            _ => Vec::new(),
        };
        self.differences.set(match sides[..] {
            [(before, old, _), (after, new, _)] => differences(&before.conditions(old), &after.conditions(new)),
            _ => Vec::new(),
        });
        sides.into_iter().map(|(outcome, index, label)| Ok(outcome.run(index)?.named(label))).collect()
    }

    fn set_runs(self, runs: Vec<Run>) {
        if runs.len() != self.runs.with_untracked(Vec::len) {
            self.focus.set(runs.len().saturating_sub(1));
            self.selected.set(Vec::new());
        }
        if self.runs.with_untracked(|shown| *shown != runs) {
            self.runs.set(runs);
        }
    }
}
