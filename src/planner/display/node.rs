//! One node's title and properties, in the order in which PostgreSQL prints them.

use fanin_model::{Actual, Detail, PlanNode, Property};

use super::Display;
use super::labels::{Scope, direction, relations, series_call, series_function, table_text, window_text};
use crate::expr::{ColumnId, Comparison, Expr, SortKey, Window, quote_ident};
use crate::plan::Among;
use crate::plan::*;
use crate::planner::Note;

pub struct Description<'a> {
    display: &'a Display<'a>,
    plan: &'a Plan,
    note: &'a Note,
    scope: &'a Scope<'a>,
    actual: Option<Actual>,
    node: PlanNode,
    /// The identity that goes before `Parent Relationship`.
    strategy: Vec<Property>,
    parallel: bool,
    asynchronous: bool,
}

fn property(name: &str, value: Detail) -> Property {
    Property { name: name.into(), value, verbose: false }
}

fn text(name: &str, value: impl Into<String>) -> Property {
    property(name, Detail::Text(value.into()))
}

fn verbose(property: Property) -> Property {
    Property { verbose: true, ..property }
}

impl<'a> Description<'a> {
    pub fn new(display: &'a Display<'a>, plan: &'a Plan, scope: &'a Scope<'a>) -> Self {
        let mut actual = display.actual(plan);
        // Each participant is handed all the rows, but PostgreSQL shows the share that it added.
        if let (Operation::ParallelHash, Some(actual)) = (&plan.operation, &mut actual) {
            actual.rows = display.actual(&plan.children[0]).map_or(0, |child| child.rows);
        }
        let note = &display.planned.notes[plan.id as usize];
        let node = PlanNode { id: plan.id, estimate: plan.estimate, ..PlanNode::default() };
        Description {
            display,
            plan,
            note,
            scope,
            actual,
            node,
            strategy: Vec::new(),
            parallel: false,
            asynchronous: false,
        }
    }

    pub fn into_node(mut self, relationship: Option<&str>, subplan_name: Option<String>) -> PlanNode {
        self.add(property("Disabled", Detail::Flag(self.note.disabled)));
        self.add_output();
        self.describe();
        self.add_filter();
        self.add_closing();
        let mut identity = self.strategy;
        identity.extend(relationship.map(|it| text("Parent Relationship", it)));
        identity.extend(subplan_name.map(|it| text("Subplan Name", it)));
        identity.push(property("Parallel Aware", Detail::Flag(self.parallel)));
        identity.push(property("Async Capable", Detail::Flag(self.asynchronous)));
        identity.append(&mut self.node.identity);
        let prefix = if self.parallel {
            "Parallel "
        } else if self.asynchronous {
            "Async "
        } else {
            ""
        };
        let sync = self.note.why_sync.map(|reason| format!("The scan is not asynchronous, because {reason}."));
        let why = sync.into_iter().chain(self.note.why.iter().cloned()).collect();
        PlanNode { title: format!("{prefix}{}", self.node.title), identity, actual: self.actual, why, ..self.node }
    }

    fn name(&mut self, name: &str) {
        (self.node.node_type, self.node.title) = (name.into(), name.into());
    }

    fn add(&mut self, property: Property) {
        self.node.properties.push(property);
    }

    /// Whether to qualify names. A scan's own conditions can only be about its table.
    fn qualifies(&self) -> bool {
        let is_scan = self.plan.children.is_empty() || matches!(self.plan.operation, Operation::Scan(_));
        self.display.verbose || self.display.many_relations && !is_scan
    }

    fn add_output(&mut self) {
        if !matches!(
            self.plan.operation,
            Operation::Append { .. } | Operation::MergeAppend { .. } | Operation::RecursiveUnion { .. }
        ) {
            let all = self.plan.output.iter().map(|(_, expr)| self.scope.own(expr, self.display.many_relations));
            let output: Vec<String> = all.filter(|label| !label.is_empty()).collect();
            self.node
                .properties
                .extend((!output.is_empty()).then(|| verbose(property("Output", Detail::List(output)))));
        }
    }

