//! A write as PostgreSQL's EXPLAIN shows it: its target tables, and what postgres_fdw would send their shards.

use std::rc::Rc;

use fanin_syntax::ast::{Action, Assignment, Write};
use fanin_syntax::{lexer, quote_ident};

use crate::catalog::{DirectModify, Foreign, Generation, ObjectId, Protocol, RowMark, Table, TableColumn};
use crate::expr::{Coercion, ColumnId, Expr};
use crate::model::{Detail, PlanNode, Property};
use crate::plan::logical::{ColumnSet, Node, Op, Query, TableScan, columns_of};
use crate::plan::{Operation, Plan};
use crate::session::explain::ExplainOptions;
use crate::session::task::Task;
use crate::sql::BoundWrite;

pub struct Modification {
    table: Rc<Table>,
    alias: String,
    /// The tables that hold its rows, if it is partitioned.
    partitions: Vec<Rc<Table>>,
    options: ExplainOptions,
    /// The names of the columns that UPDATE sets, and of those that the shard has to return.
    assigned: Vec<String>,
    returned: Vec<String>,
    ignores_conflicts: bool,
    batch_size: u32,
    /// Whether each statement that a shard is sent takes a round trip.
    waits: bool,
}

impl Modification {
    /// Also marks the target's scan, so that it is read through its shards. A write that `sends` nothing reads the rows in place.
    pub fn new(
        task: &Task,
        write: &Write,
        bound: &mut BoundWrite,
        explain: Option<ExplainOptions>,
        sends: bool,
    ) -> Modification {
        let (options, is_run) = (explain.unwrap_or_default(), explain.is_none_or(|options| options.analyze));
        let (table, catalog) = (bound.table.clone(), task.catalog());
        let lists = || bound.returning.iter().map(|it| &it.list).chain([&bound.check_options]);
        let read: ColumnSet = columns_of(lists().flat_map(|list| &list.columns).map(|(_, expr)| expr));
        let is_read = |at: &usize| lists().any(|list| list.layout.get(*at).is_some_and(|id| read.contains(id)));
        let name = |at: usize| table.columns[at].name.clone();
        let returned: Vec<String> = (0..table.columns.len()).filter(is_read).map(name).collect();
        let assignments = assignments(write, bound);
        let size_of = |it: &Foreign| it.batch_size.or(catalog.server(&it.server).ok().map(|server| server.batch_size));
        let batch_size = catalog.family(&table).into_iter().find_map(|member| size_of(member.foreign.as_ref()?));
        let modification = Modification {
            alias: write.alias.as_ref().map_or(&table.name, |alias| &alias.text).clone(),
            partitions: catalog.family(&table).into_iter().skip(1).cloned().collect(),
            options,
            assigned: assignments.iter().map(|(at, _)| name(*at)).collect(),
            ignores_conflicts: bound.conflict.is_some(),
            batch_size: batch_size.filter(|_| returned.is_empty() && write.returning.is_empty()).unwrap_or(1),
            returned,
            waits: sends && task.session.settings().protocol != Protocol::Pipelined,
            table: table.clone(),
        };
        if is_run && !sends || !catalog.has_servers() || matches!(write.action, Action::Insert(_) | Action::Merge(_)) {
            return modification;
        }
        // The coordinator must see each row in order to check it, to complete it, or to keep its old values.
        let words = lexer::tokens(task.sql).map(|(_, word)| word.to_ascii_lowercase());
        let needs_rows = words.skip_while(|word| word != "returning").any(|word| word == "old" || word == "new")
            || !bound.check_options.columns.is_empty()
            || !assignments.is_empty() && table.columns.iter().any(|it| is_generated(it) && !it.is_virtual);
        let (query, returning) = (&mut bound.query, Vec::from_iter(read));
        if matches!(write.action, Action::Delete) && catalog.reads_a_shard(&table) && !is_run {
            query.output.drain(..table.columns.len());
        }
        // UPDATE fetches the whole of the old row.
        for node in query.root.descendants() {
            if let Op::Scan(scan @ TableScan { row_id: Some(_), .. }) = &node.op
                && catalog.reads_a_shard(&scan.table)
            {
                query.output.extend(assignments.iter().map(|(at, _)| (String::new(), scan.columns[*at])));
            }
        }
        let parameters = &query.parameters;
        mark_scans(&mut query.root, &|scan| {
            if scan.row_id.is_none() || scan.table.id != table.id {
                return scan.row_id.is_none().then_some(RowMark::Reference);
            }
            let assignments = assignments.iter().map(|(at, value)| (scan.columns[*at], value.clone())).collect();
            let direct = DirectModify { assignments, returning: returning.clone(), parameters: parameters.clone() };
            Some(if needs_rows { RowMark::Update } else { RowMark::Direct(direct.into()) })
        });
        modification
    }

