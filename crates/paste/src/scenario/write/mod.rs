//! A scenario like a write through postgres_fdw: what the plan says of the write, and what has to be said about that.

mod script;
mod trips;

use fanin_model::format::{count, counted, duration, number};

use super::Scenario;
use super::shape::{MOST_BYTES, MOST_PARTITIONS, MOST_ROWS, rows, rows_caveat, share_that_fits};
use crate::analysis::network::Known;
use crate::analysis::sources::Source;
use crate::analysis::{Timed, writes};
use trips::{Basis, Fit};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Insert,
    Update,
    Delete,
}

struct Write {
    id: usize,
    operation: Operation,
    /// The partitions that an UPDATE or DELETE changes, or the shards that an INSERT reads.
    scans: Vec<Scan>,
    rows: f64,
    width: f64,
    /// Whether every shard gets the statement, rather than its rows.
    is_whole: bool,
    returns: bool,
    /// Whether the plan names a foreign table as the target. Otherwise only the times suggest one.
    is_shown: bool,
    /// Of the plan's rows.
    percent: f64,
    caveats: Vec<String>,
}

struct Scan {
    id: usize,
    is_remote: bool,
    /// The rows that it read, and how many of them were written.
    read: f64,
    written: f64,
}

/// `None` unless the plan writes to a shard.
pub fn like(timed: &Timed, sources: &[Source], known: Known) -> Option<Scenario> {
    let all: Vec<_> = timed.tree.ids().filter_map(|id| Write::of(timed, sources, id)).collect();
    let has_others = all.len() > 1;
    let write = all.into_iter().max_by(|a, b| timed.whole_ms(a.id).total_cmp(&timed.whole_ms(b.id)))?;
    let fit = Fit::of(timed, &write, known);
    let mut guesses = guesses(&write, &fit, known);
    guesses.extend(rows_caveat(timed));
    guesses.extend(write.caveats.iter().cloned());
    if write.id > 0 || has_others {
        guesses.push("Only the costliest write to shards is kept. The statement around it is left out.".into());
    }
    Some(Scenario {
        script: script::write(&write, &fit, timed.tree.top.number("Execution Time"), &guesses),
        guesses,
        fetch_size: Some(fit.fetch_size),
        connections: Some(fit.connections),
    })
}

