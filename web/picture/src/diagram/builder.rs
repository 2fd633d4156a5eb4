//! Makes a card for each node, or for each group of alike nodes.

use std::collections::BTreeMap;

use fanin_model::{LaneKind, PlanNode, Pruned, Trace, Transfer};

use super::words::{property, subtitle};
use super::{Card, Figures, Process, fold, subtree};
use crate::cluster::traffic::{Load, is_outward, trips};
use crate::format::counted;
use crate::run::{Run, is_direct_exchange};

/// A plan of this many nodes has room for four shards side by side.
const SMALL_PLAN: usize = 12;

/// The time that a foreign scan's requests took, and the shard's part of it.
#[derive(Clone, Copy, Default)]
struct Trips {
    total_ms: f64,
    work_ms: f64,
    load: Load,
}

fn trips_by_node(run: &Run) -> BTreeMap<u32, Trips> {
    let mut trips = BTreeMap::<u32, Trips>::new();
    let lanes = run.trace().into_iter().flat_map(|trace| &trace.lanes);
    for span in lanes.filter(|lane| lane.kind == LaneKind::Connection).flat_map(|lane| &lane.spans) {
        if let Some(node) = span.node {
            let entry = trips.entry(node).or_default();
            entry.total_ms += span.end_ms - span.start_ms;
            entry.work_ms += span.work_ms;
            entry.load = Load { rows: entry.load.rows + span.rows, bytes: entry.load.bytes + span.bytes };
        }
    }
    trips
}

enum Pending<'a> {
    /// They have the same shape.
    Nodes(Vec<&'a PlanNode>),
    /// How many partitions, and what is known of them.
    Pruned(usize, String),
}

struct Builder<'a> {
    trips: BTreeMap<u32, Trips>,
    transfers: &'a [Transfer],
    /// `None` if nothing is to be folded.
    most_unfolded: Option<usize>,
    /// Those that have yet to find their place.
    pruned: Vec<&'a Pruned>,
    cards: Vec<Card>,
}

pub fn build(run: &Run, fold: bool) -> Vec<Card> {
    let Some(plan) = &run.record.plan else { return Vec::new() };
    let most_unfolded = fold.then(|| if run.nodes().len() <= SMALL_PLAN { 4 } else { 1 });
    let pruned = plan.pruned.iter().collect();
    let transfers = run.trace().map_or(&[][..], |trace| &trace.transfers);
    let mut builder = Builder { trips: trips_by_node(run), transfers, most_unfolded, pruned, cards: Vec::new() };
    let relayed = run.relayed_nodes();
    let mut pending = vec![(Process::Coordinator, Pending::Nodes(vec![&plan.root]), None)];
    while let Some((process, next, parent)) = pending.pop() {
        match next {
            Pending::Pruned(many, names) => builder.add_pruned(many, names, parent, process),
            Pending::Nodes(nodes) => {
                let index = builder.add(&nodes, parent, process);
                let is_gather = nodes[0].node_type.starts_with("Gather");
                // A Gather's init plans run in the leader.
                let site_of = |child: &Pending| match child {
                    Pending::Nodes(child) if is_gather && child[0].detail("Subplan Name").is_none() => Process::Workers,
                    Pending::Nodes(child) if relayed.contains(&child[0].id) => Process::Shard,
                    Pending::Nodes(_) if process == Process::Shard => Process::Coordinator,
                    _ => process,
                };
                let children = builder.children(&nodes).into_iter().rev();
                pending.extend(children.map(|child| (site_of(&child), child, Some(index))));
            }
        }
    }
    run.trace().into_iter().for_each(|trace| builder.add_written_shards(trace));
    // No partition of their table is left.
    for Pruned { partitions, .. } in std::mem::take(&mut builder.pruned) {
        builder.add_pruned(partitions.len(), partitions.join(", "), Some(0), Process::Coordinator);
    }
    builder.cards
}

