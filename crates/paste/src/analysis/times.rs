//! Each node's own time. EXPLAIN's times include the children's, and are averages over loops and workers.

use std::collections::BTreeMap;

use super::writes;
use crate::explain::tree::{SUBPLAN, TASK, Tree, is_statement};
use crate::explain::{Object, Value};

/// A subplan's duration is printed to two decimals.
const ROUNDING_MS: f64 = 0.1;

pub struct Timed<'a> {
    pub tree: Tree<'a>,
    pub times: Vec<Time>,
    /// `Execution Time`, or else the top node's. `None` if the nodes were not timed.
    pub total_ms: Option<f64>,
    /// The time of the subplans that Citus ran before the top node.
    early_ms: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    /// Without the children's, summed over loops and workers. Under a Gather this can exceed the query's time.
    pub effort_ms: f64,
    /// The Gather above, and how many processes ran the plan below it side by side.
    pub gather: Option<usize>,
    pub processes: f64,
    /// Whether the node's own time is spent waiting for other machines or processes.
    pub is_waiting: bool,
    /// Whether a node above may have stopped reading before this one's last row.
    pub may_stop_early: bool,
    /// Whether Citus timed it apart from the query: on a worker, side by side with other tasks, or in a subplan
    /// that it may have run again for EXPLAIN. Such a time is no share of the query's.
    pub is_apart: bool,
}

