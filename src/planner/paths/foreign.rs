//! Foreign scans: what can be pushed down to a shard, by postgres_fdw's rules and estimates.

use std::rc::Rc;

use super::aggregate::Task;
use super::remote::{Remote, Source};
use super::remote_estimate::size_last_seen;
use super::scan::Reading;
use super::shippable::{Obstacle, Rules};
use super::why::{FILTERED_HERE, why_not_filtered_remotely};
use super::{Path, Planner, Relation, Want};
use crate::catalog::Server;
use crate::expr::{AggregateCall, AggregateFunction, Coercion, ColumnId, Expr, SortKey, coerce};
use crate::plan::logical::{Grouping, Node, Op, TableScan};
use crate::plan::{ForeignScan, Operation};
use crate::planner::cost::{Cost, limited};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_column, as_integer, split, substituted};
use crate::types::{Error, Result, Type};

/// Without asking the shard, postgres_fdw guesses that sorting adds a fifth to a scan, and a twentieth to a grouping.
const SORTED_SCAN_FACTOR: f64 = 1.2;
const SORTED_GROUPING_FACTOR: f64 = 1.05;

/// By the estimates alone a local Limit costs the same as a shard's, though it would fetch a whole batch.
const LIMIT_DISCOUNT: f64 = 0.05;