    /// Completes the ModifyTable at the root of a plan.
    pub fn show(&self, root: &mut PlanNode) {
        let (operation, mut targets) = (root.title.clone(), Vec::new());
        let (verbose, mut is_direct) = (self.options.verbose, false);
        let mut pending: Vec<&mut PlanNode> = root.children.iter_mut().collect();
        while let Some(node) = pending.pop() {
            let is_changed_there = !text_of(node, "Remote SQL").unwrap_or("SELECT").starts_with("SELECT");
            if is_changed_there {
                (node.title, is_direct) = (format!("Foreign {operation}"), true);
                node.properties.retain(|property| property.name == "Remote SQL");
                node.identity[0].value = Detail::Text(operation.clone());
            }
            let is_target =
                operation != "Insert" && text_of(node, "Alias").is_some_and(|it| it.starts_with(&self.alias));
            let table = self.partitions.iter().find(|table| text_of(node, "Relation Name") == Some(&table.name));
            if let Some(table) = table.filter(|_| is_target) {
                let foreign = if table.foreign.is_some() { "Foreign " } else { "" };
                targets.push(format!("{foreign}{operation} {}", self.target(table, text_of(node, "Alias"))));
                let sql = self.remote_sql(&operation, table).filter(|_| verbose && !is_changed_there);
                targets.extend(sql.map(|sql| format!("  Remote SQL: {sql}")));
            }
            pending.extend(node.children.iter_mut().rev());
        }
        root.target = Some(self.target(&self.table, Some(&self.alias)));
        root.why.extend(self.why_row_by_row(&operation, is_direct).map(String::from));
        let mut add = |name: &str, value, verbose| root.properties.push(Property { name: name.into(), value, verbose });
        if !targets.is_empty() {
            add("Target Tables", Detail::List(targets), false);
        }
        if let Some(sql) = self.remote_sql(&operation, &self.table).filter(|_| !is_direct) {
            add("Remote SQL", Detail::Text(sql), true);
            if operation == "Insert" {
                add("Batch Size", Detail::Number(self.batch_size.into()), true);
            }
        }
    }

    fn why_row_by_row(&self, operation: &str, is_direct: bool) -> Option<&str> {
        Some(match operation {
            _ if !self.waits || is_direct || operation == "Insert" && self.batch_size > 1 => return None,
            "Insert" if self.returned.is_empty() => "Each row takes a round trip, because batch_size is 1.",
            "Insert" => "Each row takes a round trip, because RETURNING and WITH CHECK OPTION turn batch_size off.",
            _ => "Each row takes a round trip, because a condition, a join or a new value must be computed here.",
        })
    }

    fn target(&self, table: &Table, alias: Option<&str>) -> String {
        let name = if self.options.verbose { table.reference().to_string() } else { quote_ident(&table.name) };
        match alias.filter(|alias| *alias != table.name) {
            Some(alias) => format!("on {name} {}", quote_ident(alias)),
            None => format!("on {name}"),
        }
    }

