//! Marks one submission, by running its editable part inside the teacher's copy.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use fanin::Engine;
use fanin::model::{Clock, ErrorReport, Record};
use fanin::runtime::Host;
use fanin::scenario::{Observer, PrintOptions};
use fanin_course::script::challenge::{Mark, editable, flaw, with_part};
use fanin_course::script::lesson::Figures;
use fanin_course::script::{Outline, is_drawn};
use futures::FutureExt;
use futures::executor::block_on;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::sealed::Sealed;

/// Beside the run that the student saw.
const HIDDEN_RUNS: usize = 2;
const MEMORY_LIMIT: &str = "SET fanin.memory_limit = '256MB'";
const MOST_ROWS: usize = 100_000;

#[derive(Serialize)]
pub struct Grade {
    pub submission: String,
    pub passed: bool,
    pub par: bool,
    /// Those that were met in every run.
    pub goals_met: usize,
    pub goals: usize,
    /// In the run that the student saw. A workload has none.
    pub simulated_ms: Option<f64>,
    pub reason: String,
}

pub struct Marker {
    outline: Outline,
    /// The teacher's copy with each set of values, and its seed. The first is as it was handed out.
    worlds: Vec<(String, u64)>,
    goals: usize,
    timeout: Duration,
}

struct Judged {
    marks: Vec<Mark>,
    par: bool,
    simulated_ms: Option<f64>,
    mistakes: Vec<(u32, String)>,
}

impl Marker {
    /// A challenge that does not run is the teacher's to mend, and must not fail the class.
    pub fn new(script: &str, timeout: Duration) -> Result<Marker, String> {
        let outline = Outline::of(script);
        flaw(script, &outline).map_or(Ok(()), Err)?;
        // The same on every marking, and not to be worked out from the students' copy.
        let secret = Sha256::digest(script);
        let mut worlds = vec![(script.to_owned(), 0)];
        let values = outline.challenge.variations.iter().map(|(_, values)| values.len());
        for run in 0..values.fold(HIDDEN_RUNS, usize::max) {
            let seed = secret[..4].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte)) + run as u64 + 1;
            worlds.push((varied(script, &outline, run)?, seed));
        }
        let mut marker = Marker { outline, worlds, goals: 0, timeout };
        for (script, seed) in &marker.worlds {
            let judged =
                marker.judge(script, *seed).map_err(|cause| format!("the challenge itself does not run. {cause}"))?;
            if let Some((line, mistake)) = judged.mistakes.first() {
                return Err(format!("line {line}: {mistake}"));
            }
            marker.goals = judged.marks.len();
        }
        Ok(marker)
    }

    pub fn grade(&self, submission: String, script: Result<String, String>) -> Grade {
        let (reason, goals) = (String::new(), self.goals);
        let mut grade =
            Grade { submission, passed: false, par: false, goals_met: 0, goals, simulated_ms: None, reason };
        let outcome = catch_unwind(AssertUnwindSafe(|| self.mark(&script?, &mut grade)));
        let outcome = outcome.unwrap_or_else(|_| Err("fanin itself failed on it. Mark it by hand.".into()));
        grade.passed = outcome.is_ok();
        grade.par &= grade.passed;
        grade.reason = outcome.err().unwrap_or_else(|| "Every goal is met.".into()).replace(char::is_control, " ");
        grade
    }

    fn mark(&self, script: &str, grade: &mut Grade) -> Result<(), String> {
        let title =
            Outline::of(script).title.filter(|title| self.outline.title.as_ref().is_some_and(|own| own != title));
        if let Some(title) = title {
            return Err(format!("It is for another challenge: {title}."));
        }
        // A script without the two lines is taken to be the part alone.
        let part = editable(script).map_or(script, |range| &script[range]);
        self.outline.challenge.refusal(part).map_or(Ok(()), Err)?;
        grade.par = true;
        for (run, (world, seed)) in self.worlds.iter().enumerate() {
            let when = if run == 0 { "" } else { "On other data: " };
            grade.goals_met = 0;
            let script = with_part(world, part).unwrap_or_default();
            let judged = self.judge(&script, *seed).map_err(|cause| format!("{when}{cause}"))?;
            let missed: Vec<_> =
                judged.marks.iter().filter(|mark| !mark.is_met).map(|mark| mark.text.trim_end_matches('.')).collect();
            grade.goals_met = judged.marks.len() - missed.len();
            grade.par &= judged.par;
            grade.simulated_ms = grade.simulated_ms.or(judged.simulated_ms);
            if !missed.is_empty() {
                return Err(format!("{when}Not met: {}.", missed.join("; ")));
            }
        }
        Ok(())
    }

    fn judge(&self, script: &str, seed: u64) -> Result<Judged, String> {
        let outline = Outline::of(script);
        let records = self.run(script, &outline, seed)?;
        let [before, after, next] = [&outline.before, &outline.after, &outline.afterwards]
            .map(|marker| marker.as_ref().and_then(|marker| marker.query(&records)));
        let after = after.ok_or("It runs no query.")?;
        let (figures, challenge) = (Figures { next, ..Figures::new(&outline, before, after) }, &self.outline.challenge);
        Ok(Judged {
            marks: challenge.marks(&figures),
            par: challenge.par(&figures).is_some_and(|par| par.is_met),
            simulated_ms: after.trace.as_ref().map(|trace| trace.total_ms),
            mistakes: challenge.mistakes(&figures),
        })
    }

    fn run(&self, script: &str, outline: &Outline, seed: u64) -> Result<Vec<Record>, String> {
        let host = Rc::new(Sealed(Rc::default()));
        let (mut engine, clock) = (Engine::new(host.clone(), Clock::Virtual, seed), host.clock());
        let deadline = clock.now() + self.timeout;
        let mut run = |script: &str, kept: &mut Kept| {
            block_on(engine.run(script, kept, clock.sleep_until(deadline).boxed_local())).map_err(|error| match error {
                _ if clock.now() >= deadline => format!("It did not end within {} s.", self.timeout.as_secs()),
                ErrorReport { message, sqlstate, .. } => format!("ERROR: {message} ({sqlstate})"),
            })
        };
        let mut kept = Kept::default();
        run(MEMORY_LIMIT, &mut kept)?;
        let (main, rest) = script.split_at(outline.afterwards.as_ref().map_or(script.len(), |marker| marker.offset));
        if let Err(cause) = run(main, &mut kept) {
            let is_drawn_failure = kept.0.last().is_some_and(|record| record.error.is_some() && record.trace.is_some());
            if !(outline.draws_failure && is_drawn_failure && clock.now() < deadline) {
                return Err(cause);
            }
        }
        // The markers go by line numbers.
        run(&("\n".repeat(main.matches('\n').count()) + rest), &mut kept)?;
        Ok(kept.0)
    }
}

/// The teacher's copy with each varied variable at another of its values.
fn varied(script: &str, outline: &Outline, run: usize) -> Result<String, String> {
    outline.challenge.variations.iter().try_fold(script.to_owned(), |script, (name, values)| {
        let variable = Outline::of(&script).variables.into_iter().find(|variable| variable.name == *name);
        match variable.zip(values.iter().cycle().nth(run)) {
            Some((variable, value)) => Ok(variable.write(&script, value)),
            None => Err(format!("@vary {name} needs some values, and a \\set line for that variable")),
        }
    })
}

#[derive(Default)]
struct Kept(Vec<Record>);

impl Observer for Kept {
    fn row_limit(&self) -> Option<usize> {
        Some(MOST_ROWS)
    }

    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.0.extend((is_drawn(&record) || record.error.is_some()).then_some(record));
    }
}