impl Write {
    fn of(timed: &Timed, sources: &[Source], id: usize) -> Option<Write> {
        let (tree, node) = (&timed.tree, &timed.tree[id]);
        let operation = match (node.kind(), node.text("Operation")) {
            ("ModifyTable", "Insert") => Operation::Insert,
            ("ModifyTable", "Update") => Operation::Update,
            ("ModifyTable", "Delete") => Operation::Delete,
            _ => return None,
        };
        let is_insert = operation == Operation::Insert;
        let below = sources.iter().flat_map(|source| &source.scans).filter(|scan| (id..node.end).contains(scan));
        let aliases: Vec<_> = node.objects("Target Tables").chain([&**node]).filter_map(|it| it.get("Alias")).collect();
        let is_kept = |scan: &usize| match is_insert {
            true => tree[*scan].is_foreign() && !writes::is_direct(&tree[*scan]),
            // A join that a shard computes has no alias.
            false => tree[*scan].get("Alias").map_or(tree[*scan].is_foreign(), |alias| aliases.contains(&alias)),
        };
        let (mut kept, others): (Vec<usize>, Vec<usize>) =
            below.filter(|scan| tree[**scan].loops() > 0.0).partition(|scan| is_kept(scan));
        let is_shown = writes::is_remote(tree, id) || !is_insert && kept.iter().any(|scan| tree[*scan].is_foreign());
        let is_remote = match is_insert {
            true => is_shown || writes::seems_remote(timed, id) || writes::seems_batched(timed, id),
            false => kept.iter().any(|scan| tree[*scan].is_foreign()),
        };
        if !is_remote {
            return None;
        }

        let mut caveats = Vec::new();
        if kept.len() > MOST_PARTITIONS {
            caveats.push(format!("Only the first {MOST_PARTITIONS} partitions are kept."));
            kept.truncate(MOST_PARTITIONS);
        }
        let is_direct = |scan: &usize| writes::is_direct(&tree[*scan]);
        let is_whole = !is_insert && kept.iter().all(|scan| is_direct(scan) || !tree[*scan].is_foreign());
        if !is_whole && kept.iter().any(is_direct) {
            caveats
                .push("Some shards got the statement whole. Their rows are left out, as the others’ go singly.".into());
        }
        let found = |scan: &usize| if is_direct(scan) && !is_whole { 0.0 } else { rows(timed, *scan) };
        let (arriving, all_found): (f64, f64) =
            (tree.inputs(id).map(|input| rows(timed, input)).sum(), kept.iter().map(found).sum());
        // A join, a LIMIT or an aggregate between the scans and the write is kept as a filter. But a statement that
        // is sent whole passes no rows up.
        let share = if kept.iter().any(is_direct) { 1.0 } else { (arriving / all_found.max(1.0)).min(1.0) };
        let scan = |id: &usize| Scan {
            id: *id,
            is_remote: tree[*id].is_foreign(),
            read: found(id) + tree[*id].rows_removed(),
            written: (found(id) * share).round(),
        };
        let scans: Vec<_> = kept.iter().map(scan).collect();
        let rows = if is_insert { arriving } else { scans.iter().map(|scan| scan.written).sum() };
        if is_insert {
            caveats.push(match scans.is_empty() {
                true => "The rows are made up at no cost, in place of the query that made them.".into(),
                false => "The shards that the INSERT reads are read once each. Its other steps are left out.".into(),
            });
        } else if !others.is_empty() || kept.iter().any(|scan| tree[*scan].has("Relations")) {
            caveats.push("The other tables are left out. A filter chooses as many rows as they did.".into());
        }
        if node.has("Conflict Resolution") || timed.triggers_ms() > 0.0 {
            caveats.push("Triggers and ON CONFLICT are left out.".into());
        }
        let widths = tree.inputs(id).chain(kept).filter_map(|id| tree[id].number("Plan Width"));
        let width = widths.fold(0.0, f64::max).min(10_000.0);
        let most_rows = rows.max(scans.iter().map(|scan| scan.read).sum());
        let percent = share_that_fits((most_rows / MOST_ROWS).max(most_rows * width / MOST_BYTES));
        if percent < 100.0 {
            caveats.push(format!(
                "To fit in a browser, the scenario has {percent}% of the plan’s rows. Its times shrink with them."
            ));
        }
        let returns = node.has("Output") || node.number("Actual Rows").is_some_and(|rows| rows > 0.0);
        Some(Write { id, operation, scans, rows, width, is_whole, returns, is_shown, percent, caveats })
    }

    fn shards(&self) -> impl Iterator<Item = &Scan> + Clone {
        self.scans.iter().filter(|scan| scan.is_remote)
    }
}

fn guesses(write: &Write, fit: &Fit, known: Known) -> Vec<String> {
    let mut guesses = Vec::new();
    let mut add = |applies: bool, guess: &str| guesses.extend(applies.then(|| guess.to_owned()));
    let (rtt, shards) = (duration(fit.rtt_ms), write.shards().count());
    add(
        !write.is_shown,
        &format!(
            "The plan does not say that the table is foreign, but its times fit {} and a batch_size of {}.{}",
            counted(fit.targets.into(), "shard"),
            count(fit.batch_size as u64),
            if fit.batch_size > 1.0 {
                " Other pairs fit too, with other round trips, so type in the connections if you know them."
            } else {
                ""
            }
        ),
    );
    add(
        true,
        &match fit.basis {
            Basis::Assumed => format!("The round trip is {rtt}. The plan has no times, so put in your own."),
            Basis::Waits => format!(
                "The round trip is {rtt}: the wait for shards, over {}. A shard’s time for a command counts as distance.",
                counted(fit.trips as u64, "round trip")
            ),
            Basis::Outside => format!("The round trip is {rtt}, from the commands outside the plan."),
        },
    );
    for (row_ms, work) in [(fit.insert_ms, "insert"), (fit.row_ms, if write.is_whole { "change" } else { "find" })] {
        add(
            row_ms > 0.0,
            &format!(
                "A shard takes {} µs to {work} a row. That is the time which round trips do not explain.",
                number(row_ms * 1000.0)
            ),
        );
    }
    add(
        known.fetch_size.is_none() && shards > 0 && !write.is_whole,
        &format!("fetch_size is {}: the least of the usual values that the scans had time for.", fit.fetch_size),
    );
    add(
        known.connections.is_none() && shards > 1,
        &format!(
            "The shards use {}. Only the time outside the plan can show that, so it is unsure.",
            counted(fit.connections.into(), "connection")
        ),
    );
    add(
        write.operation == Operation::Insert && write.returns,
        "With RETURNING, postgres_fdw ignores batch_size. Take it out to see what batches would save.",
    );
    guesses
}
