//! Citus's tasks and subplans keep their own lines, in every format and without indentation.

use std::fs::read_to_string;

use fanin_paste::explain;

use crate::support::{clean, directory, only_plan, outline};

#[test]
fn yaml_and_xml_give_the_nodes_of_the_text_format() {
    let [yaml, xml] =
        ["citus.yaml", "citus.xml"].map(|name| only_plan(&read_to_string(directory("plans").join(name)).unwrap()));
    assert_eq!(outline(&yaml), [(0, "Custom Scan".into()), (1, "Task".into()), (2, "Seq Scan".into())]);
    assert_eq!(explain::text(&yaml), explain::text(&xml));
    assert_eq!(explain::text(&only_plan(&explain::text(&yaml))), explain::text(&yaml));
}

#[test]
fn a_plan_without_indentation_keeps_its_tree_and_its_times() {
    let plans = clean(&read_to_string(directory("golden").join("citus.txt")).unwrap()).plans;
    for plan in plans.iter().filter(|plan| outline(plan).iter().any(|node| node.1 == "Task")) {
        let flat: String = explain::text(plan).lines().flat_map(|line| [line.trim_start(), "\n"]).collect();
        let times = |plan: &explain::Object| {
            let tree = explain::tree::Tree::of(plan);
            let nodes: Vec<_> = tree.nodes.iter().map(|node| (node.effort_ms(), node.tasks())).collect();
            (outline(plan), nodes, plan.number("Execution Time"))
        };
        assert_eq!(times(&only_plan(&flat)), times(plan), "\n{flat}");
    }
}
