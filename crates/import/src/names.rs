//! Column names: made fit for SQL, and matched with those of a table.

use crate::protocol::Kind;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::refusal::{Result, bad_option, malformed};

/// PostgreSQL's limits. A name leaves room for the number that tells it from its twin.
pub const MAX_COLUMNS: usize = 1600;
const MAX_NAME_BYTES: usize = 63 - "_1600".len();

/// `Unit Price (€)` is `unit_price`.
pub fn plain(written: &str) -> String {
    let folded: String = written.nfc().flat_map(char::to_lowercase).collect();
    let is_letter = |c: char| c.is_alphanumeric() || is_combining_mark(c);
    let words: Vec<_> = folded.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect();
    let mut name = words.join("_");
    while name.len() > MAX_NAME_BYTES {
        name.pop();
    }
    name
}

/// A column of the file that is loaded.
pub struct Pick {
    pub field: usize,
    pub name: String,
    /// The type that the table or the user asks for.
    pub declared: Option<Kind>,
}

/// Names the file's columns, each given as its place and its heading, if it has one.
pub fn pick(
    fields: Vec<(usize, Option<&str>)>,
    types: &[(String, Kind)],
    target: Option<&[(String, Kind)]>,
    notices: &mut Vec<String>,
) -> Result<Vec<Pick>> {
    let has_header = fields.iter().any(|(_, heading)| heading.is_some());
    let mut picks: Vec<Pick> = Vec::new();
    for (field, heading) in fields {
        let stem = heading.map(plain).filter(|name| !name.is_empty()).unwrap_or_else(|| format!("column{}", field + 1));
        let (mut name, mut twins) = (stem.clone(), 1);
        while picks.iter().any(|pick| pick.name == name) {
            twins += 1;
            name = format!("{stem}_{twins}");
        }
        if twins > 1 {
            notices.push(format!("column {} repeats the name {stem}, so it is called {name}", field + 1));
        }
        picks.push(Pick { field, name, declared: None });
    }
    for (name, kind) in types {
        let known = list(picks.iter().map(|pick| &pick.name));
        let pick = picks.iter_mut().find(|pick| pick.name == *name || pick.name == plain(name));
        pick.ok_or_else(|| bad_option(format!("TYPES names {name}, but the file's columns are {known}")))?.declared =
            Some(*kind);
    }
    match target {
        Some(target) => match_with(picks, target, has_header, notices),
        None => Ok(picks),
    }
}

/// By name where the names allow, or else by position, as COPY does.
fn match_with(
    mut picks: Vec<Pick>,
    target: &[(String, Kind)],
    has_header: bool,
    notices: &mut Vec<String>,
) -> Result<Vec<Pick>> {
    let mut places: Vec<_> = picks.iter().map(|pick| target.iter().position(|(name, _)| *name == pick.name)).collect();
    let loose: Vec<_> = target.iter().map(|(name, _)| plain(name)).collect();
    for (at, pick) in picks.iter().enumerate() {
        let found = loose.iter().position(|name| *name == pick.name).filter(|found| !places.contains(&Some(*found)));
        places[at] = places[at].or(found);
    }
    let unused = list(picks.iter().zip(&places).filter(|(_, place)| place.is_none()).map(|(pick, _)| &pick.name));
    let unfilled = list((0..target.len()).filter(|at| !places.contains(&Some(*at))).map(|at| &target[at].0));
    let is_in_order = places.iter().enumerate().all(|(at, place)| place.is_none_or(|place| place == at));
    match (unused.is_empty(), unfilled.is_empty()) {
        (true, true) => {}
        (false, true) => notices.push(format!("the table has no place for {unused}, which the file holds")),
        (true, false) => notices.push(format!("the file lacks {unfilled}, so the table's defaults apply")),
        _ if picks.len() == target.len() && is_in_order => {
            places = (0..target.len()).map(Some).collect();
            notices.extend(has_header.then(|| format!("matched by position: the file's {unused} with {unfilled}")));
        }
        _ => {
            let mut refusal = malformed(format!("the file has {unused}, but the table has {unfilled}"));
            refusal.hint = Some("List the table's columns in the file's order: COPY t (a, b) FROM ….".into());
            return Err(refusal);
        }
    }
    let mut places = places.into_iter();
    picks.retain_mut(|pick| {
        let Some((name, kind)) = places.next().flatten().map(|place| &target[place]) else { return false };
        (pick.name, pick.declared) = (name.clone(), Some(*kind));
        true
    });
    Ok(picks)
}

fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(String::as_str).collect::<Vec<_>>().join(", ")
}
