//! What a database holds: as psql's `\d` shows it, and as the page's list of tables does.

use std::rc::Rc;

use fanin_syntax::ast::QualifiedName;
use fanin_syntax::quote_ident;

use crate::catalog::{Catalog, Distribution, KeyConstraint, Relation, Table};
use crate::expr::Expr;
use crate::model::{ColumnSummary, Field, KeySummary, Record, ServerSummary, TableSummary};
use crate::sql::Context;
use crate::types::Type;

const MOST_COMMON_KEYS: usize = 3;

/// `None` if there is no such relation. The list has those of the schemas on the search path.
pub fn describe(context: Context, name: Option<&str>) -> Option<Record> {
    let Some(name) = name else {
        let relations =
            context.schemas().flat_map(|schema| context.catalog.relations_in(schema)).filter(Relation::has_rows);
        return Some(record(["Name", "Type"], relations.map(|relation| [relation.name().into(), kind(relation)])));
    };
    let find = |schema: Option<&str>, text: &str| {
        context.relation(&QualifiedName { schema: schema.map(String::from), text: text.into(), ..Default::default() })
    };
    let relation = find(None, name)
        .or_else(|| name.split_once('.').and_then(|(schema, name)| find(Some(schema), name)))
        .filter(Relation::has_rows)?;
    Some(record(["Column", "Type"], columns(relation).into_iter().map(|(name, ty)| [name, ty.to_string()])))
}

/// Every table and view, by schema and name. Partitions follow their parent, in the order of their bounds.
pub fn tables(context: Context) -> Vec<TableSummary> {
    let (catalog, mut list) = (context.catalog, Vec::new());
    for schema in catalog.schemas() {
        for relation in catalog.relations_in(schema).filter(Relation::has_rows) {
            match relation {
                Relation::Table(table) if table.parent.is_some() => {}
                Relation::Table(table) => {
                    let mut ancestors = Vec::new();
                    for member in catalog.family(table) {
                        while ancestors.pop_if(|last| Some(*last) != member.parent).is_some() {}
                        list.push(summary(context, &member.schema, Relation::Table(member), ancestors.len() as u32));
                        ancestors.push(member.id);
                    }
                }
                _ => list.push(summary(context, schema, relation, 0)),
            }
        }
    }
    list
}

fn summary(context: Context, schema: &str, relation: Relation, depth: u32) -> TableSummary {
    let (name, table) = (relation.name(), if let Relation::Table(table) = relation { Some(table) } else { None });
    let column =
        |(name, ty): (String, Type)| ColumnSummary { sql: quote_ident(&name), name, type_name: ty.to_string() };
    let key = table.and_then(|table| key(context.catalog, table));
    let holders = table.map_or(Vec::new(), |table| context.catalog.holders(table));
    TableSummary {
        schema: schema.into(),
        name: name.into(),
        sql: written_name(context, relation),
        kind: kind(relation),
        columns: if depth == 0 { columns(relation).into_iter().map(column).collect() } else { Vec::new() },
        row_count: table.and_then(|table| row_count(context.catalog, table)),
        server: table.and_then(|table| Some(table.foreign.as_ref()?.server.clone())),
        depth,
        bytes: holders.iter().map(|holder| holder.heap.bytes()).sum(),
        distribution: table
            .filter(|table| table.distribution.is_some())
            .map(|table| if table.is_reference() { "reference" } else { "sharded" }.into()),
        common_keys: table.and_then(|table| common_keys(table, key?)).unwrap_or_default(),
        key: key.map(String::from),
        growth: table.map_or(1.0, |table| context.catalog.row_growth(table)),
        is_distributable: table
            .is_some_and(|table| table.refusal.is_none() && context.catalog.obstacle_to_distributing(table).is_none()),
        keys: table.filter(|_| depth == 0).map_or(Vec::new(), |table| keys(context, table)),
    }
}

fn written_name(context: Context, relation: Relation) -> String {
    let found = context.relation(&QualifiedName { text: relation.name().into(), ..Default::default() });
    let is_found = found.is_some_and(|found| found.id() == relation.id());
    (if is_found { String::new() } else { quote_ident(relation.schema()) + "." }) + &quote_ident(relation.name())
}

fn keys(context: Context, table: &Table) -> Vec<KeySummary> {
    let mut keys = Vec::new();
    for index in table.indexes.iter().filter(|index| index.unique) {
        let kind = match index.constraint {
            Some(KeyConstraint::Primary) => "primary key",
            Some(KeyConstraint::Unique) => "unique constraint",
            None => "unique index",
        };
        let name = |key: &Expr| (0..table.columns.len()).find(|at| table.column(*at) == *key);
        let columns = index.keys.iter().filter_map(name).map(|at| table.columns[at].name.clone()).collect();
        keys.push(KeySummary { name: index.name.clone(), kind: kind.into(), columns, references: None });
    }
    for key in &table.foreign_keys {
        let other = context.catalog.relation_by_id(key.table);
        let references = other.map(|other| (written_name(context, other), key.referenced.clone()));
        let (name, columns) = (key.name.clone(), key.columns.clone());
        keys.push(KeySummary { name, kind: "foreign key".into(), columns, references });
    }
    keys
}

/// The simulated servers, oldest first.
pub fn servers(catalog: &Catalog) -> Vec<ServerSummary> {
    let mut list = Vec::new();
    for server in catalog.simulated_servers() {
        let rtt_ms = server.rtt.as_nanos() as f64 / 1e6;
        list.push(ServerSummary { name: server.name.clone(), rtt_ms, options: server.options.clone() });
    }
    list
}

fn key<'a>(catalog: &'a Catalog, table: &'a Table) -> Option<&'a str> {
    if let Some(Distribution::Sharded { key, .. }) = catalog.distribution(table) {
        return Some(key);
    }
    let parent = catalog.lineage(table).find(|table| table.partitioning.is_some())?;
    let [key] = &parent.partitioning.as_ref()?.key[..] else { return None };
    (0..parent.columns.len()).find(|at| parent.column(*at) == *key).map(|at| parent.columns[at].name.as_str())
}

fn common_keys(table: &Table, key: &str) -> Option<Vec<(String, f64)>> {
    let (position, mut keys) = (table.position(key)?, Vec::new());
    for (value, share) in table.statistics.as_ref()?.columns.get(position)?.most_common.iter().take(MOST_COMMON_KEYS) {
        keys.push((value.to_text(table.columns[position].ty)?, *share));
    }
    Some(keys)
}

fn row_count(catalog: &Catalog, table: &Rc<Table>) -> Option<u64> {
    catalog.holders(table).into_iter().map(|holder| (!catalog.is_real(holder)).then(|| holder.heap.rows())).sum()
}

fn columns(relation: Relation) -> Vec<(String, Type)> {
    match relation {
        Relation::Table(table) => table.columns.iter().map(|column| (column.name.clone(), column.ty)).collect(),
        Relation::View(view) => view.columns.clone(),
        _ => Vec::new(),
    }
}

fn kind(relation: Relation) -> String {
    match relation {
        Relation::Table(table) if table.partitioning.is_some() => "partitioned table".into(),
        _ => relation.kind().noun().into(),
    }
}

fn record(headings: [&str; 2], rows: impl Iterator<Item = [String; 2]>) -> Record {
    let columns = headings.map(|name| Field { name: name.into(), type_name: "text".into() }).into();
    let rows: Vec<_> = rows.map(|row| row.map(Some).into()).collect();
    Record { command: "SELECT".into(), columns, row_count: rows.len() as u64, rows, ..Record::default() }
}
