//! The rows of one run's timeline. Where there is no room for them all, alike ones fold and the odd ones stay out.

use std::sync::Arc;

use super::scene::Scene;
use super::strand::{Kind, Strand};
use super::{Phase, Times};
use crate::format::{count, counted, percent};

/// A strand that is busy this many times as long as the median stays out of its fold.
const OUTLIER: f64 = 1.5;
/// A shard that works for this share of the run is summed up by that, and not by its messages.
const NOTABLE_WORK: f64 = 0.25;
/// More outliers than this make a fold of their own.
const MOST_OUTLIERS: usize = 3;

#[derive(Clone, Debug)]
pub struct Track {
    pub name: String,
    /// What the track mostly did.
    pub summary: String,
    /// Whether it lies inside the connection above it.
    pub is_inner: bool,
    /// Several make a fold. The track of the rows that wait for the coordinator has none.
    pub strands: Vec<Arc<Strand>>,
}

/// Strands are large and never change, so identity is enough.
impl PartialEq for Track {
    fn eq(&self, other: &Track) -> bool {
        (&self.name, &self.summary) == (&other.name, &other.summary)
            && self.strands.iter().map(Arc::as_ptr).eq(other.strands.iter().map(Arc::as_ptr))
    }
}

impl Track {
    pub fn is_fold(&self) -> bool {
        self.strands.len() > 1
    }

    /// The mean of its strands' times.
    pub fn times(&self) -> Times {
        Phase::ALL.map(|phase| self.strands.iter().map(|it| it.ms(phase)).sum::<f64>() / self.strands.len() as f64)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Folding {
    None,
    Shards,
    All,
}

/// The least folded tracks that are at most `room` in number, or else the most folded.
pub fn tracks(scene: &Scene, room: usize) -> Vec<Track> {
    let mut choices = [Folding::None, Folding::Shards].into_iter().map(|folding| folded(scene, folding, room));
    choices.find(|tracks| tracks.len() <= room).unwrap_or_else(|| folded(scene, Folding::All, room))
}

fn folded(scene: &Scene, folding: Folding, room: usize) -> Vec<Track> {
    let Some((coordinator, others)) = scene.units.split_first() else { return Vec::new() };
    let total_ms = scene.run.total_ms();
    let mut tracks = vec![track(vec![coordinator.whole.clone()], "", total_ms)];
    if let Some(trace) = scene.run.trace().filter(|_| !scene.backlog.is_empty()) {
        let summary = format!("up to {}", count(trace.peak_buffered_rows));
        tracks.push(Track { name: "unread rows".into(), summary, is_inner: false, strands: Vec::new() });
    }
    for alike in others.chunk_by(|a, b| a.whole.kind == b.whole.kind) {
        let wholes: Vec<_> = alike.iter().map(|unit| unit.whole.clone()).collect();
        for outer in fold(&wholes, folding == Folding::All, MOST_OUTLIERS, total_ms) {
            let shards = if outer.is_fold() { &[][..] } else { &scene.units[outer.strands[0].lane].shards };
            let inner = fold(shards, folding != Folding::None, MOST_OUTLIERS, total_ms);
            tracks.push(outer);
            tracks.extend(inner);
        }
    }
    tracks.extend(fold(&scene.nodes, folding == Folding::All, room.saturating_sub(2), total_ms));
    tracks
}

fn fold(strands: &[Arc<Strand>], is_wanted: bool, most_outliers: usize, total_ms: f64) -> Vec<Track> {
    let alone = |strand: &Arc<Strand>| track(vec![strand.clone()], "", total_ms);
    if !is_wanted || strands.is_empty() {
        return strands.iter().map(alone).collect();
    }
    let mut times: Vec<_> = strands.iter().map(|strand| strand.busy_ms()).collect();
    times.sort_by(f64::total_cmp);
    let limit = times[(times.len() - 1) / 2] * OUTLIER;
    let (failed, sound): (Vec<_>, Vec<_>) = strands.iter().cloned().partition(|it| it.ms(Phase::Failed) > 0.0);
    // Workers take their jobs as they come, so when many are busier than the rest, none of them is slow.
    let is_crowd = strands[0].kind == Kind::Worker && times.iter().filter(|ms| **ms > limit).count() > most_outliers;
    let (usual, slow): (Vec<_>, Vec<_>) = sound.into_iter().partition(|strand| is_crowd || strand.busy_ms() <= limit);
    let mut tracks = Vec::from_iter((!usual.is_empty()).then(|| track(usual, "", total_ms)));
    for (odd, adjective) in [(slow, "slower"), (failed, "failed")] {
        if odd.len() > most_outliers {
            tracks.push(track(odd, adjective, total_ms));
        } else {
            tracks.extend(odd.iter().map(alone));
        }
    }
    tracks
}

fn track(strands: Vec<Arc<Strand>>, adjective: &str, total_ms: f64) -> Track {
    let (kind, many) = (strands[0].kind, strands.len() as u64);
    let name = match (many, adjective) {
        (1, _) => strands[0].name.clone(),
        (_, "") => counted(many, kind.noun()),
        _ => format!("{} {adjective}", count(many)),
    };
    let mut track = Track { name, summary: String::new(), is_inner: kind == Kind::Shard, strands };
    let (times, messages) = (track.times(), track.strands.iter().map(|strand| strand.messages()).sum());
    let main = Phase::main(&times);
    let work_ms = track.strands.iter().map(|strand| strand.work_ms()).sum::<f64>() / many as f64;
    track.summary = match kind {
        Kind::Node => format!("{} of the time", percent(times[main as usize] * many as f64, total_ms)),
        Kind::Connection | Kind::Shard if work_ms >= NOTABLE_WORK * total_ms => {
            format!("{} working", percent(work_ms, total_ms))
        }
        Kind::Connection | Kind::Shard if main != Phase::Queued => counted(messages, "message"),
        _ => format!("{} {}", percent(times[main as usize], total_ms), main.word()),
    };
    track
}

#[cfg(test)]
mod tests {
    use fanin_model::State;

    use super::super::strand::piece;
    use super::*;

    fn names(lengths: &[(f64, State)]) -> Vec<String> {
        let strand = |(index, &(ms, state)): (usize, &(f64, State))| {
            Arc::new(Strand::new(format!("s{index}"), Kind::Connection, index, vec![piece(0.0, ms, state, None)]))
        };
        let strands: Vec<_> = lengths.iter().enumerate().map(strand).collect();
        fold(&strands, true, MOST_OUTLIERS, 100.0).into_iter().map(|track| track.name).collect()
    }

    #[test]
    fn the_slow_and_the_failed_stay_out_of_a_fold() {
        let mut lengths = vec![(10.0, State::InFlight); 64];
        assert_eq!(names(&lengths), ["64 connections"]);
        (lengths[7].0, lengths[9].1) = (40.0, State::Failed);
        assert_eq!(names(&lengths), ["62 connections", "s7", "s9"]);
        lengths[20..30].fill((30.0, State::InFlight));
        assert_eq!(names(&lengths), ["52 connections", "11 slower", "s9"]);
    }
}
