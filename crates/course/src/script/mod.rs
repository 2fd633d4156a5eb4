//! What a script's comments tell the page: its title and notes, its knobs, and which queries to compare.
//!
//! A directive is a line comment such as `-- @title Four shards`. The engine sees only a comment.

pub mod advice;
mod assignment;
pub mod challenge;
pub mod cluster;
pub mod counterpart;
pub mod difference;
mod effect;
mod include;
mod knob;
pub mod lesson;
pub mod load;
mod transport;
mod typed;
pub mod workload;

pub use assignment::Assignment;
use challenge::Challenge;
pub use effect::why_no_effect;
use fanin_model::Record;
pub use include::end_of_includes;
pub use knob::{Group, Knob, Stop};
use lesson::Lesson;
pub use transport::Transport;
pub use typed::plain_number;

/// A lesson shows this many knobs, and the rest under More.
const MOST_LESSON_KNOBS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub title: Option<String>,
    pub note: Option<String>,
    pub published: Vec<String>,
    pub lesson: Lesson,
    pub challenge: Challenge,
    pub knobs: Vec<Knob>,
    /// The lines of the `@knob` directives that could not be read.
    pub broken_knobs: Vec<u32>,
    /// Every `\set`, with or without a knob.
    pub variables: Vec<Assignment>,
    /// The line that gives the servers their `url`.
    pub transport: Option<Assignment>,
    pub before: Option<Marker>,
    pub after: Option<Marker>,
    /// `Gather: what that means`. A sweep shades the points where this query's plan has such a node.
    pub watch: Option<Marker>,
    /// `name` or `name by name`: the variables or settings of the sweep that is offered first.
    sweep: String,
    /// The name of a line that a sweep adds: what "before" would take if the knob divided its time.
    pub ideal: Option<String>,
    /// Whether a query that fails is the point of the script, and should be drawn.
    pub draws_failure: bool,
    /// What is below runs even after such a failure.
    pub afterwards: Option<Marker>,
    /// The byte offset at which the set-up ends, if its data may be kept from one run to the next.
    pub keep: Option<usize>,
    pub has_workload: bool,
    /// The flags of the advice that it asks for.
    pub advise: Option<Marker>,
}

/// Names the first query that follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub label: String,
    pub line: u32,
    pub offset: usize,
}

impl Marker {
    /// The record of the query that it names, among those of a run of its script.
    pub fn query<'a>(&self, records: &'a [Record]) -> Option<&'a Record> {
        records.iter().find(|record| record.line > self.line && is_drawn(record))
    }
}

/// Whether a statement has a picture: a plan, a workload, or a timeline of round trips. A call that lays out the cluster has none.
pub fn is_drawn(record: &Record) -> bool {
    record.plain_sql.is_none()
        && (record.plan.is_some()
            || record.workload.is_some()
            || record.trace.as_ref().is_some_and(|it| it.round_trips > 0))
}

impl Outline {
    pub fn of(script: &str) -> Outline {
        let mut outline = Outline::default();
        let mut lines = lines(script).zip(1..).peekable();
        while let Some(((offset, line), number)) = lines.next() {
            let Some(directive) = line.strip_prefix("-- @") else {
                outline.variables.extend(Assignment::read(line, offset).filter(|line| !line.is_setting));
                outline.has_workload |= workload::is_command(line);
                // A pgbench script's `\set` is not psql's.
                while line.starts_with("\\script")
                    && lines.next_if(|((_, line), _)| line.trim() != "\\endscript").is_some()
                {}
                continue;
            };
            let (name, text) = directive.split_once(' ').unwrap_or((directive, ""));
            let mut text = text.trim().to_owned();
            while let Some(((_, more), _)) = lines.next_if(|((_, line), _)| line.starts_with("--  ")) {
                text.extend([" ", more[2..].trim()]);
            }
            let assignment = lines.peek().and_then(|((offset, line), _)| Assignment::read(line, *offset));
            let marker = |unnamed: &str| {
                Some(Marker { label: if text.is_empty() { unnamed } else { &text }.to_owned(), line: number, offset })
            };
            match name {
                "title" => outline.title = Some(text),
                "note" => outline.note = Some(text),
                "published" => outline.published.push(text),
                "knob" => match assignment.and_then(|assignment| Knob::read(&text, assignment)) {
                    Some(knob) => outline.knobs.push(knob),
                    None => outline.broken_knobs.push(number),
                },
                "transport" => outline.transport = assignment,
                "before" => outline.before = marker("The first query"),
                "after" => outline.after = marker("The second query"),
                "watch" => outline.watch = marker(""),
                "advise" => outline.advise = marker(""),
                "sweep" => outline.sweep = text,
                "ideal" => outline.ideal = Some(text),
                "failure" => outline.draws_failure = true,
                "afterwards" => outline.afterwards = marker(""),
                "keep" => outline.keep = Some(offset),
                _ => {
                    outline.lesson.read(name, &text, number);
                    outline.challenge.read(name, &text, number);
                }
            }
        }
        if outline.is_lesson() {
            let shown = outline.knobs.iter_mut().filter(|knob| !knob.is_under_more);
            shown.skip(MOST_LESSON_KNOBS).for_each(|knob| knob.is_under_more = true);
        }
        outline
    }

