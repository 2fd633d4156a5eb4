//! What `pipelined` adds to postgres_fdw: steps that follow one another on the shards.
//!
//! A relation is on one shard if it has a `remote`, on several if its `parts` have, and on all if it has a `replica`.

use std::rc::Rc;

use super::append::Parts;
use super::remote::{Remote, Source, Windowing};
use super::scan::Reading;
use super::{Path, Planner, Relation, Want};
use crate::expr::{ColumnId, Expr, WindowFunction};
use crate::plan::call_expressions;
use crate::plan::logical::TableScan;
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::substituted;

/// What a shard is to do next with its rows, given how many it should then have.
pub type Step<'a> = &'a dyn Fn(&Planner, &Remote, f64) -> Option<Remote>;

/// Whether a step may be taken on each of a relation's parts alone.
pub type Divides<'a> = &'a dyn Fn(&Relation, &Parts) -> bool;

impl Relation {
    /// The queries for the shards that make its rows. It is empty unless shards make them all.
    pub fn remotes(&self) -> Vec<&Remote> {
        match &self.parts {
            Some(parts) => {
                let each: Vec<_> = parts.members.iter().map(|(_, member)| member.remotes()).collect();
                if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
            }
            None => self.remote.as_deref().into_iter().collect(),
        }
    }

    pub fn is_on_shards(&self) -> bool {
        !self.remotes().is_empty()
    }

    /// Takes the paths of the same rows made on shards, and lets later steps follow there.
    pub fn add_rival(&mut self, on_shards: Relation) {
        on_shards.all_paths().for_each(|path| self.add(path.clone()));
        self.remote = on_shards.remote;
        self.parts = on_shards.parts.map(|parts| Rc::new(Parts { has_rivals: true, ..Rc::unwrap_or_clone(parts) }));
    }
}

