//! From a plan to the cards of its diagram. Nothing here touches the DOM.

mod fold;
mod layout;

use std::collections::BTreeMap;

use fanin_model::{Detail, LaneKind, PlanNode};

use crate::format::{count, counted, decimals};
use crate::run::Run;

const SMALL_PLAN: usize = 12;

/// Where a card's work is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Coordinator,
    Workers,
    Shard,
}

/// A plan node, several alike ones folded together, or the shard behind a foreign scan.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub ids: Vec<u32>,
    pub title: String,
    pub subtitle: String,
    /// `InitPlan 1` or `CTE name`, if this is the top of one.
    pub subplan: Option<String>,
    pub site: Site,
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
    // A small plan has room for four shards side by side.
    let most_unfolded = fold.then(|| if run.nodes().len() <= SMALL_PLAN { 4 } else { 1 });
    let mut builder = Builder { trips: trips_by_node(run), most_unfolded, cards: Vec::new() };
    if let Some(plan) = &run.record.plan {
        builder.add(&[&plan.root], None, Site::Coordinator);
    }
    layout::place(&mut builder.cards);
    builder.cards
}

/// The time that a foreign scan's requests took, and the shard's part of it.
#[derive(Clone, Copy, Default)]
struct Trips {
    total_ms: f64,
    work_ms: f64,
}

fn trips_by_node(run: &Run) -> BTreeMap<u32, Trips> {
    let mut trips = BTreeMap::<u32, Trips>::new();
    let lanes = run.trace().into_iter().flat_map(|trace| &trace.lanes);
    for span in lanes.filter(|lane| lane.kind == LaneKind::Connection).flat_map(|lane| &lane.spans) {
        if let Some(node) = span.node {
            let entry = trips.entry(node).or_default();
            entry.total_ms += span.end_ms - span.start_ms;
            entry.work_ms += span.work_ms;
        }
    }
    trips
}

struct Builder {
    trips: BTreeMap<u32, Trips>,
    /// `None` if nothing is to be folded.
    most_unfolded: Option<usize>,
    cards: Vec<Card>,
}

impl Builder {
    /// Adds one card for nodes of the same shape, and then the cards below it.
    fn add(&mut self, nodes: &[&PlanNode], parent: Option<usize>, site: Site) {
        let (first, index) = (nodes[0], self.cards.len());
        self.cards.push(Card {
            ids: nodes.iter().map(|node| node.id).collect(),
            title: first.title.clone(),
            subtitle: subtitle(nodes),
            subplan: property(first, "Subplan Name"),
            site,
            figures: figures(nodes),
            estimated_rows: nodes.iter().map(|node| node.estimate.rows).sum(),
            parent,
            depth: parent.map_or(0, |parent| self.cards[parent].depth + 1),
            is_cap: first.node_type == "Hash" && first.children.len() == 1,
            level: parent.map_or(0, |parent| self.cards[parent].level + usize::from(!self.cards[parent].is_cap)),
            column: 0.0,
        });
        if first.server.is_some() {
            self.add_shard(nodes, index);
        }
        let site = if first.node_type.starts_with("Gather") { Site::Workers } else { site };
        let groups = match (nodes, self.most_unfolded) {
            ([node], Some(most)) if node.node_type.ends_with("Append") => {
                fold::alike(&node.children, most, &|node| self.time(node))
            }
            _ => (0..first.children.len()).map(|i| nodes.iter().map(|node| &node.children[i]).collect()).collect(),
        };
        for group in groups {
            self.add(&group, Some(index), site);
        }
    }

    fn add_shard(&mut self, nodes: &[&PlanNode], scan: usize) {
        let mut servers: Vec<_> = nodes.iter().filter_map(|node| node.server.as_deref()).collect();
        servers.sort_unstable();
        servers.dedup();
        let trips = || nodes.iter().filter_map(|node| self.trips.get(&node.id));
        let work_ms: f64 = trips().map(|trips| trips.work_ms).sum();
        let wait_ms = (trips().map(|trips| trips.total_ms).sum::<f64>() - work_ms).max(0.0);
        let above = &self.cards[scan];
        self.cards.push(Card {
            title: match servers[..] {
                [server] => format!("Server {server}"),
                _ => format!("{} servers", servers.len()),
            },
            subtitle: property(nodes[0], "Remote SQL").unwrap_or_default(),
            subplan: None,
            site: Site::Shard,
            figures: above.figures.map(|figures| Figures { work_ms, wait_ms, ..figures }),
            parent: Some(scan),
            depth: above.depth + 1,
            level: above.level + 1,
            ..above.clone()
        });
    }