impl<'a> Builder<'a> {
    fn below(&self, parent: Option<usize>, process: Process) -> Card {
        let Some(above) = parent.map(|parent| &self.cards[parent]) else { return Card::default() };
        let (depth, level) = (above.depth + 1, above.level + usize::from(!above.is_cap));
        Card { process, crosses: process != above.process, parent, depth, level, ..Card::default() }
    }

    fn add(&mut self, nodes: &[&PlanNode], parent: Option<usize>, process: Process) -> usize {
        let (first, index) = (nodes[0], self.cards.len());
        self.cards.push(Card {
            ids: nodes.iter().map(|node| node.id).collect(),
            title: if nodes.len() > 1 { format!("{} × {}", nodes.len(), first.title) } else { first.title.clone() },
            subtitle: subtitle(nodes),
            subplan: property(first, "Subplan Name"),
            figures: figures(nodes),
            estimated_rows: nodes.iter().map(|node| node.estimate.rows).sum(),
            is_cap: first.node_type == "Hash" && first.children.len() == 1 && parent.is_some(),
            ..self.below(parent, process)
        });
        // A Gather keeps the count of its workers' time blocked, but it is their top node that cannot send.
        if let Some(gather) = parent.filter(|_| self.cards[index].crosses && process == Process::Workers)
            && let Some(blocked_ms) = self.cards[gather].figures.as_mut().map(|it| std::mem::take(&mut it.blocked_ms))
            && let Some(own) = &mut self.cards[index].figures
        {
            own.blocked_ms += blocked_ms;
        }
        if let Some(is_direct) = is_direct_exchange(first) {
            let own = self.transfers.iter().filter(|transfer| nodes.iter().any(|node| node.id == transfer.node));
            let card = &mut self.cards[index];
            (card.crosses, card.is_outward) = (true, true);
            card.load =
                if is_direct { Some(Load::of_transfers(own)) } else { self.trips.get(&first.id).map(|it| it.load) };
        } else if first.server.is_some() || first.detail("Remote SQL").is_some() {
            self.add_shard(nodes, index);
        }
        index
    }