    /// The statement that is prepared on a shard, and run once for each row.
    fn remote_sql(&self, operation: &str, table: &Table) -> Option<String> {
        table.foreign.as_ref()?;
        let is_insert = operation == "Insert";
        let (mut names, mut values, mut returned, mut number) =
            (Vec::new(), Vec::new(), Vec::new(), u32::from(!is_insert));
        for column in &table.columns {
            let name = quote_ident(column.remote_name());
            returned.extend(self.returned.contains(&column.name).then(|| name.clone()));
            if is_insert || is_generated(column) || self.assigned.contains(&column.name) {
                number += u32::from(!is_generated(column));
                let value = if is_generated(column) { "DEFAULT".into() } else { format!("${number}") };
                values.push(if is_insert { value } else { format!("{name} = {value}") });
                names.push(name);
            }
        }
        let (name, values) = (table.remote_sql_name(), values.join(", "));
        let conflict = if self.ignores_conflicts { " ON CONFLICT DO NOTHING" } else { "" };
        let sql = match operation {
            "Insert" if names.is_empty() => format!("INSERT INTO {name} DEFAULT VALUES{conflict}"),
            "Insert" => format!("INSERT INTO {name}({}) VALUES ({values}){conflict}", names.join(", ")),
            "Update" => format!("UPDATE {name} SET {values} WHERE ctid = $1"),
            "Delete" => format!("DELETE FROM {name} WHERE ctid = $1"),
            _ => return None,
        };
        Some(if returned.is_empty() { sql } else { format!("{sql} RETURNING {}", returned.join(", ")) })
    }
}

/// A shard can be sent a whole write only if nothing is left to do to its rows here. If this plan has one anywhere
/// else, the query is changed to fetch the rows instead, and has to be planned again.
pub fn withdraw_misplaced(root: &Plan, query: &mut Query) -> bool {
    let is_direct =
        |node: &&Plan| matches!(&node.operation, Operation::ForeignScan(scan) if scan.modified_rows.is_some());
    let top = if let Operation::Append { .. } = root.operation { &root.children } else { std::slice::from_ref(root) };
    let is_misplaced = root.nodes().into_iter().filter(is_direct).count() > top.iter().filter(is_direct).count();
    if is_misplaced {
        let is_target = |scan: &TableScan| matches!(scan.table.row_mark, Some(RowMark::Direct(_)));
        mark_scans(&mut query.root, &|scan| is_target(scan).then_some(RowMark::Update));
    }
    is_misplaced
}

/// The tables of the scans that are whole writes.
pub fn modified_directly(root: &Plan) -> Vec<ObjectId> {
    let tables = |node: &Plan| match &node.operation {
        Operation::ForeignScan(scan) if scan.modified_rows.is_some() => {
            scan.tables.iter().map(|(table, _)| table.id).collect()
        }
        _ => Vec::new(),
    };
    root.nodes().into_iter().flat_map(tables).collect()
}

fn mark_scans(root: &mut Node, mark: &dyn Fn(&TableScan) -> Option<RowMark>) {
    root.walk_mut(&mut |node| {
        if let Op::Scan(scan) = &mut node.op {
            scan.table = scan.table.marked(mark(scan));
        }
    });
}

/// What UPDATE sets, by the positions of the columns.
fn assignments(write: &Write, BoundWrite { table, query, .. }: &BoundWrite) -> Vec<(usize, Expr)> {
    let Action::Update(written) = &write.action else { return Vec::new() };
    let is_named = |name: &String| {
        written.iter().any(|assignment| match assignment {
            Assignment::One(column, _) => column.name.text == *name,
            Assignment::Several(columns, _) => columns.iter().any(|column| column.name.text == *name),
        })
    };
    let nodes = query.root.descendants();
    let definition = |id: ColumnId| {
        let mut computed = nodes.iter().flat_map(|node| if let Op::Compute(all) = &node.op { &all[..] } else { &[] });
        computed.find(|(defined, _)| *defined == id).map(|(_, value)| value)
    };
    let assignment = |(at, (column, (_, id))): (usize, (&TableColumn, &(String, ColumnId)))| {
        // The shard applies an assignment's cast by itself.
        let value = match definition(*id)?.clone().simplify().ok()? {
            Expr::Cast(inner, _, how) if how != Coercion::Explicit => *inner,
            value => value,
        };
        let is_kept = matches!(value, Expr::Column(id, _) if query.columns.get(id).name == column.name);
        (!is_generated(column) && (!is_kept || is_named(&column.name))).then_some((at, value))
    };
    table.columns.iter().zip(&query.output).enumerate().filter_map(assignment).collect()
}

fn is_generated(column: &TableColumn) -> bool {
    column.generation == Some(Generation::Computed)
}

fn text_of<'a>(node: &'a PlanNode, name: &str) -> Option<&'a str> {
    if let Detail::Text(text) = node.detail(name)? { Some(text) } else { None }
}
