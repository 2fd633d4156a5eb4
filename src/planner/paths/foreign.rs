//! Foreign scans: what can be pushed down to a shard, by postgres_fdw's rules and estimates, and why the rest cannot.

use std::rc::Rc;

use super::aggregate::Task;
use super::collation::can_ship;
use super::remote::{Remote, Source};
use super::scan::Reading;
use super::{Path, Planner, Relation, Want};
use crate::expr::{AggregateCall, AggregateFunction, Coercion, ColumnId, Expr, SortKey, coerce};
use crate::plan::{ForeignScan, JoinKind, Operation, call_expressions};
use crate::planner::cost::{Cost, limited};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_column, as_literal, split, substituted};
use crate::planner::tree::{Grouping, Node, Op, TableScan};
use crate::types::{Error, Result, Type};

/// Without asking the shard, postgres_fdw guesses that sorting adds a fifth to a scan, and a twentieth to a grouping.
const SORTED_SCAN_FACTOR: f64 = 1.2;
const SORTED_GROUPING_FACTOR: f64 = 1.05;

impl Planner<'_> {
    pub(super) fn add_foreign_scans(&mut self, relation: &mut Relation, reading: &Reading) -> Result<()> {
        let foreign = reading.scan.table.foreign.as_ref().ok_or_else(|| Error::internal("the table is not foreign"))?;
        let server = self.catalog.server(&foreign.server)?.clone();
        let (conditions, local) = split(reading.scan.conditions.clone(), &|it| can_ship(&server, it));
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
            server,
        };
        self.add_foreign_paths(relation, remote, reading.want);
        Ok(())
    }

    /// What `use_remote_estimate` would learn: the cost of the best scan of the table that holds the rows.
    fn as_the_shard_would(&mut self, reading: &Reading, rows: f64) -> Cost {
        let (table, stored) = (&reading.scan.table, self.catalog.backing(&reading.scan.table));
        let columns = stored.columns.iter().map(|column| Some(reading.scan.columns[table.position(&column.name)?]));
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
        let statement = remote.statement(&|id| self.columns.reference(id));
        let tables = remote.from.tables();
        let operation = Operation::ForeignScan(ForeignScan {
            server: remote.server.name.clone(),
            tables: tables.iter().map(|scan| (scan.table.name.clone(), scan.alias.clone())).collect(),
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
        let mut path = self.path(operation, Vec::new(), statement.columns, cost, remote.rows);
        (path.filter, path.output, path.order) = (remote.local.clone(), remote.output.clone(), remote.order.clone());
        (path.width, path.parallel_safe) = (self.width(&remote.output), false);
        path.note.ranks = tables.iter().map(|scan| scan.rank()).collect();
        path.note.async_capable = remote.async_capable;
        path.note.is_limited = remote.is_limited();
        path.note.pushed_grouping = remote.grouping.clone().map(Rc::new);
        path.note.table_columns = tables.iter().map(|scan| scan.columns.clone()).collect();
        if !remote.local.is_empty() {
            path.note.why.push("The filter is not pushed down, because its result could differ on the shard.");
        }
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
        if remote.is_limited() || order.iter().any(|key| !remote.can_ship(&key.expr) || as_literal(&key.expr).is_some())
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
        if !remote.local.is_empty() || remote.is_limited() || !limit.into_iter().chain(offset).all(Expr::is_shippable) {
            return None;
        }
        let (cost, rows) = limited(remote.cost, remote.rows, limit, offset);
        Some(Remote { limit: limit.cloned(), offset: offset.cloned(), cost, shipped: rows, rows, ..remote.clone() })
    }

    pub(super) fn remote_aggregate(&self, remote: &Remote, task: &Task, groups: f64) -> Option<Remote> {
        let (having, local) = split(task.grouping.having.clone(), &|it| remote.can_ship(it));
        let grouped = self.remote_grouping(remote, Grouping { having, ..task.grouping.clone() }, groups)?;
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
        let grouped = self.remote_grouping(remote, grouping, groups).filter(|_| !output.is_empty())?;
        Some(Remote { output, ..grouped })
    }

    fn remote_grouping(&self, remote: &Remote, grouping: Grouping, groups: f64) -> Option<Remote> {
        let mut node = Node::leaf(Op::Aggregate(Grouping { having: Vec::new(), ..grouping.clone() }));
        for expr in node.op.expressions_mut() {
            *expr = substituted(expr, &remote.output);
        }
        let Op::Aggregate(translated) = node.op else { return None };
        let operands = translated.calls.iter().flat_map(|(_, call)| call_expressions(call));
        if !remote.is_plain()
            || !translated.keys.iter().map(|(_, key)| key).chain(operands).all(|it| remote.can_ship(it))
        {
            return None;
        }
        let grouping = Grouping { having: grouping.having, ..translated };
        let (per_row, per_group) = self.aggregate_work(&grouping);
        let cost = remote.cost.plus(per_row * remote.rows, (per_group + self.settings.cpu_tuple_cost) * groups);
        Some(Remote { grouping: Some(grouping), cost, shipped: groups, rows: groups, ..remote.clone() })
    }

    /// `filter` is applied to the joined rows.
    pub(super) fn remote_join(
        &self,
        kind: &JoinKind,
        sides: [&Remote; 2],
        on: &[Expr],
        filter: &[Expr],
        rows: f64,
    ) -> Option<Remote> {
        let [left, right] = sides;
        let is_bare =
            |side: &Remote| side.is_plain() && side.output.iter().all(|(id, expr)| as_column(expr) == Some(*id));
        if left.server.name != right.server.name
            || !sides.into_iter().all(is_bare)
            || !on.iter().all(|it| left.can_ship(it))
        {
            return None;
        }
        let (mut conditions, local) = split(filter.to_vec(), &|it| left.can_ship(it));
        let mut all_on = on.to_vec();
        match kind {
            JoinKind::Inner => all_on.extend([&left.conditions[..], &right.conditions].concat()),
            JoinKind::Left => {
                all_on.extend(right.conditions.iter().cloned());
                conditions.extend(left.conditions.iter().cloned());
            }
            JoinKind::Full if left.conditions.is_empty() && right.conditions.is_empty() && !on.is_empty() => {}
            _ => return None,
        }
        // Without asking the shard, postgres_fdw must assume that it compares every pair.
        let compared =
            if left.server.use_remote_estimate { left.rows + right.rows + rows } else { left.rows * right.rows };
        Some(Remote {
            from: Rc::new(Source::Join {
                kind: kind.clone(),
                left: left.from.clone(),
                right: right.from.clone(),
                on: all_on,
            }),
            conditions,
            local,
            cost: left.cost.and(right.cost).plus(0.0, self.costs.per_row(on) * compared),
            shipped: rows,
            rows,
            fetch_size: left.fetch_size.max(right.fetch_size),
            async_capable: left.async_capable || right.async_capable,
            ..left.clone()
        })
    }

    pub(super) fn why_not_aggregated_remotely(&self, input: &Relation, task: &Task) -> Option<&'static str> {
        if !input.cheapest().reads_a_shard() {
            return None;
        }
        let splits = task.states.is_some() && task.grouping.calls.iter().all(|(_, call)| state_calls(call).is_some());
        Some(match (&input.remote, &input.parts) {
            (Some(remote), _) if self.remote_aggregate(remote, task, task.kept).is_some() => {
                "The aggregate is not pushed down, because computing it here is estimated to cost less."
            }
            (Some(_), _) => {
                "The aggregate is not pushed down, because it or a filter below it cannot be sent to the shard."
            }
            (None, None) => "The aggregate is not pushed down, because its input is put together here.",
            (None, Some(_)) if self.pushes_partial_aggregates() && splits => return None,
            (None, Some(_)) if self.pushes_partial_aggregates() => {
                "The aggregate is not pushed down, because the shards' results could not be combined."
            }
            (None, Some(parts)) if !self.groups_within_parts(input, parts, task) && self.is_pipelined() => {
                "The aggregate is not pushed down, because a group can span shards and fanin.push_partial_aggregate is off."
            }
            (None, Some(parts)) if !self.groups_within_parts(input, parts, task) => {
                "The aggregate is not pushed down, because a group can span shards and PostgreSQL sends no partial aggregates."
            }
            (None, Some(_)) if !self.settings.enable_partitionwise_aggregate => {
                "The aggregate is not pushed down, because enable_partitionwise_aggregate is off."
            }
            (None, Some(_)) => "The aggregate is not pushed down, because computing it here is estimated to cost less.",
        })
    }

    pub(super) fn why_not_sorted_remotely(&self, input: &Relation, is_possible: bool) -> &'static str {
        match (&input.remote, &input.parts) {
            (Some(_), _) if !is_possible => "The sort is not pushed down, because a key cannot be sent to the shard.",
            (None, None) => "The sort is not pushed down, because its input is put together here.",
            _ => "The sort is not pushed down, because sorting here is the only way, or is estimated to cost less.",
        }
    }

    pub(super) fn why_not_limited_remotely(&self, input: &Path, is_possible: bool) -> Option<&'static str> {
        let is_append = matches!(*input.operation, Operation::Append { .. } | Operation::MergeAppend { .. });
        if !input.reads_a_shard() || input.note.is_limited || input.children.iter().any(|child| child.note.is_limited) {
            return None;
        }
        let is_enabled = if input.order.is_empty() { self.settings.push_limit } else { self.settings.push_top_n };
        Some(match (is_possible, is_append, self.is_pipelined()) {
            (true, ..) => "LIMIT is not pushed down, because applying it here is estimated to cost less.",
            (_, true, false) => "LIMIT is not pushed down, because PostgreSQL does not send one through an Append.",
            (_, true, true) if !is_enabled => {
                "LIMIT is not pushed down, because fanin.push_limit or fanin.push_top_n is off."
            }
            _ => "LIMIT is not pushed down, because rows are filtered, sorted or combined here first.",
        })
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
