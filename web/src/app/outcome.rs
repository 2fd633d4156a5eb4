//! A script that ran to its end: its statements, and which of them to show.

use std::cell::{Cell, RefCell};

use fanin_course::script::counterpart::{Queries, Query};
use fanin_course::script::difference::Conditions;
use fanin_model::Clock;

use super::Scenario;
use super::evidence::Evidence;
use super::glue::{self, RawRecord};
use crate::format::excerpt;
use crate::run::Run;
use fanin_course::script::{Marker, Outline};

/// The menu of statements lists the last this many.
const MOST_CHOICES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Comparison,
    Statement(usize),
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub line: u32,
    pub text: String,
    pub count: u64,
}

pub struct Outcome {
    pub script: String,
    pub outline: Outline,
    pub clock: Clock,
    pub seed: u32,
    /// Whether the tab was hidden, when browsers slow timers down.
    pub in_background: Cell<bool>,
    pub records: Vec<RawRecord>,
    /// The records of each further measured run.
    repeats: RefCell<Vec<Vec<RawRecord>>>,
    /// The statements that have been converted, by their index.
    converted: RefCell<Vec<(usize, Run)>>,
}

impl Outcome {
    pub fn new(Scenario { script, clock, seed }: Scenario, records: Vec<RawRecord>) -> Outcome {
        let (in_background, repeats, converted) = Default::default();
        Outcome { outline: Outline::of(&script), script, clock, seed, in_background, records, repeats, converted }
    }

    pub fn scenario(&self) -> Scenario {
        Scenario { script: self.script.clone(), clock: self.clock, seed: self.seed }
    }

    /// Takes another run of the same scenario, unless it went another way.
    pub fn add_repeat(&self, repeat: Outcome) {
        let course = |records: &[RawRecord]| -> Vec<_> {
            records.iter().map(|record| (record.line(), record.error().is_some())).collect()
        };
        if course(&repeat.records) == course(&self.records) {
            self.in_background.set(self.in_background.get() || repeat.in_background.get());
            self.repeats.borrow_mut().push(repeat.records);
            self.converted.take();
        }
    }

    /// The comparison if the script marks one, and otherwise its last query.
    pub fn default_choice(&self) -> Option<Choice> {
        let end = self.outline.afterwards.as_ref().map_or(u32::MAX, |marker| marker.line);
        let is_query = |record: &RawRecord| record.line() < end && (returns_rows(record) || record.error().is_some());
        // A query after a workload only looks at what that has left.
        let last = self.records.iter().rposition(|record| record.workload().is_some());
        let last = last.or(self.records.iter().rposition(is_query)).or(self.records.len().checked_sub(1));
        match self.compared() {
            Some([_, (_, after)]) if last <= Some(after) => Some(Choice::Comparison),
            _ => last.map(Choice::Statement),
        }
    }

