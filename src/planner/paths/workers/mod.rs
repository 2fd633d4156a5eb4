//! Adds workers to a plan under `fanin`, once the search has found the best serial one.
//!
//! From the leaves up, it finds the quickest way to have each node's rows in each of three places: at the leader,
//! divided among the participants of a Gather, and copied to them all. `team` moves rows from one place to another,
//! and `time` estimates the work. The serial plan is one of the ways, so workers are used only if they save time.

mod grouping;
mod team;
mod time;

use std::rc::Rc;

use team::Team;

use super::{Path, Planner};
use crate::expr::Expr;
use crate::plan::{Access, Join, JoinKind, Operation};
use crate::planner::cost::Cost;
use crate::planner::estimate::clamp_rows;

/// A path, and the nanoseconds until it has ended.
#[derive(Clone)]
struct Way<P = Rc<Path>> {
    path: P,
    time: f64,
}

#[derive(Clone)]
struct Division {
    way: Way,
    /// The keys by whose hash the rows are divided, if any.
    by: Vec<Expr>,
}

impl Division {
    /// Whether rows that agree in these keys are at one participant.
    fn keeps_together(&self, keys: &[Expr]) -> bool {
        !self.by.is_empty() && self.by.iter().all(|key| keys.contains(key))
    }
}

struct Ways {
    at_leader: Way,
    divided: Option<Division>,
    copied: Option<Way>,
}

/// How much of a node's work is really done.
#[derive(Clone, Copy)]
struct Extent {
    /// The share of its rows that the runtime filters of the joins above leave.
    kept: f64,
    /// The share that a Limit above reads.
    read: f64,
}

const WHOLE: Extent = Extent { kept: 1.0, read: 1.0 };

/// A node of the serial plan that is to be divided.
#[derive(Clone, Copy)]
struct Step<'a> {
    path: &'a Path,
    /// The time that one process takes for it.
    own: f64,
    extent: Extent,
    team: Team,
}

impl Ways {
    fn offer_at_leader(&mut self, way: Option<Way>) {
        if let Some(way) = way.filter(|way| way.time < self.at_leader.time) {
            self.at_leader = way;
        }
    }

    fn offer_divided(&mut self, division: Option<Division>) {
        if let Some(new) = division.filter(|new| self.divided.as_ref().is_none_or(|old| new.way.time < old.way.time)) {
            self.divided = Some(new);
        }
    }

    fn offer_copied(&mut self, way: Option<Way>) {
        if let Some(new) = way.filter(|new| self.copied.as_ref().is_none_or(|old| new.time < old.time)) {
            self.copied = Some(new);
        }
    }
}

/// The same node over other inputs. It takes `time` itself, and its rows and its cost are divided among `sharers`.
fn over(path: &Path, inputs: &[&Way], time: f64, sharers: f64) -> Way<Path> {
    let children: Vec<Rc<Path>> = inputs.iter().map(|input| input.path.clone()).collect();
    let below = |children: &[Rc<Path>]| children.iter().map(|child| child.cost.total).sum::<f64>();
    let (before, after) = (below(&path.children), below(&children));
    let own = path.cost.total - before;
    let total = if own < 0.0 { path.cost.total * after / before } else { after + own / sharers };
    let cost = Cost { startup: total * path.cost.startup / path.cost.total.max(1e-9), total, ..path.cost };
    let path = Path { children, cost, rows: clamp_rows(path.rows / sharers), ..path.clone() };
    Way { path, time: time + inputs.iter().map(|input| input.time).sum::<f64>() }
}

impl Way<Path> {
    fn done(self) -> Way {
        Way { path: Rc::new(self.path), time: self.time }
    }

    fn divided_by(self, by: Vec<Expr>) -> Division {
        Division { way: self.done(), by }
    }
}

/// The time for a path as it is.
fn serial_time(path: &Path) -> f64 {
    time::own(path, 1.0) + path.children.iter().map(|child| serial_time(child)).sum::<f64>()
}

