//! From a plan to the cards of its diagram. Nothing here touches the DOM.

mod builder;
pub mod facts;
mod fold;
pub mod grid;
mod layout;
pub mod status;
pub mod words;

use fanin_model::PlanNode;

use crate::cluster::traffic::Load;
use crate::run::Run;

/// Where a card's work is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Process {
    #[default]
    Coordinator,
    Workers,
    Shard,
}

/// A plan node, several alike ones folded together, the shard behind a foreign scan, or partitions that were pruned.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    /// Pruned partitions have none.
    pub ids: Vec<u32>,
    pub title: String,
    pub subtitle: String,
    /// `InitPlan 1` or `CTE name`, if this is the top of one.
    pub subplan: Option<String>,
    pub process: Process,
    /// Whether the edge above leads to another machine or thread.
    pub crosses: bool,
    /// What crossed that edge, if it is a network.
    pub load: Option<Load>,
    /// Whether the rows go to the shards, as those of a write or an exchange do.
    pub is_outward: bool,
    /// `None` if the plan was not run.
    pub figures: Option<Figures>,
    pub estimated_rows: f64,
    pub parent: Option<usize>,
    pub depth: usize,
    /// A Hash is a cap on the card of its input, which halves the width of a tree of joins.
    pub is_cap: bool,
    /// The row of the diagram: the depth, without the caps above.
    pub level: usize,
    /// In card widths from the left edge.
    pub column: f64,
}

impl Card {
    /// Whether it was pruned or never run.
    pub fn is_idle(&self) -> bool {
        self.ids.is_empty() || self.figures.is_some_and(|figures| figures.loops == 0)
    }
}

/// Summed over a card's nodes. On a shard, waiting is the time on the network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub loops: u64,
    pub rows: u64,
    pub bytes: u64,
    pub messages: u64,
    pub work_ms: f64,
    pub wait_ms: f64,
    pub blocked_ms: f64,
}

impl Figures {
    pub fn total_ms(&self) -> f64 {
        self.work_ms + self.wait_ms + self.blocked_ms
    }
}

/// The cards in EXPLAIN's order, laid out as a tree.
pub fn cards(run: &Run, fold: bool) -> Vec<Card> {
    let mut cards = builder::build(run, fold);
    layout::place(&mut cards);
    cards
}

/// A node and all below it, in EXPLAIN's order. A pasted plan may be too deep for recursion.
fn subtree(node: &PlanNode) -> impl Iterator<Item = &PlanNode> {
    let mut pending = vec![node];
    std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children.iter().rev())))
}

#[cfg(test)]
mod tests {
    use fanin_model::{Actual, Detail, Plan, Property, Pruned, Record};

    use super::*;

    fn node(title: &str, work_ms: f64, children: Vec<PlanNode>) -> PlanNode {
        let actual = Some(Actual { loops: u64::from(work_ms > 0.0), rows: 10, work_ms, ..Actual::default() });
        PlanNode { title: title.into(), node_type: title.into(), actual, children, ..PlanNode::default() }
    }

    fn cards_of(root: PlanNode) -> Vec<Card> {
        cards(&Run::new("", Record { plan: Some(Plan { root, ..Plan::default() }), ..Record::default() }), true)
    }

    #[test]
    fn alike_children_fold_and_the_odd_ones_stay_out() {
        let mut scans = vec![node("Scan", 1.0, vec![]); 64];
        scans[7] = node("Scan", 40.0, vec![]);
        scans[9] = node("Scan", 0.0, vec![]);
        let cards = cards_of(node("Append", 1.0, scans));
        let rows: Vec<_> = cards[1..].iter().map(|card| (card.ids.len(), card.figures.unwrap().rows)).collect();
        assert_eq!(rows, [(62, 620), (1, 10), (1, 10)]);
    }

    #[test]
    fn a_deep_join_tree_is_narrow_and_no_cards_overlap() {
        let scan = || node("Scan", 1.0, vec![]);
        let tree = (0..7).fold(scan(), |outer, _| node("Join", 1.0, vec![outer, node("Hash", 1.0, vec![scan()])]));
        let cards = cards_of(tree);
        for (index, card) in cards.iter().enumerate() {
            assert!((0.0..=4.0).contains(&card.column), "{}", card.column);
            let mut beside = cards[..index].iter().filter(|other| other.level == card.level && !other.is_cap);
            assert!(beside.all(|other| card.column - other.column >= 1.0));
        }
    }

    #[test]
    fn pruned_partitions_hang_from_their_append() {
        let alias = Property { name: "Alias".into(), value: Detail::Text("t_2".into()), verbose: false };
        let scan = PlanNode { identity: vec![alias], ..node("Scan", 1.0, vec![]) };
        let root = node("Limit", 1.0, vec![node("Append", 1.0, vec![scan])]);
        let pruned =
            ["t", "gone"].map(|alias| Pruned { alias: alias.into(), partitions: vec!["p1".into(), "p9".into()] });
        let plan = Some(Plan { root, pruned: pruned.into(), ..Plan::default() });
        let cards = cards(&Run::new("", Record { plan, ..Record::default() }), true);
        let places: Vec<_> = cards.iter().map(|card| (card.title.as_str(), card.parent)).collect();
        let ghost = "2 partitions pruned";
        assert_eq!(places[1..], [("Append", Some(0)), ("Scan", Some(1)), (ghost, Some(1)), (ghost, Some(0))]);
    }
}
