//! The dialog's links: the whole state, and for a lesson one that can be typed.

use fanin_course::link::Snapshot;
use fanin_model::Clock;
use fanin_syntax::has_password;
use leptos::prelude::*;

use super::dialog::{cautions, copyable, part};
use crate::app::Page;
use crate::format::count;
use crate::link::{base, fragment};

/// Mail and chat programs often cut a longer link.
const SAFE_CHARACTERS: usize = 8000;

pub fn section(page: Page) -> AnyView {
    let snapshot = page.snapshot();
    let address = match fragment(&snapshot) {
        Ok(fragment) => base() + &fragment,
        Err(reason) => return cautions(vec![reason]),
    };
    let words = "Opens this script with its knobs, pinned run, view and cursor. All of it is in the link, so nothing is uploaded.";
    let mut warnings = losses(page, &snapshot);
    warnings.extend(reach(&address));
    let mut parts = vec![part("This view", words.into(), copyable("Link", "Copy link", address.into()))];
    if let Some(fragment) = page.short_fragment() {
        let base = base();
        let short = format!("{}{fragment}", base.strip_suffix("index.html").unwrap_or(&base));
        let words = "Short enough to type. Opens the lesson at this step, with these knobs.";
        parts.push(part("For a slide", words.into(), copyable("Short link", "Copy short link", short.into())));
    }
    parts.push(cautions(warnings));
    parts.into_any()
}

/// What will not be the same for whoever opens a snapshot.
pub fn losses(page: Page, snapshot: &Snapshot) -> Vec<String> {
    let reads_file = page.outcome.get_untracked().is_some_and(|outcome| {
        outcome.records.iter().filter_map(|record| record.file()).any(|file| !file.starts_with("tpch:"))
    });
    let mut scripts = snapshot.pinned.iter().map(|pinned| &pinned.script).chain([&snapshot.script]);
    let losses = [
        (snapshot.clock == Clock::Real, "Measured times are taken again on the other machine, and will differ."),
        (scripts.any(|script| has_password(script)), "The script’s passwords are left out."),
        (reads_file, "The files that the script reads are left out. Send them as well."),
    ];
    losses.into_iter().filter(|(applies, _)| *applies).map(|(_, sentence)| sentence.to_owned()).collect()
}

/// TPC-H's tables are named like files, but whoever opens the link generates them.
/// What may keep an address from arriving.
pub fn reach(address: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    if address.len() > SAFE_CHARACTERS {
        let length = count(address.len() as u64);
        warnings.push(format!("At {length} characters, mail or chat may cut this link off. A file is safer."));
    }
    if ["localhost", "127.0.0.1", "[::1]"].contains(&window().location().hostname().unwrap_or_default().as_str()) {
        warnings
            .push("This address works only on this computer. What follows its # works on any copy of fanin.".into());
    }
    warnings
}
