//! Works out, node by node, how much more a plan would do if its tables had their pretend sizes.
//!
//! A table that is 100 times larger gives 100 times the rows. But a test for one value of a key, which has 100 times the
//! values, lets through only as many as before. The same reasoning gives the rows of joins and groups.

use litemap::LiteMap;

use super::Note;
use super::exprs::{as_column, split};
use super::exprs::{as_equality, as_integer};
use super::paths::{Remote, Source};
use crate::catalog::{Catalog, Growth, TableRef};
use crate::expr::{ColumnId, Expr};
use crate::plan::{Among, Flow, InitResult, JoinKind, Operation, Plan, Scale};
use crate::planner::column_map::ColumnMap;

/// By node id. It is empty if no table is a sample. Also tells each exchange how its rows grow.
pub fn scales(root: &mut Plan, notes: &[Note], catalog: &Catalog, cursor: Option<ColumnId>) -> Vec<Scale> {
    let nodes = root.nodes();
    let is_sample = |table: &TableRef| catalog.table(table.id).is_ok_and(|table| catalog.row_growth(table) > 1.0);
    let reads_a_sample = |node: &&Plan| match &node.operation {
        Operation::Scan(scan) => is_sample(&scan.table),
        Operation::ForeignScan(scan) => scan.tables.iter().any(|(table, _)| is_sample(table)),
        _ => false,
    };
    if !nodes.iter().any(reads_a_sample) {
        return Vec::new();
    }
    let (values, ctes, exchanges) = Default::default();
    let mut scaler =
        Scaler { catalog, notes, cursor, scales: vec![Scale::default(); nodes.len()], values, ctes, exchanges };
    scaler.scale_one_loop(root);
    scaler.repeat(root, 1.0, 1.0);
    super::finish::each_node(root, &mut |node| {
        if let Operation::Exchange(Among::Shards(shipment)) = &mut node.operation {
            shipment.growth = scaler.exchanges.get(&shipment.number).cloned();
        }
    });
    scaler.scales
}

struct Scaler<'a> {
    catalog: &'a Catalog,
    notes: &'a [Note],
    /// The count of the Limit that stands for a cursor, and cuts no rows off.
    cursor: Option<ColumnId>,
    scales: Vec<Scale>,
    /// How many times more different values each column has.
    values: ColumnMap<f64>,
    ctes: LiteMap<u32, f64>,
    exchanges: LiteMap<u32, Growth>,
}