impl Planner<'_> {
    pub(super) fn add_foreign_scans(&mut self, relation: &mut Relation, reading: &Reading) -> Result<()> {
        let foreign = reading.scan.table.foreign.as_ref().ok_or_else(|| Error::internal("the table is not foreign"))?;
        let mut server = self.catalog.server(&foreign.server)?.clone();
        let use_remote_estimate = self.uses_remote_estimate(&reading.scan.table);
        if use_remote_estimate != server.use_remote_estimate {
            server = Rc::new(Server { use_remote_estimate, ..Server::clone(&server) });
        }
        let (mut size, is_asked) = (reading.size, self.asks(&server));
        // `pipelined` knows the size of the shards that it has laid out itself.
        if self.settings.is_postgres() && !use_remote_estimate && !(self.is_pipelined() && reading.scan.table.is_shard)
        {
            size = size_last_seen(&reading.scan.table, self.catalog.row_growth(&reading.scan.table));
            self.estimator.describe_scan(reading.scan, size.rows);
            relation.rows =
                clamp_rows(size.rows * self.estimator.selectivity(&reading.scan.conditions, &reading.local));
        }
        self.undescribed.extend(self.catalog.is_undescribed(&reading.scan.table).then(|| reading.scan.table.clone()));
        let is_remote = &|id| reading.scan.columns.contains(&id);
        let rules = Rules { is_bold: self.is_bold(), is_real: server.is_real(), is_remote };
        let (conditions, local) = split(reading.scan.conditions.clone(), &|it| rules.obstacle(it).is_none());
        let shipped =
            clamp_rows(relation.rows / self.estimator.selectivity(&local, &reading.local)).min(size.rows.max(1.0));
        let cost = if server.use_remote_estimate {
            self.as_the_shard_would(reading, shipped).plus(0.0, self.settings.cpu_tuple_cost * shipped)
        } else {
            let scan = self.costs.sequential_scan(size, &reading.conditions);
            scan.fixed.plus(0.0, scan.cpu)
        };
        let async_capable = foreign.async_capable.unwrap_or(server.async_capable);
        let remote = Remote {
            conditions,
            local: self.in_evaluation_order(local),
            shipped,
            fetch_size: foreign.fetch_size.unwrap_or(server.fetch_size),
            async_capable,
            spread: if async_capable { self.spread_of(&reading.scan.table) } else { 1.0 },
            ..self.remote(Source::Table(reading.scan.clone()), &server, &reading.output, cost, relation.rows)
        };
        self.add_foreign_paths(relation, remote, reading.want);
        if is_asked {
            let analysed = reading.scan.table.statistics.as_ref().map_or(0.0, |statistics| statistics.rows);
            let growth = self.catalog.row_growth(&reading.scan.table);
            self.estimator.describe_scan(reading.scan, (analysed * growth).max(relation.rows));
        }
        self.estimator.describe_filtered(&reading.scan.columns, relation.rows);
        Ok(())
    }

    /// A query that reads these columns of all the rows of a source.
    pub(super) fn remote(
        &self,
        from: Source,
        server: &Rc<Server>,
        columns: &[ColumnId],
        cost: Cost,
        rows: f64,
    ) -> Remote {
        Remote {
            server: server.clone(),
            is_bold: self.is_bold(),
            from: Rc::new(from),
            conditions: Vec::new(),
            grouping: None,
            order: Vec::new(),
            limit: None,
            offset: None,
            local: Vec::new(),
            output: self.identity(columns),
            cost,
            shipped: rows,
            rows,
            width: None,
            discount: 0.0,
            recheck: None,
            fetch_size: server.fetch_size,
            async_capable: server.async_capable,
            feeds: Vec::new(),
            spread: 1.0,
        }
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
        let mut remote = self.estimated(remote);
        remote.recheck = self.recheck_path(&remote, relation);
        if remote.width.is_some() && remote.grouping.is_none() {
            relation.rows = remote.rows;
        }
        // A shard of an Append need send no more rows than will be read from all of them.
        let bounded = |remote: &Remote, bound: &Option<Expr>, enabled: bool| {
            let bound = bound.as_ref().filter(|_| want.member && enabled && self.is_pipelined());
            let limited = bound.and_then(|bound| self.remote_limit(remote, Some(bound), None));
            self.foreign_path(limited.as_ref().unwrap_or(remote))
        };
        relation.add(bounded(&remote, &want.bound, self.settings.push_limit));
        let orders = want.orders.iter().filter(|_| !self.sorts_only_for_order_by(&remote));
        let wanted = orders.map(|order| (order, &want.sorted_bound));
        for (order, bound) in wanted.chain(self.merge_orders(&remote, relation).iter().map(|order| (order, &None))) {
            if let Some(sorted) = self.remote_order(&remote, order, relation).filter(|it| !it.order.is_empty()) {
                let path = bounded(&self.estimated(sorted), bound, self.settings.push_top_n);
                relation.add(path);
            }
        }
        relation.remote = Some(Rc::new(remote));
    }

    /// postgres_fdw has a shard sort its groups only for an ORDER BY that comes straight after them.
    fn sorts_only_for_order_by(&self, remote: &Remote) -> bool {
        self.settings.is_postgres() && !remote.is_bold && remote.grouping.is_some()
    }

    /// `relation` is the result of such an ORDER BY.
    pub(super) fn add_sorted_grouping(&self, relation: &mut Relation) {
        if let Some(remote) = relation.remote.as_deref().filter(|it| self.sorts_only_for_order_by(it)) {
            relation.add(self.foreign_path(&self.estimated(remote.clone())));
        }
    }

    pub(super) fn foreign_path(&self, remote: &Remote) -> Path {
        let computed = if self.insists { remote.computable_outputs() } else { Vec::new() };
        let statement = remote.statement(&computed, &|id| self.columns.reference(id));
        let direct = remote.direct_modification(&|id| self.columns.reference(id));
        let tables = remote.from.tables();
        let recheck = remote.recheck.as_ref().filter(|_| direct.is_none() && !remote.is_limited());
        let (sql, modified_rows) = match direct {
            Some((sql, returns)) => (sql, Some((statement.sql, returns))),
            None => (statement.sql, None),
        };
        let operation = Operation::ForeignScan(ForeignScan {
            server: remote.server.name.clone(),
            tables: tables.iter().map(|scan| (scan.table.reference(), scan.alias.clone())).collect(),
            relations: remote.relations(),
            sql,
            modified_rows,
            relayed: None,
            parameters: statement.parameters,
            fetch_size: remote.fetch_size,
            asynchronous: false,
        });
        let transfer = (remote.server.fdw_tuple_cost + self.settings.cpu_tuple_cost) * remote.shipped;
        let computing = self.costs.per_row(remote.output.iter().map(|(_, expr)| expr)) * remote.rows;
        let width = remote.width.unwrap_or_else(|| self.width(&remote.output));
        let wire = self.on_the_wire(remote.shipped * f64::from(width), &remote.server, remote.spread, 1.0);
        let work = Cost {
            startup: remote.cost.startup / remote.spread,
            total: remote.cost.total / remote.spread,
            ..remote.cost
        };
        let mut cost = work.plus(remote.server.fdw_startup_cost, transfer + computing + wire);
        cost.total -= remote.discount * cost.run();
        if self.insists {
            // Whatever the shard does is then free, so any step that is left to do here costs more.
            cost = Cost::default();
        }
        let mut path = self.path(operation, Vec::new(), statement.columns, cost, remote.rows);
        (path.filter, path.output, path.order) = (remote.local.clone(), remote.output.clone(), remote.order.clone());
        for output in path.output.iter_mut().filter(|output| computed.contains(output)) {
            output.1 = self.columns.reference(output.0);
        }
        (path.width, path.parallel_safe) = (width, false);
        path.children.extend(recheck.map(|recheck| self.recheck_in_order(recheck, &remote.order)));
        path.feeds.clone_from(&remote.feeds);
        path.note.ranks = tables.iter().map(|scan| scan.rank()).collect();
        path.note.async_capable = remote.async_capable;
        path.note.is_limited = remote.is_limited();
        path.note.index_conditions = remote.conditions.clone();
        path.note.pushed_grouping = remote.grouping.clone().map(Rc::new);
        let is_scaled = !remote.feeds.is_empty() || tables.iter().any(|scan| self.catalog.is_sample(&scan.table));
        path.note.remote = is_scaled.then(|| Rc::new(remote.clone()));
        path.note.pushed_outputs = computed;
        path.note.table_columns =
            tables.iter().map(|scan| scan.columns.iter().copied().chain(scan.row_id).collect()).collect();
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
        let (limit, offset) = (limit.cloned(), offset.cloned());
        let mut limited =
            Remote { limit, offset, cost, shipped: rows, rows, discount: LIMIT_DISCOUNT, ..remote.clone() };
        if !self.settings.is_postgres() || remote.is_bold {
            return Some(limited);
        }
        // postgres_fdw asks only if there is a sort, whose cost a LIMIT changes. It then takes the answer as it is.
        if self.asks(&remote.server) && !remote.order.is_empty() {
            return Some(self.estimated(Remote { discount: 0.0, ..limited }));
        }
        let count = |expr: &Expr| as_integer(expr).map_or(remote.rows, |count| count as f64);
        let read = limited.limit.as_ref().map_or(remote.rows, count) + limited.offset.as_ref().map_or(0.0, count);
        limited.discount *= (1.0 - read / remote.rows.max(1.0)).clamp(0.0, 1.0);
        Some(limited)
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
        } else if grouping.has_masks && !remote.is_bold {
            return Err("postgres_fdw never sends GROUPING. With one grouping set it is always 0".into());
        }
        let derived = (!remote.is_plain()).then(|| self.derived(remote, None)).flatten();
        let remote = derived.as_ref().unwrap_or(remote);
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
        Ok(Remote { grouping: Some(grouping), cost, shipped: groups, rows: groups, width: None, ..remote.clone() })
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
