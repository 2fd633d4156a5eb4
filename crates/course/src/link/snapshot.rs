//! The page's whole state, as links and scenario files hold it: one JSON form for both.

use serde::{Deserialize, Serialize};

use super::{Fault, SweepView, with_plain_line_ends};
use fanin_model::format::{counted, decimals};
use fanin_model::{Clock, Record};
use fanin_syntax::hide_passwords;

/// Rises only when an older page would misread a snapshot. It skips the fields that it does not know.
pub(super) const VERSION: u32 = 1;
const FORMAT: &str = "fanin-scenario";
/// The most JSON that is read, so that a small link cannot unpack into a frozen tab.
pub const MOST_BYTES: usize = 8_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The version of fanin that made it.
    pub fanin: String,
    /// The knobs are lines of the script.
    pub script: String,
    pub clock: Clock,
    pub seed: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<PinnedRun>,
    pub view: View,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepView>,
    /// What the simulated runs on screen came to, so that a later version can tell whether it differs.
    pub numbers: Vec<Numbers>,
    /// A pasted plan, which opens in place of a script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PinnedRun {
    pub script: String,
    pub clock: Clock,
    pub seed: u32,
    pub statement: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub tab: Option<String>,
    pub cursor_ms: Option<f64>,
    /// The shares of the time axis at which the view starts and ends.
    pub zoom: Option<(f64, f64)>,
    pub critical_path: bool,
    /// The statement that is shown, counted from 0, or else whether "before" and "after" are.
    pub statement: Option<usize>,
    pub comparison: bool,
    /// Which of the runs on screen the plan belongs to, and its selected nodes.
    pub focus: Option<usize>,
    pub selected: Vec<u32>,
    /// A lesson's step, counted from 0, or else its first question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    pub vote: Option<usize>,
    /// The number that was predicted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guess: Option<f64>,
    pub answer_shown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Numbers {
    /// Whole nanoseconds, which JSON keeps exactly.
    pub total_ns: u64,
    pub rows: u64,
    pub round_trips: u64,
}

impl Numbers {
    pub fn of(record: &Record) -> Numbers {
        let (total_ms, round_trips) =
            record.trace.as_ref().map_or((record.elapsed_ms, 0), |trace| (trace.total_ms, trace.round_trips));
        Numbers { total_ns: (total_ms * 1e6).round() as u64, rows: record.row_count, round_trips }
    }

    fn text(&self) -> String {
        let (ms, rows) = (decimals(self.total_ns as f64 / 1e6, 6), counted(self.rows, "row"));
        format!("{ms}\u{a0}ms ({rows}, {})", counted(self.round_trips, "round trip"))
    }
}

