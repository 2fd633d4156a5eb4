//! One sentence on what is happening at a time.

use std::collections::BTreeSet;

use super::Phase;
use super::scene::Scene;
use super::strand::{Kind, Piece, Strand};
use crate::cluster::traffic::{is_outward, trips, under_way};
use crate::format::{bytes, count, counted, duration};

pub fn describe(scene: &Scene, ms: f64) -> String {
    let (Some(coordinator), total_ms) = (scene.coordinator(), scene.run.total_ms()) else { return String::new() };
    if ms >= total_ms {
        let has_failed =
            scene.run.record.error.is_some() || scene.run.slow_transaction().is_some_and(|it| it.error.is_some());
        let what = if has_failed { "its error" } else { "control back" };
        return match ms > total_ms {
            true => format!("The client has had {what} for {}.", duration(ms - total_ms)),
            false => format!("The client has {what}."),
        };
    }
    let own = coordinator.at(ms);
    let is_working = own.is_none_or(|piece| piece.phase == Phase::Working);
    let busy_workers = scene.strands(Kind::Worker).filter(|worker| worker.phase_at(ms) == Some(Phase::Working)).count();
    if is_working && busy_workers > 0 && busy_workers + 1 == scene.units.len() {
        return format!("The leader and {} are working.", counted(busy_workers as u64, "worker"));
    }
    let has_backlog = !scene.backlog.is_empty() && scene.unread(ms) > 0;
    let clauses: Vec<_> =
        [connections(scene, ms), transfers(scene, ms), workers(scene, ms)].into_iter().flatten().collect();
    let (opening, link) = match is_working && has_backlog && is_holding_up(scene, ms) {
        true => (format!("The {} is the bottleneck", coordinator.name), ":"),
        false => (own_clause(scene, coordinator, ms), if is_working { ", while" } else { ":" }),
    };
    if clauses.is_empty() { format!("{opening}.") } else { format!("{opening}{link} {}.", clauses.join("; ")) }
}

/// Whether some producer is blocked, or none has anything to do. A worker waits only for the leader.
fn is_holding_up(scene: &Scene, ms: f64) -> bool {
    let producers = scene.scans.values().map(|scan| &**scan).chain(scene.strands(Kind::Worker));
    let mut phases = producers.map(|strand| strand.phase_at(ms));
    phases.clone().any(|phase| phase == Some(Phase::Blocked))
        || phases.all(|phase| matches!(phase, Some(Phase::Done | Phase::Waiting)))
}

fn own_clause(scene: &Scene, coordinator: &Strand, ms: f64) -> String {
    let process = format!("The {}", coordinator.name);
    if ms < scene.run.record.plan.as_ref().and_then(|plan| plan.planning_ms).unwrap_or(0.0) {
        return format!("{process} is planning");
    }
    let Some(Piece { phase, span }) = coordinator.at(ms) else { return format!("{process} is between steps") };
    let node = span.node.and_then(|id| scene.name(id)).unwrap_or(&process);
    match phase {
        Phase::Blocked if span.label.is_some() => {
            format!("The transaction is waiting for {}", span.label.as_deref().unwrap_or_default())
        }
        Phase::Starting => format!("{process} is waiting for set-up"),
        Phase::Closing if is_committing(scene, ms) => format!("{process} is committing"),
        Phase::Closing if scene.run.is_write() => format!("{process} is tidying up"),
        Phase::Closing => format!("{process} is closing down"),
        _ if span.count > 1 => format!("{node} is mostly {}", phase.word()),
        _ => format!("{node} is {}", phase.word()),
    }
}

/// A query's COMMIT only ends its reading.
fn is_committing(scene: &Scene, ms: f64) -> bool {
    let mut labels = scene.strands(Kind::Connection).filter_map(|strand| strand.at(ms)?.span.label.as_deref());
    (scene.run.is_write() || scene.run.record.command == "COMMIT")
        && labels.any(|label| label.starts_with("COMMIT") || label == "PREPARE TRANSACTION")
}

