//! A small query's rows on their way through its plan, as far as some step.

use fanin_model::rows::{Row, RowStep};
use fanin_model::{PlanNode, Record};

use crate::format::{counted, excerpt};
use crate::run::node_name;

const LONGEST_ROW: usize = 40;
/// These may take in many rows before they hand one up.
const HOLDERS: [&str; 4] = ["Sort", "Hash", "Aggregate", "Materialize"];

/// One node, and the rows that have left it.
#[derive(Debug, PartialEq)]
pub struct Lane {
    pub depth: usize,
    pub name: String,
    pub remark: String,
    pub chips: Vec<Chip>,
}

#[derive(Debug, PartialEq)]
pub struct Chip {
    pub text: String,
    pub is_dropped: bool,
    /// Whether it is the row of the last step.
    pub is_current: bool,
}

pub fn row_text(row: &Row) -> String {
    let values: Vec<_> = row.iter().map(|value| value.as_deref().unwrap_or("NULL")).collect();
    if values.is_empty() { "a row".to_owned() } else { excerpt(&values.join(", "), LONGEST_ROW) }
}

fn rows_taken(node: &PlanNode, steps: &[RowStep]) -> usize {
    steps.iter().filter(|step| !step.is_dropped && node.children.iter().any(|child| child.id == step.node)).count()
}

/// After these steps, with the root first.
pub fn lanes(record: &Record, steps: &[RowStep]) -> Vec<Lane> {
    let (mut lanes, mut pending) = (Vec::new(), Vec::from_iter(record.plan.iter().map(|plan| (&plan.root, 0))));
    while let Some((node, depth)) = pending.pop() {
        pending.extend(node.children.iter().rev().map(|child| (child, depth + 1)));
        let own = steps.iter().zip(1..).filter(|(step, _)| step.node == node.id);
        let chip = |(step, place): (&RowStep, usize)| Chip {
            text: row_text(&step.row),
            is_dropped: step.is_dropped,
            is_current: place == steps.len(),
        };
        let remark = match HOLDERS.contains(&node.node_type.as_str()) {
            true => format!("has taken {}", counted(rows_taken(node, steps) as u64, "row")),
            false => String::new(),
        };
        lanes.push(Lane { depth, name: node_name(node), remark, chips: own.map(chip).collect() });
    }
    lanes
}

/// What happens in the last of these steps.
pub fn sentence(record: &Record, steps: &[RowStep]) -> Option<String> {
    let ((step, earlier), nodes) = (steps.split_last()?, record.nodes());
    let node = nodes.iter().find(|node| node.id == step.node)?;
    let parent = nodes.iter().find(|parent| parent.children.iter().any(|child| child.id == node.id));
    let (who, row, whom) =
        (node_name(node), row_text(&step.row), parent.map_or("the client".into(), |parent| node_name(parent)));
    let (taken, is_first) = (rows_taken(node, earlier), earlier.iter().all(|other| other.node != node.id));
    Some(match node.node_type.as_str() {
        _ if step.is_dropped => format!("{who} drops ({row}), which fails its filter."),
        _ if node.children.is_empty() => format!("{who} reads ({row}), and hands it to {whom}."),
        "Hash Join" | "Merge Join" | "Nested Loop" => format!("{who} joins its inputs, and hands ({row}) to {whom}."),
        _ if is_first && taken > 1 => format!("{who} has taken {taken} rows, and only now hands ({row}) to {whom}."),
        _ => format!("{who} hands ({row}) to {whom}."),
    })
}