    pub fn queries(&self) -> Queries<'_> {
        let queries = self.records.iter().enumerate().filter(|(_, record)| returns_rows(record) || is_drawn(record));
        let query = |(index, record): (usize, &RawRecord)| Query { index, line: record.line(), sql: record.sql() };
        Queries { script: &self.script, all: queries.map(query).collect() }
    }

    /// The index that one of these statements has in another outcome.
    pub fn counterpart(&self, index: usize, other: &Outcome) -> Option<usize> {
        let queries = self.queries();
        match queries.seat_of(index) {
            Some(_) => queries.counterpart(index, &other.queries()),
            // What is no query is shown only as the last statement of a script that has none.
            None => other
                .records
                .len()
                .checked_sub(1)
                .filter(|last| other.default_choice() == Some(Choice::Statement(*last))),
        }
    }

    pub fn choices(&self) -> Vec<(Choice, String)> {
        let caption = |query: &Query| format!("Line {}: {}", query.line, excerpt(&query.sql, 48));
        let mut choices: Vec<_> = (self.queries().all.iter().rev())
            .take(MOST_CHOICES)
            .map(|query| (Choice::Statement(query.index), caption(query)))
            .chain(self.compared().map(|_| (Choice::Comparison, "Before and after".to_owned())))
            .collect();
        choices.reverse();
        choices
    }

    pub fn runs(&self, choice: Choice) -> Result<Vec<Run>, String> {
        self.statements(choice).into_iter().map(|(label, index)| Ok(self.run(index)?.named(label))).collect()
    }

    /// The name and index of each statement that a choice shows.
    pub fn statements(&self, choice: Choice) -> Vec<(&str, usize)> {
        match choice {
            Choice::Statement(index) => vec![("", index)],
            Choice::Comparison => self.compared().map(Vec::from).unwrap_or_default(),
        }
    }

    /// One statement's run. Of measured repeats, the median one.
    pub fn run(&self, index: usize) -> Result<Run, String> {
        if let Some((_, run)) = self.converted.borrow().iter().find(|(known, _)| *known == index) {
            return Ok(run.clone());
        }
        let repeats = self.repeats.borrow();
        let mut all: Vec<_> = repeats.iter().chain([&self.records]).filter_map(|records| records.get(index)).collect();
        all.sort_by(|a, b| a.elapsed_ms().total_cmp(&b.elapsed_ms()));
        let mut run = Run::new("", glue::through_json(all.get(all.len() / 2).ok_or("it has no record")?)?);
        if self.clock == Clock::Real {
            run.samples = all.iter().map(|record| record.elapsed_ms()).collect();
        }
        self.converted.borrow_mut().push((index, run.clone()));
        Ok(run)
    }

    /// All that led up to a statement.
    pub fn conditions(&self, index: usize) -> Conditions<'_> {
        // A call that lays out the cluster is a SELECT only in form.
        let command = |record: &RawRecord| record.plain_sql().map_or_else(|| record.command(), |_| "ALTER".to_owned());
        let statements = self.records.iter().take(index + 1).map(|record| (command(record), record.sql()));
        let settings =
            self.run(index).ok().and_then(|run| Some(run.record.plan.as_ref()?.settings.clone())).unwrap_or_default();
        Conditions { script: &self.script, seed: self.seed, settings, statements: statements.collect() }
    }

    pub fn evidence(&self) -> Option<Evidence> {
        let mut runs = self.runs(self.default_choice()?).ok()?;
        let next = self.outline.afterwards.as_ref().and_then(|marker| self.run(self.query_after(marker)?).ok());
        Some(Evidence { after: runs.pop()?, before: runs.pop(), next, outline: self.outline.clone().into() })
    }

    pub fn notices(&self) -> Vec<Notice> {
        let mut notices: Vec<Notice> = Vec::new();
        for record in &self.records {
            for text in record.notices().unwrap_or_default() {
                match notices.last_mut() {
                    Some(last) if last.text == text && last.line == record.line() => last.count += 1,
                    _ => notices.push(Notice { line: record.line(), text, count: 1 }),
                }
            }
        }
        notices
    }

    pub fn query_after(&self, marker: &Marker) -> Option<usize> {
        self.records.iter().position(|record| record.line() > marker.line && is_drawn(record))
    }

    fn compared(&self) -> Option<[(&str, usize); 2]> {
        let (before, after) = (self.outline.before.as_ref()?, self.outline.after.as_ref()?);
        let (first, second) = (self.query_after(before)?, self.query_after(after)?);
        (first != second).then_some([(&before.label, first), (&after.label, second)])
    }
}

fn returns_rows(record: &RawRecord) -> bool {
    record.columns().length() > 0 && record.plain_sql().is_none()
}

/// As `fanin_course::script::is_drawn`.
fn is_drawn(record: &RawRecord) -> bool {
    let has_trips = record.trace().is_some_and(|trace| trace.round_trips() > 0.0);
    record.plain_sql().is_none() && (record.plan().is_some() || record.workload().is_some() || has_trips)
}
