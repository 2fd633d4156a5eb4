//! A damaged paste is never read silently as another tree, and never crashes the reader.

use fanin_paste::analysis::analyse;
use fanin_paste::explain;
use fanin_paste::{MAX_BYTES, MAX_DEPTH, ProblemKind, mask, read, scenario};

use fanin_model::Random;

use crate::support::{all_formats, captured, only_plan, outline};

/// Whether the damage was noticed, or did not touch the tree.
fn is_honest(damaged: &str, whole: &str) -> bool {
    read(damaged).map_or(true, |paste| {
        let is_doubted = paste.problems.iter().any(|problem| problem.kind != ProblemKind::NotUnderstood);
        is_doubted || paste.plans.iter().map(outline).eq([outline(&only_plan(whole))])
    })
}

#[test]
fn a_timed_plan_that_is_cut_anywhere_says_so() {
    let mut random = Random(1);
    for plan in all_formats()
        .iter()
        .filter(|plan| plan.contains("actual time") || plan.contains("Total Time") || plan.contains("Total-Time"))
    {
        for _ in 0..6 {
            // Until its first node is whole, a plan does not show that it was timed.
            let first = plan.find("oops").unwrap() + "oops=1)".len();
            let cut: String = plan.chars().take(first + random.below(plan.len() - first + 1)).collect();
            assert!(is_honest(&cut, plan), "\n{cut}");
        }
    }
}

#[test]
fn a_plan_without_indentation_is_right_or_doubted() {
    let mut recovered = 0;
    for plan in all_formats() {
        let flat: String =
            plan.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect();
        assert!(is_honest(&flat, &plan), "\n{flat}");
        recovered += usize::from(!plan.contains("Node") && read(&flat).unwrap().problems.is_empty());
        let one_line = plan.replace('\n', " ");
        assert!(is_honest(&one_line, &plan), "\n{one_line}");
    }
    assert!(recovered >= 34, "only {recovered} of the 46 plans in the text format were recovered");
}

#[test]
fn a_stray_line_is_listed_and_costs_no_node() {
    let mut random = Random(2);
    for plan in all_formats().iter().filter(|plan| plan.contains("Execution")) {
        let mut lines: Vec<_> = plan.lines().collect();
        let at = 2 + random.below(lines.len() - 3);
        lines.insert(at, "this is the slow part!");
        let paste = read(&lines.join("\n")).unwrap();
        let listed: Vec<_> = paste.problems.iter().map(|problem| (problem.kind, problem.line as usize)).collect();
        assert_eq!(listed, [(ProblemKind::NotUnderstood, at + 1)], "\n{}", lines.join("\n"));
        assert_eq!(paste.plans.iter().map(outline).collect::<Vec<_>>(), [outline(&only_plan(plan))]);
    }
}

#[test]
fn no_mutation_panics_or_prints_invalid_json() {
    let plans = all_formats();
    let pieces = [
        "\"",
        "'",
        "\n",
        "->  ",
        "(",
        ")",
        "{",
        "[",
        "]",
        "<",
        ">",
        "é",
        "…",
        "\t",
        "|",
        ":",
        "1e999",
        "-",
        "\nWorker 0:",
        "\nPlans:\n",
        "0",
    ];
    for seed in 0..800 {
        let mut random = Random(seed);
        let mut letters: Vec<_> = random.pick(&plans).chars().take(2500).collect();
        for _ in 0..=random.below(6) {
            let at = random.below(letters.len() + 1);
            let end = (at + [0, 1, 90][random.below(3)]).min(letters.len());
            letters.splice(at..end, random.pick(&pieces).chars());
        }
        let text = String::from_iter(letters);
        let Ok(paste) = read(&text) else { continue };
        serde_json::from_str::<serde_json::Value>(&explain::json(&paste.plans))
            .unwrap_or_else(|_| panic!("seed {seed}"));
        for plan in &mask::mask(&paste.plans).plans {
            explain::text(plan);
            analyse(plan, Default::default());
            let script = scenario::like(plan, Default::default()).map(|scenario| scenario.script).unwrap_or_default();
            assert!(!script.contains("NaN") && !script.contains(" inf"), "seed {seed}\n{script}");
        }
    }
}