impl<'a> Timed<'a> {
    pub fn of(plan: &'a Object) -> Timed<'a> {
        let tree = Tree::of(plan);
        let mut times = vec![Time { processes: 1.0, ..Time::default() }; tree.nodes.len()];
        let (execution_ms, mut early_ms) = (plan.number("Execution Time").unwrap_or(0.0), 0.0);
        for (id, node) in tree.nodes.iter().enumerate() {
            let processes = if node.is_gather() { participants(&tree, id) } else { 1.0 };
            // InitPlans are charged below, to the nodes that ran them.
            let below =
                node.children.iter().filter(|child| !is_init_plan(&tree, **child) && !is_statement(&tree[**child]));
            times[id].effort_ms =
                node.effort_ms() - below.map(|child| tree[*child].effort_ms()).sum::<f64>() / processes;
            // Citus runs its subplans before the plan, or else within their scan. Their time tells which.
            let subplans = tree.inputs(id).filter(|child| tree[*child].kind() == SUBPLAN);
            let subplans_ms: f64 = subplans.map(|child| tree[child].effort_ms()).sum();
            let fits_before = subplans_ms + early_ms + tree[0].effort_ms() <= execution_ms + ROUNDING_MS;
            if subplans_ms <= times[id].effort_ms && (times[id].is_apart || !fits_before) {
                times[id].effort_ms -= subplans_ms;
            } else if !times[id].is_apart {
                early_ms += subplans_ms;
            }
            times[id].is_waiting = node.is_foreign()
                || node.is_gather()
                || node.tasks().is_some()
                || has_async_child(&tree, id)
                || writes::is_remote(&tree, id);
            for (place, &child) in node.children.iter().enumerate() {
                let is_shared = node.is_gather() && !tree[child].is_subplan();
                times[child] = Time {
                    gather: if is_shared { Some(id) } else { times[id].gather },
                    processes: if is_shared { processes } else { times[id].processes },
                    may_stop_early: stops_early(&tree, id, place, times[id].may_stop_early),
                    is_apart: times[id].is_apart || node.kind() == SUBPLAN || tree[child].kind() == TASK,
                    ..Time::default()
                };
            }
        }
        charge_init_plans(&tree, &mut times);
        times.iter_mut().for_each(|time| time.effort_ms = time.effort_ms.max(0.0));
        let total_ms = tree[0].number("Actual Total Time").map(|_| execution_ms.max(tree[0].effort_ms() + early_ms));
        Timed { total_ms, early_ms, tree, times }
    }

    /// A node's own share of the query's time, if its workers shared its effort evenly.
    pub fn own_ms(&self, id: usize) -> f64 {
        self.times[id].effort_ms / self.times[id].processes
    }

    /// The same with everything below it.
    pub fn whole_ms(&self, id: usize) -> f64 {
        self.tree[id].effort_ms() / self.times[id].processes
    }

    /// The part of `Execution Time` that no node holds.
    pub fn outside_ms(&self) -> f64 {
        (self.total_ms.unwrap_or(0.0) - self.tree[0].effort_ms() - self.early_ms).max(0.0)
    }

    pub fn triggers_ms(&self) -> f64 {
        self.tree.top.objects("Triggers").filter_map(|trigger| trigger.number("Time")).sum()
    }

    /// The slowest of the tasks that are shown under a scan of Citus's, and that task's costliest node.
    pub fn slowest_task(&self, scan: usize) -> Option<(usize, usize)> {
        let tasks = self.tree.inputs(scan).filter(|id| self.tree[*id].kind() == TASK && self.whole_ms(*id) > 0.0);
        let task = tasks.max_by(|a, b| self.whole_ms(*a).total_cmp(&self.whole_ms(*b)))?;
        Some((task, (task + 1..self.tree[task].end).max_by(|a, b| self.own_ms(*a).total_cmp(&self.own_ms(*b)))?))
    }
}

pub fn has_async_child(tree: &Tree, id: usize) -> bool {
    tree[id].is_append() && tree.inputs(id).any(|child| tree[child].is_async())
}

/// Each process that runs a Gather's input adds a loop to it.
fn participants(tree: &Tree, gather: usize) -> f64 {
    tree.inputs(gather).next().map_or(1.0, |input| (tree[input].loops() / tree[gather].loops().max(1.0)).max(1.0))
}

fn is_init_plan(tree: &Tree, id: usize) -> bool {
    tree[id].text("Parent Relationship") == "InitPlan"
}

fn stops_early(tree: &Tree, parent: usize, place: usize, parent_stops: bool) -> bool {
    let node = &tree[parent];
    let is_inner = place + 1 == node.children.len();
    match node.kind() {
        _ if tree[node.children[place]].is_subplan() => true,
        TASK | SUBPLAN => false,
        "Limit" | "Merge Join" => true,
        "Nested Loop" if is_inner && (node.text("Join Type") != "Inner" || node.flag("Inner Unique")) => true,
        // These read all of their input before their first row.
        "Sort" | "Hash" => false,
        "Aggregate" if node.text("Strategy") != "Sorted" => false,
        _ => parent_stops,
    }
}

/// An InitPlan or a CTE runs inside whichever nodes first need its result, and not where it is printed.
fn charge_init_plans(tree: &Tree, times: &mut [Time]) {
    let mut readers = BTreeMap::<String, Vec<usize>>::new();
    for (id, node) in tree.nodes.iter().enumerate() {
        let texts = node.fields.iter().filter(|field| field.0 != "Subplan Name").flat_map(|field| texts(&field.1));
        let cte = (node.kind() == "CTE Scan").then(|| format!("CTE {}", node.text("CTE Name")));
        texts.flat_map(results_named).chain(cte).for_each(|name| readers.entry(name).or_default().push(id));
    }
    for id in tree.ids().filter(|id| is_init_plan(tree, *id)) {
        let Some(owner) = tree[id].parent else { continue };
        let name = tree[id].text("Subplan Name");
        let names = results_named(name).chain([name.to_owned()]);
        let is_in_scope =
            |reader: &usize| (owner..tree[owner].end).contains(reader) && !(id..tree[id].end).contains(reader);
        let mut payers: Vec<_> =
            names.filter_map(|name| readers.get(&name)).flatten().copied().filter(is_in_scope).collect();
        payers.sort_by(|a, b| times[*b].effort_ms.total_cmp(&times[*a].effort_ms));
        // Without VERBOSE no reader may be named, and then it is most often the owner or its first inputs.
        let first_inputs = std::iter::successors(Some(owner), |above| tree.inputs(*above).next());
        let mut owed = tree[id].effort_ms();
        for payer in payers.into_iter().chain(first_inputs) {
            let paid = owed.min(times[payer].effort_ms.max(0.0));
            times[payer].effort_ms -= paid;
            owed -= paid;
        }
    }
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let items = if let Value::List(items) = value { items.as_slice() } else { std::slice::from_ref(value) };
    items.iter().filter_map(|item| if let Value::Text(text) = item { Some(text.as_str()) } else { None })
}

/// `InitPlan 2`, or `$1` as versions before 17 have it.
fn results_named(text: &str) -> impl Iterator<Item = String> {
    ["InitPlan ", "$"].into_iter().flat_map(move |mark| {
        text.split(mark).skip(1).map(move |after| {
            let end = after.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(after.len());
            format!("{mark}{}", &after[..end])
        })
    })
}
