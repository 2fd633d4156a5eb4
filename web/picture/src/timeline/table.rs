//! A timeline in words and figures, for those who do not see it or want its numbers.

use super::Phase;
use super::scene::Scene;
use super::strand::Kind;
use super::tracks::Track;
use crate::format::{count, counted, duration};

const END_SHARE: f64 = 0.002;

/// A moment that is marked above the tracks.
pub struct Mark {
    pub class: &'static str,
    pub name: &'static str,
    pub ms: f64,
}

pub fn marks(scene: &Scene) -> Vec<Mark> {
    let Some(trace) = scene.run.trace() else { return Vec::new() };
    // The rows of a write's plan never reach the client.
    let has_rows = |_: &f64| !scene.run.is_write() || !scene.run.record.columns.is_empty();
    let marks = [
        ("mark first-row", "first row", trace.first_row_ms.filter(has_rows)),
        ("mark last-row", "last row", trace.last_row_ms.filter(|ms| Some(*ms) != trace.first_row_ms).filter(has_rows)),
        (
            "mark executed",
            "Execution Time",
            (scene.run.record.error.is_none() && scene.run.record.plan.is_some()).then_some(trace.executed_ms),
        ),
        ("mark control", "control back", Some(trace.total_ms)),
    ];
    marks.into_iter().filter_map(|(class, name, ms)| Some(Mark { class, name, ms: ms? })).collect()
}

impl Mark {
    /// Whether it cannot be told from the end of the run, whose mark then stands for it.
    pub fn is_at_end(&self, scene: &Scene) -> bool {
        self.ms >= (1.0 - END_SHARE) * scene.run.total_ms()
    }
}

/// The round trips that nothing overlapped, or else the messages from workers.
pub fn traffic(scene: &Scene) -> String {
    let Some(trace) = scene.run.trace() else { return String::new() };
    match (scene.path.trips_in_a_row().min(trace.round_trips), trace.worker_messages) {
        (0, 0) => String::new(),
        (0, messages) => counted(messages, "message"),
        (trips, _) => format!("{} in a row", counted(trips, "trip")),
    }
}

pub fn summary(scene: &Scene, tracks: &[Track]) -> String {
    let Some(trace) = scene.run.trace() else { return String::new() };
    let lanes = [Kind::Connection, Kind::Worker].map(|kind| (scene.strands(kind).count() as u64, kind.noun()));
    let used: String = lanes.iter().filter(|it| it.0 > 0).map(|it| format!(", {}", counted(it.0, it.1))).collect();
    let verb = if scene.run.record.error.is_some() { "Fails after" } else { "Takes" };
    let marks: Vec<_> = marks(scene).iter().map(|mark| format!("{} at {}", mark.name, duration(mark.ms))).collect();
    let named: String = tracks.iter().take(12).map(|track| format!(" {}: {}.", track.name, track.summary)).collect();
    let (total, clock) = (duration(trace.total_ms), scene.run.record.label());
    format!("{verb} {total}, {clock}{used}: {}.{named}", marks.join(", "))
}

/// The headings, and then a row for each track.
pub fn table(scene: &Scene, tracks: &[Track]) -> Vec<Vec<String>> {
    let phases: Vec<_> = Phase::ALL.into_iter().filter(|phase| scene.has(*phase)).collect();
    let words = ["lane", "from", "until"].into_iter().chain(phases.iter().map(|phase| phase.word()));
    let mut table = vec![words.chain(["messages", "most unread rows"]).map(str::to_owned).collect()];
    for track in tracks.iter().filter(|track| !track.strands.is_empty()) {
        let (strands, times) = (|| track.strands.iter(), track.times());
        let spans = strands().flat_map(|it| &it.pieces).filter(|it| it.phase != Phase::Done).map(|it| &it.span);
        let (from, until) =
            spans.fold((f64::MAX, 0.0), |(from, until), it| (it.start_ms.min(from), it.end_ms.max(until)));
        let deepest = strands().flat_map(|it| &it.queues).map(|&index| scene.queues()[index].peak().rows).max();
        let messages: u64 = strands().map(|strand| strand.messages()).sum();
        let name = if track.is_fold() { format!("{}, mean times", track.name) } else { track.name.clone() };
        let mut row = vec![name, duration(from.min(until)), duration(until)];
        row.extend(
            phases
                .iter()
                .map(|phase| times[*phase as usize])
                .map(|ms| if ms > 0.0 { duration(ms) } else { String::new() }),
        );
        row.extend([messages, deepest.unwrap_or(0)].map(|many| if many > 0 { count(many) } else { String::new() }));
        table.push(row);
    }
    table
}
