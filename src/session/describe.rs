//! What psql's `\d` shows: the list of relations, or the columns of one.

use fanin_syntax::ast::QualifiedName;

use crate::catalog::Relation;
use crate::model::{Field, Record};
use crate::sql::Context;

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
    let columns =
        match find(None, name).or_else(|| name.split_once('.').and_then(|(schema, name)| find(Some(schema), name)))? {
            Relation::Table(table) => table.columns.iter().map(|column| (column.name.clone(), column.ty)).collect(),
            Relation::View(view) => view.columns.clone(),
            _ => return None,
        };
    Some(record(["Column", "Type"], columns.into_iter().map(|(name, ty)| [name, ty.to_string()])))
}

fn kind(relation: Relation) -> String {
    match relation {
        Relation::Table(table) if table.partitioning.is_some() => "partitioned table".into(),
        _ => relation.kind().map(|kind| kind.noun()).unwrap_or_default(),
    }
}

fn record(headings: [&str; 2], rows: impl Iterator<Item = [String; 2]>) -> Record {
    let columns = headings.map(|name| Field { name: name.into(), type_name: "text".into() }).into();
    let rows: Vec<_> = rows.map(|row| row.map(Some).into()).collect();
    Record { command: "SELECT".into(), columns, row_count: rows.len() as u64, rows, ..Record::default() }
}