    fn children(&mut self, nodes: &[&'a PlanNode]) -> Vec<Pending<'a>> {
        let (first, is_append) = (nodes[0], nodes[0].node_type.ends_with("Append"));
        let groups = match (nodes, self.most_unfolded) {
            ([node], Some(most)) if is_append => fold::alike(&node.children, most, &|node| self.time(node)),
            _ => (0..first.children.len()).map(|i| nodes.iter().map(|node| &node.children[i]).collect()).collect(),
        };
        let mut children: Vec<_> = groups.into_iter().map(Pending::Nodes).collect();
        // With one partition left there is no Append, and the pruned ones hang from its scan.
        let readers = if is_append { &first.children[..] } else { std::slice::from_ref(first) };
        let own = self.pruned.extract_if(.., |pruned| readers.iter().any(|node| reads(node, &pruned.alias)));
        children.extend(own.map(|pruned| Pending::Pruned(pruned.partitions.len(), pruned.partitions.join(", "))));
        let removed: usize = nodes.iter().map(|node| removed_at_start(node)).sum();
        children.extend((removed > 0).then(|| Pending::Pruned(removed, "as the executor started".to_owned())));
        children
    }

    fn add_pruned(&mut self, many: usize, subtitle: String, parent: Option<usize>, process: Process) {
        let title = counted(many as u64, "partition") + " pruned";
        self.cards.push(Card { title, subtitle, ..self.below(parent, process) });
    }

    fn add_shard(&mut self, nodes: &[&PlanNode], scan: usize) {
        let mut servers: Vec<_> = nodes.iter().filter_map(|node| node.server.as_deref()).collect();
        servers.sort_unstable();
        servers.dedup();
        let trips = || nodes.iter().filter_map(|node| self.trips.get(&node.id));
        let work_ms: f64 = trips().map(|trips| trips.work_ms).sum();
        let wait_ms = (trips().map(|trips| trips.total_ms).sum::<f64>() - work_ms).max(0.0);
        let above = &self.cards[scan];
        self.cards.push(Card {
            ids: above.ids.clone(),
            title: match servers[..] {
                [] => counted(nodes.len() as u64, "shard"),
                [server] => format!("Server {server}"),
                _ => counted(servers.len() as u64, "server"),
            },
            subtitle: property(nodes[0], "Remote SQL").unwrap_or_default(),
            figures: above.figures.map(|figures| Figures { work_ms, wait_ms, blocked_ms: 0.0, ..figures }),
            estimated_rows: above.estimated_rows,
            load: trips()
                .map(|trips| trips.load)
                .reduce(|a, b| Load { rows: a.rows + b.rows, bytes: a.bytes + b.bytes }),
            ..self.below(Some(scan), Process::Shard)
        });
    }

    /// The shards that a write sends its rows to. No node of the plan stands for them.
    fn add_written_shards(&mut self, trace: &Trace) {
        let lanes: Vec<_> = trace.lanes.iter().filter(|lane| lane.spans.iter().any(is_outward)).collect();
        let spans = || lanes.iter().flat_map(|lane| &lane.spans).filter(|span| is_outward(span));
        let Some((command, _)) = spans().find_map(|span| span.command()) else { return };
        let (load, messages) = (Load::of_spans(spans()), spans().map(trips).sum());
        let work_ms: f64 = spans().map(|span| span.work_ms).sum();
        let wait_ms = (spans().map(|span| span.length_ms()).sum::<f64>() - work_ms).max(0.0);
        self.cards.push(Card {
            ids: self.cards[0].ids.clone(),
            title: if let [lane] = lanes[..] {
                format!("Server {}", lane.name)
            } else {
                counted(lanes.len() as u64, "server")
            },
            subtitle: counted(messages, command),
            figures: Some(Figures { loops: 1, messages, work_ms, wait_ms, ..Figures::default() }),
            load: Some(load),
            is_outward: true,
            ..self.below(Some(0), Process::Shard)
        });
    }

    /// All the time spent for a subtree, on any machine.
    fn time(&self, top: &PlanNode) -> f64 {
        let own = |node: &PlanNode| node.actual.as_ref().map_or(0.0, |actual| actual.work_ms + actual.wait_ms);
        subtree(top).map(|node| own(node).max(self.trips.get(&node.id).map_or(0.0, |trips| trips.total_ms))).sum()
    }
}

/// A partition's alias is its table's, often with a number.
fn reads(node: &PlanNode, alias: &str) -> bool {
    let is_number = |rest: &str| rest.strip_prefix('_').is_some_and(|number| number.parse::<u32>().is_ok());
    property(node, "Alias")
        .is_some_and(|own| own.strip_prefix(alias).is_some_and(|rest| rest.is_empty() || is_number(rest)))
}

fn removed_at_start(node: &PlanNode) -> usize {
    match node.detail("Subplans Removed") {
        Some(fanin_model::Detail::Number(many)) => *many as usize,
        _ => node.actual.as_ref().map_or(0, |actual| actual.subplans_removed as usize),
    }
}

fn figures(nodes: &[&PlanNode]) -> Option<Figures> {
    nodes.iter().try_fold(Figures::default(), |sum, node| {
        let actual = node.actual.as_ref()?;
        Some(Figures {
            loops: sum.loops + actual.loops,
            rows: sum.rows + actual.rows,
            bytes: sum.bytes + actual.bytes,
            messages: sum.messages + actual.messages,
            work_ms: sum.work_ms + actual.work_ms,
            wait_ms: sum.wait_ms + actual.wait_ms,
            blocked_ms: sum.blocked_ms + actual.blocked_ms,
        })
    })
}