    fn add_conditions(&mut self, name: &str, conditions: &[Expr]) {
        if let Some(all) = Expr::all(conditions.to_vec()) {
            self.add(text(name, self.scope.input(&all, self.qualifies())));
        }
    }

    fn add_filter(&mut self) {
        if self.actual.as_ref().is_some_and(|actual| actual.rows_removed_by_join_keys > 0) {
            self.add_removed("Rows Removed by Hash Join Keys", |actual| actual.rows_removed_by_join_keys);
        }
        if let Some(all) = Expr::all(self.plan.filter.clone()) {
            if matches!(self.plan.operation, Operation::WindowAgg { .. }) {
                return self.add(text("Run Condition", self.scope.own(&all, self.qualifies())));
            }
            self.add(text("Filter", self.scope.own(&all, self.qualifies())));
            self.add_removed("Rows Removed by Filter", |actual| actual.rows_removed);
        }
    }

    fn add_removed(&mut self, name: &str, total: fn(&Actual) -> u64) {
        if let Some(actual) = &self.actual {
            let per_loop = (total(actual) as f64 / actual.loops.max(1) as f64).round_ties_even();
            self.add(property(name, Detail::Number(per_loop)));
        }
    }

    fn add_sort_keys(&mut self, keys: &[SortKey]) {
        let keys = keys.iter().map(|key| self.scope.own(&key.expr, self.qualifies()) + direction(key));
        self.add(property("Sort Key", Detail::List(keys.collect())));
    }

    /// What PostgreSQL prints after the filter.
    fn add_closing(&mut self) {
        if let Operation::ForeignScan(scan) = &self.plan.operation {
            let shown = self
                .note
                .relations
                .as_ref()
                .map(|it| text("Relations", relations(it, &scan.tables, self.display.verbose)));
            self.node.properties.extend(shown);
            self.add(verbose(text("Remote SQL", &scan.sql)));
        }
        let holds_rows = matches!(
            self.plan.operation,
            Operation::Sort { .. }
                | Operation::Hash
                | Operation::ParallelHash
                | Operation::Memoize { .. }
                | Operation::Aggregate(_)
        );
        if let Some(bytes) =
            self.actual.as_ref().map(|actual| actual.peak_bytes).filter(|bytes| holds_rows && *bytes >= 1024)
        {
            self.add(property("Peak Memory Usage", Detail::Number(bytes.div_ceil(1024) as f64)));
        }
    }

