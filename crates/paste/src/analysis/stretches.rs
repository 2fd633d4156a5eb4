//! Where the elapsed time went, as ranges. EXPLAIN has totals, so nothing here says when.

use std::collections::BTreeMap;

use fanin_model::format::{count, counted, duration};
use serde::Serialize;

use super::times::has_async_child;
use super::{Timed, writes};
use crate::explain::heading;
use crate::explain::tree::SUBPLAN;

const MOST: usize = 7;
/// Shorter stretches are left to the plan's own cards.
const LEAST_SHARE: f64 = 0.01;
/// A range whose ends are closer than this is given as one figure.
const NARROWEST: f64 = 1.05;

#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    pub label: String,
    /// Completes "the time went to".
    pub cause: String,
    pub activity: Activity,
    /// The plan allows anything between these two.
    pub least_ms: f64,
    pub most_ms: f64,
    /// What to know about the figure.
    pub note: String,
    pub nodes: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Working,
    Waiting,
    /// Before the top node's first call, or after its last.
    Outside,
}

pub fn of(timed: &Timed) -> Vec<Stretch> {
    let Some(total_ms) = timed.total_ms.filter(|ms| *ms > 0.0) else { return Vec::new() };
    let tree = &timed.tree;
    // The partitions of one table are one stretch, as are the Sorts or Aggregates that stand on each.
    let mut appends = vec![None; tree.nodes.len()];
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (id, node) in tree.nodes.iter().enumerate() {
        appends[id] =
            node.parent.and_then(|parent| if tree[parent].is_append() { Some(parent) } else { appends[parent] });
        if node.loops() > 0.0 && !timed.times[id].is_apart {
            let alike = appends[id].filter(|_| !node.is_append());
            groups.entry((alike.unwrap_or(id), node.depth, heading::title(node))).or_default().push(id);
        }
    }
    let mut stretches: Vec<_> =
        groups.into_values().map(|nodes| stretch(timed, nodes)).chain([outside(timed)]).collect();
    stretches.sort_by(|a, b| b.least_ms.total_cmp(&a.least_ms));
    let shown = stretches.iter().take(MOST).take_while(|stretch| stretch.least_ms >= total_ms * LEAST_SHARE).count();
    let rest = stretches.split_off(shown.max(1));
    let (nodes, ms) =
        (rest.iter().map(|other| other.nodes.len()).sum::<usize>(), rest.iter().map(|other| other.least_ms).sum());
    if ms >= total_ms * LEAST_SHARE {
        let label = format!("The rest: {}", counted(nodes as u64, "node"));
        let (cause, note) = (label.clone(), String::new());
        stretches.push(Stretch {
            label,
            cause,
            activity: Activity::Working,
            least_ms: ms,
            most_ms: ms,
            note,
            nodes: Vec::new(),
        });
    }
    for stretch in &mut stretches {
        let most_ms = stretch.most_ms.min(total_ms);
        stretch.most_ms = if most_ms > stretch.least_ms * NARROWEST { most_ms } else { stretch.least_ms };
    }
    stretches
}

