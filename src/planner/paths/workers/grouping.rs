//! The ways to divide an aggregate: bring each group's rows together, or make partial states and bring those together.

use std::rc::Rc;

use super::team::Team;
use super::{Division, Step, Way, Ways, over, time};
use crate::expr::{AggregateCall, ColumnId, Expr};
use crate::plan::{Aggregate, AggregateMode, Operation};
use crate::planner::estimate::clamp_rows;
use crate::planner::paths::{Path, Planner};

impl Planner<'_> {
    pub(super) fn divide_aggregate(&mut self, step: Step, aggregate: &Aggregate, input: &Division, ways: &mut Ways) {
        let Step { path, own, team, .. } = step;
        let is_exact = aggregate.calls.iter().all(AggregateCall::splits_exactly);
        let counts_on_order = !aggregate.sorted && !path.children[0].order.is_empty() || !aggregate.sets.is_empty();
        if counts_on_order && !is_exact {
            return;
        }
        let shared = |input: &Way| over(path, &[input], own / team.speedup, team.participants);
        match aggregate.mode {
            AggregateMode::Simple => {}
            AggregateMode::Partial => return ways.offer_divided(Some(shared(&input.way).divided_by(Vec::new()))),
            AggregateMode::Finalize(_) => return,
        }
        let keys: Vec<Expr> =
            path.columns[..aggregate.keys.len()].iter().map(|id| self.columns.reference(*id)).collect();
        if aggregate.sets.is_empty() {
            let together = match aggregate.sorted {
                true => self.sorted_together(input, &aggregate.keys, team),
                false => self.together(input, &aggregate.keys, 1.0, team).map(|mut moved| {
                    // Text from a join would have come late, and must now be copied and hashed for every row.
                    let has_text = aggregate.keys.iter().any(|key| key.ty().is_text()) && input.by != moved.by;
                    if has_text && matches!(*input.way.path.operation, Operation::HashJoin(_)) {
                        moved.way.time += 3.0 * input.way.path.rows * time::copying(&input.way.path);
                    }
                    moved
                }),
            };
            let as_output = |key: &Expr| Some(keys[aggregate.keys.iter().position(|own| own == key)?].clone());
            ways.offer_divided(
                together.map(|it| shared(&it.way).divided_by(it.by.iter().filter_map(as_output).collect())),
            );
        }
        let Some((partial, finalize)) = self.split(step, aggregate, input, &keys) else { return };
        let states = partial.way.path.rows * team.participants;
        let finalized = |input: &Way, speedup: f64, sharers: f64| {
            let mut way = over(&finalize, &[input], 0.0, sharers);
            way.time += time::own(&finalize, 1.0) / speedup;
            way
        };
        let order = if aggregate.sorted { &path.order[..] } else { &[] };
        let gathered = self.gathered(&partial.way, order, states, 1.0, team);
        ways.offer_at_leader(gathered.map(|it| finalized(&it, 1.0, 1.0).done()));
        if !aggregate.sorted || keys.is_empty() {
            ways.offer_copied(
                self.broadcast(&partial.way, states, 1.0, team).map(|it| finalized(&it, 1.0, 1.0).done()),
            );
            let moved = self.hashed_apart(&partial, &keys, 1.0, team).filter(|_| aggregate.sets.is_empty());
            ways.offer_divided(moved.map(|it| finalized(&it.way, team.speedup, team.participants).divided_by(it.by)));
        }
    }

    /// A Partial Aggregate over the input, and the Finalize Aggregate for all of its rows. `keys` are its key columns.
    fn split(
        &mut self,
        Step { path, team, .. }: Step,
        aggregate: &Aggregate,
        input: &Division,
        keys: &[Expr],
    ) -> Option<(Division, Path)> {
        let (input, calls) = self.without_distinct(aggregate, input, team)?;
        let mut states: Vec<Vec<ColumnId>> = Vec::new();
        for call in &calls {
            states.push(call.state_types()?.into_iter().map(|ty| self.columns.add(call.function.name(), ty)).collect());
        }
        // If its rows are spread at random, a group has some at a participant unless all of them went elsewhere.
        let groups = path.note.groups.unwrap_or(path.rows);
        let is_in_order = |key: &Expr| self.estimator.statistics(key).is_some_and(|it| it.correlation.abs() > 0.99);
        let is_clustered = aggregate.keys.iter().any(is_in_order) && groups > path.children[0].rows / 1000.0;
        let chances = if is_clustered { 1.0 } else { (path.children[0].rows / groups).max(1.0) };
        let missed = libm::pow(1.0 - 1.0 / team.participants, chances);
        let rows = if keys.is_empty() { 1.0 } else { clamp_rows(groups * (1.0 - missed)) };
        let operation = Aggregate { mode: AggregateMode::Partial, sets: Vec::new(), ..aggregate.clone() };
        let (columns, cost) = (
            [&path.columns[..keys.len()], &states.concat()].concat(),
            over(path, &[&input], 0.0, team.participants).path.cost,
        );
        let mut partial = self.path(Operation::Aggregate(operation), vec![input.path], columns, cost, rows);
        partial.note.places.clone_from(&path.note.places);
        let time = input.time + time::own(&partial, 1.0) * team.participants / team.speedup;

        let all = Path { rows: rows * team.participants, ..partial.clone() };
        let operation =
            Aggregate { mode: AggregateMode::Finalize(states), keys: keys.to_vec(), calls, ..aggregate.clone() };
        let cost = cost.consumed().plus(0.0, self.settings.cpu_tuple_cost * all.rows);
        let finalize = Path {
            operation: Rc::new(Operation::Aggregate(operation)),
            children: vec![Rc::new(all)],
            cost,
            ..path.clone()
        };
        Some((Way { path: partial, time }.divided_by(Vec::new()), finalize))
    }

    /// Calls with DISTINCT can be split once equal arguments are together, since no two states then share a value.
    fn without_distinct(
        &self,
        aggregate: &Aggregate,
        input: &Division,
        team: Team,
    ) -> Option<(Way, Vec<AggregateCall>)> {
        let calls = aggregate.calls.iter().map(|call| AggregateCall { distinct: false, ..call.clone() });
        let mut distinct =
            aggregate.calls.iter().zip(calls.clone()).filter(|(call, _)| call.distinct).map(|it| it.1).peekable();
        let Some(arguments) = distinct.peek().map(|first| first.arguments.clone()) else {
            return Some((input.way.clone(), calls.collect()));
        };
        let may_split = !aggregate.sorted
            && aggregate.sets.is_empty()
            && distinct.all(|call| call.arguments == arguments && call.splits_exactly());
        Some((self.together(input, &arguments, 1.0, team).filter(|_| may_split)?.way, calls.collect()))
    }
}
