//! The round-trip formula with one run's numbers: the requests on the critical path, times their round-trip time.

use super::CriticalPath;
use crate::{LaneKind, State, Trace};

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// One for each round-trip time, shortest first.
    pub terms: Vec<Term>,
    /// The rows and the `fetch_size` of a shard, if every shard has the same and takes `rows / fetch_size + 1` FETCHes.
    pub batches: Option<(u64, u64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub rtt_ms: f64,
    /// How many of each command, in the order in which they were first sent.
    pub commands: Vec<(String, u64)>,
}

impl Term {
    pub fn trips(&self) -> u64 {
        self.commands.iter().map(|(_, count)| count).sum()
    }
}

impl Formula {
    /// `None` where counting trips does not explain the run: in a pipeline, after a failure, where the requests were
    /// merged, or where they make up less than half of the time.
    pub fn of(path: &CriticalPath, trace: &Trace) -> Option<Formula> {
        let mut spans = trace.lanes.iter().flat_map(|lane| &lane.spans);
        let was_cut_short = spans.any(|span| span.state == State::Failed || span.label.as_deref() == Some("CANCEL"));
        if trace.protocol == "pipelined" || was_cut_short {
            return None;
        }
        let mut terms: Vec<Term> = Vec::new();
        for &(lane, index) in &path.trips {
            let (rtt_ms, span) = (trace.lanes[lane].rtt_ms?, &trace.lanes[lane].spans[index]);
            let (command, trips) = span.command().filter(|_| span.count == 1)?;
            let at = terms.partition_point(|term| term.rtt_ms < rtt_ms);
            if terms.get(at).is_none_or(|term| term.rtt_ms != rtt_ms) {
                terms.insert(at, Term { rtt_ms, commands: Vec::new() });
            }
            match terms[at].commands.iter_mut().find(|(known, _)| known == command) {
                Some((_, count)) => *count += u64::from(trips),
                None => terms[at].commands.push((command.into(), trips.into())),
            }
        }
        let formula = Formula { terms, batches: batches(trace) };
        (formula.ms() > 0.5 * trace.total_ms).then_some(formula)
    }

    pub fn ms(&self) -> f64 {
        self.terms.iter().map(|term| term.trips() as f64 * term.rtt_ms).sum()
    }
}

fn batches(trace: &Trace) -> Option<(u64, u64)> {
    let mut scans = std::collections::BTreeMap::<u32, (u64, u64)>::new();
    for span in trace.lanes.iter().flat_map(|lane| &lane.spans).filter(|span| span.state == State::InFlight) {
        let (rows, fetches) = scans.entry(span.node?).or_default();
        (*rows, *fetches) = (*rows + span.rows, *fetches + u64::from(span.count));
    }
    let mut sizes = trace.queues.iter().filter(|queue| queue.kind == LaneKind::Connection).map(|it| it.limit_rows);
    let (fetch_size, &(rows, fetches)) = (sizes.next()??, scans.values().next()?);
    let alike = sizes.all(|size| size == Some(fetch_size)) && scans.values().all(|scan| *scan == (rows, fetches));
    (alike && fetches == rows.checked_div(fetch_size)? + 1).then_some((rows, fetch_size))
}