fn stretch(timed: &Timed, nodes: Vec<usize>) -> Stretch {
    let (tree, first) = (&timed.tree, nodes[0]);
    let (node, time) = (&tree[first], timed.times[first]);
    let sum = |each: &dyn Fn(usize) -> f64| nodes.iter().map(|id| each(*id)).sum::<f64>();
    let own_ms = sum(&|id| if node.kind() == SUBPLAN { timed.whole_ms(id) } else { timed.own_ms(id) });
    let effort_ms = sum(&|id| timed.times[id].effort_ms);
    let label = match nodes.len() {
        1 => heading::name(node),
        many => format!("{} × {}", count(many as u64), heading::title(node)),
    };
    let shards = |count: usize| if count == 1 { "a shard".to_owned() } else { counted(count as u64, "shard") };
    let (cause, most_ms, note) = match (time.gather, node.parent) {
        _ if has_async_child(tree, first) => {
            let waited_for =
                shards(tree.inputs(first).filter(|id| tree[*id].is_async() && tree[*id].loops() > 0.0).count());
            let note =
                format!("Waiting for {waited_for}. EXPLAIN charges that to the Append, which itself does little.");
            (format!("waiting for {waited_for}"), own_ms, note)
        }
        (_, Some(append)) if node.is_async() => {
            let note = "Only DECLARE and converting rows are timed here. The Append’s wait is theirs too.";
            (format!("opening and reading {}", shards(nodes.len())), own_ms + timed.own_ms(append), note.to_owned())
        }
        _ if node.is_foreign() => {
            let in_turn = if nodes.len() > 1 { ", one after another" } else { "" };
            let note = format!("Round trips, the shard’s work and converting rows{in_turn}.");
            (format!("waiting for {}{in_turn}", shards(nodes.len())), own_ms, note)
        }
        _ if node.tasks().is_some() => {
            let tasks = counted(sum(&|id| tree[id].tasks().unwrap_or(0) as f64) as u64, "task");
            let shown = timed.slowest_task(first).map(|(task, _)| duration(timed.whole_ms(task)));
            let shown = shown.map(|time| format!(" The slowest that is shown took {time} on its worker."));
            let note = format!("Waiting for {tasks}, and receiving the rows.{}", shown.unwrap_or_default());
            (format!("waiting for {tasks}"), own_ms, note)
        }
        _ if node.kind() == SUBPLAN => {
            let note =
                "Computing and storing its result. The plan below it was timed apart, and need not add up to this.";
            (label.clone(), own_ms, note.to_owned())
        }
        _ if writes::is_remote(tree, first) => {
            let note = "A round trip and the shard’s work, for each row or batch that it writes.";
            ("waiting for remote writes".to_owned(), own_ms, note.to_owned())
        }
        _ if node.is_gather() => {
            let note = "Starting workers, reading their rows and waiting for the slowest.";
            (format!("{label}, starting and reading its workers"), own_ms, note.to_owned())
        }
        (Some(gather), _) if time.processes > 1.0 => {
            let note = format!("{} of effort, shared by {:.0} processes.", duration(effort_ms), time.processes);
            (label.clone(), effort_ms.min(timed.whole_ms(gather)), note)
        }
        _ if tree.inputs(first).any(|input| tree[input].is_foreign() && tree[input].loops() > node.loops()) => (
            label.clone(),
            own_ms,
            "This includes a round trip for CLOSE before each rescan of its foreign scan.".into(),
        ),
        _ if node.loops() > 1.0 => {
            // A loop's time is printed to a microsecond, and the rounding adds up.
            let loops = sum(&|id| tree[id].loops());
            (label.clone(), own_ms + loops * 0.0005, format!("Over {}.", counted(loops as u64, "loop")))
        }
        _ => (label.clone(), own_ms, String::new()),
    };
    let activity = if time.is_waiting { Activity::Waiting } else { Activity::Working };
    Stretch { label, cause, activity, least_ms: own_ms, most_ms, note, nodes }
}

fn outside(timed: &Timed) -> Stretch {
    let (tree, ms) = (&timed.tree, timed.outside_ms());
    let triggers_ms = timed.triggers_ms();
    let (cause, note) = if triggers_ms > ms / 2.0 {
        ("triggers", format!("Triggers took {}.", duration(triggers_ms)))
    } else if tree.ids().any(|id| tree[id].is_foreign() || writes::is_remote(tree, id)) {
        let note = "START and CLOSE on each shard in turn, and any new connection. COMMIT comes on top.";
        ("opening and closing the shards, outside the plan", note.to_owned())
    } else {
        ("starting and ending the executor", "Starting and ending the executor, its workers and its JIT.".to_owned())
    };
    let (label, activity) = ("Outside the plan".to_owned(), Activity::Outside);
    Stretch { label, cause: cause.to_owned(), activity, least_ms: ms, most_ms: ms, note, nodes: Vec::new() }
}
