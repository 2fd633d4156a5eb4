//! What crosses the links of the cluster in one run: at the cursor, and in all.

use fanin_model::{Lane, LaneKind, Span, State, Transfer};

use super::size;
use crate::format::{count, counted, duration};
use crate::timeline::{Phase, scene::Scene};

/// Rows and bytes that went one way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub rows: u64,
    pub bytes: u64,
}

impl Load {
    pub fn of_spans<'a>(spans: impl Iterator<Item = &'a Span>) -> Load {
        spans.fold(Load::default(), |sum, it| Load { rows: sum.rows + it.rows, bytes: sum.bytes + it.bytes })
    }

    pub fn of_transfers<'a>(transfers: impl Iterator<Item = &'a Transfer>) -> Load {
        transfers.fold(Load::default(), |sum, it| Load { rows: sum.rows + it.rows, bytes: sum.bytes + it.bytes })
    }

    pub fn words(self) -> String {
        size(Some(self.rows), self.bytes)
    }
}

/// Whether a span's rows go to the shard, and not from it. A command that is sent whole belongs to a scan.
pub fn is_outward(span: &Span) -> bool {
    let writes = |(command, _)| matches!(command, "INSERT" | "UPDATE" | "DELETE" | "COPY");
    span.node.is_none() && span.command().is_some_and(writes)
}

/// How many round trips a span stands for.
pub fn trips(span: &Span) -> u64 {
    span.command().map_or(0, |(_, trips)| u64::from(trips) + u64::from(span.count) - 1)
}

/// A request or its answer, or a batch of a stream.
#[derive(Debug, PartialEq)]
pub struct Message {
    pub phase: Phase,
    /// 0 at the coordinator, and 1 at the server.
    pub place: f64,
    pub words: String,
}

fn lanes<'a>(scene: &'a Scene, server: &'a str) -> impl Iterator<Item = &'a Lane> {
    let all = scene.run.trace().into_iter().flat_map(|trace| &trace.lanes);
    all.filter(move |lane| lane.kind == LaneKind::Connection && lane.name == server)
}

pub fn takes_part(scene: &Scene, server: &str) -> bool {
    lanes(scene, server).next().is_some()
}

fn is_relayed(scene: &Scene, span: &Span) -> bool {
    span.node.is_some_and(|node| scene.relayed.contains(&node))
}

/// A trace has only the two ends of a round trip, so the shard's work is taken to lie in the middle.
pub fn message(scene: &Scene, server: &str, ms: f64) -> Option<Message> {
    let span = lanes(scene, server).find_map(|lane| lane.span_at(ms))?;
    let ((command, _), trips) = (span.command()?, trips(span));
    let done = (ms - span.start_ms) / span.length_ms() * trips as f64;
    let (share, flight) = (done.fract(), ((1.0 - span.work_ms / span.length_ms()) / 2.0).max(f64::EPSILON));
    let place = (share.min(1.0 - share) / flight).min(1.0);
    let which = if trips > 1 { format!(" {} of {}", count(done as u64 + 1), count(trips)) } else { String::new() };
    let (place, words) = match command {
        _ if span.state == State::Failed => (place, format!("{command} is failing")),
        "STREAM" if is_relayed(scene, span) => (1.0, "reading rows for other servers".to_owned()),
        "RECEIVE" if is_relayed(scene, span) => (1.0, "taking in rows from other servers".to_owned()),
        "STREAM" => (((1.0 - share) / flight / 2.0).min(1.0), "streaming to the coordinator".to_owned()),
        "RECEIVE" => ((share / flight / 2.0).min(1.0), "taking in rows from the coordinator".to_owned()),
        _ if place == 1.0 => (place, format!("working on {command}{which}")),
        _ if share < 0.5 => (place, format!("{command}{which} is on its way")),
        _ => (place, format!("answering {command}{which}")),
    };
    Some(Message { phase: span.state.into(), place, words })
}

pub fn transfers(scene: &Scene) -> &[Transfer] {
    scene.run.trace().map_or(&[], |trace| &trace.transfers)
}

pub fn under_way(scene: &Scene, ms: f64) -> impl Iterator<Item = &Transfer> {
    transfers(scene).iter().filter(move |transfer| (transfer.start_ms..transfer.end_ms).contains(&ms))
}

/// What a server is doing at a time.
pub fn status(scene: &Scene, server: &str, ms: f64) -> (Option<Phase>, String) {
    let mut spans = lanes(scene, server).flat_map(|lane| &lane.spans);
    let receivers = under_way(scene, ms).filter(|transfer| transfer.from == server).count() as u64;
    match message(scene, server, ms) {
        _ if receivers > 0 => (Some(Phase::InFlight), format!("sending rows to {}", counted(receivers, "server"))),
        Some(message) => (Some(message.phase), message.words),
        None if spans.any(|span| span.state == State::Failed && span.end_ms <= ms) => {
            (Some(Phase::Failed), "has failed".to_owned())
        }
        None => (None, if takes_part(scene, server) { "idle" } else { "takes no part" }.to_owned()),
    }
}

/// A server's part in the whole run, as names and values.
pub fn totals(scene: &Scene, server: &str) -> Vec<(&'static str, String)> {
    let spans = || lanes(scene, server).flat_map(|lane| &lane.spans);
    let arrives = |span: &&Span| is_outward(span) || span.label.as_deref() == Some("RECEIVE");
    let direct = || spans().filter(|span| !is_relayed(scene, span));
    let loads = [
        ("To coordinator", Load::of_spans(direct().filter(|span| !arrives(span)))),
        ("From coordinator", Load::of_spans(direct().filter(arrives))),
        ("To servers", Load::of_transfers(transfers(scene).iter().filter(|it| it.from == server))),
        ("From servers", Load::of_transfers(transfers(scene).iter().filter(|it| it.to == server))),
    ];
    let work_ms: f64 = spans().map(|span| span.work_ms).sum();
    let work =
        (work_ms > 0.0).then(|| ("Own work", format!("{}, {}", duration(work_ms), scene.run.record.clock.label())));
    loads.into_iter().filter(|(_, load)| load.rows > 0).map(|(name, load)| (name, load.words())).chain(work).collect()
}

#[cfg(test)]
mod tests {
    use fanin_model::{Record, Trace};

    use super::*;
    use crate::run::Run;

    #[test]
    fn each_trip_of_a_run_goes_out_and_comes_back() {
        let spans = vec![Span { label: Some("INSERT ×10".into()), ..Span::new(State::InFlight, 0.0, 80.0) }];
        let (name, totals) = ("s1".to_owned(), Default::default());
        let lane = Lane { kind: LaneKind::Connection, name, transport: None, rtt_ms: None, spans, totals };
        let trace = Some(Trace { lanes: vec![lane], ..Trace::default() });
        let scene = Scene::new(Run::new("", Record { trace, ..Record::default() }));
        let at = |ms| message(&scene, "s1", ms).map(|message| (message.place, message.words));
        assert_eq!(at(10.0), Some((0.5, "INSERT 2 of 10 is on its way".into())));
        assert_eq!(at(30.0), Some((0.5, "answering INSERT 4 of 10".into())));
        assert_eq!(at(80.0), None);
    }
}
