//! EXPLAIN's text format.

use super::{Options, PerLoop};
use crate::plan::{Detail, Estimate, Plan, PlanNode, Property};

/// The lines that EXPLAIN returns as rows.
pub fn text(plan: &Plan, options: &Options) -> Vec<String> {
    let mut lines = Vec::new();
    write_node(&plan.root, 0, options, &mut lines);
    if options.summary {
        lines.extend(plan.planning_ms.map(|ms| format!("Planning Time: {ms:.3} ms")));
        lines.extend(plan.execution_ms.map(|ms| format!("Execution Time: {ms:.3} ms")));
    }
    lines
}

fn write_node(node: &PlanNode, mut indent: usize, options: &Options, lines: &mut Vec<String>) {
    if let Some(Detail::Text(name)) = node.detail("Subplan Name") {
        lines.push(format!("{:indent$}{name}", ""));
        indent += 2;
    }
    let arrow = if indent == 0 { "" } else { "->  " };
    lines.push(format!("{:indent$}{arrow}{}", "", heading(node, options)));
    indent += arrow.len() + 2;
    let lines_of = |property: &Property| match &property.value {
        Detail::List(targets) if property.name == "Target Tables" => targets.clone(),
        _ => Vec::from_iter(property_line(property)),
    };
    for line in options.shown(&node.properties).flat_map(lines_of) {
        lines.push(format!("{:indent$}{line}", ""));
    }
    if let Some((ms, trips)) = options.waiting(node) {
        let trips = trips.map(|trips| format!("  Round Trips: {trips}")).unwrap_or_default();
        lines.push(format!("{:indent$}Waiting: {ms:.3} ms{trips}", ""));
    }
    for sentence in node.why.iter().filter(|_| options.why) {
        lines.push(format!("{:indent$}Why: {sentence}", ""));
    }
    for share in options.workers(node.actual.as_ref()) {
        lines.push(format!("{:indent$}Worker {}:  {}", "", share.worker, measured(PerLoop::of_worker(share), options)));
    }
    for child in &node.children {
        write_node(child, indent, options, lines);
    }
}

fn heading(node: &PlanNode, options: &Options) -> String {
    let mut line = node.title.clone();
    if let Some(target) = &node.target {
        line += &format!(" {target}");
    }
    if options.costs {
        let Estimate { startup_cost, total_cost, rows, width } = node.estimate;
        line += &format!("  (cost={startup_cost:.2}..{total_cost:.2} rows={rows:.0} width={width})");
    }
    match &node.actual {
        Some(actual) if actual.loops == 0 => line + " (never executed)",
        Some(actual) => format!("{line} ({})", measured(PerLoop::of_node(actual), options)),
        None => line,
    }
}

fn measured(PerLoop { startup_ms, total_ms, rows, loops }: PerLoop, options: &Options) -> String {
    let time = if options.timing { format!("time={startup_ms:.3}..{total_ms:.3} ") } else { String::new() };
    format!("actual {time}rows={rows:.2} loops={loops}")
}

/// The text format leaves out what has nothing to say.
fn property_line(Property { name, value, .. }: &Property) -> Option<String> {
    match value {
        Detail::Flag(flag) => flag.then(|| format!("{name}: true")),
        Detail::Number(count) if *count == 0.0 && name.contains("Removed") => None,
        Detail::Number(kilobytes) if name == "Peak Memory Usage" => Some(format!("Memory Usage: {kilobytes}kB")),
        Detail::Number(number) => Some(format!("{name}: {number}")),
        Detail::Text(text) => Some(format!("{name}: {text}")),
        Detail::List(items) => (!items.is_empty()).then(|| format!("{name}: {}", items.join(", "))),
    }
}