fn connections(scene: &Scene, ms: f64) -> Option<String> {
    let all: Vec<_> = scene.strands(Kind::Connection).collect();
    let pieces = all.iter().filter_map(|strand| Some((strand, &strand.at(ms)?.span)));
    let busy: Vec<_> = pieces.filter_map(|(strand, span)| Some((strand, span, span.command()?.0))).collect();
    let has_failed = |strand: &Strand| {
        strand.ms(Phase::Failed) > 0.0
            && strand.pieces.iter().any(|piece| piece.phase == Phase::Failed && piece.span.end_ms <= ms)
    };
    let failed = all.iter().find(|strand| has_failed(strand)).map(|strand| format!("{} has failed", strand.name));
    let a = |command: &str| format!("{} {command}", if command.starts_with(['A', 'E', 'I', 'U']) { "an" } else { "a" });
    let active = match &busy[..] {
        [] => None,
        [(strand, span, command)] => {
            let is_shared = !scene.units[strand.lane].shards.is_empty() && *command != "START";
            let shard = span.node.and_then(|node| scene.scans.get(&node)).filter(|_| is_shared);
            let purpose = shard.map(|shard| format!(" for {}", shard.name)).unwrap_or_default();
            let what = match span.command() {
                Some((_, trips @ 2..)) => format!("one of {}", counted(trips.into(), command)),
                _ => a(command),
            };
            Some(format!("{} has {what} in flight{purpose}", strand.name))
        }
        [(.., first), ..] => {
            let command = if busy.iter().all(|(.., command)| command == first) { first } else { "request" };
            let subject = match busy.len() {
                2 if all.len() == 2 => "both connections".to_owned(),
                many if many == all.len() => format!("all {}", counted(many as u64, "connection")),
                many => counted(many as u64, "connection"),
            };
            Some(format!("{subject} have {} in flight", a(command)))
        }
    };
    let shards = |phase| scene.scans.values().filter(|scan| scan.phase_at(ms) == Some(phase)).count() as u64;
    let held = [Phase::Queued, Phase::Blocked].map(|phase| (shards(phase), phase));
    let mut rest: Vec<_> = held
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(n, phase)| format!("{} {}", are(*n, "shard"), phase.phrase()))
        .collect();
    match (all.len() - busy.len()) as u64 {
        idle if idle == 0 || !rest.is_empty() || failed.is_some() => {}
        _ if busy.is_empty() => rest.push("no request is in flight".to_owned()),
        idle => rest.push(format!("{} idle", are(idle, "connection"))),
    }
    listed(failed.into_iter().chain(active).chain(rest).collect())
}

fn transfers(scene: &Scene, ms: f64) -> Option<String> {
    let senders: BTreeSet<_> = under_way(scene, ms).map(|transfer| &transfer.from).collect();
    (!senders.is_empty()).then(|| format!("{} sending rows to others", are(senders.len() as u64, "shard")))
}

fn workers(scene: &Scene, ms: f64) -> Option<String> {
    let phases: Vec<_> = scene.strands(Kind::Worker).filter_map(|worker| worker.phase_at(ms)).collect();
    let mut groups = Vec::new();
    for phase in Phase::ALL {
        let subject = match phases.iter().filter(|other| **other == phase).count() as u64 {
            0 => continue,
            many if groups.is_empty() => are(many, "worker"),
            1 => "1 is".to_owned(),
            many => format!("{} are", count(many)),
        };
        groups.push(format!("{subject} {}", phase.phrase()));
    }
    listed(groups)
}

/// `1 row is`, `2 rows are`.
fn are(many: u64, noun: &str) -> String {
    format!("{} {}", counted(many, noun), if many == 1 { "is" } else { "are" })
}

fn listed(mut clauses: Vec<String>) -> Option<String> {
    let last = clauses.pop()?;
    Some(if clauses.is_empty() { last } else { format!("{}, and {last}", clauses.join(", ")) })
}

/// What one strand is doing at a time, for the line under the timeline. Without a strand, what all the queues hold.
pub fn facts(scene: &Scene, strand: Option<&Strand>, ms: f64) -> String {
    let queues = scene.queues().iter().enumerate();
    let own = queues.filter(|(index, _)| strand.is_none_or(|strand| strand.queues.binary_search(index).is_ok()));
    let (rows, size) = own.map(|(_, queue)| queue.at(ms)).fold((0, 0), |sum, it| (sum.0 + it.rows, sum.1 + it.bytes));
    let unread = format!("{} unread, {}", counted(rows, "row"), bytes(size));
    let Some(strand) = strand else { return unread };
    let mut facts = strand.at(ms).map_or(vec!["idle".to_owned()], |piece| piece_facts(scene, piece));
    facts.extend((rows > 0).then_some(unread));
    format!("{}: {}", strand.name, facts.join(" · "))
}

fn piece_facts(scene: &Scene, Piece { phase, span }: &Piece) -> Vec<String> {
    let what = match (span.command().map(|(command, _)| command), span.count) {
        (Some(object), _) if *phase == Phase::Blocked => format!("waiting for {object}"),
        (Some(label), 1) if *phase == Phase::Failed => format!("{label} that failed"),
        (Some(label), 1) if trips(span) > 1 => format!("{}, one after another", counted(trips(span), label)),
        (Some(label), 1) => label.to_owned(),
        (Some(label), _) => format!("{} merged, mostly {label}", counted(trips(span), "message")),
        (None, 1) => phase.phrase().to_owned(),
        (None, count) => format!("{} merged, mostly {}", counted(count.into(), "span"), phase.word()),
    };
    let facts = [
        Some(what),
        Some(duration(span.length_ms())),
        (span.label.is_some() && span.work_ms > 0.0).then(|| format!("{} on the shard", duration(span.work_ms))),
        (span.rows > 0).then(|| counted(span.rows, "row") + if is_outward(span) { " sent" } else { "" }),
        (span.bytes > 0).then(|| bytes(span.bytes)),
        span.node.and_then(|id| scene.name(id)).map(str::to_owned),
    ];
    facts.into_iter().flatten().collect()
}
