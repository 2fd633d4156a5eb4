//! The formats agree with each other, and with what PostgreSQL's own JSON says.

use std::fs::{read_dir, read_to_string};

use fanin_paste::explain;
use serde_json::Value;

use crate::support::{captured, clean, only_plan, outline, shared, skeleton};

#[test]
fn every_sample_paste_gives_its_tree_and_time() {
    let Some(pastes) = shared("pastes") else { return };
    let expected: Value = serde_json::from_str(&read_to_string(pastes.join("expected.json")).unwrap()).unwrap();
    assert!(expected.as_object().unwrap().len() >= 23);
    for (file, expected) in expected.as_object().unwrap() {
        let plan = only_plan(&read_to_string(pastes.join(file)).unwrap());
        assert_eq!(serde_json::json!(outline(&plan)), expected["nodes"], "{file}");
        assert_eq!(plan.number("Execution Time"), expected["execution_ms"].as_f64(), "{file}");
    }
}

#[test]
fn the_reference_plans_are_one_tree_as_text_and_as_json() {
    let Some(plans) = shared("postgres/plans") else { return };
    let files = read_dir(plans).unwrap().map(|file| file.unwrap().path());
    let texts: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "txt")).collect();
    assert!(texts.len() >= 21);
    for file in texts {
        let [text, json] =
            ["txt", "json"].map(|format| only_plan(&read_to_string(file.with_extension(format)).unwrap()));
        assert_eq!(skeleton(&text), skeleton(&json), "{}", file.display());
    }
}

#[test]
fn all_formats_of_a_plan_give_one_tree() {
    for (json, other) in [("18.json", "18.txt"), ("18.json", "18.yaml"), ("18.json", "18.xml"), ("15.json", "15.txt")] {
        let (jsons, others) = (captured(json), captured(other));
        assert_eq!((jsons.len(), others.len()), (23, 23));
        for (json, other) in jsons.iter().zip(&others) {
            assert_eq!(skeleton(&only_plan(other)), skeleton(&only_plan(json)), "\n{other}");
        }
    }
}

/// Each key with the type of its value, at any depth.
fn keys(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| keys(value, &format!("{path}/{key}"))).collect(),
        Value::Array(items) => items.iter().flat_map(|item| keys(item, &format!("{path}/"))).collect(),
        _ => vec![format!("{path} {:?}", std::mem::discriminant(value))],
    }
}

#[test]
fn every_format_gets_the_keys_and_types_of_postgresql_json() {
    for file in ["18.txt", "18.yaml", "18.xml"] {
        for (json, other) in captured("18.json").iter().zip(captured(file)) {
            let theirs = keys(&serde_json::from_str(json).unwrap(), "");
            let ours = keys(&serde_json::from_str(&explain::json(&clean(&other).plans)).unwrap(), "");
            // XML does not say whether an incremental sort's space is memory or disk.
            let is_strange = |key: &&String| !theirs.contains(key) && !key.contains("/Sort Space/");
            assert_eq!(ours.iter().filter(is_strange).collect::<Vec<_>>(), [""; 0], "\n{other}");
            assert!(file == "18.txt" || ours.len() == theirs.len(), "\n{other}");
        }
    }
}

#[test]
fn json_is_printed_back_as_it_came() {
    for json in captured("18.json") {
        let printed = explain::json(&clean(&json).plans);
        assert_eq!(printed.split_whitespace().collect::<String>(), json.split_whitespace().collect::<String>());
    }
}

#[test]
fn text_is_printed_back_as_it_came() {
    for text in captured("18.txt").into_iter().chain(captured("15.txt")) {
        // JSON has no place for these two.
        let expected = text.replace(
            "  Foreign Update on public.visits1 visits_1\n  Foreign ",
            "  Update on public.visits1 visits_1\n  ",
        );
        let expected: Vec<_> = expected.lines().filter(|line| !line.ends_with("Filter: 0")).collect();
        assert_eq!(explain::text(&only_plan(&text)).lines().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn several_plans_in_mixed_formats_stay_apart() {
    let files = ["18.txt", "18.json", "18.yaml", "15.txt", "18.xml"].map(captured);
    for separator in ["", "\n", "\nAnd after ANALYZE:\n\n"] {
        let mixed = (0..23).flat_map(|at| files.iter().map(move |plans| plans[at].as_str()));
        for plans in
            files.iter().map(|plans| plans.iter().map(String::as_str).collect()).chain([mixed.collect::<Vec<_>>()])
        {
            let expected: Vec<_> = plans.iter().map(|plan| only_plan(plan)).collect();
            let found = clean(&plans.join(separator)).plans;
            found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected, "{separator:?}"));
            assert_eq!(found.len(), expected.len());
        }
    }
}