impl Scaler<'_> {
    /// From the leaves up. Returns by how much the node's rows grow.
    fn scale_one_loop(&mut self, node: &Plan) -> f64 {
        for init in node.init_plans.iter().filter(|init| init.call.is_none()) {
            let rows = self.scale_one_loop(&init.plan);
            if let InitResult::Cte(cte) = init.result {
                self.ctes.insert(cte, rows);
            }
        }
        let inputs: Vec<f64> = node.children.iter().map(|child| self.scale_one_loop(child)).collect();
        let (note, first) = (&self.notes[node.id as usize], inputs.first().copied().unwrap_or(1.0));
        let (read, yielded) = match &node.operation {
            Operation::Scan(scan) => {
                let ids = node.columns.iter().map(|(id, _)| *id);
                let rows = self.describe(&scan.table, &mut scan.positions.iter().copied().zip(ids));
                self.describe(&scan.table, &mut note.table_columns.iter().flatten().copied().enumerate());
                let found = self.filtered(rows, &note.index_conditions);
                (found, found)
            }
            Operation::ForeignScan(_) => [note.remote.as_ref().map_or(1.0, |remote| self.shipped(remote)); 2].into(),
            Operation::Exchange(Among::Shards(shipment)) => {
                let values = node.children[0].output.iter().map(|(id, _)| self.values.get(id).map_or(1.0, |it| *it));
                self.exchanges.insert(
                    shipment.number,
                    Growth { rows: first.clamp(1.0, 1e15), values: values.map(|it| it.clamp(1.0, 1e15)).collect() },
                );
                (first, first)
            }
            Operation::CteScan { cte, .. } => [self.ctes.get(cte).copied().unwrap_or(1.0); 2].into(),
            Operation::Append { .. } | Operation::MergeAppend { .. } => {
                let rows = || node.children.iter().map(|child| child.estimate.rows);
                let sampled: f64 = rows().zip(&inputs).map(|(rows, growth)| rows / growth).sum();
                self.pass_values_on(node);
                [(rows().sum::<f64>() / sampled).max(1.0); 2].into()
            }
            Operation::Aggregate(aggregate) => {
                let keys = node.columns.iter().zip(&aggregate.keys).map(|((id, _), key)| (*id, self.values_of(key)));
                self.values.extend(keys.collect::<Vec<_>>());
                (first, self.groups(&mut aggregate.keys.iter(), first))
            }
            Operation::Unique { keys } => (first, self.groups(&mut keys.iter(), first)),
            Operation::Limit { limit: Some(limit), .. }
                if as_column(limit).is_none_or(|id| Some(id) != self.cursor) =>
            {
                let sampled = (node.children[0].estimate.rows / first).max(1.0);
                (first, as_integer(limit).map_or(1.0, |limit| (limit as f64 / sampled).clamp(1.0, first)))
            }
            Operation::HashJoin(join) | Operation::MergeJoin(join) | Operation::NestedLoop { join, .. } => {
                let keys = join.keys.iter().map(|key| self.values_of(&key.outer).max(self.values_of(&key.inner)));
                let by_keys = first * inputs[1] / keys.fold(1.0, f64::max).min(first.max(inputs[1]));
                let yielded = match join.kind {
                    JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full => {
                        self.filtered(by_keys, &join.condition)
                    }
                    JoinKind::RightSemi | JoinKind::RightAnti => inputs[1],
                    _ => first,
                };
                (if join.keys.is_empty() { first * inputs[1] } else { first }, yielded)
            }
            _ => (first, first),
        };
        for (plan, call) in node.init_plans.iter().filter_map(|init| Some((&init.plan, init.call.as_ref()?))) {
            let arguments = call.arguments.iter().map(|(id, value)| (*id, self.values_of(value)));
            self.values.extend(arguments.collect::<Vec<_>>());
            self.scale_one_loop(plan);
        }
        let held = if matches!(node.operation, Operation::Sort { presorted: 1.., .. }) { 1.0 } else { yielded };
        let passed = self.filtered(yielded, &node.filter);
        let outputs = node.output.iter().map(|(id, expr)| (*id, self.values_of(expr)));
        self.values.extend(outputs.collect::<Vec<_>>());
        self.scales[node.id as usize] = Scale { read, yielded, passed, held, loops: 1.0 };
        passed
    }

    /// From the root down. `share` is how much of one loop is run, which a Limit above may make less than all.
    fn repeat(&mut self, node: &Plan, loops: f64, share: f64) {
        let own = self.scales[node.id as usize];
        let part = |growth: f64| (growth * share).max(1.0) * loops;
        let is_blocking = !node.children.is_empty() && node.flow_from(0) == Flow::Whole;
        let read = if is_blocking { own.read * loops } else { part(own.read) };
        self.scales[node.id as usize] =
            Scale { read, yielded: part(own.yielded), passed: part(own.passed), loops, ..own };
        for init in &node.init_plans {
            let is_repeated = init.call.as_ref().is_some_and(|call| call.per_row && call.hash_keys.is_empty());
            self.repeat(&init.plan, if is_repeated { part(own.yielded) } else { loops }, 1.0);
        }
        for (position, child) in node.children.iter().enumerate() {
            match (&node.operation, node.flow_from(position)) {
                (Operation::NestedLoop { parameters, rescans, .. }, _) if position == 1 => {
                    let is_repeated = *rescans || !parameters.is_empty();
                    let outer = self.scales[node.children[0].id as usize].passed;
                    self.repeat(child, if is_repeated { outer } else { loops }, 1.0)
                }
                (Operation::Memoize { keys }, _) => {
                    let values = keys.iter().map(|id| self.values.get(id).unwrap_or(&1.0)).product::<f64>();
                    self.repeat(child, loops.min(values), 1.0)
                }
                (Operation::Scan(_) | Operation::BitmapAnd | Operation::BitmapOr, _) => {
                    self.scales[child.id as usize] = own;
                    self.repeat(child, loops, share)
                }
                (Operation::Limit { .. }, _) => self.repeat(child, loops, share * own.yielded / own.read),
                (_, Flow::Whole) => self.repeat(child, loops, 1.0),
                _ => self.repeat(child, loops, share),
            }
        }
    }

    /// Notes how a table's columns grow, given their positions, and returns how its rows do.
    fn describe(&mut self, table: &TableRef, columns: &mut dyn Iterator<Item = (usize, ColumnId)>) -> f64 {
        let Ok(table) = self.catalog.table(table.id) else { return 1.0 };
        self.values.extend(columns.map(|(position, id)| (id, self.catalog.value_growth(table, position))));
        self.catalog.row_growth(table)
    }

    /// By how much the result of a query for a shard grows.
    fn shipped(&mut self, remote: &Remote) -> f64 {
        let mut conditions = remote.conditions.clone();
        let rows = self.source(&remote.from, &mut conditions);
        let rows = self.filtered(rows, &conditions);
        let rows = remote.grouping.as_ref().map_or(rows, |grouping| {
            let keys = grouping.keys.iter().map(|(id, key)| (*id, self.values_of(key)));
            self.values.extend(keys.collect::<Vec<_>>());
            self.groups(&mut grouping.keys.iter().map(|(_, key)| key), rows)
        });
        if remote.is_limited() { 1.0 } else { rows }
    }

    /// Applies those of `conditions` that read one table alone, as the shard will before it joins, and leaves the rest.
    fn source(&mut self, source: &Source, conditions: &mut Vec<Expr>) -> f64 {
        match source {
            Source::Table(scan) | Source::Filtered(scan, _) => {
                let rows = self.describe(&scan.table.reference(), &mut scan.columns.iter().copied().enumerate());
                let own;
                (own, *conditions) =
                    split(std::mem::take(conditions), &|it| it.columns().iter().all(|id| scan.columns.contains(id)));
                self.filtered(rows, &own)
            }
            Source::Subquery { from, .. } => self.source(from, conditions),
            Source::Exchanged { number, .. } => self.exchanges.get(number).map_or(1.0, |growth| growth.rows),
            Source::Derived { query, .. } => {
                let rows = self.shipped(query);
                let outputs = query.output.iter().map(|(id, expr)| (*id, self.values_of(expr)));
                self.values.extend(outputs.collect::<Vec<_>>());
                rows
            }
            Source::Join { kind, left, right, on } => {
                let is_key =
                    |it: &Expr| as_equality(it).is_some_and(|(a, b)| a.as_literal().or(b.as_literal()).is_none());
                let (keys, others) = split(on.clone(), &is_key);
                conditions.extend(others.into_iter().filter(|_| *kind == JoinKind::Inner));
                let (left, right) = (self.source(left, conditions), self.source(right, conditions));
                let by_keys = self.filtered(left * right, &keys).max(left.min(right));
                if matches!(kind, JoinKind::Semi | JoinKind::Anti) { left } else { by_keys }
            }
        }
    }

    fn pass_values_on(&mut self, append: &Plan) {
        for ((id, _), (source, _)) in append.columns.iter().zip(&append.children[0].output) {
            let values = self.values.get(source).copied().unwrap_or(1.0);
            self.values.insert(*id, values);
        }
    }

    /// A remainder or a truth value has few values, whatever it is computed from.
    fn values_of(&self, expr: &Expr) -> f64 {
        match expr {
            Expr::Column(id, _) => self.values.get(id).copied().unwrap_or(1.0),
            Expr::Cast(inner, ..) => self.values_of(inner),
            Expr::Call(function, operands, _) if matches!(function.name(), "+" | "-" | "*" | "/" | "||" | "md5") => {
                operands.iter().map(|operand| self.values_of(operand)).fold(1.0, f64::max)
            }
            _ => 1.0,
        }
    }

    fn groups(&self, keys: &mut dyn Iterator<Item = &Expr>, rows: f64) -> f64 {
        keys.map(|key| self.values_of(key)).product::<f64>().min(rows)
    }

    fn filtered(&self, rows: f64, conditions: &[Expr]) -> f64 {
        let values = |condition: &Expr| match (condition, as_equality(condition)) {
            (Expr::InList(subject, _), _) => self.values_of(subject),
            (_, Some((a, b))) => self.values_of(a).max(self.values_of(b)),
            _ => 1.0,
        };
        (rows / conditions.iter().map(values).fold(1.0, f64::max)).max(1.0)
    }
}