    /// All the time spent for a subtree, on any machine.
    fn time(&self, node: &PlanNode) -> f64 {
        let own = node.actual.as_ref().map_or(0.0, |actual| actual.work_ms + actual.wait_ms);
        let remote = self.trips.get(&node.id).map_or(0.0, |trips| trips.total_ms);
        own.max(remote) + node.children.iter().map(|child| self.time(child)).sum::<f64>()
    }
}

fn figures(nodes: &[&PlanNode]) -> Option<Figures> {
    nodes.iter().try_fold(Figures::default(), |sum, node| {
        let actual = node.actual.as_ref()?;
        Some(Figures {
            loops: sum.loops + actual.loops,
            rows: sum.rows + actual.rows,
            bytes: sum.bytes + actual.bytes,
            messages: sum.messages + actual.messages,
            work_ms: sum.work_ms + actual.work_ms,
            wait_ms: sum.wait_ms + actual.wait_ms,
            blocked_ms: sum.blocked_ms + actual.blocked_ms,
        })
    })
}

/// The one line that best tells a node from others of its type.
fn subtitle(nodes: &[&PlanNode]) -> String {
    const TELLING: [&str; 7] =
        ["Hash Cond", "Merge Cond", "Join Filter", "Group Key", "Sort Key", "Relations", "Filter"];
    let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
    match (&first.target, &last.target, &first.actual) {
        (Some(from), Some(to), _) if nodes.len() > 1 => format!("{from} … {}", to.trim_start_matches("on ")),
        (Some(target), ..) => target.clone(),
        (.., Some(actual)) if actual.workers_launched > 0 => {
            format!("{}, {}", counted(actual.workers_launched.into(), "worker"), counted(actual.messages, "message"))
        }
        (.., Some(actual)) if actual.subplans_removed > 0 => {
            format!("{} pruned", count(actual.subplans_removed.into()))
        }
        _ => TELLING.iter().find_map(|name| property(first, name)).map(|text| unqualified(&text)).unwrap_or_default(),
    }
}

/// `(a.x = b.y)` as `x = y`, to fit on a card. The inspector has the whole text.
fn unqualified(text: &str) -> String {
    if text.contains(['\'', '"']) {
        return text.to_owned();
    }
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).filter(|inner| !inner.contains('('));
    let words = inner.unwrap_or(text).split_inclusive([' ', '(']);
    words
        .map(|word| {
            word.split_once('.').filter(|_| word.starts_with(char::is_alphabetic)).map_or(word, |parts| parts.1)
        })
        .collect()
}

fn property(node: &PlanNode, name: &str) -> Option<String> {
    node.detail(name).map(detail_text)
}

pub fn detail_text(detail: &Detail) -> String {
    match detail {
        Detail::Flag(flag) => flag.to_string(),
        Detail::Number(number) => decimals(*number, 2),
        Detail::Text(text) => text.clone(),
        Detail::List(items) => items.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use fanin_model::{Actual, Plan, Record};

    use super::*;

    fn node(title: &str, work_ms: f64, children: Vec<PlanNode>) -> PlanNode {
        let actual = Some(Actual { loops: u64::from(work_ms > 0.0), rows: 10, work_ms, ..Actual::default() });
        PlanNode { title: title.into(), node_type: title.into(), actual, children, ..PlanNode::default() }
    }

    fn cards_of(root: PlanNode) -> Vec<Card> {
        cards(&Run::new("", Record { plan: Some(Plan { root, ..Plan::default() }), ..Record::default() }), true)
    }

    #[test]
    fn conditions_lose_only_their_qualifiers() {
        assert_eq!(unqualified("(orders.o_custkey = c.c_custkey)"), "o_custkey = c_custkey");
        assert_eq!(unqualified("((t.a > 1.5) AND (t.b < 2))"), "((a > 1.5) AND (b < 2))");
        assert_eq!(unqualified("(t.host = 'a.b c.d')"), "(t.host = 'a.b c.d')");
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
}
