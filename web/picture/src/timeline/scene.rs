//! A run made ready to be drawn and asked about, once, so that no frame has to go through its whole trace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fanin_model::critical::CriticalPath;
use fanin_model::{Depth, Lane, LaneKind, Queue, Span, State, Trace};

use super::Phase;
use super::strand::{Kind, Piece, Strand};
use crate::run::{Run, node_name};

/// The rows that wait for the coordinator get a track if their mean is this share of their peak.
const NOTABLE_BACKLOG: f64 = 0.15;
/// A pause between FETCHes that is a smaller share of the run than this is only the handling of a reply.
const NOTABLE_PAUSE: f64 = 0.0002;

/// A lane, with the shards inside it if it is a connection.
pub struct Unit {
    pub whole: Arc<Strand>,
    pub shards: Vec<Arc<Strand>>,
}

pub struct Scene {
    pub run: Run,
    /// The coordinator first. There are none if the statement ran no query.
    pub units: Vec<Unit>,
    /// A coordinator that works alone, split by plan node.
    pub nodes: Vec<Arc<Strand>>,
    /// Each foreign scan's strand, by its node.
    pub scans: BTreeMap<u32, Arc<Strand>>,
    /// The sum of the queues. Empty unless rows waited long enough to be worth showing.
    pub backlog: Vec<Depth>,
    pub path: CriticalPath,
    /// The nodes whose rows go from shard to shard.
    pub relayed: BTreeSet<u32>,
    names: BTreeMap<u32, String>,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Scene) -> bool {
        self.run == other.run
    }
}

impl Scene {
    pub fn new(run: Run) -> Scene {
        let names = run.nodes().into_iter().map(|node| (node.id, node_name(node))).collect();
        let (units, nodes, scans, backlog) = Default::default();
        let path = run.trace().map(CriticalPath::of).unwrap_or_default();
        let mut scene =
            Scene { run: run.clone(), units, nodes, scans, backlog, path, relayed: run.relayed_nodes(), names };
        let Some(trace) = run.trace() else { return scene };
        let sources = Sources::new(trace, run.record.error.is_none());
        let has_workers = trace.lanes.iter().any(|lane| lane.kind == LaneKind::Worker);
        for (index, lane) in trace.lanes.iter().enumerate() {
            let (whole, shards) = match lane.kind {
                LaneKind::Coordinator => {
                    let name = if has_workers { "leader".to_owned() } else { lane.name.clone() };
                    (Strand { name, ..Strand::of_lane(lane, Kind::Coordinator, index, Vec::new()) }, Vec::new())
                }
                LaneKind::Connection => scene.connection(&sources, lane, index),
                LaneKind::Worker => (sources.worker(lane, index), Vec::new()),
            };
            scene.units.push(Unit { whole: Arc::new(whole), shards });
        }
        if let [alone] = &trace.lanes[..] {
            scene.nodes = scene.split_by_node(alone);
        }
        scene.backlog = backlog_of(trace);
        scene
    }

    pub fn name(&self, node: u32) -> Option<&str> {
        self.names.get(&node).map(String::as_str)
    }

    pub fn coordinator(&self) -> Option<&Strand> {
        self.units.first().map(|unit| &*unit.whole)
    }

    pub fn strands(&self, kind: Kind) -> impl Iterator<Item = &Strand> + Clone {
        self.units.iter().map(|unit| &*unit.whole).filter(move |strand| strand.kind == kind)
    }

    pub fn queues(&self) -> &[Queue] {
        self.run.trace().map_or(&[], |trace| &trace.queues)
    }

    /// The rows in all the queues at a time.
    pub fn unread(&self, ms: f64) -> u64 {
        self.queues().iter().map(|queue| queue.at(ms).rows).sum()
    }

    pub fn has_spans_of(&self, node: u32) -> bool {
        let names_it = |strand: &Strand| strand.pieces.iter().any(|piece| piece.span.node == Some(node));
        self.scans.contains_key(&node) || self.coordinator().is_some_and(names_it)
    }

    /// Whether anything is ever in this phase.
    pub fn has(&self, phase: Phase) -> bool {
        self.units.iter().any(|unit| unit.shards.iter().chain([&unit.whole]).any(|strand| strand.ms(phase) > 0.0))
    }

    fn connection(&mut self, sources: &Sources, lane: &Lane, index: usize) -> (Strand, Vec<Arc<Strand>>) {
        let scans = by_node(&lane.spans);
        let is_shared = scans.len() > 1;
        let (mut shards, mut added, mut queues) = (Vec::new(), Vec::new(), Vec::new());
        for (node, spans) in scans {
            let idle = sources.idle_pieces(node, &spans, lane);
            let own = spans.into_iter().filter(|span| span.label.as_deref() != Some("START"));
            let pieces = own.map(Piece::recorded).chain(idle.iter().cloned()).collect();
            let name = self.name(node).map_or("shard", |name| name.rsplit_once(" on ").map_or(name, |parts| parts.1));
            let queue = Vec::from_iter(sources.scan_queues.get(&node).copied());
            queues.extend(&queue);
            let shard = Arc::new(Strand { queues: queue, ..Strand::new(name.to_owned(), Kind::Shard, index, pieces) });
            self.scans.insert(node, shard.clone());
            if is_shared { shards.push(shard) } else { added = idle }
        }
        (Strand { queues, ..Strand::of_lane(lane, Kind::Connection, index, added) }, shards)
    }

