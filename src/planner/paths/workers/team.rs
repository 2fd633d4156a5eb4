//! The processes of a Gather, and what it takes to move rows among them.

use std::rc::Rc;

use super::time::copying;
use super::{Division, Way};
use crate::expr::{Expr, SortKey};
use crate::plan::{Among, Operation};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::columns_of;
use crate::planner::paths::{Path, Planner};
use crate::storage::GROUP_ROWS;

/// Cores share caches and memory, so each one after the first adds less than the first.
const WORTH_OF_A_CORE: f64 = 0.8;

/// A row that goes to another participant is copied into a message, with it, and out of it.
const SENDING: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Team {
    pub workers: u32,
    pub participants: f64,
    /// How much sooner work ends if it is divided among them.
    pub speedup: f64,
}

impl Team {
    /// How much longer work takes if each of them does all of it.
    pub fn crowding(self) -> f64 {
        self.participants / self.speedup
    }
}

fn deserved(path: &Path, found: &mut dyn FnMut(u32, Option<f64>)) {
    if let Some(size) = path.note.reading.filter(|size| size.deserved > 0) {
        found(size.deserved, (!size.is_requested).then_some(size.rows));
    } else if let Operation::Append { .. } = *path.operation
        && path.children.iter().all(|child| child.note.reading.is_some_and(|size| size.deserved > 0))
    {
        let rows = path.children.iter().filter_map(|child| child.note.reading).map(|size| size.rows).sum();
        found(path.children.len().max(1).ilog2() + 1, Some(rows));
    }
    path.children.iter().for_each(|child| deserved(child, found));
}

