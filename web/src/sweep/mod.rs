//! The Sweep tab. `fanin_course::sweep` plans the runs and draws the chart; this runs them and takes the user's input.

mod chart;
mod panel;

use fanin_course::link::SweepView;
use fanin_course::script::counterpart::Seat;
use fanin_course::sweep::{Reading, Sweep};
use fanin_model::Record;
use leptos::prelude::*;

use crate::app::outcome::{Choice, Outcome};
use crate::app::{Page, Scenario, glue};
pub use panel::SweepPanel;

impl Page {
    /// The knobs that the user chose, or else those that the script suggests.
    fn swept(self) -> SweepView {
        self.outline.with(|outline| self.sweep_view.get().unwrap_or_default().within(outline))
    }

    /// The query on screen, if the user picked another than the script's comparison or its last.
    fn swept_query(self) -> Option<Seat> {
        let (outcome, choice) = (self.outcome.get()?, self.choice.get()?);
        match choice {
            Choice::Statement(index) if outcome.default_choice() != Some(choice) => outcome.queries().seat_of(index),
            _ => None,
        }
    }

    /// Whether the sweep on screen is what the open script would give.
    fn sweep_holds(self) -> bool {
        let (script, clock, seed) = (self.script.get(), self.clock.get(), self.seed.get().into());
        let query = self.swept_query();
        let holds =
            |sweep: &Sweep| (sweep.clock, sweep.seed, sweep.query) == (clock, seed, query) && sweep.holds_for(&script);
        self.sweep.with(|sweep| sweep.as_ref().is_some_and(holds))
    }

    /// Runs the points of the chosen sweep that have not run yet.
    fn continue_sweep(self) -> Result<(), String> {
        let Scenario { script, clock, seed } = self.scenario();
        let (x, series) =
            self.outline.with(|outline| self.swept().knobs(outline)).ok_or("This script has no knobs.")?;
        let (mut planned, query) = (Sweep::plan(&script, clock, seed.into(), x, series)?, self.swept_query());
        planned.query = query;
        let begun = self.sweep.get().filter(|begun| self.sweep_holds() && begun.turns_as(&planned));
        let sweep = begun.unwrap_or(planned);
        let left: Vec<_> = (0..sweep.points.len()).filter(|point| sweep.points[*point].reading.is_none()).collect();
        if left.is_empty() {
            return Ok(());
        }
        let scenarios = left.iter().map(|point| Scenario { script: sweep.script_at(*point), clock, seed }).collect();
        self.sweep.set(Some(sweep));
        self.run_each(scenarios, move |index, outcome| {
            let reading = outcome.and_then(|outcome| reading(&outcome, query));
            self.sweep.update(|sweep| {
                if let Some(point) = sweep.as_mut().and_then(|sweep| sweep.points.get_mut(left[index])) {
                    point.reading = Some(reading);
                }
            });
        });
        Ok(())
    }

    /// Turns the knobs to a point's stops, and shows its timeline.
    fn open_point(self, point: usize) {
        // The points of an outdated sweep would undo the user's edits.
        let Some(sweep) = self.sweep.get_untracked().filter(|_| untrack(|| self.sweep_holds())) else { return };
        self.edit(sweep.script_at(point));
        self.run();
        glue::bring_into_view(".stage");
    }
}

fn reading(outcome: &Outcome, query: Option<Seat>) -> Result<Reading, String> {
    let records: Result<Vec<Record>, _> = outcome.records.iter().map(|record| glue::through_json(record)).collect();
    let Some(seat) = query else { return Reading::of(&outcome.outline, &records?) };
    let index = outcome.queries().index_at(seat).ok_or_else(|| format!("line {} ran no such query", seat.line))?;
    Ok(Reading::of_queries(&outcome.outline, &records?, None, index))
}
