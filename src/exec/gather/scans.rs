//! The scans below a Gather. Workers share no memory with their leader, so it ships them the row groups to read.

use std::rc::Rc;

use litemap::LiteMap;

use super::pool::Worker;
use super::scheduler::ScanScheduler;
use crate::exec::NodeContext;
use crate::exec::statement::Coordinator;
use crate::plan::{Access, NodeId, Operation, Plan, Scan};
use crate::storage::{GROUP_ROWS, RowGroup};
use crate::types::Result;
use crate::wire::{self, Deal, ToWorker};

/// PostgreSQL shares a scan out a few pages at a time. So that all finish together here too, each gets about so many pieces.
const PIECES_EACH: usize = 24;

pub(super) struct Scans {
    coordinator: Rc<Coordinator>,
    ctx: NodeContext,
    sources: LiteMap<NodeId, Source>,
}

struct Source {
    groups: Vec<Rc<RowGroup>>,
    positions: Vec<usize>,
    /// Whether the participants share its groups out. Otherwise each reads them all.
    parallel: bool,
}

impl Scans {
    pub fn new(coordinator: Rc<Coordinator>, ctx: NodeContext) -> Scans {
        Scans { coordinator, ctx, sources: LiteMap::new() }
    }

    /// Notes a plan's scans, and gives each parallel one a scheduler.
    pub fn find(&mut self, plan: &Plan, workers: &[&Worker], leader_participates: bool) -> Result<()> {
        for node in plan.nodes() {
            let Operation::Scan(scan) = &node.operation else { continue };
            let mut groups = self.coordinator.catalog.table(scan.table.id)?.heap.groups.clone();
            if scan.parallel && self.ctx.pacer().prices().are_postgres() {
                groups =
                    cut_up(&groups, PIECES_EACH * (workers.len() + 1), self.ctx.context().meters.scale_of(node.id));
            }
            let positions = columns_read(node, scan);
            if scan.parallel {
                let holds = |worker: usize, group: &RowGroup| workers[worker].holds(group, &[]);
                let is_complete = |worker: usize, group: &RowGroup| workers[worker].holds(group, &positions);
                let scheduler = ScanScheduler::new(&groups, workers.len(), holds, is_complete, leader_participates);
                self.coordinator.schedulers.borrow_mut().insert(node.id, scheduler);
            }
            self.sources.insert(node.id, Source { groups, positions, parallel: scan.parallel });
        }
        Ok(())
    }

    /// What a worker can start on from its cache. Not below an Append, where it may come to a child late.
    pub fn first_assignments(&self, plan: &Plan, number: usize, worker: &Worker) -> Vec<Deal> {
        let Some(source) = self.sources.get(&plan.id) else {
            let children = plan.children.iter().filter(|_| !matches!(plan.operation, Operation::Append { .. }));
            return children.flat_map(|child| self.first_assignments(child, number, worker)).collect();
        };
        let is_cached = |group: &RowGroup| worker.holds(group, &source.positions);
        let groups = match self.coordinator.schedulers.borrow_mut().get_mut(&plan.id).filter(|_| source.parallel) {
            Some(scheduler) => scheduler.assign_cached(number, is_cached),
            None if source.groups.iter().all(|group| is_cached(group)) => source.groups.clone(),
            None => Vec::new(),
        };
        let deal = self.deal(plan.id, source, &groups, number);
        if groups.is_empty() && !deal.is_last { Vec::new() } else { vec![deal] }
    }

    /// PostgreSQL's workers take their pages themselves, so they must not have to wait for a busy leader to begin.
    pub fn deal_first(&self, plan: &Plan, number: usize, workers: &mut [&mut Worker]) -> Result<()> {
        let scans = plan.nodes().into_iter().filter(|node| self.sources.get(&node.id).is_some_and(|it| it.parallel));
        let is_append = |node: &&Plan| matches!(node.operation, Operation::Append { .. });
        let later: Vec<NodeId> =
            plan.nodes().into_iter().filter(is_append).flat_map(Plan::nodes).map(|node| node.id).collect();
        scans.filter(|scan| !later.contains(&scan.id)).try_for_each(|scan| self.assign(scan.id, number, workers))
    }

    /// Answers a worker that wants more of a scan.
    pub fn assign(&self, scan: NodeId, number: usize, workers: &mut [&mut Worker]) -> Result<()> {
        let source = self.sources.get(&scan).ok_or_else(wire::corrupt)?;
        let groups = match self.coordinator.schedulers.borrow_mut().get_mut(&scan).filter(|_| source.parallel) {
            Some(scheduler) => scheduler.assign(number, |group| workers[number].holds(group, &source.positions)),
            None => source.groups.clone(),
        };
        // A group that changes hands moves, so the workers together hold a shared table only once.
        let is_new = |group: &&Rc<RowGroup>| source.parallel && !workers[number].holds(group, &[]);
        let moved: Vec<u64> = groups.iter().filter(is_new).map(|group| group.id).collect();
        workers.iter_mut().try_for_each(|worker| worker.evict(moved.clone()))?;
        let cache_budget = self.coordinator.settings.memory_limit / workers.len() as u64;
        let worker = &mut workers[number];
        groups.iter().try_for_each(|group| worker.ship(group, &source.positions))?;
        worker.send(&ToWorker::Deal(self.deal(scan, source, &groups, number)), None)?;
        worker.trim(cache_budget)
    }

    /// It moves the statement's progress on too.
    fn deal(&self, scan: NodeId, source: &Source, groups: &[Rc<RowGroup>], worker: usize) -> Deal {
        let rows: usize = groups.iter().filter(|_| source.parallel).map(|group| group.batch.rows).sum();
        self.ctx.context().progress.advance(rows as u64);
        let schedulers = self.coordinator.schedulers.borrow();
        let is_last = schedulers.get(&scan).is_some_and(|scheduler| source.parallel && !scheduler.has_more_for(worker));
        Deal { scan, groups: groups.iter().map(|group| group.id).collect(), is_last }
    }
}

/// The positions of the table's columns that a scan needs, its index's among them.
fn columns_read(node: &Plan, scan: &Scan) -> Vec<usize> {
    let mut positions = scan.positions.clone();
    for part in std::iter::once(node).chain(node.children.iter().flat_map(Plan::nodes)) {
        let (Operation::BitmapIndexScan(lookup) | Operation::Scan(Scan { access: Access::Index { lookup, .. }, .. })) =
            &part.operation
        else {
            continue;
        };
        match &lookup.computed {
            Some(key) => positions.extend(key.columns().iter().map(|id| id.0 as usize)),
            None => positions.extend(lookup.key.iter().map(|(position, _)| *position)),
        }
    }
    positions
}

/// Cuts groups into about so many pieces, though none smaller than a page or so of the table that they stand for.
fn cut_up(groups: &[Rc<RowGroup>], pieces: usize, scale: f64) -> Vec<Rc<RowGroup>> {
    let rows: usize = groups.iter().map(|group| group.batch.rows).sum();
    // A power of two, so that an id can say where a piece starts and how long it is. Its top bit tells it from a group's.
    let size = (rows / pieces).max((128.0 / scale) as usize).clamp(1, GROUP_ROWS).next_power_of_two();
    let piece = |group: &RowGroup, start: usize| {
        let id = 1 << 63 | u64::from(size.ilog2()) << 56 | (group.id * GROUP_ROWS as u64 + start as u64);
        Rc::new(group.slice(id, start, group.batch.rows.min(start + size)))
    };
    groups.iter().flat_map(|group| (0..group.batch.rows).step_by(size).map(move |start| piece(group, start))).collect()
}
