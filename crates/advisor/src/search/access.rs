//! What a statement reads, by which keys, and how it joins it. That is taken from its plan on one machine, where
//! views are gone and the planner has carried constants across joins.

use fanin_model::{Detail, PlanNode, Record};
use fanin_syntax::ast::{Body, Expr, ExprKind, Statement};

use crate::schema::{Column, Schema};
use crate::sql::{as_column, bare};
use crate::workload::holes::{self, Role};

const CONDITIONS: [&str; 6] = ["Index Cond", "Recheck Cond", "Filter", "Hash Cond", "Merge Cond", "Join Filter"];

#[derive(Clone, Default)]
pub struct Access {
    pub scans: Vec<Scan>,
    /// Each end is a scan's place and a column.
    pub joins: Vec<[(usize, Column); 2]>,
    pub written_tables: Vec<usize>,
    /// The time of all that is no scan.
    pub other_ms: f64,
}

/// Of one table with all its partitions. A row that is inserted counts as one too.
#[derive(Clone, Default)]
pub struct Scan {
    pub table: usize,
    alias: String,
    pub work_ms: f64,
    /// That it gives, as the planner expects at the table's pretend size.
    pub rows: f64,
    pub is_sequential: bool,
    pub is_insert: bool,
    /// The columns that it compares with one constant, with a list, and with a bound.
    pub equal: Vec<(Column, String)>,
    pub listed: Vec<Column>,
    pub bounded: Vec<Column>,
}

impl Scan {
    pub fn constant(&self, key: Column) -> Option<&str> {
        self.equal.iter().find(|(column, _)| *column == key).map(|(_, value)| value.as_str())
    }
}

fn text<'a>(node: &'a PlanNode, name: &str) -> Option<&'a str> {
    if let Detail::Text(text) = node.detail(name)? { Some(text) } else { None }
}

/// The scans of a table's partitions are called `t_1`, `t_2`…
fn without_number(alias: &str) -> &str {
    alias.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(alias, |(name, _)| name)
}

impl Access {
    pub fn of(record: &Record, schema: &Schema) -> Access {
        let (mut access, nodes) = (Access::default(), record.nodes());
        let scans: Vec<_> = nodes.iter().map(|node| access.add_node(node, schema)).collect();
        for (node, scan) in nodes.iter().zip(scans).filter(|(node, _)| node.node_type != "Bitmap Index Scan") {
            for condition in CONDITIONS.iter().filter_map(|name| text(node, name)) {
                let sql = format!("SELECT {}", condition.replace("hashed ", "").replace("Plan ", "Plan_"));
                if let Ok(Statement::Query(query)) = fanin_syntax::parse(&sql)
                    && let Body::Select(select) = &query.body
                {
                    select.targets.iter().for_each(|target| access.add_condition(&target.expr, scan, schema));
                }
            }
        }
        access.add_writes(&record.sql, schema);
        access
    }

    fn add_node(&mut self, node: &PlanNode, schema: &Schema) -> Option<usize> {
        let actual = node.actual.clone().unwrap_or_default();
        let name = text(node, "Relation Name").filter(|_| node.node_type.ends_with("Scan"));
        let Some((name, table)) = name.and_then(|name| Some((name, schema.find(text(node, "Schema"), name)?))) else {
            self.other_ms += actual.work_ms;
            return None;
        };
        let alias = text(node, "Alias").unwrap_or(name);
        let alias = if name == schema.tables[table].name { alias } else { without_number(alias) };
        let at =
            self.scans.iter().position(|scan| (scan.table, &*scan.alias) == (table, alias)).unwrap_or(self.scans.len());
        if at == self.scans.len() {
            self.scans.push(Scan { table, alias: alias.into(), ..Scan::default() });
        }
        let scan = &mut self.scans[at];
        (scan.work_ms, scan.rows) =
            (scan.work_ms + actual.work_ms, scan.rows + node.estimate.rows * actual.loops as f64);
        scan.is_sequential |= node.node_type == "Seq Scan";
        Some(at)
    }

    /// A column of a subquery is taken for the one of that name in any table.
    fn resolve(&self, expr: &Expr, own: Option<usize>, schema: &Schema) -> Option<(usize, Column)> {
        let (qualifier, name) = as_column(expr)?;
        let named = |alias: &str| self.scans.iter().position(|scan| scan.alias == alias);
        let scan = qualifier.map_or(own, |alias| named(alias).or_else(|| named(without_number(alias))));
        let column = |scan: usize| Some((scan, schema.column(self.scans[scan].table, name)?));
        scan.map_or_else(|| (0..self.scans.len()).rev().find_map(column), column)
    }

    fn add_condition(&mut self, condition: &Expr, own: Option<usize>, schema: &Schema) {
        match &condition.value {
            ExprKind::And(parts) => parts.iter().for_each(|part| self.add_condition(part, own, schema)),
            ExprKind::Quantified { left, operator, all: false, .. } if operator.text == "=" => {
                self.resolve(left, own, schema)
                    .into_iter()
                    .for_each(|(scan, column)| self.scans[scan].listed.push(column));
            }
            ExprKind::Infix(left, operator, right) => {
                let sides = [left, right].map(|side| self.resolve(side, own, schema));
                let (scan, column, other) = match (sides, &*operator.text) {
                    ([Some(a), Some(b)], "=") if a.0 != b.0 => return self.joins.push([a, b]),
                    ([Some((scan, column)), None], _) => (scan, column, right),
                    ([None, Some((scan, column))], _) => (scan, column, left),
                    _ => return,
                };
                match (&*operator.text, &bare(other).value) {
                    ("=", ExprKind::Number(value) | ExprKind::String(value)) => {
                        self.scans[scan].equal.push((column, value.clone()))
                    }
                    ("<" | "<=" | ">" | ">=", _) => self.scans[scan].bounded.push(column),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// A write to one machine has no plan of its own, so this reads its text.
    fn add_writes(&mut self, sql: &str, schema: &Schema) {
        let (found, mut last_row) = (holes::find(sql, schema).unwrap_or_default(), None);
        for (hole, usage) in
            found.holes.iter().filter_map(|hole| Some((hole, hole.usage?))).filter(|it| it.1.role == Role::Inserted)
        {
            if last_row.replace(usage.row) != Some(usage.row) {
                self.scans.push(Scan { table: usage.column.table, is_insert: true, ..Scan::default() });
            }
            let value = sql[hole.range.clone()].trim_matches('\'');
            self.scans.last_mut().into_iter().for_each(|scan| scan.equal.push((usage.column, value.into())));
        }
        self.written_tables = found.written_tables;
    }
}
