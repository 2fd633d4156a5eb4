//! Each `golden/NAME.txt` is a paste, and `NAME.out` is all that is said about it. `UPDATE_GOLDEN=1` rewrites those.

use std::fs;

use fanin_paste::analysis::analyse;
use fanin_paste::{explain, read, report, scenario};

use crate::support::directory;

fn transcript(text: &str, with_scenario: bool) -> String {
    let paste = read(text).unwrap();
    let problems = paste.problems.iter().map(|problem| format!("{:?}, {problem}\n", problem.kind));
    let around = paste.surroundings.iter().map(|line| format!("Around, line {}: {}\n", line.number, line.text));
    let plans = paste.plans.iter().map(|plan| {
        let script = with_scenario.then(|| format!("\n{}", scenario::like(plan, Default::default()).unwrap().script));
        format!(
            "\n{}\n{}{}",
            explain::text(plan),
            report::text(&analyse(plan, Default::default())),
            script.unwrap_or_default()
        )
    });
    problems.chain(around).chain(plans).collect()
}

#[test]
fn transcripts() {
    let files = fs::read_dir(directory("golden")).unwrap().map(|file| file.unwrap().path());
    let pastes: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "txt")).collect();
    assert!(!pastes.is_empty());
    for paste in pastes {
        let found = transcript(&fs::read_to_string(&paste).unwrap(), paste.ends_with("straggler.txt"));
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(paste.with_extension("out"), &found).unwrap();
        }
        assert_eq!(found, fs::read_to_string(paste.with_extension("out")).unwrap(), "{}", paste.display());
    }
}