    fn describe(&mut self) {
        match &self.plan.operation {
            Operation::Result { .. } if self.note.subquery.is_some() => {
                let alias = self.note.subquery.as_deref().unwrap_or_default();
                self.name("Subquery Scan");
                self.node.target = Some(format!("on {}", quote_ident(alias)));
                self.node.identity.push(text("Alias", alias));
            }
            Operation::Result { one_time_filter } => {
                let only_filters =
                    one_time_filter.is_empty() && !self.plan.children.is_empty() && !self.plan.filter.is_empty();
                self.name(if only_filters && !self.display.planned.is_postgres { "Subquery Scan" } else { "Result" });
                self.add_conditions("One-Time Filter", one_time_filter);
            }
            Operation::Values { .. } => {
                self.name("Values Scan");
                self.node.target = Some("on \"*VALUES*\"".into());
                self.node.identity.push(text("Alias", "*VALUES*"));
            }
            Operation::Series { alias, arguments } => {
                self.name("Function Scan");
                self.source("Function Name", series_function(arguments).0, Some("pg_catalog"), alias);
                self.add(verbose(text("Function Call", series_call(self.scope, arguments, true))));
            }
            Operation::Scan(scan) => self.scan(scan),
            Operation::BitmapIndexScan(lookup) => {
                self.name("Bitmap Index Scan");
                self.node.target = Some(format!("on {}", quote_ident(&lookup.index)));
                self.node.identity.push(text("Index Name", &lookup.index));
                self.add_conditions("Index Cond", &self.note.index_conditions);
            }
            Operation::ForeignScan(scan) => {
                self.name("Foreign Scan");
                self.strategy.push(text("Operation", "Select"));
                (self.asynchronous, self.node.server) = (scan.asynchronous, Some(scan.server.clone()));
                if let ([(table, alias)], None) = (&scan.tables[..], &scan.relations) {
                    self.source("Relation Name", &table.name, Some(&table.schema), alias);
                }
            }
            Operation::Exchange(Among::Shards(shipment)) => {
                self.name(if shipment.routing.is_some() { "Repartition Exchange" } else { "Broadcast Exchange" });
                let keys =
                    shipment.routing.iter().flat_map(|(key, _)| key).map(|it| self.scope.input(it, self.qualifies()));
                let keys: Vec<_> = keys.collect();
                self.node.properties.extend((!keys.is_empty()).then(|| property("Partition Key", Detail::List(keys))));
                self.add(text("From", if shipment.is_direct { "shards" } else { "coordinator" }));
                self.add(property(
                    "To",
                    Detail::List(shipment.targets.iter().map(|(server, _)| server.clone()).collect()),
                ));
            }
            Operation::CteScan { name, alias, .. } | Operation::WorkTableScan { name, alias, .. } => {
                self.name(if matches!(self.plan.operation, Operation::CteScan { .. }) {
                    "CTE Scan"
                } else {
                    "WorkTable Scan"
                });
                self.source("CTE Name", name, None, alias);
            }
            Operation::Append { parallel, .. } => {
                self.name("Append");
                self.parallel = *parallel;
                self.add_subplans_removed();
            }
            Operation::MergeAppend { keys, .. } => {
                self.name("Merge Append");
                self.add_sort_keys(keys);
                self.add_subplans_removed();
            }
            Operation::Gather { workers, merge_keys, single_copy } => {
                self.name(if merge_keys.is_empty() { "Gather" } else { "Gather Merge" });
                self.add(property("Workers Planned", Detail::Number(f64::from(*workers))));
                if let Some(launched) = self.actual.as_ref().map(|actual| actual.workers_launched) {
                    self.add(property("Workers Launched", Detail::Number(f64::from(launched))));
                }
                self.node.properties.extend(single_copy.then(|| property("Single Copy", Detail::Flag(true))));
            }
            Operation::Aggregate(aggregate) => self.aggregate(aggregate),
            Operation::Sort { keys, presorted, .. } => {
                self.name(if *presorted > 0 { "Incremental Sort" } else { "Sort" });
                self.add_sort_keys(keys);
                self.add_keys(
                    "Presorted Key",
                    &keys[..*presorted].iter().map(|key| key.expr.clone()).collect::<Vec<_>>(),
                );
            }
            Operation::Memoize { keys } => self.memoize(keys),
            Operation::HashJoin(join) => {
                self.parallel = matches!(self.plan.children[1].operation, Operation::ParallelHash);
                self.join("Hash Join", "Hash", "Hash Cond", join);
            }
            Operation::MergeJoin(join) => self.join("Merge Join", "Merge", "Merge Cond", join),
            Operation::NestedLoop { join, .. } => self.join("Nested Loop", "Nested Loop", "", join),
            Operation::WindowAgg { window, .. } => {
                self.name("WindowAgg");
                self.add(text("Window", format!("{} AS ({})", self.scope.name, self.window(window))));
            }
            Operation::SetOp { operation, all, sorted } => {
                let command = if *operation == SetOperation::Intersect { "Intersect" } else { "Except" };
                let command = format!("{command}{}", if *all { " All" } else { "" });
                let (title, strategy) = if *sorted { ("SetOp", "Sorted") } else { ("HashSetOp", "Hashed") };
                (self.node.node_type, self.node.title) = ("SetOp".into(), format!("{title} {command}"));
                self.strategy.push(text("Strategy", strategy));
                self.node.identity.push(text("Command", command));
            }
            Operation::ProjectSet { .. } => self.name("ProjectSet"),
            Operation::Unique { .. } if self.note.title.is_some() => {
                self.name("Group");
                self.add_keys("Group Key", &self.note.group_keys);
            }
            Operation::Unique { .. } => self.name("Unique"),
            Operation::BitmapAnd => self.name("BitmapAnd"),
            Operation::BitmapOr => self.name("BitmapOr"),
            Operation::ParallelHash => {
                self.name("Hash");
                self.parallel = true;
            }
            Operation::Limit { .. } => self.name("Limit"),
            Operation::Exchange(Among::Workers) => self.name("Broadcast Exchange"),
            exchange @ Operation::Exchange(among) => {
                self.name("Repartition Exchange");
                let keys =
                    exchange.expressions().into_iter().map(|key| self.scope.input(key, self.qualifies())).collect();
                self.add(property(
                    if matches!(among, Among::Ranges(_)) { "Range Key" } else { "Partition Key" },
                    Detail::List(keys),
                ));
            }
            Operation::Materialize => self.name("Materialize"),
            Operation::Hash => self.name("Hash"),
            Operation::RecursiveUnion { .. } => self.name("Recursive Union"),
        }
    }