impl Planner<'_> {
    pub(super) fn new_remote_name(&self) -> u32 {
        self.remote_names.set(self.remote_names.get() + 1);
        self.remote_names.get()
    }

    /// A scan of a reference table, as any server could make it.
    pub(super) fn replica(&self, reading: &Reading, relation: &Relation) -> Option<Rc<Remote>> {
        let scan = reading.scan;
        if !scan.table.is_reference() || !self.is_pipelined() || scan.row_id.is_some() {
            return None;
        }
        let server = self.catalog.simulated_servers().next()?;
        let from = Source::Table(TableScan { table: scan.table.copy_on(&server.name), ..scan.clone() });
        let all = self.remote(from, server, &reading.output, relation.cheapest().cost, relation.rows);
        let is_shippable = scan.conditions.iter().all(|condition| all.can_ship(condition));
        is_shippable.then(|| Rc::new(Remote { conditions: scan.conditions.clone(), async_capable: false, ..all }))
    }

    /// The query as a subquery in FROM, to which any clause can be added. Nothing follows a real server's text
    /// through one.
    pub(super) fn derived(&self, query: &Remote, window: Option<Windowing>) -> Option<Remote> {
        if !self.is_pipelined()
            || query.server.is_real()
            || !query.local.is_empty()
            || !query.output.iter().all(|(_, expr)| query.can_ship(expr))
        {
            return None;
        }
        let results = window.iter().flat_map(|(_, calls)| calls).map(|(id, _)| *id);
        let columns: Vec<ColumnId> = query.output.iter().map(|(id, _)| *id).chain(results).collect();
        let from = Source::Derived { number: self.new_remote_name(), query: query.clone().into(), window };
        Some(Remote {
            fetch_size: query.fetch_size,
            async_capable: query.async_capable,
            feeds: query.feeds.clone(),
            spread: query.spread,
            ..self.remote(from, &query.server, &columns, query.cost, query.rows)
        })
    }

    /// A relation like `like`, which results if each shard that makes a part of `input` takes the step too.
    pub(super) fn on_shards(
        &mut self,
        input: &Relation,
        like: &Relation,
        want: &Want,
        divides: Divides,
        step: Step,
    ) -> Option<Relation> {
        let mut relation = like.like(want);
        match input.parts.as_ref().filter(|parts| divides(input, parts)) {
            Some(parts) => {
                let (mut stepped, member_want) =
                    (Parts { parent: None, ..parts.without_members() }, Want { member: true, ..want.clone() });
                for (at, member) in &parts.members {
                    let share = Relation { rows: clamp_rows(like.rows * member.rows / input.rows), ..like.like(want) };
                    stepped.members.push((*at, self.on_shards(member, &share, &member_want, divides, step)?));
                }
                self.add_appends(&mut relation, stepped, want);
            }
            None => {
                let remote = step(self, input.remote.as_ref()?, like.rows)?;
                self.add_foreign_paths(&mut relation, remote, want);
            }
        }
        Some(relation)
    }

    pub(super) fn add_remote_filter(
        &mut self,
        relation: &mut Relation,
        input: &Relation,
        conditions: &[Expr],
        want: &Want,
    ) {
        let filter = |planner: &Planner, remote: &Remote, rows: f64| {
            let mut filtered = if remote.is_plain() { remote.clone() } else { planner.derived(remote, None)? };
            let conditions: Vec<_> =
                conditions.iter().map(|condition| substituted(condition, &filtered.output)).collect();
            conditions.iter().all(|condition| filtered.can_ship(condition)).then_some(())?;
            filtered.cost = filtered.cost.plus(0.0, planner.costs.per_row(&conditions) * remote.rows);
            filtered.conditions.extend(conditions);
            Some(Remote { rows, shipped: rows, ..filtered })
        };
        if self.is_pipelined()
            && let Some(rival) = self.on_shards(input, relation, want, &|_, _| true, &filter)
        {
            relation.add_rival(rival);
        }
    }

    /// A shard can compute a window if it has all the rows of each of the window's partitions, or is sent them.
    pub(super) fn add_remote_window(
        &mut self,
        relation: &mut Relation,
        input: &Relation,
        windowing: Windowing,
        want: &Want,
    ) {
        if !self.is_pipelined() {
            return;
        }
        let (window, calls) = &windowing;
        let divides = |input: &Relation, parts: &Parts| {
            let is_key = |part: &Expr| window.partition.iter().any(|key| input.equalities.classes.same(key, part));
            parts.scheme.as_ref().is_some_and(|scheme| scheme.key.iter().all(is_key))
        };
        let mut reads: Vec<&Expr> = window.partition.iter().chain(window.order.iter().map(|key| &key.expr)).collect();
        for (_, call) in calls {
            reads.extend(&call.arguments);
            if let WindowFunction::Aggregate(call) = &call.function {
                reads.extend(call_expressions(call));
            }
        }
        let compute = |planner: &Planner, remote: &Remote, _| {
            let mut windowed = planner.derived(remote, Some(windowing.clone()))?;
            windowed.cost = planner.costs.sort(remote.cost, remote.rows, planner.width(&remote.output), None);
            reads.iter().all(|expr| windowed.can_ship(expr)).then_some(windowed)
        };
        let rival = self.on_shards(input, relation, want, &divides, &compute).or_else(|| {
            let moved = window.partition.iter().find_map(|key| self.rehashed(input, key, &input.remotes()))?;
            self.on_shards(&moved, relation, want, &divides, &compute)
        });
        rival.into_iter().for_each(|rival| relation.add_rival(rival));
    }

    /// If one shard has all that a query reads, it is sent the whole query.
    pub(super) fn on_one_shard(&self, result: &Relation) -> Option<Rc<Path>> {
        let is_whole =
            |remote: &&Remote| remote.local.is_empty() && remote.feeds.is_empty() && !remote.server.is_real();
        let remote = result.remote.as_deref().filter(is_whole)?;
        (self.is_pipelined() && self.settings.enable_one_shard).then(|| Rc::new(self.foreign_path(remote)))
    }
}
