//! What each card is doing at the cursor, and how many rows wait on the edge above it.

use std::collections::BTreeMap;

use fanin_model::LaneKind;

use super::{Card, Process};
use crate::format::count;
use crate::timeline::Phase;
use crate::timeline::scene::Scene;
use crate::timeline::strand::{Kind, Piece, Strand};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// What most of the card is doing. `None` if it is idle.
    pub phase: Option<Phase>,
    pub text: String,
    /// The rows that have crossed its border and are unread, and the percentage of the queue that they fill.
    pub queue: Option<(u64, u8)>,
}

/// The queues that one node reads.
#[derive(Clone, Copy, Default)]
struct Inbox {
    rows: u64,
    fullness: f64,
    queues: u32,
}

pub fn statuses(cards: &[Card], scene: &Scene, ms: f64) -> Vec<Status> {
    let Some(trace) = scene.run.trace() else { return Vec::new() };
    let is_planned = ms >= scene.run.record.plan.as_ref().and_then(|plan| plan.planning_ms).unwrap_or(0.0);
    let own = scene.coordinator().and_then(|strand| strand.at(ms)).filter(|_| is_planned);
    let (local, inboxes, gather) = (coordinator_phases(cards, own), inboxes(scene, ms), current_gather(scene, ms));
    let workers = tally(scene.strands(Kind::Worker).filter_map(|worker| worker.phase_at(ms)), true);
    let mut has_workers = vec![false; cards.len()];
    let status = |(index, card): (usize, &Card)| {
        let readers =
            card.parent.filter(|_| card.crosses && !card.is_outward).map_or(&[][..], |parent| &cards[parent].ids);
        let is_gathered = gather.is_some_and(|id| readers.contains(&id));
        has_workers[index] = is_gathered || card.parent.is_some_and(|parent| has_workers[parent]);
        let scans: Vec<_> = card.ids.iter().filter_map(|id| scene.scans.get(id)).map(|scan| &**scan).collect();
        let is_entered = own.and_then(|piece| piece.span.node).is_some_and(|id| card.ids.contains(&id));
        let status = match card.process {
            _ if card.is_idle() => return Status::default(),
            _ if ms >= trace.executed_ms => ending(scene, &scans),
            Process::Shard if card.is_outward && scans.is_empty() => {
                remote(&scene.strands(Kind::Connection).collect::<Vec<_>>(), ms, true)
            }
            Process::Shard if scans.is_empty() && !scene.relayed.is_empty() => Status::default(),
            Process::Shard => remote(&scans, ms, true),
            Process::Workers if has_workers[index] => workers.clone().unwrap_or_else(|| plain(None)),
            _ if !scans.is_empty() && !is_entered => remote(&scans, ms, false),
            _ => plain(local[index]),
        };
        let read = || readers.iter().filter_map(|id| inboxes.get(id));
        let queues: u32 = read().map(|inbox| inbox.queues).sum();
        let fullness = read().map(|inbox| inbox.fullness).sum::<f64>() / f64::from(queues);
        Status { queue: (queues > 0).then(|| (read().map(|it| it.rows).sum(), (fullness * 100.0) as u8)), ..status }
    };
    cards.iter().enumerate().map(status).collect()
}

/// A failure ends the whole plan, but the shards that did not cause it are only stopped.
fn ending(scene: &Scene, scans: &[&Strand]) -> Status {
    match scene.run.record.error {
        None => plain(Some(Phase::Done)),
        Some(_) if scans.is_empty() || scans.iter().any(|scan| scan.ms(Phase::Failed) > 0.0) => {
            plain(Some(Phase::Failed))
        }
        Some(_) => Status { text: "stopped".to_owned(), ..Status::default() },
    }
}

/// Foreign scans, or the shards behind them. What is in flight to a shard is a wait to its scan.
fn remote(scans: &[&Strand], ms: f64, is_shard: bool) -> Status {
    let phase = |scan: &&Strand| match scan.phase_at(ms) {
        Some(Phase::InFlight) if !is_shard => Some(Phase::Waiting),
        None if scan.is_closed_at(ms) => Some(Phase::Done),
        phase => phase,
    };
    let mut status = tally(scans.iter().filter_map(phase), scans.len() > 1).unwrap_or_else(|| plain(None));
    if let ([scan], true) = (scans, is_shard && status.phase != Some(Phase::Failed))
        && let Some((command, _)) = scan.at(ms).and_then(|piece| piece.span.command())
    {
        status.text = format!("{command} in flight");
    }
    status
}

/// The node that the coordinator is in has its phase, and those above wait for it. Work that names no node is the
/// whole process's.
fn coordinator_phases(cards: &[Card], own: Option<&Piece>) -> Vec<Option<Phase>> {
    let node = own.and_then(|piece| piece.span.node);
    let phase = own.map(|piece| piece.phase);
    let whole = |card: &Card| phase.filter(|_| node.is_none() && card.process == Process::Coordinator);
    let mut phases: Vec<_> = cards.iter().map(whole).collect();
    if let Some(holder) = node.and_then(|id| cards.iter().position(|card| card.ids.contains(&id))) {
        phases[holder] = phase;
        for above in std::iter::successors(cards[holder].parent, |at| cards[*at].parent) {
            phases[above] = Some(Phase::Waiting);
        }
    }
    phases
}

fn inboxes(scene: &Scene, ms: f64) -> BTreeMap<u32, Inbox> {
    let mut inboxes = BTreeMap::<u32, Inbox>::new();
    for queue in scene.queues() {
        let (inbox, depth) = (inboxes.entry(queue.node).or_default(), queue.at(ms));
        inbox.rows += depth.rows;
        inbox.fullness += queue.fullness(depth);
        inbox.queues += 1;
    }
    inboxes
}

/// Gathers take the same workers in turn, so they belong to the first whose queues have yet to fall silent.
fn current_gather(scene: &Scene, ms: f64) -> Option<u32> {
    let queues = scene.queues().iter().filter(|queue| queue.kind == LaneKind::Worker);
    let ends = queues.map(|queue| (queue.depths.last().map_or(0.0, |depth| depth.ms), queue.node));
    let next = ends.clone().filter(|end| end.0 >= ms).min_by(|a, b| a.0.total_cmp(&b.0));
    next.or(ends.max_by(|a, b| a.0.total_cmp(&b.0))).map(|end| end.1)
}

fn plain(phase: Option<Phase>) -> Status {
    Status { phase, text: phase.map_or("idle", Phase::word).to_owned(), queue: None }
}

/// `52 blocked, 12 working`: the two commonest phases, with being done last.
fn tally(phases: impl Iterator<Item = Phase>, is_counted: bool) -> Option<Status> {
    let mut counts = Phase::ALL.map(|phase| (0, phase));
    phases.for_each(|phase| counts[phase as usize].0 += 1);
    let mut take_most = || {
        let present = counts.iter_mut().rev().filter(|(many, _)| *many > 0);
        let most = present.max_by_key(|(many, phase)| (*phase != Phase::Done, *many))?;
        Some((std::mem::take(&mut most.0), most.1))
    };
    let (first, second) = (take_most()?, take_most());
    let words = [first].into_iter().chain(second).map(|(many, phase)| format!("{} {}", count(many), phase.word()));
    let status = plain(Some(first.1));
    Some(if is_counted { Status { text: words.collect::<Vec<_>>().join(", "), ..status } } else { status })
}