    fn source(&mut self, kind: &str, name: &str, schema: Option<&str>, alias: &str) {
        let before = self.node.target.take().unwrap_or_default();
        self.node.target =
            Some(format!("{before}on {}", table_text(schema.filter(|_| self.display.verbose), name, alias)));
        self.node.identity.push(text(kind, name));
        self.node.identity.extend(schema.map(|schema| verbose(text("Schema", schema))));
        self.node.identity.push(text("Alias", alias));
    }

    fn scan(&mut self, scan: &Scan) {
        self.parallel = scan.parallel;
        match &scan.access {
            Access::Sequential => self.name("Seq Scan"),
            Access::Index { lookup, backward, only, .. } => {
                self.name(if *only { "Index Only Scan" } else { "Index Scan" });
                self.node.title += if *backward { " Backward" } else { "" };
                self.node.target = Some(format!("using {} ", quote_ident(&lookup.index)));
                self.node.identity.push(text("Scan Direction", if *backward { "Backward" } else { "Forward" }));
                self.node.identity.push(text("Index Name", &lookup.index));
                self.add_conditions("Index Cond", &self.note.index_conditions);
            }
            Access::Bitmap(_) | Access::Bitmaps => {
                self.name("Bitmap Heap Scan");
                self.add_conditions("Recheck Cond", &self.note.index_conditions);
            }
        }
        self.source("Relation Name", &scan.table.name, Some(&scan.table.schema), &scan.alias);
    }

    fn add_subplans_removed(&mut self) {
        let removed = self.plan.children.iter().filter(|child| self.display.planned.removed.contains(&child.id));
        self.add(property("Subplans Removed", Detail::Number(removed.count() as f64)));
    }

    fn add_keys(&mut self, name: &str, keys: &[Expr]) {
        if !keys.is_empty() {
            self.add(property(
                name,
                Detail::List(keys.iter().map(|key| self.scope.input(key, self.qualifies())).collect()),
            ));
        }
    }

    fn memoize(&mut self, keys: &[ColumnId]) {
        self.name("Memoize");
        let keys = keys.iter().map(|id| self.scope.input(&self.display.planned.columns.reference(*id), true));
        self.add(text("Cache Key", keys.collect::<Vec<_>>().join(", ")));
        self.add(text("Cache Mode", "logical"));
        if let (Some(own), Some(child)) = (&self.actual, self.display.actual(&self.plan.children[0])) {
            let counts = [("Cache Hits", own.loops - child.loops), ("Cache Misses", child.loops)];
            self.node.properties.extend(counts.map(|(name, count)| property(name, Detail::Number(count as f64))));
        }
    }