impl Planner<'_> {
    /// Each participant should have a core, and a few row groups of the largest table. Someone who makes starting
    /// workers free wants to see them, and gets as many as PostgreSQL would plan.
    pub(super) fn team(&self, plan: &Path) -> Option<Team> {
        let (settings, mut workers) = (self.settings, 0);
        let (is_free, leader) =
            (settings.parallel_setup_cost == 0.0, u32::from(settings.parallel_leader_participation));
        deserved(plan, &mut |by_rule, rows| {
            let fitting = |rows: f64| by_rule.max((rows / (4 * GROUP_ROWS) as f64) as u32).min(settings.cores - leader);
            workers = workers.max(rows.filter(|_| !is_free).map_or(by_rule, fitting));
        });
        let workers = workers.min(settings.max_parallel_workers_per_gather);
        let running = if is_free { workers + leader } else { settings.cores.min(workers + leader) };
        let speedup = 1.0 + WORTH_OF_A_CORE * (f64::from(running) - 1.0);
        (workers > 0).then_some(Team { workers, participants: f64::from(workers + leader), speedup })
    }

    fn moved(&self, operation: Operation, input: &Way, time: f64) -> Way<Path> {
        let mut path = self.above(operation, &input.path, input.path.cost.plus(0.0, time / 1000.0));
        path.note.places.clone_from(&input.path.note.places);
        Way { path, time: input.time + time }
    }

    /// The rows at the leader, in this order, of which the share `read` is wanted. `rows` is their number in all.
    pub(super) fn gathered(&self, input: &Way, order: &[SortKey], rows: f64, read: f64, team: Team) -> Option<Way> {
        let is_correlated =
            !self.correlated.is_empty() && input.path.reads_any(&self.correlated.iter().copied().collect());
        let (keys, wanted) = (order.iter().map(|key| &key.expr), input.path.output_ids());
        // The merge needs the keys, even if nothing above it does.
        let (mut input, lacking) = (input.clone(), columns_of(keys.clone()));
        for id in lacking.into_iter().filter(|id| !wanted.contains(id)) {
            let path = Rc::make_mut(&mut input.path);
            path.output.extend(path.columns.contains(&id).then(|| (id, self.columns.reference(id))));
        }
        if is_correlated || !yields(&input.path, keys) {
            return None;
        }
        let is_ranged = |child: &Rc<Path>| matches!(*child.operation, Operation::Exchange(Among::Ranges(_)));
        let merging = if order.is_empty() || input.path.children.iter().any(is_ranged) {
            0.0
        } else {
            1.0 + libm::log2(team.participants)
        };
        let per_row = 10.0 * self.settings.parallel_tuple_cost * (5.0 + 2.0 * copying(&input.path) + 10.0 * merging);
        let starting = 1000.0 * self.settings.parallel_setup_cost * (2.5 + 0.05 * f64::from(team.workers));
        // These are only estimates, and a plan that gains little by them may well lose.
        let doubt = (input.time / 10.0).min(starting);
        let sent = match *input.path.operation {
            Operation::Sort { limit: Some(_), .. } => rows * (read * team.participants).min(1.0),
            _ => rows * read,
        };
        let gather = Operation::Gather { workers: team.workers, merge_keys: order.to_vec(), single_copy: false };
        let Way { mut path, time } = self.moved(gather, &input, starting + doubt + per_row * sent);
        path.cost.startup += self.settings.parallel_setup_cost;
        path.output = self.identity(&wanted);
        let path = Path { rows: clamp_rows(rows), order: order.to_vec(), workers: 0, parallel_safe: false, ..path };
        Some(Way { path: Rc::new(path), time })
    }

    /// All wait for the slowest, and each tells every other that it is done.
    pub(super) fn meeting(&self, team: Team) -> f64 {
        5000.0 + self.settings.parallel_setup_cost * (600.0 + 10.0 * team.participants)
    }

    pub(super) fn broadcast(&self, input: &Way, rows: f64, kept: f64, team: Team) -> Option<Way> {
        let time = self.meeting(team) + kept * rows * SENDING * copying(&input.path);
        let Way { path, time } = self.moved(Operation::Exchange(Among::Workers), input, time);
        let path = Path { rows: clamp_rows(rows), order: Vec::new(), workers: 0, cost: path.cost.consumed(), ..path };
        self.settings.enable_parallel_hash.then(|| Way { path: Rc::new(path), time })
    }

    /// The rows, with those that agree in these keys at one participant.
    pub(super) fn together(&self, input: &Division, keys: &[Expr], kept: f64, team: Team) -> Option<Division> {
        if input.keeps_together(keys) { Some(input.clone()) } else { self.hashed_apart(input, keys, kept, team) }
    }

    /// The rows, hashed by exactly these keys.
    pub(super) fn hashed_apart(&self, input: &Division, keys: &[Expr], kept: f64, team: Team) -> Option<Division> {
        if keys.is_empty() || input.by == keys {
            return (!keys.is_empty()).then(|| input.clone());
        }
        let way = self.apart(&input.way, Among::Partitions(keys.to_vec()), 4.0, kept, team)?;
        Some(Division { way, by: keys.to_vec() })
    }

    /// The rows, with a range of the keys at each participant. Once each has sorted its own, the leader need not merge them.
    pub(super) fn ranged_apart(&self, input: &Way, keys: &[SortKey], team: Team) -> Option<Way> {
        self.apart(input, Among::Ranges(keys.to_vec()), 5.0 * libm::log2(team.participants), 1.0, team)
    }

    /// There must be enough values to go round, and room to hold the rows. `routing` is the time to choose a row's place.
    fn apart(&self, input: &Way, among: Among, routing: f64, kept: f64, team: Team) -> Option<Way> {
        let (exchange, rows) = (Operation::Exchange(among), input.path.rows * team.participants);
        let keys: Vec<Expr> = exchange.expressions().into_iter().cloned().collect();
        if !self.settings.enable_repartition
            || !yields(&input.path, &keys)
            || self.estimator.groups(&keys, rows) < 4.0 * team.participants
            || kept * rows * f64::from(input.path.width) > self.settings.memory_limit as f64 / 8.0
        {
            return None;
        }
        let time = self.meeting(team) + kept * rows * (routing + SENDING * copying(&input.path)) / team.speedup;
        let Way { path, time } = self.moved(exchange, input, time);
        Some(Way { path: Rc::new(Path { order: Vec::new(), cost: path.cost.consumed(), ..path }), time })
    }
}

/// Whether the expressions can be computed from the path's rows, and come out the same each time.
fn yields<'a>(path: &Path, exprs: impl IntoIterator<Item = &'a Expr> + Clone) -> bool {
    columns_of(exprs.clone()).iter().all(|id| path.output.iter().any(|(own, _)| own == id))
        && !exprs.into_iter().any(Expr::is_volatile)
}
