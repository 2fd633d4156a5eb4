//! The user's edits, kept in the browser: one draft for each example, and a shelf for those that would be overwritten.

use fanin_course::script::carry_knobs;

use super::storage::Store::Browser;

/// A JSON array of scripts, newest first. The number is its format's version.
const SHELF: &str = "shelf.1";
/// The shelf holds this many whatever their size, and more while they all come to under a fifth of a browser's quota.
const LEAST_SHELVED: usize = 20;
const SHELF_BYTES: usize = 1_000_000;

/// The fingerprints of the scripts whose last run never ended, newest first, with spaces between them.
const UNFINISHED: &str = "unfinished.1";
const MOST_UNFINISHED: usize = 100;

pub fn script(id: &str) -> Option<String> {
    Browser.read(&format!("draft.{id}"))
}

pub fn seed(id: &str) -> u32 {
    Browser.read(&format!("seed.{id}")).and_then(|seed| seed.parse().ok()).unwrap_or(0)
}

/// Whether the browser took it.
pub fn save(id: &str, script: Option<&str>, seed: u32) -> bool {
    Browser.write(&format!("seed.{id}"), script.filter(|_| seed != 0).map(|_| seed.to_string()).as_deref());
    Browser.write(&format!("draft.{id}"), script)
}

/// Whether a draft holds no more than some turned knobs over a script.
pub fn is_like(draft: &str, script: &str) -> bool {
    draft == script || carry_knobs(draft, script) == draft
}

/// Whether a text holds anything that would be missed if only these scripts were left.
pub fn adds_to(text: &str, scripts: &[&str]) -> bool {
    !text.trim().is_empty() && !scripts.iter().any(|script| is_like(text, script))
}

/// The draft, if it adds to these scripts.
pub fn unlike(id: &str, scripts: &[&str]) -> Option<String> {
    script(id).filter(|draft| adds_to(draft, scripts))
}

pub fn shelved() -> Vec<String> {
    Browser.read(SHELF).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

/// Whether the browser took it. The oldest make room if they must.
pub fn shelve(draft: String) -> bool {
    let mut shelf = shelved();
    shelf.retain(|earlier| *earlier != draft);
    shelf.insert(0, draft);
    while shelf.len() > LEAST_SHELVED && shelf.iter().map(String::len).sum::<usize>() > SHELF_BYTES {
        shelf.pop();
    }
    let mut lengths = (1..=shelf.len()).rev();
    lengths.any(|length| Browser.write(SHELF, serde_json::to_string(&shelf[..length]).ok().as_deref()))
}

pub fn is_unfinished(script: &str) -> bool {
    Browser.read(UNFINISHED).is_some_and(|listed| listed.contains(&fingerprint(script)))
}

pub fn set_unfinished(script: &str, is_unfinished: bool) {
    let (own, listed) = (fingerprint(script), Browser.read(UNFINISHED).unwrap_or_default());
    let others = listed.split_whitespace().filter(|other| *other != own);
    let all: Vec<_> = is_unfinished.then_some(&*own).into_iter().chain(others).take(MOST_UNFINISHED).collect();
    Browser.write(UNFINISHED, (!all.is_empty()).then(|| all.join(" ")).as_deref());
}

/// FNV-1a, which unlike the standard library's hash is the same in every build.
fn fingerprint(script: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", script.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
