//! Finds each node's parent: by its column or, where the indentation is lost, by how many inputs each node takes.

use super::Node;
use crate::explain::heading;
use crate::explain::tree::is_statement;
use crate::paste::{MAX_DEPTH, Paste, ProblemKind};

/// From a node's arrow to those of its children. The top node has no arrow, and its children's are at 2.
const STEP: usize = 6;

/// The first node is given as its own parent.
pub fn by_columns(nodes: &[Node], paste: &mut Paste) -> Vec<usize> {
    let mut parents = vec![0];
    let mut open = vec![0];
    let mut child_columns = vec![None; nodes.len()];
    for (id, node) in nodes.iter().enumerate().skip(1) {
        let column = node.label.as_ref().map_or(node.column, |label| label.column);
        while open.len() > 1 && nodes[open[open.len() - 1]].column >= column {
            open.pop();
        }
        let parent = open[open.len() - 1];
        let step = column.saturating_sub(nodes[parent].column) + if parent == 0 { STEP - 2 } else { 0 };
        let above = || format!("{} on line {}", heading::title(&nodes[parent].fields), nodes[parent].fields.line);
        if *child_columns[parent].get_or_insert(column) != column {
            let message = format!("this node does not line up with its siblings; it was put under {}", above());
            paste.report(ProblemKind::Ambiguous, node.fields.line, message);
        } else if step > STEP && step % STEP == 0 {
            let message = format!("this node is indented too far for a child of {}: lines are missing", above());
            paste.report(ProblemKind::CutOff, node.fields.line, message);
        }
        parents.push(parent);
        open.push(id);
    }
    parents
}

impl Node {
    fn is_input(&self) -> bool {
        self.label.is_none() && self.scan.is_none()
    }
}

/// A node that may still get children.
#[derive(Clone, Copy)]
struct Open {
    id: usize,
    inputs: usize,
    fewest: usize,
    most: usize,
    /// Of an Append, the rows that its children so far do not account for.
    rows_left: Option<f64>,
}

impl Open {
    fn new(id: usize, node: &Node) -> Open {
        let is_scan = node.fields.text("Node Type").ends_with("Scan") && !node.fields.has("Custom Plan Provider");
        // A foreign scan has a child only to recheck a pushed-down join, which is too rare to doubt every shard for.
        let (fewest, most) = match heading::inputs(&node.fields) {
            Some((0, _)) | None if is_scan => (0, 0),
            _ if is_statement(&node.fields) => (1, 1),
            _ if node.fields.has("Tasks Shown") && !node.fields.text("Tasks Shown").starts_with("None") => (0, 0),
            known => known.unwrap_or((0, usize::MAX)),
        };
        Open {
            id,
            inputs: 0,
            fewest,
            most,
            rows_left: rows(node).filter(|_| node.fields.text("Node Type").ends_with("Append")),
        }
    }

    fn needs(&self) -> usize {
        self.fewest.saturating_sub(self.inputs)
    }
}

fn rows(node: &Node) -> Option<f64> {
    let actual = node.fields.number("Actual Rows").zip(node.fields.number("Actual Loops"));
    actual.map(|(rows, loops)| rows * loops).or(node.fields.number("Plan Rows"))
}

pub fn by_inputs(nodes: &[Node], paste: &mut Paste) -> Vec<usize> {
    // For the nodes from each on: the most trees that they can form, and whether any can take an extra input.
    let mut ahead = vec![(0, false); nodes.len() + 1];
    for (id, node) in nodes.iter().enumerate().rev() {
        let Open { fewest, most, .. } = Open::new(id, node);
        let (trees, has_room) = ahead[id + 1];
        ahead[id] = (trees + isize::from(node.is_input()) - fewest as isize, has_room || most > fewest);
    }
    let mut parents = vec![0];
    let mut open = vec![Open::new(0, &nodes[0])];
    for (id, node) in nodes.iter().enumerate().skip(1) {
        // A node that still needs an input cannot be left for one above it.
        let lowest = open.iter().rposition(|above| above.needs() > 0).unwrap_or(0);
        let levels = (lowest..open.len()).rev();
        let choices: Vec<usize> = match &node.label {
            _ if node.scan.is_some() => Vec::from_iter(open.iter().position(|above| Some(above.id) == node.scan)),
            Some(label) => owners(&label.text, levels, &open, nodes),
            None => {
                let (trees, has_room) = ahead[id];
                let spare = trees - open.iter().map(Open::needs).sum::<usize>() as isize;
                let can_absorb =
                    |level: usize| has_room || open[..=level].iter().any(|above| above.most > above.fewest);
                let fits = |&level: &usize| match open[level] {
                    above if above.needs() > 0 => spare <= 0 || can_absorb(level),
                    above => above.inputs < above.most && spare > 0,
                };
                let mut levels: Vec<_> = levels.filter(fits).collect();
                // An Append that has all its rows is less likely to take more than the nodes above it.
                levels.sort_by_key(|level| {
                    rows(node) > Some(0.0) && open[*level].rows_left.is_some_and(|left| left < 0.5)
                });
                levels
            }
        };
        let level = choices.first().copied().unwrap_or(lowest);
        if let [chosen, other, ..] = choices[..] {
            let [chosen, other] = [chosen, other].map(|level| &nodes[open[level].id].fields);
            let [chosen, other] = [chosen, other].map(|node| format!("{} on line {}", heading::title(node), node.line));
            let message = format!(
                "the indentation is lost, so this node’s parent is ambiguous: it was put under {chosen}, \
                 but could belong to {other}"
            );
            paste.report(ProblemKind::Ambiguous, node.fields.line, message);
        }
        open.truncate(level + 1);
        open[level].inputs += usize::from(node.is_input());
        open[level].rows_left = open[level].rows_left.map(|left| left - rows(node).unwrap_or(0.0));
        parents.push(open[level].id);
        // Deeper trees are refused, and their searches would be slow.
        if open.len() <= MAX_DEPTH {
            open.push(Open::new(id, node));
        }
    }
    parents
}

/// The open nodes that a subplan could belong to, the likeliest first.
fn owners(label: &str, levels: impl Iterator<Item = usize>, open: &[Open], nodes: &[Node]) -> Vec<usize> {
    if !label.starts_with("SubPlan") {
        // InitPlans and CTEs are printed before a node's inputs, and mostly belong to the top of a query.
        let mut owners: Vec<_> = levels.filter(|level| open[*level].inputs == 0).collect();
        owners.reverse();
        return owners;
    }
    let levels: Vec<_> = levels.filter(|level| open[*level].needs() == 0).collect();
    let names = |level: &&usize| {
        let mut fields = nodes[open[**level].id].fields.fields.iter();
        fields.any(|(_, value)| value.plain().contains(&format!("{label})")))
    };
    // The lowest node that names it computes it. Those above only pass its value on.
    levels.iter().find(names).map(|level| vec![*level]).unwrap_or(levels)
}