    /// The spans are samples, so each node's time is taken from the plan.
    fn split_by_node(&self, lane: &Lane) -> Vec<Arc<Strand>> {
        let mut samples = by_node(&lane.spans);
        let strands = self.run.nodes().into_iter().filter_map(|node| {
            let pieces = samples.remove(&node.id)?.into_iter().map(Piece::recorded).collect();
            let mut strand = Strand::new(node_name(node), Kind::Node, 0, pieces);
            strand.times[Phase::Working as usize] = node.actual.as_ref()?.work_ms;
            Some(Arc::new(strand))
        });
        strands.collect()
    }
}

/// The parts of a trace from which the unrecorded phases follow.
struct Sources<'a> {
    trace: &'a Trace,
    succeeded: bool,
    queued: BTreeMap<u32, Vec<&'a Span>>,
    scan_queues: BTreeMap<u32, usize>,
}

impl<'a> Sources<'a> {
    fn new(trace: &'a Trace, succeeded: bool) -> Sources<'a> {
        let queues = trace.queues.iter().enumerate().filter(|(_, queue)| queue.kind == LaneKind::Connection);
        let scan_queues = queues.map(|(index, queue)| (queue.node, index)).collect();
        Sources { trace, succeeded, queued: by_node(&trace.queued), scan_queues }
    }

    fn worker(&self, lane: &Lane, index: usize) -> Strand {
        let end_ms = lane.spans.last().map(|span| span.end_ms).filter(|ms| self.succeeded && *ms < self.trace.total_ms);
        let done = Vec::from_iter(end_ms.map(|ms| Piece::idle(Phase::Done, ms, self.trace.total_ms, None)));
        let queues = self.trace.queues.iter().enumerate();
        let own = queues.filter(|(_, queue)| queue.kind == LaneKind::Worker && queue.source == lane.name);
        Strand { queues: own.map(|(index, _)| index).collect(), ..Strand::of_lane(lane, Kind::Worker, index, done) }
    }

    /// When a scan was queued for its connection, when its unread rows held up the next FETCH, and when it was done.
    fn idle_pieces(&self, node: u32, spans: &[&Span], lane: &Lane) -> Vec<Piece> {
        let idle = |phase, start_ms, end_ms| Piece::idle(phase, start_ms, end_ms, Some(node));
        let queued = self.queued.get(&node).into_iter().flatten();
        let mut pieces: Vec<_> = queued.map(|span| idle(Phase::Queued, span.start_ms, span.end_ms)).collect();
        let reads_ahead = self.trace.protocol != "postgres" && pieces.is_empty();
        if let Some(queue) = self.scan_queues.get(&node).filter(|_| reads_ahead).map(|&at| &self.trace.queues[at]) {
            for pair in spans.windows(2).filter(|pair| pair.iter().all(|span| span.state == State::InFlight)) {
                let (start_ms, end_ms) = (pair[0].end_ms, pair[1].start_ms);
                let middle = (start_ms + end_ms) / 2.0;
                let is_notable = end_ms - start_ms > NOTABLE_PAUSE * self.trace.total_ms;
                if is_notable && queue.at(middle).rows > 0 && lane.span_at(middle).is_none() {
                    pieces.push(idle(Phase::Blocked, start_ms, end_ms));
                }
            }
        }
        if let Some(last) = spans.iter().rposition(|span| span.state == State::InFlight).filter(|_| self.succeeded) {
            let closing = spans.get(last + 1).map_or(self.trace.executed_ms, |span| span.start_ms);
            let queued = pieces.iter().map(|piece| piece.span.start_ms).filter(|ms| *ms >= spans[last].end_ms);
            // A write goes on using the connection when its scan is done.
            let later = &lane.spans[lane.spans.partition_point(|span| span.start_ms < spans[last].end_ms)..];
            let writing = later.first().filter(|span| span.node.is_none()).map(|span| span.start_ms);
            let end_ms = queued.chain(writing).fold(closing, f64::min);
            pieces.extend((end_ms > spans[last].end_ms).then(|| idle(Phase::Done, spans[last].end_ms, end_ms)));
        }
        pieces
    }
}

fn by_node(spans: &[Span]) -> BTreeMap<u32, Vec<&Span>> {
    let mut nodes = BTreeMap::<u32, Vec<&Span>>::new();
    for span in spans {
        if let Some(node) = span.node {
            nodes.entry(node).or_default().push(span);
        }
    }
    nodes
}

fn backlog_of(trace: &Trace) -> Vec<Depth> {
    let steps = trace.queues.iter().flat_map(|queue| queue.depths.windows(2));
    let row_ms: f64 = steps.map(|pair| pair[0].rows as f64 * (pair[1].ms - pair[0].ms)).sum();
    if row_ms <= NOTABLE_BACKLOG * trace.peak_buffered_rows as f64 * trace.total_ms {
        return Vec::new();
    }
    let queues = trace.queues.iter().enumerate();
    let mut changes: Vec<_> = queues.flat_map(|(at, queue)| queue.depths.iter().map(move |to| (at, *to))).collect();
    changes.sort_by(|a, b| a.1.ms.total_cmp(&b.1.ms));
    let (mut held, mut total) = (vec![Depth::default(); trace.queues.len()], Depth::default());
    let sums = changes.into_iter().map(|(queue, to)| {
        let from = std::mem::replace(&mut held[queue], to);
        total = Depth { ms: to.ms, rows: total.rows + to.rows - from.rows, bytes: total.bytes + to.bytes - from.bytes };
        // Thinned queues keep their deepest moments, which need not have coincided.
        Depth {
            rows: total.rows.min(trace.peak_buffered_rows),
            bytes: total.bytes.min(trace.peak_buffered_bytes),
            ..total
        }
    });
    sums.collect()
}