    fn aggregate(&mut self, aggregate: &Aggregate) {
        let hashed = aggregate.sets.iter().filter(|set| set.hashed).count();
        let (strategy, title) = match aggregate {
            Aggregate { keys, .. } if keys.is_empty() => ("Plain", "Aggregate"),
            Aggregate { sorted: true, .. } => ("Sorted", "GroupAggregate"),
            Aggregate { sets, .. } if hashed == sets.len() => ("Hashed", "HashAggregate"),
            _ if hashed == 0 => ("Sorted", "GroupAggregate"),
            _ => ("Mixed", "MixedAggregate"),
        };
        let mode = match aggregate.mode {
            _ if self.note.title.is_some() => "Simple",
            AggregateMode::Simple => "Simple",
            AggregateMode::Partial => "Partial",
            AggregateMode::Finalize(_) => "Finalize",
        };
        if self.note.title == Some("Group") {
            self.name("Group");
        } else {
            self.node.node_type = "Aggregate".into();
            self.node.title = if mode == "Simple" { title.into() } else { format!("{mode} {title}") };
            self.strategy.extend([text("Strategy", strategy), text("Partial Mode", mode)]);
        }
        if aggregate.sets.is_empty() {
            self.add_keys(
                "Group Key",
                if self.note.group_keys.is_empty() { &aggregate.keys } else { &self.note.group_keys },
            );
        }
        for (name, is_hashed) in [("Hash Key", true), ("Group Key", false)] {
            for set in aggregate.sets.iter().filter(|set| set.hashed == is_hashed) {
                self.add_keys(name, &set.keys.iter().map(|at| aggregate.keys[*at].clone()).collect::<Vec<_>>());
                self.node
                    .properties
                    .extend(set.keys.is_empty().then(|| property(name, Detail::List(vec!["()".into()]))));
            }
        }
    }

    fn join(&mut self, node_type: &str, method: &str, keys_heading: &str, join: &Join) {
        let kind = match join.kind {
            JoinKind::Inner => "Inner",
            JoinKind::Left => "Left",
            JoinKind::Right => "Right",
            JoinKind::Full => "Full",
            JoinKind::Semi => "Semi",
            JoinKind::Anti => "Anti",
            JoinKind::RightSemi => "Right Semi",
            JoinKind::RightAnti => "Right Anti",
            JoinKind::Single => "Single",
            JoinKind::Mark { .. } | JoinKind::MarkIn { .. } => "Mark",
        };
        self.name(node_type);
        if join.kind != JoinKind::Inner {
            self.node.title = format!("{method} {kind} Join");
        }
        self.node.identity.push(text("Join Type", kind));
        self.add(verbose(property("Inner Unique", Detail::Flag(self.note.inner_unique))));
        let as_condition = |key: &JoinKey| {
            let op = if key.nulls_equal { Comparison::NotDistinctFrom } else { Comparison::Eq };
            Expr::Compare(op, Box::new(key.outer.clone()), Box::new(key.inner.clone()))
        };
        self.add_conditions(keys_heading, &join.keys.iter().map(as_condition).collect::<Vec<_>>());
        self.add_conditions("Only When", join.guard.as_slice());
        self.add_conditions("Join Filter", &join.condition);
        if !join.condition.is_empty() {
            self.add_removed("Rows Removed by Join Filter", |actual| actual.rows_removed_by_join_filter);
        }
        if let JoinKind::Mark { test, .. } = &join.kind {
            self.add_conditions("Any Of", test.as_slice());
        }
        if !self.scope.name.is_empty() {
            self.add(text("Sets", &self.scope.name));
        }
    }

    fn window(&self, window: &Window) -> String {
        let expr = |expr: &Expr| self.scope.input(expr, self.qualifies());
        window_text(window, &expr, &|key| expr(&key.expr))
    }
}