    pub fn is_lesson(&self) -> bool {
        self.lesson.steps.iter().any(|step| step.asks() || !step.words.is_empty())
    }

    pub fn is_challenge(&self) -> bool {
        !self.challenge.task.is_empty()
    }

    /// The knob of a variable or setting.
    pub fn knob(&self, name: &str) -> Option<&Knob> {
        self.knobs.iter().find(|knob| knob.assignment.name == name)
    }

    pub fn has_sweep(&self) -> bool {
        !self.sweep.is_empty()
    }

    /// The knobs to sweep across and by, until the user picks others.
    pub fn suggested_sweep(&self) -> (usize, Option<usize>) {
        let (x, series) = self.sweep.split_once(" by ").unwrap_or((&self.sweep, ""));
        let knob = |name: &str| self.knobs.iter().position(|knob| knob.assignment.name == name);
        (knob(x).unwrap_or(0), knob(series))
    }
}

/// Gives knobs, by their variables or settings, other values.
pub fn turn_knobs(script: &str, turns: &[(String, String)]) -> String {
    turns.iter().fold(script.to_owned(), |script, (name, value)| match Outline::of(&script).knob(name) {
        Some(knob) => knob.assignment.write(&script, value),
        None => script,
    })
}

/// Gives the knobs of `script` the values that the knobs of the same name have in `source`.
pub fn carry_knobs(source: &str, script: &str) -> String {
    let assignments = |text| {
        let outline = Outline::of(text);
        let mut all: Vec<_> = outline.knobs.into_iter().map(|knob| knob.assignment).chain(outline.transport).collect();
        all.sort_by_key(|assignment| assignment.range.start);
        all
    };
    let values = assignments(source);
    // From the end, so that the earlier offsets hold.
    assignments(script).iter().rev().fold(script.to_owned(), |script, target| {
        match values.iter().find(|value| value.name == target.name) {
            Some(source) => target.write(&script, &source.value),
            None => script,
        }
    })
}

fn lines(script: &str) -> impl Iterator<Item = (usize, &str)> {
    script.split_inclusive('\n').scan(0, |offset, line| {
        let start = *offset;
        *offset += line.len();
        Some((start, line.trim_end()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "-- @note One\n--   two.\n-- @knob Round trip (ms): 1, 10\n\\set rtt 10ms\n\
        -- @knob Protocol: postgres = PostgreSQL 18, presend\nSET fanin.protocol TO 'postgres'; -- é\n\
        -- @knob Stray: 1, 2\nSELECT 1;\n-- @after Async\n";

    #[test]
    fn directives_are_read() {
        let outline = Outline::of(SCRIPT);
        assert_eq!(outline.note.as_deref(), Some("One two."));
        assert_eq!(outline.after.map(|after| (after.label, after.line)), Some(("Async".into(), 9)));
        let knobs: Vec<_> =
            outline.knobs.iter().map(|knob| (&*knob.label, &*knob.assignment.value, knob.group)).collect();
        assert_eq!(knobs, [("Round trip", "10", Group::World), ("Protocol", "postgres", Group::Fanin)]);
    }

    #[test]
    fn a_lesson_shows_four_knobs() {
        let knob = |flags| format!("-- @knob K {flags}: 1, 2\n\\set fetch_size 1\n");
        let knobs = ["", "[postgres, more]", "[fanin]", "[postgres, default 7]", "", ""].map(knob).concat();
        let hidden = |script: &str| Outline::of(script).knobs.iter().map(|knob| knob.is_under_more).collect::<Vec<_>>();
        assert_eq!(hidden(&knobs), [false, true, false, false, false, false]);
        assert_eq!(hidden(&format!("{knobs}-- @question Why?")), [false, true, false, false, false, true]);
        let defaults: Vec<_> = Outline::of(&knobs).knobs.into_iter().map(|knob| knob.default).take(4).collect();
        assert_eq!(defaults, [None, Some("100".into()), None, Some("7".into())]);
        assert_eq!(Outline::of(SCRIPT).broken_knobs, [7]);
    }

    #[test]
    fn a_knob_changes_its_value_and_nothing_else() {
        let knobs = Outline::of(SCRIPT).knobs;
        assert_eq!(knobs[0].assignment.write(SCRIPT, "2.5"), SCRIPT.replace("10ms", "2.5ms"));
        assert_eq!(knobs[1].assignment.write(SCRIPT, "presend"), SCRIPT.replace("'postgres'", "'presend'"));
    }

    #[test]
    fn a_value_in_another_unit_is_shown_whole() {
        assert_eq!(Outline::of(&SCRIPT.replace("10ms", "1s")).knobs[0].assignment.value, "1s");
    }

    #[test]
    fn knobs_carry_over_by_name() {
        let turned = SCRIPT.replace("10ms", "250ms").replace("'postgres'", "'presend'");
        assert_eq!(carry_knobs(&turned, &format!("SELECT 2;\n{SCRIPT}")), format!("SELECT 2;\n{turned}"));
    }
}