/// The share of a hash join's outer rows that its runtime filter is expected to leave.
fn matching_share(path: &Path, join: &Join) -> f64 {
    let drops_outer = matches!(
        join.kind,
        JoinKind::Inner | JoinKind::Semi | JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti
    );
    let has_filter =
        drops_outer && join.keys.iter().any(|key| key.outer.ty().is_integer() || key.outer.ty().is_datetime());
    Some(path.rows / path.children[0].rows).filter(|share| has_filter && *share < 0.5).unwrap_or(1.0)
}

fn extent_of_child(path: &Path, child: usize, extent: Extent) -> Extent {
    match &*path.operation {
        Operation::HashJoin(join) if child == 0 => Extent { kept: extent.kept * matching_share(path, join), ..extent },
        Operation::Limit { .. } => {
            let input = &path.children[0];
            let share = (path.cost.total - input.cost.startup) / input.cost.run().max(1e-9);
            Extent { kept: 1.0, read: share.max(path.rows / input.rows).min(1.0) }
        }
        Operation::Append { .. } | Operation::Result { .. } | Operation::Hash => extent,
        Operation::NestedLoop { .. } | Operation::ProjectSet { .. } if child == 0 => Extent { kept: 1.0, ..extent },
        _ => WHOLE,
    }
}

