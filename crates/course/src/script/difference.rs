//! What differs between two runs: of two versions of a script, or of two queries in one.

use std::collections::{BTreeMap, HashMap};

use fanin_model::Setting;

use super::{Outline, carry_knobs};

/// A run, and all that led up to it.
pub struct Conditions<'a> {
    pub script: &'a str,
    pub seed: u32,
    /// From the plan of the run.
    pub settings: Vec<Setting>,
    /// The command tag and text of each statement that was executed, with the run's own last.
    pub statements: Vec<(String, String)>,
}

/// One side is empty for a line or a statement that only the other has.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub subject: String,
    pub before: String,
    pub after: String,
}

pub fn differences(before: &Conditions, after: &Conditions) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut note = |subject: &str, before: &str, after: &str| {
        if before != after {
            found.push(Difference { subject: subject.into(), before: before.into(), after: after.into() });
        }
    };
    note("Seed", &before.seed.to_string(), &after.seed.to_string());

    let (old, new) = (Outline::of(before.script), Outline::of(after.script));
    for knob in new.knobs.iter().filter(|knob| !knob.assignment.is_setting) {
        if let Some(earlier) = old.knob(&knob.assignment.name) {
            note(&knob.label, &earlier.reading(), &knob.reading());
        }
    }
    if let Some((old, new)) = old.transport.zip(new.transport) {
        note("Servers’ url", &old.value, &new.value);
    }

    let defaults: BTreeMap<_, _> =
        before.settings.iter().chain(&after.settings).map(|it| (&it.name, &it.default)).collect();
    for (name, default) in defaults {
        let [old, new] =
            [before, after].map(|run| run.settings.iter().find(|it| it.name == *name).map_or(default, |it| &it.value));
        note(name, old, new);
    }
    // With the knobs made alike, what is left of the difference was typed.
    let aligned = carry_knobs(after.script, before.script);
    let (old, new) = (code_lines(&aligned), code_lines(after.script));
    let (subject, old, new) = match old == new {
        false => ("Line", old, new),
        // A turned knob changes statements all through the script, and is listed already.
        true if writes(before).len() == writes(after).len() || !is_same_run_of_knobs(before, after) => {
            ("Statement", Vec::new(), Vec::new())
        }
        true => ("Statement", writes(before), writes(after)),
    };
    only_in(&old, &new).for_each(|text| note(subject, text, ""));
    only_in(&new, &old).for_each(|text| note(subject, "", text));
    if subject == "Statement" || before.statements.len() != after.statements.len() {
        note("Query", &query(before), &query(after));
    }
    found
}

fn is_same_run_of_knobs(before: &Conditions, after: &Conditions) -> bool {
    carry_knobs(after.script, before.script) == before.script
}

fn query(run: &Conditions) -> String {
    run.statements.last().map(|(_, sql)| one_line(sql)).unwrap_or_default()
}

fn one_line(sql: &str) -> String {
    code_lines(sql).join(" ").trim_end_matches(';').to_owned()
}

fn code_lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--")).map(str::to_owned).collect()
}

/// The statements before the run that changed something other than a setting.
fn writes(run: &Conditions) -> Vec<String> {
    let earlier = run.statements.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let changes = |command: &str| !matches!(command, "SET" | "RESET" | "SHOW" | "SELECT" | "EXPLAIN");
    earlier.iter().filter(|(command, _)| changes(command)).map(|(_, sql)| one_line(sql)).collect()
}

/// The items that `others` lacks, or has fewer of.
fn only_in<'a>(items: &'a [String], others: &'a [String]) -> impl Iterator<Item = &'a String> {
    let mut unmatched = HashMap::<&String, isize>::new();
    others.iter().for_each(|other| *unmatched.entry(other).or_default() += 1);
    items.iter().filter(move |item| {
        let left = unmatched.entry(item).or_default();
        *left -= 1;
        *left < 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run<'a>(script: &'a str, statements: &[&str]) -> Conditions<'a> {
        let tagged = |sql: &&str| (sql.split(' ').next().unwrap().to_owned(), sql.to_string());
        Conditions { script, seed: 0, settings: Vec::new(), statements: statements.iter().map(tagged).collect() }
    }

    fn listed(before: &Conditions, after: &Conditions) -> Vec<String> {
        differences(before, after)
            .iter()
            .map(|found| format!("{}: {} > {}", found.subject, found.before, found.after))
            .collect()
    }

    #[test]
    fn two_queries_of_a_script_differ_by_what_ran_between_them() {
        let all = [
            "SET work_mem = '8MB'",
            "SET enable_async_append = off",
            "SELECT 1",
            "RESET enable_async_append",
            "SET work_mem TO '8MB'",
            "ALTER SERVER s",
            "SELECT\n  2",
        ];
        let setting = |name: &str, value: &str, default: &str| Setting {
            name: name.into(),
            value: value.into(),
            default: default.into(),
        };
        let (memory, append) = (setting("work_mem", "8MB", "4MB"), setting("enable_async_append", "off", "on"));
        let before = Conditions { settings: vec![append, memory.clone()], ..run("", &all[..3]) };
        assert_eq!(
            listed(&before, &Conditions { settings: vec![memory], ..run("", &all) }),
            ["enable_async_append: off > on", "Statement:  > ALTER SERVER s", "Query: SELECT 1 > SELECT 2"]
        );
    }

    #[test]
    fn two_versions_differ_by_knobs_and_typed_lines_but_not_comments() {
        let old = "-- @knob Round trip (ms): 1, 10\n\\set rtt 10ms\nANALYZE;\nSELECT 1;";
        let new = "-- Hello\n-- @knob Round trip (ms): 1, 10\n\\set rtt 40ms\nVACUUM;\nSELECT 1;";
        let after = Conditions { seed: 7, ..run(new, &["VACUUM", "SELECT 1"]) };
        assert_eq!(
            listed(&run(old, &["ANALYZE", "SELECT 1"]), &after),
            ["Seed: 0 > 7", "Round trip: 10\u{a0}ms > 40\u{a0}ms", "Line: ANALYZE; > ", "Line:  > VACUUM;"]
        );
        assert!(listed(&run(old, &["SELECT 1"]), &run(old, &["SELECT 1"])).is_empty());
    }
}