fn chains(depth: usize) -> [String; 5] {
    let levels = || 0..depth;
    let title = |level: usize| if level + 1 == depth { "Result" } else { "Limit" };
    let yaml = |level: usize| format!("{0:1$}- Node Type: \"Result\"\n{0:1$}  Plans: \n", "", 2 + level * 2);
    [
        levels()
            .map(|level| {
                format!(
                    "{:1$}{2}{3}\n",
                    "",
                    (level * 6).saturating_sub(4),
                    if level > 0 { "->  " } else { "" },
                    title(level)
                )
            })
            .collect(),
        levels().map(|level| format!("{}{}\n", if level > 0 { "-> " } else { "" }, title(level))).collect(),
        format!("[{{\"Plan\": {}{}}}]", "{\"Node Type\": \"Result\", \"Plans\": [".repeat(depth), "]}".repeat(depth)),
        format!(
            "<explain><Query>{}{}</Query></explain>",
            "<Plan><Node-Type>Result</Node-Type><Plans>".repeat(depth),
            "</Plans></Plan>".repeat(depth)
        ),
        format!(
            "- Plan: \n    Node Type: \"Result\"\n    Plans: \n{}",
            (1..depth).map(|level| yaml(level + 1)).collect::<String>()
        ),
    ]
}

#[test]
fn depth_is_bounded_in_every_format() {
    for chain in chains(MAX_DEPTH) {
        let plan = only_plan(&chain);
        assert_eq!(outline(&plan).last().unwrap().0, MAX_DEPTH - 1);
        serde_json::to_string(&analyse(&plan, Default::default())).unwrap();
        assert_eq!(explain::json(&mask::mask([&plan]).plans).matches("Node Type").count(), MAX_DEPTH);
    }
    let brackets = format!("[{{\"Plan\": {}", "[".repeat(200_000));
    let tags = format!("<explain>{}", "<Plans>".repeat(200_000));
    for chain in chains(MAX_DEPTH + 1).into_iter().chain([brackets, tags]) {
        let refusal = read(&chain).unwrap_err();
        assert!(refusal.message.contains("more than 300 nodes deep") && refusal.line.is_some(), "{refusal}");
    }
}

#[test]
fn size_is_bounded_and_text_without_a_plan_is_refused() {
    let refusal = |text: &str| read(text).unwrap_err().message;
    assert!(refusal(&" ".repeat(MAX_BYTES + 1)).contains("over 50 MB"));
    assert!(refusal(" \n").contains("there is no plan"));
    assert!(refusal("\nSELECT 1;\nLimit\nof my patience").starts_with("line 2: no plan starts at “SELECT 1;”"));
    assert!(refusal("{\"rows\": [1, 2]}").starts_with("line 1: no plan"));
    assert!(read(&captured("18.txt")[0]).is_ok());
}

#[test]
fn absurd_figures_give_finite_scripts() {
    let plans = [captured("writes.txt"), captured("citus.txt")].concat();
    for seed in 0..1500 {
        let mut random = Random(seed);
        let plan = random.pick(&plans).clone();
        let change = |piece: &str| match piece.find(|letter: char| !letter.is_ascii_digit()) {
            Some(1..) if random.below(6) == 0 => {
                let figure = random.pick(&["0", "1", "4294967296", "99999999999999999999"]);
                format!("{figure}{}", piece.trim_start_matches(|letter: char| letter.is_ascii_digit()))
            }
            _ => piece.to_owned(),
        };
        let text: String = plan.split_inclusive(['=', ' ']).map(change).collect();
        for plan in read(&text).iter().flat_map(|paste| &paste.plans) {
            let script = scenario::like(plan, Default::default()).map(|made| made.script).unwrap_or_default();
            assert!(!script.contains("NaN") && !script.contains(" inf"), "{text}\n{script}");
        }
    }
}