impl Planner<'_> {
    /// The share `read` of the plan's rows is wanted.
    pub(super) fn with_workers(&mut self, plan: Rc<Path>, read: f64) -> Rc<Path> {
        let Some(team) = self.team(&plan) else { return plan };
        self.ways(&plan, Extent { kept: 1.0, read }, team).at_leader.path
    }

    fn ways(&mut self, path: &Rc<Path>, extent: Extent, team: Team) -> Ways {
        let inputs: Vec<Ways> =
            (0..path.children.len()).map(|child| self.ways_of_child(path, child, extent, team)).collect();
        let streams = path.children.is_empty() || extent_of_child(path, 0, extent).read < 1.0;
        let own = time::own(path, extent.kept) * if streams { extent.read } else { 1.0 };
        let at_leader: Vec<&Way> = inputs.iter().map(|input| &input.at_leader).collect();
        let mut ways = Ways { at_leader: over(path, &at_leader, own, 1.0).done(), divided: None, copied: None };
        if !self.suits_workers(path) {
            return ways;
        }
        let copies: Option<Vec<&Way>> = inputs.iter().map(|input| input.copied.as_ref()).collect();
        // An exchange must be reached by all at once, and so not below a node that may read an input late or never.
        let reads_all = matches!(
            *path.operation,
            Operation::Aggregate(_) | Operation::Sort { .. } | Operation::Hash | Operation::HashJoin(_)
        );
        let copies = copies.filter(|copies| reads_all || !copies.iter().any(|copy| exchanges(&copy.path)));
        ways.offer_copied(copies.map(|copies| over(path, &copies, own * team.crowding(), 1.0).done()));
        if ways.copied.is_none() && path.parallel_safe {
            ways.copied = Some(Way { path: path.clone(), time: serial_time(path) });
        }
        self.divide(Step { path, own, extent, team }, &inputs, &mut ways);
        if let Some(Division { way, .. }) = ways.divided.clone() {
            self.considered_workers = true;
            // No runtime filter passes through a Gather.
            let unfiltered = Way { time: way.time / extent.kept, ..way.clone() };
            ways.offer_at_leader(self.gathered(&unfiltered, &path.order, path.rows, extent.read, team));
            if path.order.is_empty() {
                ways.offer_copied(self.broadcast(&way, path.rows, extent.kept, team));
            }
        }
        ways.divided.take_if(|_| path.note.is_fenced);
        ways
    }

    fn ways_of_child(&mut self, path: &Path, number: usize, extent: Extent, team: Team) -> Ways {
        let (child, extent) = (&path.children[number], extent_of_child(path, number, extent));
        let parameters = match &*path.operation {
            Operation::NestedLoop { parameters, rescans, .. }
                if number == 1 && (*rescans || !parameters.is_empty()) =>
            {
                parameters
            }
            _ => return self.ways(child, extent, team),
        };
        let (enclosing, loops) = (self.correlated.len(), path.children[0].rows);
        self.correlated.extend(parameters);
        let once = self.ways(child, extent, team).at_leader;
        self.correlated.truncate(enclosing);
        let copied = child.parallel_safe.then(|| Way { path: child.clone(), time: loops * serial_time(child) });
        Ways { at_leader: Way { time: loops * once.time, ..once }, divided: None, copied }
    }

    /// Whether a worker could run this one node.
    fn suits_workers(&self, path: &Path) -> bool {
        let own = path.filter.iter().chain(path.output.iter().map(|(_, expr)| expr));
        match *path.operation {
            _ if path.children.is_empty() || !path.init_plans.is_empty() => {
                path.parallel_safe && path.init_plans.is_empty()
            }
            Operation::Scan(_) => path.parallel_safe,
            // Each participant could keep other rows.
            Operation::Limit { .. } | Operation::RecursiveUnion { .. } => false,
            Operation::WindowAgg { ref window, .. } if window.partition.is_empty() => false,
            _ => self.allows_workers(path.operation.expressions().into_iter().chain(own)),
        }
    }

    /// Finds the ways in which each participant makes some of the node's rows.
    fn divide(&mut self, step: Step, inputs: &[Ways], ways: &mut Ways) {
        let Step { path, own, extent, team } = step;
        let shared = |inputs: &[&Way]| over(path, inputs, own / team.speedup, team.participants);
        let first = inputs.first().and_then(|input| input.divided.as_ref());
        // An order that only the query's author counts on, as for `string_agg` over a sorted subquery, must be kept too.
        let loses_order = path.order.is_empty() && path.children.first().is_some_and(|child| !child.order.is_empty());
        match (&*path.operation, first) {
            (Operation::Scan(scan), _) if path.note.reading.is_some_and(|size| size.deserved > 0) => {
                let (mut scan, mut way) =
                    (scan.clone(), shared(&Vec::from_iter(inputs.iter().map(|it| &it.at_leader))));
                let keeps_order = matches!(scan.access, Access::Index { ordered: true, .. });
                scan.parallel = true;
                way.path.operation = Rc::new(Operation::Scan(scan));
                ways.offer_divided((!keeps_order && path.order.is_empty()).then(|| way.divided_by(Vec::new())));
            }
            (Operation::Append { pruning, .. }, _) if path.order.is_empty() => {
                let is_free = |way: &&Way| way.path.order.is_empty() && !exchanges(&way.path);
                let children = inputs.iter().map(|input| input.divided.as_ref().map(|it| &it.way).filter(is_free));
                if let Some(mut way) = children.collect::<Option<Vec<_>>>().map(|children| shared(&children)) {
                    let parallel = self.settings.enable_parallel_append;
                    way.path.operation = Rc::new(Operation::Append { parallel, pruning: pruning.clone() });
                    ways.offer_divided(Some(way.divided_by(Vec::new())));
                }
            }
            (
                Operation::Result { .. } | Operation::ProjectSet { .. } | Operation::Hash | Operation::Sort { .. },
                Some(input),
            ) if !loses_order => {
                ways.offer_divided(Some(shared(&[&input.way]).divided_by(input.by.clone())));
                if let Operation::Sort { keys, .. } = &*path.operation {
                    let sorted = self.ranged_apart(&input.way, keys, team).map(|input| shared(&[&input]).done());
                    ways.offer_at_leader(
                        sorted.and_then(|it| self.gathered(&it, &path.order, path.rows, extent.read, team)),
                    );
                }
            }
            (Operation::NestedLoop { .. }, Some(outer)) if !loses_order => {
                let inner = inputs[1].copied.as_ref().filter(|inner| !exchanges(&inner.path));
                let inner = inner.map(|inner| Way { time: inner.time / team.speedup, ..inner.clone() });
                ways.offer_divided(inner.map(|inner| shared(&[&outer.way, &inner]).divided_by(outer.by.clone())));
            }
            (Operation::HashJoin(join), Some(outer)) => self.divide_join(step, join, outer, &inputs[1], ways),
            (Operation::Aggregate(aggregate), Some(input)) => self.divide_aggregate(step, aggregate, input, ways),
            (Operation::Unique { keys }, Some(input)) => {
                ways.offer_divided(
                    self.sorted_together(input, keys, team).map(|it| shared(&[&it.way]).divided_by(it.by)),
                );
            }
            (Operation::WindowAgg { window, .. }, Some(input)) => {
                let input = self.sorted_together(input, &window.partition, team);
                ways.offer_divided(input.map(|it| shared(&[&it.way]).divided_by(it.by)));
            }
            (Operation::SetOp { sorted: false, .. }, Some(_)) => {
                let hashed = |input: &Ways| {
                    let input = input.divided.as_ref()?;
                    let columns: Vec<Expr> =
                        input.way.path.output.iter().map(|(id, _)| self.columns.reference(*id)).collect();
                    Some(self.hashed_apart(input, &columns, 1.0, team)?.way)
                };
                let sides = hashed(&inputs[0]).zip(hashed(&inputs[1]));
                ways.offer_divided(sides.map(|(first, second)| shared(&[&first, &second]).divided_by(Vec::new())));
            }
            _ => {}
        }
    }

    /// Either every participant builds the whole hash table, or both sides are repartitioned and each builds a part.
    fn divide_join(
        &self,
        Step { path, own, extent, team }: Step,
        join: &Join,
        outer: &Division,
        hash: &Ways,
        ways: &mut Ways,
    ) {
        let has_leftovers =
            matches!(join.kind, JoinKind::Right | JoinKind::Full | JoinKind::RightSemi | JoinKind::RightAnti);
        let cooperates = self.settings.enable_parallel_hash;
        let unless_padded = |by: &[Expr]| if has_leftovers { Vec::new() } else { by.to_vec() };
        if let Some(inner) = hash.copied.as_ref().filter(|_| cooperates || !has_leftovers) {
            let building = time::own(path, 0.0).min(own);
            let time = building * team.crowding() + (own - building) / team.speedup;
            ways.offer_divided(Some(
                over(path, &[&outer.way, inner], time, team.participants).divided_by(unless_padded(&outer.by)),
            ));
        }
        // A part of the table cannot tell whether another part has a NULL.
        let may_partition = cooperates && !matches!(join.kind, JoinKind::MarkIn { .. });
        let Some(Division { way: hash, by }) = hash.divided.as_ref().filter(|_| may_partition) else { return };
        let (outer_keys, inner_keys): (Vec<_>, Vec<_>) =
            join.keys.iter().map(|key| (key.outer.clone(), key.inner.clone())).unzip();
        let inner = Division { way: Way { path: hash.path.children[0].clone(), time: hash.time }, by: by.clone() };
        let share = matching_share(path, join);
        let Some(outer) = self.hashed_apart(outer, &outer_keys, extent.kept * share, team) else { return };
        let Some(inner) = self.hashed_apart(&inner, &inner_keys, 1.0, team) else { return };
        let hash = over(&hash.path, &[&inner.way], 0.0, 1.0).done();
        // For a runtime filter, each participant needs everyone's keys.
        let pooling = if share < 1.0 { self.meeting(team) + 3.0 * path.children[1].rows } else { 0.0 };
        let mut way = over(path, &[&outer.way, &hash], own / team.speedup + pooling, team.participants);
        way.path.operation = Rc::new(Operation::HashJoin(Join { filters_outer: share < 1.0, ..join.clone() }));
        ways.offer_divided(Some(way.divided_by(unless_padded(&outer_keys))));
    }

    /// Sorted rows, with those that agree in these keys at one participant. They are moved before they are sorted.
    fn sorted_together(&self, input: &Division, keys: &[Expr], team: Team) -> Option<Division> {
        let sort = &input.way.path;
        if input.keeps_together(keys) {
            return Some(input.clone());
        }
        let Operation::Sort { limit: None, .. } = *sort.operation else { return None };
        let unsorted = Division { way: Way { path: sort.children[0].clone(), time: input.way.time }, by: Vec::new() };
        let moved = self.hashed_apart(&unsorted, keys, 1.0, team)?;
        Some(over(sort, &[&moved.way], 0.0, 1.0).divided_by(moved.by))
    }
}

fn exchanges(path: &Path) -> bool {
    path.contains(&|operation| matches!(operation, Operation::Exchange(_)))
}