impl Default for Snapshot {
    fn default() -> Snapshot {
        Snapshot {
            fanin: env!("CARGO_PKG_VERSION").to_owned(),
            script: String::new(),
            clock: Clock::Virtual,
            seed: 0,
            pinned: None,
            view: View::default(),
            sweep: None,
            numbers: Vec::new(),
            plan: None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    format: String,
    version: u32,
}

impl Snapshot {
    /// With its passwords masked.
    pub fn to_json(&self) -> Result<String, Fault> {
        let mut masked = self.clone();
        let pinned = masked.pinned.as_mut().map(|pinned| &mut pinned.script);
        for text in [Some(&mut masked.script), pinned, masked.plan.as_mut()].into_iter().flatten() {
            *text = hide_passwords(text);
        }
        let fields = serde_json::to_string(&masked).expect("a snapshot is plain data");
        let json = format!(r#"{{"format":"{FORMAT}","version":{VERSION},{}"#, &fields[1..]);
        if json.len() > MOST_BYTES { Err(Fault::TooLarge) } else { Ok(json) }
    }

    pub fn from_json(json: &str) -> Result<Snapshot, Fault> {
        if json.len() > MOST_BYTES {
            return Err(Fault::TooLarge);
        }
        let unreadable = |error: serde_json::Error| match error.is_eof() {
            true => Fault::CutOff(None),
            false => Fault::malformed(format!("It is not a scenario that fanin can read: {error}.")),
        };
        let header: Header = serde_json::from_str(json).map_err(unreadable)?;
        if header.format != FORMAT {
            return Err(Fault::malformed("It is JSON, but not a scenario that fanin saved."));
        }
        if header.version > VERSION {
            return Err(Fault::Newer(header.version));
        }
        let mut snapshot: Snapshot = serde_json::from_str(json).map_err(unreadable)?;
        snapshot.script = with_plain_line_ends(&snapshot.script);
        Ok(snapshot)
    }

    /// Reads a scenario file, or a plain script.
    pub fn from_file(text: &str) -> Result<Snapshot, Fault> {
        if text.len() > MOST_BYTES {
            return Err(Fault::TooLarge);
        } else if text.contains('\0') {
            return Err(Fault::malformed("It is not text."));
        }
        let snapshot = match text.trim_start().starts_with(['{', '[']) {
            true => Snapshot::from_json(text)?,
            false => Snapshot { script: with_plain_line_ends(text), ..Snapshot::default() },
        };
        snapshot.with_contents()
    }

    /// A sentence on how the runs now differ from those that were shared, if they do.
    pub fn difference(&self, now: &[Numbers]) -> Option<String> {
        // From the end: "after" is the last, whether or not "before" is on screen.
        let (then, now) = self.numbers.iter().rev().zip(now.iter().rev()).find(|(then, now)| then != now)?;
        let (old, new) = (fanin_model::format::excerpt(&self.fanin, 20), env!("CARGO_PKG_VERSION"));
        Some(format!("fanin {old} simulated {}. This build of {new} simulates {}.", then.text(), now.text()))
    }

    pub(super) fn with_contents(self) -> Result<Snapshot, Fault> {
        let is_empty = self.script.trim().is_empty() && self.plan.is_none();
        if is_empty { Err(Fault::malformed("It holds no script.")) } else { Ok(self) }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// What both fixtures of version 1 hold.
    pub fn frozen() -> Snapshot {
        let script =
            "-- @knob Rows: 10, 1000\n\\set n 1000\nSELECT count(*) AS \"größe\" FROM generate_series(1, :n);\n";
        let pinned = script.replace("n 1000", "n 10");
        Snapshot {
            fanin: "0.1.0".into(),
            script: script.into(),
            clock: Clock::Virtual,
            seed: 7,
            pinned: Some(PinnedRun { script: pinned, clock: Clock::Virtual, seed: 7, statement: None }),
            view: View {
                tab: Some("rows".into()),
                cursor_ms: Some(0.25),
                zoom: Some((0.0, 0.5)),
                critical_path: true,
                statement: None,
                comparison: true,
                focus: Some(1),
                selected: vec![0],
                step: None,
                vote: Some(2),
                guess: None,
                answer_shown: true,
            },
            sweep: Some(SweepView { x: "n".into(), series: None, measure: "time".into() }),
            numbers: vec![
                Numbers { total_ns: 1_000_000, rows: 1, round_trips: 0 },
                Numbers { total_ns: 2_000_000, rows: 1, round_trips: 0 },
            ],
            plan: None,
        }
    }

    const FILE: &str = include_str!("fixtures/version-1.fanin.json");

    #[test]
    fn a_file_of_version_1_is_read() {
        assert_eq!(Snapshot::from_file(FILE), Ok(frozen()));
        assert_eq!(Snapshot::from_json(&frozen().to_json().unwrap()), Ok(frozen()));
    }

    #[test]
    fn unknown_fields_are_skipped_and_a_newer_version_is_refused() {
        assert_eq!(Snapshot::from_json(&FILE.replacen('{', r#"{"colour":[1],"#, 1)), Ok(frozen()));
        let newer = r#"{"format":"fanin-scenario","version":2,"script":["in another shape"]}"#;
        assert_eq!(Snapshot::from_json(newer), Err(Fault::Newer(2)));
    }

    #[test]
    fn a_plain_script_is_a_scenario_and_other_files_are_not() {
        assert_eq!(Snapshot::from_file("SELECT 1;\r\n").unwrap().script, "SELECT 1;\n");
        assert_eq!(Snapshot::from_file(&FILE[..60]), Err(Fault::CutOff(None)));
        for text in ["", "{}", "[{\"Plan\": {}}]", "S\0E\0"] {
            assert!(matches!(Snapshot::from_file(text), Err(Fault::Malformed(_))), "{text:?}");
        }
    }

    #[test]
    fn changed_numbers_are_told() {
        let mut now = frozen().numbers;
        assert_eq!(frozen().difference(&now), None);
        now[0].total_ns += 500;
        let told = frozen().difference(&now).unwrap();
        assert!(
            told.starts_with("fanin 0.1.0 simulated 1\u{a0}ms (1 row, 0 round trips)") && told.contains("1.0005"),
            "{told}"
        );
    }

    #[test]
    fn no_password_is_saved() {
        let mut snapshot = frozen();
        snapshot.script = "\\set url 'postgres://ann:hunter2@db/x'".into();
        snapshot.pinned.as_mut().unwrap().script = snapshot.script.clone();
        assert!(!snapshot.to_json().unwrap().contains("hunter2"));
    }
}
