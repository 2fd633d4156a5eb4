//! IMPORT FOREIGN SCHEMA: a foreign table for each of a real server's tables and views.

use std::rc::Rc;

use fanin_syntax::ast::{Import, TypeName};

use super::Definer;
use crate::bail;
use crate::batch::Batch;
use crate::catalog::{Foreign, Server, Table, TableColumn};
use crate::expr::quote_literal;
use crate::sql::{At, resolve_type};
use crate::types::{Error, Result, Type, Value};

/// A row for each column, with the type at the bottom of a domain. A schema without tables, or a table without columns, has one too.
const COLUMNS: &str = "SELECT c.relname, c.relispartition, a.attname, a.attnotnull, \
    CASE WHEN t.typtype <> 'd' THEN format_type(t.oid, a.atttypmod) WHEN b.typtype <> 'd' THEN format_type(b.oid, t.typtypmod) \
        ELSE format_type((SELECT min(o.oid) FROM pg_type o WHERE o.typoutput = t.typoutput), NULL) END \
    FROM pg_namespace n \
    LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relkind IN ('r', 'v', 'f', 'm', 'p') \
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped \
    LEFT JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type b ON b.oid = t.typbasetype";
const COLUMN_TYPES: [Type; 5] = [Type::Text, Type::Bool, Type::Text, Type::Bool, Type::Text];

impl Definer<'_> {
    pub(super) async fn import(&mut self, import: &Import) -> Result<()> {
        let server = self.catalog.server(&import.server.text).at(import.server.span)?.clone();
        self.catalog.check_schema(&import.schema.text).at(import.schema.span)?;
        if !server.is_real() {
            return Err(Error::unsupported("IMPORT FOREIGN SCHEMA from a simulated shard")
                .with_hint("Only a real PostgreSQL server has tables of its own. Use CREATE FOREIGN TABLE."));
        }
        let rows = self.remote_columns(&server, &import.remote_schema).await?;
        for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
            let [Value::Text(name), is_partition, ..] = &rows[0] else { continue };
            let is_listed = import.listed.iter().any(|listed| listed.text == *name);
            // A partition's rows are reached through its parent.
            let is_wanted =
                if import.only_listed { is_listed } else { !is_listed && *is_partition != Value::Bool(true) };
            if !is_wanted {
                continue;
            }
            self.is_taken(&import.schema.text, name, false)?;
            let options =
                vec![("schema_name".into(), import.remote_schema.clone()), ("table_name".into(), name.clone())];
            let table = Table::new(self.catalog.new_id(), &import.schema.text, name, &[]);
            let foreign = Some(Foreign::new(&table, &server.name, options, self.notices)?);
            let columns = rows.iter().filter_map(|row| self.imported_column(name, row)).collect();
            self.add_table(Table { columns, foreign, ..table })?;
        }
        Ok(())
    }

    async fn remote_columns(&self, server: &Rc<Server>, schema: &str) -> Result<Vec<[Value; 5]>> {
        let sql = format!("{COLUMNS} WHERE n.nspname = {} ORDER BY c.relname, a.attnum", quote_literal(schema));
        let (mut rows, mut memory) = (Vec::new(), self.executor.memory().reservation());
        let mut take = |batch: Batch| {
            rows.extend((0..batch.rows).map(|row| std::array::from_fn(|column| batch.columns[column].value(row))));
            memory.grow(batch.bytes() + (batch.rows * size_of::<[Value; 5]>()) as u64)
        };
        self.executor.shards().query(server, sql, &COLUMN_TYPES, &mut take).await?;
        if rows.is_empty() {
            bail!(FDW_SCHEMA_NOT_FOUND, "schema \"{schema}\" is not present on foreign server \"{}\"", server.name);
        }
        Ok(rows)
    }

    fn imported_column(&mut self, table: &str, row: &[Value; 5]) -> Option<TableColumn> {
        let [.., Value::Text(name), not_null, Value::Text(remote_type)] = row else { return None };
        let ty = local_type(remote_type).unwrap_or_else(|| {
            self.notices
                .push(format!("column \"{name}\" of \"{table}\" is opaque, since fanin has no type {remote_type}: only its server compares it"));
            Type::Text
        });
        let (not_null, column_name) = (*not_null == Value::Bool(true), Some(name.clone()));
        Some(TableColumn { not_null, column_name, ..TableColumn::new(name, ty) })
    }
}

/// Reads a type as `format_type` writes it. A precision that fanin cannot declare is left out.
fn local_type(written: &str) -> Option<Type> {
    let exact = TypeName { fields: Vec::new(), ..fanin_syntax::parse_type(written).ok().filter(|ty| !ty.is_array)? };
    resolve_type(&exact).or_else(|_| resolve_type(&TypeName { modifiers: Vec::new(), ..exact })).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_types_are_matched_whole() {
        assert_eq!(local_type("timestamp(3) with time zone"), Type::named("timestamptz", &[3]).ok());
        assert_eq!(local_type("interval day to second(2)"), Type::named("interval", &[2]).ok());
        assert_eq!(local_type("numeric(15,2)"), Some(Type::Numeric(Some((15, 2)))));
        assert_eq!(local_type("numeric(3,-2)"), Type::named("numeric", &[3, -2]).ok());
        for other in ["character varying(3)[]", "interval day[]", "public.text", "\"char\""] {
            assert_eq!(local_type(other), None, "{other}");
        }
    }
}
