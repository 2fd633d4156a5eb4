//! What psql's `\d` shows: the list of relations, or the columns of one.

use crate::catalog::{Catalog, Table};
use crate::model::{Field, Record};

/// `None` if there is no such relation.
pub fn describe(catalog: &Catalog, name: Option<&str>) -> Option<Record> {
    let Some(name) = name else {
        let tables = catalog.tables.values().map(|table| [table.name.clone(), kind(table).to_owned()]);
        let views = catalog.views.keys().map(|name| [name.clone(), "view".to_owned()]);
        return Some(record(["Name", "Type"], tables.chain(views)));
    };
    let columns = match catalog.tables.get(name) {
        Some(table) => table.columns.iter().map(|column| (column.name.clone(), column.ty)).collect(),
        None => catalog.views.get(name)?.columns.clone(),
    };
    Some(record(["Column", "Type"], columns.into_iter().map(|(name, ty)| [name, ty.to_string()])))
}

fn kind(table: &Table) -> &'static str {
    match (&table.partitioning, &table.foreign) {
        (Some(_), _) => "partitioned table",
        (_, Some(_)) => "foreign table",
        _ => "table",
    }
}

fn record(headings: [&str; 2], rows: impl Iterator<Item = [String; 2]>) -> Record {
    let columns = headings.map(|name| Field { name: name.into(), type_name: "text".into() }).into();
    let rows: Vec<_> = rows.map(|row| row.map(Some).into()).collect();
    Record { command: "SELECT".into(), columns, row_count: rows.len() as u64, rows, ..Record::default() }
}
