//! Foreign scans: what can be pushed down to a shard, by postgres_fdw's rules and estimates.

use std::rc::Rc;

use super::aggregate::Task;
use super::remote::{Remote, Source};
use super::scan::Reading;
use super::shippable::{Obstacle, Rules};
use super::why::{FILTERED_HERE, why_not_filtered_remotely};
use super::{Path, Planner, Relation, Want};
use crate::expr::{AggregateCall, AggregateFunction, Coercion, ColumnId, Expr, SortKey, coerce};
use crate::plan::logical::{Grouping, Node, Op, TableScan};
use crate::plan::{ForeignScan, JoinKind, Operation};
use crate::planner::cost::{Cost, limited};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_column, split, substituted};
use crate::types::{Error, Result, Type};

/// Without asking the shard, postgres_fdw guesses that sorting adds a fifth to a scan, and a twentieth to a grouping.
const SORTED_SCAN_FACTOR: f64 = 1.2;
const SORTED_GROUPING_FACTOR: f64 = 1.05;

impl Planner<'_> {
    pub(super) fn add_foreign_scans(&mut self, relation: &mut Relation, reading: &Reading) -> Result<()> {
        let foreign = reading.scan.table.foreign.as_ref().ok_or_else(|| Error::internal("the table is not foreign"))?;
        let server = self.catalog.server(&foreign.server)?.clone();
        self.undescribed.extend(self.catalog.is_undescribed(&reading.scan.table).then(|| reading.scan.table.clone()));
        let is_remote = &|id| reading.scan.columns.contains(&id);
        let rules = Rules { is_bold: self.is_bold(), is_real: server.is_real(), is_remote };
        let (conditions, local) = split(reading.scan.conditions.clone(), &|it| rules.obstacle(it).is_none());
        let shipped = clamp_rows(relation.rows / self.estimator.selectivity(&local, &reading.local))
            .min(reading.size.rows.max(1.0));
        let cost = if server.use_remote_estimate {
            self.as_the_shard_would(reading, shipped).plus(0.0, self.settings.cpu_tuple_cost * shipped)
        } else {
            let scan = self.costs.sequential_scan(reading.size, &reading.conditions);
            scan.fixed.plus(0.0, scan.cpu)
        };
        let remote = Remote {
            from: Rc::new(Source::Table(reading.scan.clone())),
            conditions,
            grouping: None,
            order: Vec::new(),
            limit: None,
            offset: None,
            local: self.in_evaluation_order(local),
            output: self.identity(&reading.output),
            cost,
            shipped,
            rows: relation.rows,
            fetch_size: foreign.fetch_size.unwrap_or(server.fetch_size),
            async_capable: foreign.async_capable.unwrap_or(server.async_capable),
            is_bold: self.is_bold(),
            server,
        };
        self.add_foreign_paths(relation, remote, reading.want);
        Ok(())
    }

    /// What `use_remote_estimate` would learn: the cost of the best scan of the table that holds the rows.
    fn as_the_shard_would(&mut self, reading: &Reading, rows: f64) -> Cost {
        let (table, stored) = (&reading.scan.table, self.catalog.backing(&reading.scan.table));
        let columns = stored
            .columns
            .iter()
            .map(|column| Some(reading.scan.columns[table.remote_position(column.remote_name())?]));
        let scan = match columns.collect() {
            Some(columns) => TableScan { table: stored.clone(), columns, ..reading.scan.clone() },
            None => reading.scan.clone(),
        };
        let (local, conditions, want) = (reading.local.clone(), reading.conditions.clone(), &Want::default());
        let there =
            Reading { scan: &scan, want, local, conditions, output: Vec::new(), size: reading.size, loops: 1.0 };
        let mut relation = Relation::new(rows, rows, want);
        self.add_local_scans(&mut relation, &there);
        Cost { disabled: 0, ..relation.cheapest().cost }
    }

    /// Adds the query as it is, and sorted in each order that is wanted.
    pub(super) fn add_foreign_paths(&mut self, relation: &mut Relation, remote: Remote, want: &Want) {
        // A shard of an Append need send no more rows than will be read from all of them.
        let bounded = |remote: &Remote, bound: &Option<Expr>, enabled: bool| {
            let bound = bound.as_ref().filter(|_| want.member && enabled && self.is_pipelined());
            let limited = bound.and_then(|bound| self.remote_limit(remote, Some(bound), None));
            self.foreign_path(limited.as_ref().unwrap_or(remote))
        };
        relation.add(bounded(&remote, &want.bound, self.settings.push_limit));
        for order in &want.orders {
            if let Some(sorted) = self.remote_order(&remote, order, relation).filter(|it| !it.order.is_empty()) {
                let path = bounded(&sorted, &want.sorted_bound, self.settings.push_top_n);
                relation.add(path);
            }
        }
        relation.remote = Some(Rc::new(remote));
    }

    pub(super) fn foreign_path(&self, remote: &Remote) -> Path {
        let computed = if self.insists { remote.computable_outputs() } else { Vec::new() };
        let statement = remote.statement(&computed, &|id| self.columns.reference(id));
        let tables = remote.from.tables();
        let operation = Operation::ForeignScan(ForeignScan {
            server: remote.server.name.clone(),
            tables: tables.iter().map(|scan| (scan.table.reference(), scan.alias.clone())).collect(),
            relations: remote.relations(),
            sql: statement.sql,
            parameters: statement.parameters,
            fetch_size: remote.fetch_size,
            asynchronous: false,
        });
        let transfer = (remote.server.fdw_tuple_cost + self.settings.cpu_tuple_cost) * remote.shipped;
        let computing = self.costs.per_row(remote.output.iter().map(|(_, expr)| expr)) * remote.rows;
        let mut cost = remote.cost.plus(remote.server.fdw_startup_cost, transfer + computing);
        if remote.is_limited() {
            // By the estimates alone a local Limit costs the same, though it would fetch a whole batch.
            cost.total -= 0.05 * cost.run();
        }
        if self.insists {
            // Whatever the shard does is then free, so any step that is left to do here costs more.
            cost = Cost::default();
        }
        let mut path = self.path(operation, Vec::new(), statement.columns, cost, remote.rows);
        (path.filter, path.output, path.order) = (remote.local.clone(), remote.output.clone(), remote.order.clone());
        for output in path.output.iter_mut().filter(|output| computed.contains(output)) {
            output.1 = self.columns.reference(output.0);
        }
        (path.width, path.parallel_safe) = (self.width(&remote.output), false);
        path.note.ranks = tables.iter().map(|scan| scan.rank()).collect();
        path.note.async_capable = remote.async_capable;
        path.note.is_limited = remote.is_limited();
        path.note.index_conditions = remote.conditions.clone();
        path.note.pushed_grouping = remote.grouping.clone().map(Rc::new);
        path.note.pushed_outputs = computed;
        path.note.table_columns = tables.iter().map(|scan| scan.columns.clone()).collect();
        let obstacle = remote.local.iter().find_map(|condition| remote.obstacle(condition));
        path.note.why.extend(obstacle.map(|obstacle| why_not_filtered_remotely(&obstacle)));
        path
    }

    pub(super) fn remote_order(&self, remote: &Remote, order: &[SortKey], relation: &Relation) -> Option<Remote> {
        let keys = relation.equalities.essential(order).into_iter();
        let yields = |id: &ColumnId| remote.output.iter().any(|(output, _)| output == id);
        if !keys.as_slice().iter().all(|key| key.expr.columns().iter().any(yields)) {
            return None;
        }
        let order: Vec<_> = keys.map(|key| SortKey { expr: substituted(&key.expr, &remote.output), ..key }).collect();
        if order.is_empty() {
            return Some(remote.clone());
        }
        // ORDER BY would read a constant as a position.
        if remote.is_limited()
            || order.iter().any(|key| remote.sort_obstacle(&key.expr).is_some() || key.expr.as_literal().is_some())
        {
            return None;
        }
        let scaled = |factor: f64| Cost::new(remote.cost.startup * factor, remote.cost.run() * factor);
        let is_key =
            |grouping: &Grouping, key: &SortKey| grouping.keys.iter().any(|(id, _)| as_column(&key.expr) == Some(*id));
        let cost = match &remote.grouping {
            None if !remote.server.use_remote_estimate => scaled(SORTED_SCAN_FACTOR),
            Some(grouping) if order.iter().all(|key| is_key(grouping, key)) => scaled(SORTED_GROUPING_FACTOR),
            _ => self.costs.sort(remote.cost, remote.shipped, self.width(&remote.output), None),
        };
        Some(Remote { order, cost, ..remote.clone() })
    }

    pub(super) fn remote_limit(&self, remote: &Remote, limit: Option<&Expr>, offset: Option<&Expr>) -> Option<Remote> {
        if !remote.local.is_empty()
            || remote.is_limited()
            || !limit.into_iter().chain(offset).all(|it| remote.can_ship(it))
        {
            return None;
        }
        let (cost, rows) = limited(remote.cost, remote.rows, limit, offset);
        Some(Remote { limit: limit.cloned(), offset: offset.cloned(), cost, shipped: rows, rows, ..remote.clone() })
    }

    pub(super) fn remote_aggregate(&self, remote: &Remote, task: &Task, groups: f64) -> Option<Remote> {
        let all = Remote { grouping: Some(task.grouping.clone()), ..remote.clone() };
        let (having, local) = split(task.grouping.having.clone(), &|it| all.can_ship(it));
        let grouped = self.remote_grouping(remote, Grouping { having, ..task.grouping.clone() }, groups).ok()?;
        let rows = clamp_rows(groups * task.kept);
        let shipped = if local.is_empty() { rows } else { groups };
        // Without a call in its select list, the shard would not aggregate at all.
        let yields_something = !task.output.is_empty() || !task.grouping.keys.is_empty();
        yields_something.then(|| Remote { local, output: self.identity(&task.output), shipped, rows, ..grouped })
    }

    /// Has the shard compute each call's state with ordinary aggregates, so that PostgreSQL can be the shard too.
    pub(super) fn remote_partial_aggregate(&mut self, remote: &Remote, task: &Task, groups: f64) -> Option<Remote> {
        let mut grouping = Grouping { keys: task.grouping.keys.clone(), ..Grouping::default() };
        let mut output = self.identity(&grouping.keys.iter().map(|(id, _)| *id).collect::<Vec<_>>());
        for ((_, call), state) in task.grouping.calls.iter().zip(task.states.as_ref()?) {
            for (id, part) in state.iter().zip(state_calls(call)?) {
                let (wanted, shipped): (Type, ColumnId) = (self.columns.get(*id).ty, self.columns.add("", part.ty));
                output.push((*id, coerce(self.columns.reference(shipped), wanted, Coercion::Explicit).ok()?));
                grouping.calls.push((shipped, part));
            }
        }
        let grouped = self.remote_grouping(remote, grouping, groups).ok().filter(|_| !output.is_empty())?;
        Some(Remote { output, ..grouped })
    }

    pub(super) fn remote_grouping(&self, remote: &Remote, grouping: Grouping, groups: f64) -> Result<Remote, Obstacle> {
        if grouping.is_distinct && !remote.is_bold {
            return Err("postgres_fdw never sends it. Write it with GROUP BY".into());
        }
        if !remote.is_plain() {
            return Err(if remote.local.is_empty() {
                "its input is already grouped or sorted".into()
            } else {
                FILTERED_HERE.into()
            });
        }
        let mut node = Node::leaf(Op::Aggregate(Grouping { having: Vec::new(), ..grouping.clone() }));
        for expr in node.op.expressions_mut() {
            *expr = substituted(expr, &remote.output);
        }
        let Op::Aggregate(translated) = node.op else { return Err("it is no aggregate".into()) };
        let obstacle = remote.by_rules(|rules| {
            let of_call = |call: &AggregateCall| {
                let filter = call.filter.iter().find_map(|filter| rules.obstacle(filter));
                let order = || call.order.iter().find_map(|key| rules.sort_obstacle(&key.expr));
                let arguments: Vec<_> = call.arguments.iter().collect();
                filter.or_else(order).or_else(|| rules.call_obstacle(call.function.name(), &arguments))
            };
            let of_keys = translated.keys.iter().find_map(|(_, key)| rules.obstacle(key));
            of_keys.or_else(|| translated.calls.iter().find_map(|(_, call)| of_call(call)))
        });
        obstacle.map_or(Ok(()), Err)?;
        let grouping = Grouping { having: grouping.having, ..translated };
        let (per_row, per_group) = self.aggregate_work(&grouping);
        let cost = remote.cost.plus(per_row * remote.rows, (per_group + self.settings.cpu_tuple_cost) * groups);
        Ok(Remote { grouping: Some(grouping), cost, shipped: groups, rows: groups, ..remote.clone() })
    }

    /// `filter` is applied to the joined rows.
    pub(super) fn remote_join(
        &self,
        kind: &JoinKind,
        sides: [&Remote; 2],
        on: &[Expr],
        filter: &[Expr],
        rows: f64,
    ) -> Result<Remote, Obstacle> {
        let [left, right] = sides;
        let is_bare =
            |side: &Remote| side.is_plain() && side.output.iter().all(|(id, expr)| as_column(expr) == Some(*id));
        if left.server.name != right.server.name {
            return Err("its inputs are not both on one server".into());
        } else if sides.iter().any(|side| !side.local.is_empty()) {
            return Err(FILTERED_HERE.into());
        } else if !sides.into_iter().all(is_bare) {
            return Err("an input is a subquery that postgres_fdw plans by itself".into());
        }
        let (mut all_on, mut conditions, mut sources) = (on.to_vec(), Vec::new(), sides.map(|side| side.from.clone()));
        match kind {
            JoinKind::Inner => all_on.extend([&left.conditions[..], &right.conditions].concat()),
            JoinKind::Left | JoinKind::Semi if *kind == JoinKind::Semi || !right.from.has_semi_join() => {
                all_on.extend(right.conditions.iter().cloned());
                conditions.extend(left.conditions.iter().cloned());
            }
            JoinKind::Full if !on.is_empty() => {
                for (source, side) in sources.iter_mut().zip(sides) {
                    *source = match &**source {
                        plain if side.conditions.is_empty() && !plain.has_semi_join() => continue,
                        Source::Table(scan) => Rc::new(Source::Filtered(scan.clone(), side.conditions.clone())),
                        _ => return Err("an input of this full join is a filtered join".into()),
                    };
                }
            }
            _ => return Err("postgres_fdw sends only inner, outer and semi joins. Write it with LEFT JOIN".into()),
        }
        let [left_source, right_source] = sources;
        // Without asking the shard, postgres_fdw must assume that it compares every pair.
        let compared =
            if left.server.use_remote_estimate { left.rows + right.rows + rows } else { left.rows * right.rows };
        let joined = Remote {
            from: Rc::new(Source::Join { kind: kind.clone(), left: left_source, right: right_source, on: all_on }),
            cost: left.cost.and(right.cost).plus(0.0, self.costs.per_row(on) * compared),
            shipped: rows,
            rows,
            fetch_size: left.fetch_size.max(right.fetch_size),
            async_capable: left.async_capable || right.async_capable,
            ..left.clone()
        };
        on.iter().find_map(|condition| joined.obstacle(condition)).map_or(Ok(()), Err)?;
        let (shipped, local) = split(filter.to_vec(), &|it| joined.can_ship(it));
        Ok(Remote { conditions: [shipped, conditions].concat(), local, ..joined })
    }
}

impl Task {
    /// Whether each shard could compute a part of it.
    pub(super) fn can_be_split_remotely(&self) -> bool {
        self.states.is_some() && self.grouping.calls.iter().all(|(_, call)| state_calls(call).is_some())
    }
}

/// Ordinary aggregates that give the columns of a call's partial state.
fn state_calls(call: &AggregateCall) -> Option<Vec<AggregateCall>> {
    use AggregateFunction::*;
    let part = |function, argument: Expr| {
        Some(AggregateCall { filter: call.filter.clone(), ..AggregateCall::new(function, vec![argument]).ok()? })
    };
    match (call.function, call.arguments.first()) {
        (Count | Sum | Min | Max | BoolAnd | BoolOr, _) => Some(vec![call.clone()]),
        (Avg, Some(argument)) => {
            let summed = if argument.ty() == Type::Float4 { Type::Float8 } else { argument.ty() };
            Some(vec![
                part(Sum, coerce(argument.clone(), summed, Coercion::Implicit).ok()?)?,
                part(Count, argument.clone())?,
            ])
        }
        _ => None,
    }
}
