//! What the tests share: real plans, their outlines, and a seeded generator.

use std::io::Write;
use std::path::{Path, PathBuf};

use fanin_paste::explain::tree::Tree;
use fanin_paste::explain::{self, Object};
use fanin_paste::{Paste, read};

pub fn directory(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// The plans that `plans/capture.sql` printed, each on its own.
pub fn captured(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(directory("plans").join(file)).unwrap();
    text.split("\n\n").filter(|plan| !plan.trim().is_empty()).map(|plan| format!("{}\n", plan.trim_end())).collect()
}

/// A folder of `../shared`; `None`, after saying so, if that is not there.
pub fn shared(name: &str) -> Option<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !shared.is_dir() {
        // Written directly, so that the test harness does not capture it.
        let _ = writeln!(std::io::stderr(), "skipped a test of {name}: ../shared is not there");
        return None;
    }
    Some(shared.join(name))
}

/// A paste that must be read without a problem.
pub fn clean(text: &str) -> Paste {
    let paste = read(text).unwrap_or_else(|refusal| panic!("{refusal}\n{text}"));
    assert_eq!(paste.problems, [], "\n{text}");
    paste
}

pub fn only_plan(text: &str) -> Object {
    let mut plans = clean(text).plans;
    assert_eq!(plans.len(), 1, "\n{text}");
    plans.remove(0)
}

pub fn outline(plan: &Object) -> Vec<(usize, String)> {
    Tree::of(plan).nodes.iter().map(|node| (node.depth, node.kind().to_owned())).collect()
}

/// All that two runs of one query have in common.
pub fn skeleton(plan: &Object) -> Vec<String> {
    const KEYS: [&str; 9] = [
        "Parent Relationship",
        "Subplan Name",
        "Total Cost",
        "Plan Rows",
        "Plan Width",
        "Filter",
        "Output",
        "Sort Key",
        "Remote SQL",
    ];
    let describe = |node: &explain::tree::Node| {
        format!("{} {} {:?}", node.depth, explain::heading::name(node), KEYS.map(|key| node.get(key)))
    };
    Tree::of(plan).nodes.iter().map(describe).collect()
}

pub fn all_formats() -> Vec<String> {
    ["18.txt", "15.txt", "18.json", "18.yaml", "18.xml"].into_iter().flat_map(captured).collect()
}
